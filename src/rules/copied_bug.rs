//! `copied-bug`: new code is a copy of a function as it was before a past fix.

use std::cmp::Reverse;

use anyhow::Result;
use bstr::{BString, ByteSlice};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fix::{Circumstances, Lacking, NOTE_SCORE, Revision, Site, WARNING_SCORE};
use super::{Context, Past, Subject};
use crate::align::Alignment;
use crate::change::{Change, Status};
use crate::finding::{Finding, Ids, Level, Message, Part, Place, Rename, Rule, Share};
use crate::git::{File, FileChange, PastChange};
use crate::noise;
use crate::snapshot::Located;
use crate::syntax::SourceFile;

/// A release branch is never blamed for a fix that it never had, nor any branch for an ancient one.
pub const MAX_ANCESTORS: usize = 5_000;

/// A paste keeps the surroundings that an old twin may have drifted from.
const MIN_CONTEXT: f32 = 0.75;
const CANDIDATES: usize = 6;
const SOURCES_PER_FUNCTION: usize = 3;
const CLOSEST_SHARE: f32 = 0.9;
/// How much new code must match a function for its history to be read.
const MIN_MATCHED_TOKENS: usize = 30;
const MIN_MATCHED_SHARE: f32 = 0.5;
const MIN_SHARED_VOCABULARY: f32 = 0.4;

/// An existing function that some new code resembles.
struct Source<'a> {
    subject: &'a Subject<'a>,
    /// As it is at head, and as the base has it.
    at_head: Located,
    at_base: Located,
}

/// One commit's edits to the functions of one file that are being followed.
struct PastFix<'a> {
    change: &'a PastChange,
    circumstances: Circumstances<'a>,
    /// Each with the name that its function has at the base.
    revisions: Vec<(String, Revision)>,
}

/// Also returns how many ancestors there were, if a shallow clone cut them short.
pub fn find(context: &Context, past: &Past) -> Result<(Vec<Finding>, Option<usize>)> {
    let sources = context.subjects.par_iter().map(|subject| sources(context, subject)).collect::<Result<Vec<_>>>()?;
    let sources = sources.into_iter().flatten().collect_vec();
    let Some(base) = past.base.filter(|_| !sources.is_empty()) else { return Ok((Vec::new(), None)) };
    let by_path = sources.iter().into_group_map_by(|source| source.at_base.path.clone());
    let paths: Vec<BString> = by_path.keys().cloned().sorted().collect();
    let history = past.repository.file_history(base, &paths, MAX_ANCESTORS)?;

    let fixes = paths.par_iter().zip(&history.changes).map(|(path, changes)| {
        let names = by_path[path].iter().map(|source| source.at_base.function.name.clone());
        past_fixes(context, changes, &by_path[path][0].at_base.file, names)
    });
    let mut fixes = fixes.collect::<Result<Vec<_>>>()?;
    // One commit may have changed many of the files, and is compared with its parent once.
    for (commit, fixes) in fixes.iter_mut().flatten().into_group_map_by(|fix| fix.change.commit) {
        // The size only adds weight, so a clone that lacks some folder's past does without it.
        let mut changed = past.repository.paths_changed_by(commit).unwrap_or_default();
        changed.retain(|path| context.config.gates(path) && !path.ends_with(b".h"));
        for PastFix { change, circumstances, .. } in fixes {
            let is_unread = |path: &&BString| **path != change.old.path && **path != change.new.path;
            circumstances.add_unread_files(changed.iter().filter(is_unread));
        }
    }
    let suspects = paths.par_iter().zip(&fixes).flat_map_iter(|(path, fixes)| {
        by_path[path].iter().cartesian_product(fixes).flat_map(|(source, fix)| {
            let own = fix.revisions.iter().filter(|(name, _)| *name == source.at_base.function.name);
            own.filter_map(|(_, revision)| Suspect::find(source, fix, revision))
        })
    });
    let mut suspects: Vec<_> = suspects.collect();
    let rank = |it: &Suspect| (it.subject.id, Reverse((it.finding.level, it.is_on_main_line)));
    suspects.sort_by(|a, b| rank(a).cmp(&rank(b)).then(b.score.total_cmp(&a.score)));

    // The same fix may have been made in several of the sources, or on several branches, and the likeliest one is named.
    let (mut ids, mut named) = (Ids::default(), FxHashSet::default());
    suspects.retain(|suspect| {
        let is_new = suspect.statements.clone().all(|at| !named.contains(&(suspect.subject.id, at)));
        named.extend(suspect.statements.clone().filter(|_| is_new).map(|at| (suspect.subject.id, at)));
        is_new
    });
    let identify = |suspect: Suspect| Finding {
        id: ids.next(Rule::CopiedBug, suspect.subject.located, Some(suspect.landmark), 0),
        ..suspect.finding
    };
    Ok((suspects.into_iter().map(identify).collect(), history.cut_after))
}

fn sources<'a>(context: &Context, subject: &'a Subject<'a>) -> Result<Vec<Source<'a>>> {
    let (function, is_novel) = (&subject.located.function, &subject.change.is_novel);
    if subject.novel_tokens(0..is_novel.len()).0 < MIN_MATCHED_TOKENS
        || noise::is_generated(subject.located, Some(context.attributes))
    {
        return Ok(Vec::new());
    }
    let mut sources = Vec::new();
    for id in subject.sharing.iter().take(CANDIDATES).chain(subject.neighbours.first()).map(|hit| hit.function).unique()
    {
        let Some(at_head) = context.candidate(id, subject.located)? else { continue };
        let Some(at_base) = context.at_base(&at_head) else { continue };
        let alignment = Alignment::whole(function, &at_head.function);
        let novel = alignment.pairs.iter().filter(|pair| pair.left > 0 && is_novel[pair.left]).collect_vec();
        let matched: usize = novel.iter().map(|pair| function.statements[pair.left].token_count()).sum();
        let Some((first, last)) = novel.first().zip(novel.last()) else { continue };
        let block = Alignment::around(
            function,
            &at_head.function,
            (novel[novel.len() / 2].left, novel[novel.len() / 2].right),
            last.left - first.left,
        );
        let wording = |located: &Located| {
            located.function.statements[1..].iter().map(|statement| statement.wording).collect_vec()
        };
        // A copy of the function as it is today has all its fixes.
        let is_alike = matched >= MIN_MATCHED_TOKENS
            && block.similarity >= MIN_MATCHED_SHARE
            && block.shared_vocabulary >= MIN_SHARED_VOCABULARY;
        if is_alike && wording(subject.located) != wording(&at_head) {
            sources.push((
                matched as f32 * block.similarity * block.shared_vocabulary,
                Source { subject, at_head, at_base },
            ));
        }
    }
    // It was copied from the closest one, and the fixes of its further relatives are not its concern.
    let closest = sources.iter().map(|source| source.0).fold(0.0, f32::max);
    sources.retain(|source| source.0 >= CLOSEST_SHARE * closest);
    Ok(sources
        .into_iter()
        .sorted_by(|a, b| b.0.total_cmp(&a.0))
        .take(SOURCES_PER_FUNCTION)
        .map(|(_, source)| source)
        .collect())
}

/// Goes back through a file's changes, following the named functions through their renamings.
fn past_fixes<'a>(
    context: &Context<'a>,
    changes: &'a [PastChange],
    at_base: &SourceFile,
    names: impl Iterator<Item = String>,
) -> Result<Vec<PastFix<'a>>> {
    let snapshot = context.snapshot;
    // From each name that a function has had, to the one that it has at the base.
    let mut followed: FxHashMap<String, String> = names.map(|name| (name.clone(), name)).collect();
    let mut texts = texts_of(at_base, &followed);
    let (mut fixes, mut last_unchanged) = (Vec::new(), None);
    for past in changes {
        // Most commits leave these functions alone, which a search of the bytes shows far sooner than an outline.
        let has_them = |file: &File| -> Result<bool> {
            let holds = |bytes: Vec<u8>| match &texts[..] {
                [] => followed.keys().all(|name| !bytes.contains_str(name)),
                texts => texts.iter().all(|text| bytes.contains_str(text)),
            };
            Ok(last_unchanged == Some(file.blob) || snapshot.blobs.read(file.blob)?.is_some_and(holds))
        };
        if has_them(&past.new)? && has_them(&past.old)? {
            last_unchanged = Some(past.old.blob);
            continue;
        }
        let change = Change::of(&[FileChange { old: Some(past.old.clone()), new: Some(past.new.clone()) }], snapshot)?;
        let mut revisions = Vec::new();
        for function in change.functions.iter().filter(|function| function.status == Status::Edited) {
            let Some((old, new)) = function.old.clone().zip(function.new.clone()) else { continue };
            let Some(name) = followed.get(&new.function.name).cloned() else { continue };
            followed.entry(old.function.name.clone()).or_insert_with(|| name.clone());
            revisions.push((name, Revision::new(old, new)));
        }
        let older = match change.functions.iter().find_map(|function| function.old.as_ref()) {
            Some(old) => Some(old.file.clone()),
            None => snapshot.read(&past.old)?.ok().map(Into::into),
        };
        if let Some(older) = older {
            (texts, last_unchanged) = (texts_of(&older, &followed), None);
        }
        let circumstances = Circumstances::new(&change, &[&past.message], context.attributes);
        revisions.retain(|(_, revision)| revision.may_be_a_fix(&circumstances));
        if !revisions.is_empty() {
            fixes.push(PastFix { change: past, circumstances, revisions });
        }
    }
    Ok(fixes)
}

fn texts_of(file: &SourceFile, followed: &FxHashMap<String, String>) -> Vec<Vec<u8>> {
    let own = file.definitions.iter().filter(|definition| followed.contains_key(&definition.name));
    let spans =
        own.map(|definition| file.tokens_of(definition)).map(|all| all[0].span().start..all[all.len() - 1].span().end);
    spans.map(|span| file.source.bytes()[span].to_vec()).collect()
}

struct Suspect<'a> {
    subject: &'a Subject<'a>,
    statements: std::ops::Range<usize>,
    is_on_main_line: bool,
    score: f32,
    landmark: u64,
    finding: Finding,
}

impl<'a> Suspect<'a> {
    fn find(source: &Source<'a>, fix: &PastFix, revision: &Revision) -> Option<Self> {
        let subject = source.subject;
        let is_new = |site: &Site| subject.change.is_novel[site.statement];
        let mut lacking = Lacking::find(revision, subject.located, &fix.circumstances, is_new)?;
        // A fix that its own function has since lost was undone on purpose, or replaced.
        let undone =
            Lacking::find(revision, &source.at_head, &fix.circumstances, |_| true).map_or(Vec::new(), |own| own.sites);
        lacking.sites.retain(|(site, evidence)| {
            evidence.context >= MIN_CONTEXT
                // New code that was reworked from today's function has the fix's words, if not in their place.
                && !evidence.has_its_words
                && !evidence.has_missing_name
                && !evidence.has_other_origin
                && undone.iter().all(|(own, still)| own.edit != site.edit || still.context + 0.1 < evidence.context)
        });
        if lacking.sites.is_empty() || lacking.score() < NOTE_SCORE {
            return None;
        }
        let (level, min_score) =
            if lacking.score() >= WARNING_SCORE { (Level::Warning, WARNING_SCORE) } else { (Level::Note, NOTE_SCORE) };
        let (site, evidence) = lacking.best();
        let mut location = lacking.place(revision);
        let is_on_added_line = location.move_to_added_line(&subject.change.added_lines);
        let original = place_today(revision, site.edit, &source.at_head);
        let title = fix.change.message.lines().next().unwrap_or_default();
        let message = Message::default()
            .code(&location.function)
            .words(" follows ")
            .function(&original)
            .words(" as it was before ");
        let message =
            message.with(Part::Commit(fix.change.commit.to_string())).words(" (").code(title).words(") fixed it.");
        let repair = lacking.repair(revision, min_score);
        let finding = Finding {
            clone_type: site.alignment.clone_type,
            similarity: Share(evidence.similarity),
            renames: Rename::all(&site.alignment, &revision.old.function, &subject.located.function)
                .into_iter()
                .map(Rename::reversed)
                .collect(),
            fix_commit: Some(fix.change.commit.to_string()),
            suggestion: repair.to_suggestion(),
            is_on_added_line,
            repair,
            ..Finding::new(
                String::new(),
                Rule::CopiedBug,
                (level, evidence.confidence()),
                message,
                location,
                vec![original],
            )
        };
        Some(Self {
            subject,
            statements: site.statements(revision),
            is_on_main_line: fix.change.is_on_main_line,
            score: evidence.score(),
            landmark: revision.landmark(site.edit),
            finding,
        })
    }
}

/// Where an old edit stands in the function at head.
fn place_today(revision: &Revision, edit: usize, today: &Located) -> Place {
    let alignment = Alignment::whole(&revision.new.function, &today.function);
    let kept = revision.statements_of(edit).filter_map(|at| alignment.pair_of(at)).map(|pair| pair.right);
    match kept.minmax().into_option() {
        Some((first, last)) => Place::of_bug(today, first..last + 1, today.function.line_of(first)),
        None => Place::of(today),
    }
}

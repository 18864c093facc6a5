//! `missed-fix`: the change fixes a function, and a copy of it still has the bug.

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::fix::{Circumstances, Lacking, NOTE_SCORE, Revision, Site, WARNING_SCORE};
use super::{Context, Subject};
use crate::align::{Alignment, Relation};
use crate::finding::{Finding, HeldBack, Ids, Level, Message, Place, Rename, Rule, Share};
use crate::index::{FingerprintQuery, Hit, Index, fingerprint};
use crate::noise;
use crate::repair::Repair;
use crate::snapshot::FunctionId;

/// Candidates are aligned this many at a time, for as long as most of them turn out to be copies.
const ROUND: usize = 8;
/// In a change of more functions than this only close copies of a whole function can score, so only those are tried.
const LARGE_CHANGE: usize = 100;
const ROUND_IN_LARGE_CHANGE: usize = 2;
const MAX_CANDIDATES: usize = 1_000;
/// How many statements on either side of an edit are looked up.
const LOOK_UP_REACH: usize = 3;

struct Fix<'a> {
    subject: &'a Subject<'a>,
    revision: &'a Revision,
    /// The likeliest first.
    copies: Vec<(FunctionId, Lacking)>,
}

pub fn find(context: &Context, index: &Index, messages: &[String]) -> Result<Vec<Finding>> {
    let edited = context
        .subjects
        .par_iter()
        .filter(|subject| !noise::is_generated(subject.located, Some(context.attributes)))
        .filter_map(|subject| Some((subject, Revision::new(subject.change.old.clone()?, subject.located.clone()))));
    let mut edited: Vec<_> = edited.collect();
    let change = Circumstances::new(context.change, messages, context.attributes);
    edited.retain(|(_, revision)| revision.may_be_a_fix(&change));

    let most = if is_large(context) { 1 } else { usize::MAX };
    let queries =
        edited.iter().map(|(subject, revision)| queries(subject, revision).take(most).collect_vec()).collect_vec();
    let mut hits = index.sharing(&queries.iter().flatten().collect_vec(), MAX_CANDIDATES)?.into_iter();
    let rankings = queries.iter().map(|own| hits.by_ref().take(own.len()).collect_vec()).collect_vec();
    let fixes = edited.par_iter().zip(rankings).map(|((subject, revision), rankings)| {
        Ok(Fix { subject, revision, copies: copies(context, subject, revision, &rankings, &change)? })
    });
    let mut fixes = fixes.collect::<Result<Vec<_>>>()?;
    // One fix that the change makes in several functions is one cause, and its first place speaks for all.
    let (mut ids, mut named, mut findings) = (Ids::default(), FxHashSet::default(), Vec::new());
    for (level, min_score) in [(Level::Warning, WARNING_SCORE), (Level::Note, NOTE_SCORE)] {
        fixes.retain_mut(|fix| {
            fix.copies.retain(|(id, copy)| !named.contains(&(*id, copy.best().0.statement)));
            let reported = fix.copies.partition_point(|(_, copy)| copy.score() >= min_score);
            if reported > 0 {
                fix.copies.truncate(reported);
                named.extend(
                    fix.copies.iter().flat_map(|(id, copy)| copy.sites.iter().map(|(site, _)| (*id, site.statement))),
                );
                let held_back = fix.keep_own_copies(context);
                findings.push(fix.finding(&mut ids, level, min_score).hold_back(held_back));
            }
            reported == 0
        });
    }
    Ok(findings)
}

fn is_large(context: &Context) -> bool {
    context.subjects.len() > LARGE_CHANGE
}

/// One for the whole function as it was, then one for the region of each edit.
fn queries(subject: &Subject, revision: &Revision) -> impl Iterator<Item = FingerprintQuery> {
    let (own, old) = (subject.id, &revision.old.function);
    let mut statements = fingerprint::of_statements(old, |_| true);
    statements.push(fingerprint::of_name(old));
    let regions = revision.edits.iter().filter(|edit| edit.matters()).map(move |edit| {
        let region = edit.old.start.saturating_sub(LOOK_UP_REACH)..edit.old.end + LOOK_UP_REACH;
        FingerprintQuery { own, body: None, statements: fingerprint::of_statements(old, |at| region.contains(&at)) }
    });
    [FingerprintQuery { own, body: fingerprint::of_body(old), statements }].into_iter().chain(regions)
}

fn copies(
    context: &Context,
    subject: &Subject,
    revision: &Revision,
    rankings: &[Vec<Hit>],
    change: &Circumstances,
) -> Result<Vec<(FunctionId, Lacking)>> {
    let mut found = Vec::from_iter(examine(context, subject.id, revision, change)?);
    let mut tried = FxHashSet::default();
    let (size, neighbours) =
        if is_large(context) { (ROUND_IN_LARGE_CHANGE, None) } else { (ROUND, Some(&subject.neighbours)) };
    for ranking in rankings.iter().chain(neighbours) {
        for round in ranking.chunks(size) {
            let untried = round.iter().map(|hit| hit.function).filter(|&id| tried.insert(id)).collect_vec();
            let lacking =
                untried.par_iter().map(|&id| examine(context, id, revision, change)).collect::<Result<Vec<_>>>()?;
            let before = found.len();
            found.extend(lacking.into_iter().flatten());
            if 2 * found[before..].iter().filter(|(_, copy)| copy.score() >= WARNING_SCORE).count() <= size {
                break;
            }
        }
    }
    found.sort_by(|a, b| b.1.score().total_cmp(&a.1.score()).then(a.0.cmp(&b.0)));
    Ok(found)
}

/// In a function that the change touches, only places that it left as they were can have missed the fix.
fn examine(
    context: &Context,
    id: FunctionId,
    revision: &Revision,
    change: &Circumstances,
) -> Result<Option<(FunctionId, Lacking)>> {
    let Some(touched) = context.subject(id) else {
        let copy = context.candidate(id, &revision.new)?;
        return Ok(copy.and_then(|copy| Lacking::find(revision, &copy, change, |_| true)).map(|copy| (id, copy)));
    };
    let Some(before) = &touched.change.old else {
        // A new function may have been pasted from this one before it was fixed.
        let is_pasted = |site: &Site| {
            site.alignment.is_whole() && site.alignment.clone_type.is_some() && touched.change.is_novel[site.statement]
        };
        return Ok(Lacking::find(revision, touched.located, change, is_pasted).map(|copy| (id, copy)));
    };
    let history = std::cell::LazyCell::new(|| Alignment::whole(&touched.located.function, &before.function));
    let is_the_fixed_one = std::sync::Arc::ptr_eq(&touched.located.function, &revision.new.function);
    let is_untouched = |site: &Site| {
        site.statements(revision).all(|at| {
            let reach = revision.edits[site.edit].old.len().max(1);
            history.pair_of(at).is_some_and(|pair| {
                (at == 0 || pair.relation == Relation::Same)
                    && !(is_the_fixed_one && pair.right.abs_diff(site.anchor) <= reach)
            })
        })
    };
    Ok(Lacking::find(revision, touched.located, change, is_untouched).map(|copy| (id, copy.seen_by_author())))
}

impl Fix<'_> {
    /// Nobody should be asked to edit code that a tool or another project writes. If all copies are such, this says why.
    fn keep_own_copies(&mut self, context: &Context) -> Option<HeldBack> {
        let is_vendored = |path: &[u8]| noise::is_vendored(path, Some(context.attributes));
        let foreign = |Lacking { copy, .. }: &Lacking| {
            if noise::is_generated(copy, Some(context.attributes)) {
                return Some(HeldBack::Generated);
            }
            (!context.config.gates(&copy.path) || (is_vendored(&copy.path) && !is_vendored(&self.subject.located.path)))
                .then_some(HeldBack::Vendored)
        };
        let reasons: Option<Vec<_>> = self.copies.iter().map(|(_, copy)| foreign(copy)).collect();
        self.copies.retain(|(_, copy)| reasons.is_some() || foreign(copy).is_none());
        reasons.map(|reasons| reasons[0])
    }

    fn finding(&self, ids: &mut Ids, level: Level, min_score: f32) -> Finding {
        let (revision, first) = (self.revision, &self.copies[0].1);
        let (site, evidence) = first.best();
        let mut location = revision.place_of(site.edit);
        let is_on_added_line = location.move_to_added_line(&self.subject.change.added_lines);
        let related: Vec<Place> = self.copies.iter().map(|(_, copy)| copy.place(revision)).collect();
        let mut repair = Repair::default();
        for (_, copy) in &self.copies {
            repair.merge(&copy.repair(revision, min_score));
        }

        let message = Message::default().function(&related[0]);
        let message = match evidence.is_in_same_function {
            true => message.words(" has a second block like the one that you changed here, and "),
            false if evidence.similarity < 0.6 => {
                message.words(" has a block like the one that you changed in ").code(&location.function).words(", and ")
            }
            false => message
                .words(format!(" was {} alike with ", Share(evidence.similarity)))
                .code(&location.function)
                .words(" before this change, and "),
        };
        let message = match related.len() - 1 {
            0 => message.words(format!("{}.", evidence.edit.kind.what_is_lacking())),
            1 => message.words(format!("{}. So does 1 more copy.", evidence.edit.kind.what_is_lacking())),
            more => message.words(format!("{}. So do {more} more copies.", evidence.edit.kind.what_is_lacking())),
        };
        Finding {
            clone_type: site.alignment.clone_type,
            similarity: Share(evidence.similarity),
            renames: Rename::all(&site.alignment, &revision.old.function, &first.copy.function),
            is_on_added_line,
            repair,
            ..Finding::new(
                ids.next(Rule::MissedFix, self.subject.located, Some(revision.landmark(site.edit)), 0),
                Rule::MissedFix,
                (level, evidence.confidence()),
                message,
                location,
                related,
            )
        }
    }
}

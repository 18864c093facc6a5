//! From matches to causes: one finding for each paste, and one comment for many pastes of the same code.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::matching::Match;
use crate::change::Status;
use crate::finding::{HeldBack, Ids, Level, Rule};
use crate::rules::Subject;
use crate::snapshot::FunctionId;

const MIN_PASTES_OF_A_FILE: usize = 3;

/// New code in one function, with every place that it matches.
pub struct Paste<'a> {
    pub subject: &'a Subject<'a>,
    /// The best one first.
    pub matches: Vec<Match>,
    pub level: Level,
    pub held_back: Option<HeldBack>,
}

impl<'a> Paste<'a> {
    /// Matches belong together if they cover the same new code, or come from the same function.
    pub fn group(subject: &'a Subject<'a>, mut matches: Vec<Match>) -> Vec<Self> {
        let statements = &subject.located.function.statements;
        let weight = |found: &Match| {
            let tokens: usize = found.alignment.pairs.iter().map(|pair| statements[pair.left].token_count()).sum();
            (tokens as f32 * found.verdict.confidence) as usize
        };
        matches.sort_by_cached_key(|m| (Reverse((m.verdict.merit, weight(m))), m.alignment.clone_type, m.original_id));

        let mut pastes: Vec<Self> = Vec::new();
        for found in matches {
            let belongs = |other: &Match| {
                other.original_id == found.original_id || overlaps(&found.alignment.left, &other.alignment.left)
            };
            match pastes.iter_mut().find(|paste| paste.matches.iter().any(belongs)) {
                // A faint likeness would only distract from a clear one.
                Some(paste) if found.verdict.merit == Level::Note && paste.best().verdict.merit > Level::Note => {}
                Some(paste) => paste.matches.push(found),
                None => {
                    pastes.push(Self { subject, level: found.verdict.merit, held_back: None, matches: vec![found] })
                }
            }
        }
        pastes
    }

    pub fn best(&self) -> &Match {
        &self.matches[0]
    }

    pub fn is_posted(&self) -> bool {
        self.level > Level::Note && self.held_back.is_none()
    }

    /// The shape of the longest statement copied. It is read in the original, so no edit of the copy
    /// changes it, and it is a shape, so every renamed original gives the same one.
    fn landmark(&self) -> u64 {
        let (original, statements) = (&self.best().original.function, &self.best().alignment.right);
        let statements = original.statements[statements.start.max(1)..statements.end].iter();
        statements.min_by_key(|statement| Reverse(statement.token_count())).map_or(0, |statement| statement.shape)
    }
}

/// Whether the two share half of the shorter one.
fn overlaps(a: &Range<usize>, b: &Range<usize>) -> bool {
    2 * a.end.min(b.end).saturating_sub(a.start.max(b.start)) >= a.len().min(b.len())
}

/// A new function's main paste is named by the function alone. Any other has a landmark too, and counts
/// the times that it already stood there, so that a later paste never takes an earlier one's id.
pub fn ids(pastes: &[Paste]) -> Vec<String> {
    let (mut functions, mut ids) = (FxHashSet::default(), Ids::default());
    let id_of = |paste: &Paste| {
        let Subject { id, located, change, .. } = paste.subject;
        let landmark = (!functions.insert(id.to_owned()) || change.status != Status::Added).then(|| paste.landmark());
        let statements = located.function.statements.iter().zip(&change.is_novel);
        let earlier =
            statements.filter(|&(statement, &is_novel)| !is_novel && Some(statement.shape) == landmark).count();
        ids.next(Rule::Duplicate, located, landmark, earlier)
    };
    pastes.iter().map(id_of).collect()
}

/// Each paste that is reported with another, and that other. Notes are left alone.
pub fn repeats(pastes: &[Paste]) -> Vec<(usize, usize)> {
    let same_code: BTreeMap<_, _> = of_same_code(pastes).into_iter().collect();
    let same_file = of_same_file(pastes, |at| !same_code.contains_key(&at));
    let followed = same_code.iter().map(|(&at, first)| (at, *same_file.get(first).unwrap_or(first)));
    followed.chain(same_file.clone()).collect()
}

/// A file that takes several functions from one other file has one cause, and its gravest and largest paste speaks
/// for all.
fn of_same_file(pastes: &[Paste], is_free: impl Fn(usize) -> bool) -> BTreeMap<usize, usize> {
    let posted = (0..pastes.len()).filter(|&at| pastes[at].is_posted() && is_free(at));
    let files = posted.into_group_map_by(|&at| (pastes[at].subject.id.file, pastes[at].best().original_id.file));
    let copied =
        files.into_iter().filter(|((copy, original), all)| copy != original && all.len() >= MIN_PASTES_OF_A_FILE);
    let with_largest = |(_, all): (_, Vec<usize>)| {
        let size = |at: usize| (pastes[at].level, pastes[at].best().alignment.pairs.len(), Reverse(at));
        let largest = all.iter().copied().max_by_key(|&at| size(at)).expect("a group is never empty");
        all.into_iter().filter(move |&at| at != largest).map(move |at| (at, largest))
    };
    copied.flat_map(with_largest).collect()
}

/// Each paste whose code an earlier one already reports, with that earlier one.
fn of_same_code(pastes: &[Paste]) -> Vec<(usize, usize)> {
    let mut reported: FxHashMap<FunctionId, Vec<(Range<usize>, usize)>> = FxHashMap::default();
    let mut repeats = Vec::new();
    for (at, paste) in pastes.iter().enumerate().filter(|(_, paste)| paste.is_posted()) {
        let best = paste.best();
        let own = (paste.subject.id, &best.alignment.left);
        let same_code = paste.matches.iter().filter(|found| is_same_code(&found.alignment.left, own.1));
        let places = same_code.map(|found| (found.original_id, &found.alignment.right)).chain([own]).collect_vec();
        let first = places.iter().find_map(|(function, statements)| {
            let (_, first) = reported.get(function)?.iter().find(|(other, _)| is_same_code(statements, other))?;
            Some(*first)
        });
        repeats.extend(first.map(|first| (at, first)));
        for (function, statements) in places {
            let known = reported.entry(function).or_default();
            if known.iter().all(|(other, _)| other != statements) {
                known.push((statements.clone(), first.unwrap_or(at)));
            }
        }
    }
    repeats
}

/// Whether the two share most of the longer one.
fn is_same_code(a: &Range<usize>, b: &Range<usize>) -> bool {
    3 * a.end.min(b.end).saturating_sub(a.start.max(b.start)) >= 2 * a.len().max(b.len())
}

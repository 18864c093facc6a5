//! From matches to causes: one finding for each paste.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::matching::Match;
use crate::change::Status;
use crate::finding::{HeldBack, Ids, Level, Rule};
use crate::rules::Subject;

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

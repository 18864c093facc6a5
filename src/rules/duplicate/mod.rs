//! `duplicate`: new code that already exists elsewhere, copied, renamed or edited.

mod cause;
mod level;
mod matching;
mod wording;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::Subject;
use crate::finding::Finding;
use crate::index::{FingerprintQuery, Hit, Index, fingerprint};
use crate::snapshot::{FunctionId, Snapshot};
use cause::Paste;
use matching::Match;

const CANDIDATES: usize = 12;
/// A neighbour that is further than this is not worth aligning.
const MIN_NEIGHBOUR_SCORE: f32 = 0.7;

pub fn find(subjects: &[Subject], snapshot: &Snapshot, index: &Index) -> Result<Vec<Finding>> {
    let suspects = subjects.iter().filter(|subject| matching::may_hold_a_copy(subject)).collect_vec();
    let queries = suspects.iter().map(|subject| FingerprintQuery {
        own: subject.id,
        body: fingerprint::of_body(&subject.located.function),
        statements: fingerprint::of_statements(&subject.located.function, |at| subject.change.is_novel[at]),
    });
    let sharing = index.sharing(&queries.collect_vec(), CANDIDATES)?;
    let pastes = suspects.par_iter().zip(sharing).map(|(subject, sharing)| {
        let mut matches = matches_of(subject, &sharing, snapshot)?;
        matches.retain(|found| !is_later_copy(found, subject, subjects));
        Ok(Paste::group(subject, matches))
    });
    let mut pastes = pastes.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect_vec();

    pastes.sort_by_key(|paste| std::cmp::Reverse(paste.level));
    let mut findings =
        cause::ids(&pastes).into_iter().zip(&pastes).map(|(id, paste)| wording::finding(id, paste)).collect_vec();
    for (repeat, first) in cause::repeats(&pastes) {
        wording::mark_as_repeat(&mut findings, repeat, first);
    }
    Ok(findings)
}

fn matches_of(subject: &Subject, sharing: &[Hit], snapshot: &Snapshot) -> Result<Vec<Match>> {
    let neighbours = subject.neighbours.iter().filter(|hit| hit.score >= MIN_NEIGHBOUR_SCORE);
    let candidates: Vec<FunctionId> = sharing.iter().chain(neighbours).map(|hit| hit.function).unique().collect();
    let matches = candidates.into_par_iter().map(|id| {
        let original =
            snapshot.function(id)?.filter(|other| other.function.language == subject.located.function.language);
        Ok(original.map(|original| matching::matches(subject, &original, id)).unwrap_or_default())
    });
    let matches = matches.collect::<Result<Vec<_>>>()?.into_iter().flatten();
    Ok(matches.chain(matching::matches(subject, subject.located, subject.id)).collect())
}

/// Where the change writes both sides, the one that comes later in the tree is taken for the copy.
fn is_later_copy(found: &Match, subject: &Subject, subjects: &[Subject]) -> bool {
    let other = subjects.binary_search_by_key(&found.original_id, |other| other.id).map(|at| &subjects[at]);
    found.original_id > subject.id
        && other.is_ok_and(|other| matching::is_mostly_novel(other, found.alignment.right.clone()))
}

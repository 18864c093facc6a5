//! `duplicate`: new code that already exists elsewhere, copied, renamed or edited.

mod cause;
mod excuse;
mod level;
mod matching;
mod repeat;
mod rewrite;
mod substance;
mod wording;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::{Context, Subject};
use crate::finding::{Finding, Level};
use crate::index::Index;
use crate::snapshot::FunctionId;
use cause::Paste;
use matching::Match;
pub(super) use matching::may_be_a_rewrite;
use substance::Usage;

/// A neighbour that is further than this is not worth aligning.
const MIN_NEIGHBOUR_SCORE: f32 = 0.7;

pub fn find(context: &Context, index: &Index) -> Result<Vec<Finding>> {
    let suspects = context.subjects.par_iter().filter(|subject| matching::may_hold_a_copy(subject));
    let pastes = suspects.map(|subject| {
        let mut matches = matches_of(context, subject)?;
        matches.retain(|found| {
            !is_later_copy(context, found, subject) && !rewrite::is_part_of_one(context, subject, found)
        });
        Ok(Paste::group(subject, matches))
    });
    let mut pastes = pastes.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect_vec();
    let usage = Usage::of(pastes.iter().filter(|paste| paste.level == Level::Warning), context, index)?;
    pastes.par_iter_mut().for_each(|paste| {
        if paste.level == Level::Warning && !substance::is_substantial(context, paste, &usage) {
            paste.level = Level::Note;
        }
        paste.held_back = (paste.level > Level::Note).then(|| excuse::find(context, paste)).flatten();
    });

    pastes.sort_by_key(|paste| std::cmp::Reverse(paste.best().verdict.merit));
    let mut findings = cause::ids(&pastes)
        .into_iter()
        .zip(&pastes)
        .map(|(id, paste)| wording::finding(id, paste).hold_back(paste.held_back))
        .collect_vec();
    for (repeat, first) in repeat::find(&pastes) {
        wording::mark_as_repeat(&mut findings, repeat, first);
    }
    Ok(findings)
}

fn matches_of(context: &Context, subject: &Subject) -> Result<Vec<Match>> {
    let neighbours = subject.neighbours.iter().filter(|hit| hit.score >= MIN_NEIGHBOUR_SCORE);
    let relatives = subject.relatives.iter().map(|relative| relative.id);
    let candidates: Vec<FunctionId> = subject
        .sharing
        .iter()
        .chain(neighbours)
        .map(|hit| hit.function)
        .chain(relatives)
        .chain([subject.id])
        .unique()
        .collect();
    let matches = candidates.into_par_iter().map(|id| {
        let original = context.candidate(id, subject.located)?;
        let original = original.filter(|it| !context.config.boundaries.separate(&it.path, &subject.located.path));
        Ok(original.map(|original| matching::matches(subject, &original, id)).unwrap_or_default())
    });
    Ok(matches.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// Where the change writes both sides, the one that comes later in the tree is taken for the copy.
fn is_later_copy(context: &Context, found: &Match, subject: &Subject) -> bool {
    found.original_id > subject.id && !matching::was_there(context, found)
}

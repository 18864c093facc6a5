//! Families of whole functions.

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::family::{Copy, Family, Piece};
use super::stars::{Link, stars};
use super::{Survey, candidates};
use crate::align::Alignment;

/// Edits break the runs around them too, so a sketch sees this much less than an alignment does.
const SKETCH_SHORTFALL: f32 = 0.35;

pub fn families(survey: &Survey) -> Result<Vec<Family>> {
    let (sketches, floors) = (&survey.sketches, survey.floors);
    let link = |(a, b): (usize, usize)| -> Option<Link> {
        let (left, right) = (&sketches[a], &sketches[b]);
        let total = (left.body + right.body) as f32;
        if 2.0 * (left.body.min(right.body) as f32) < floors.similarity * total {
            return None;
        }
        let share = match left.shape == right.shape {
            true => 1.0,
            false => {
                (left.overlap_with(right, floors.tokens).tokens + right.overlap_with(left, floors.tokens).tokens) as f32
                    / total
            }
        };
        (share >= floors.similarity - SKETCH_SHORTFALL).then_some((a, b, (100.0 * share) as u32))
    };
    let all = (0..sketches.len()).collect_vec();
    let links: Vec<Link> = candidates::pairs(sketches, &all).into_par_iter().filter_map(link).collect();
    let members = survey.parse(links.iter().flat_map(|&(a, b, _)| [a, b]))?;

    // The reference is the version that most copies still have, so that the others are those that drifted.
    let versions = members.keys().map(|&at| sketches[at].shape).counts();
    let priority = |at| members.get(&at).filter(|m| m.held_back.is_none()).map_or(0, |_| versions[&sketches[at].shape]);
    let compare = |copy, reference| {
        let (copy, reference) = (members.get(&copy)?, members.get(&reference)?);
        let may_merge = survey.tree.may_merge(copy.id.file, reference.id.file);
        Copy::judge(copy, may_merge.then(|| Alignment::whole(&copy.function, &reference.function))?, floors)
    };
    let families = stars(sketches.len(), &links, priority, compare).into_iter().map(|star| Family {
        reference: Piece::whole(&members[&star.centre]),
        copies: star.members.into_iter().map(|(_, copy)| copy).collect(),
    });
    Ok(families.collect())
}

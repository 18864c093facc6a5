//! Proposes the pairs of functions that are worth parsing and aligning, in time that grows as the tree does.

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::sketch::Sketch;

/// Of the holders of a common hash, a function meets only those this near it in the tree. A large family is
/// still joined, since each member meets the next.
const REACH: usize = 12;
const PARTNERS: usize = 10;
/// Without this, the many exact copies of a function would hide its edited ones.
const PARTNERS_OF_ONE_SHAPE: usize = 3;
const SAME_SHAPE_WEIGHT: f32 = 100.0;

/// Pairs among the chosen sketches that share hashes, rare ones counting most. The earlier one comes first.
pub fn pairs(sketches: &[Sketch], chosen: &[usize]) -> Vec<(usize, usize)> {
    let postings = chosen.iter().flat_map(|&at| sketches[at].prints.iter().map(move |&print| (print, at as u32)));
    let mut postings = postings.collect_vec();
    postings.par_sort_unstable();

    // For each function, where it stands among the holders of each hash that it shares.
    let mut shared: Vec<Vec<Standing>> = vec![Vec::new(); sketches.len()];
    let mut start = 0;
    for holders in postings.chunk_by(|a, b| a.0 == b.0) {
        let rarity = (1.0 + chosen.len() as f32 / holders.len() as f32).ln();
        for (rank, &(print, at)) in holders.iter().enumerate().filter(|_| holders.len() > 1) {
            let first = rank.saturating_sub(REACH).min(holders.len().saturating_sub(2 * REACH + 1));
            shared[at as usize].push(Standing {
                near: (start + first) as u32..(start + holders.len().min(first + 2 * REACH + 1)) as u32,
                weight: if print == sketches[at as usize].shape { SAME_SHAPE_WEIGHT } else { rarity },
            });
        }
        start += holders.len();
    }

    let partners = |scores: &mut FxHashMap<u32, f32>, &own: &usize| {
        for standing in &shared[own] {
            for &(_, other) in &postings[standing.near.start as usize..standing.near.end as usize] {
                *scores.entry(other).or_default() += standing.weight;
            }
        }
        let others = scores.drain().map(|(other, score)| (other as usize, score)).filter(|&(other, _)| other != own);
        let nearest_first = |&(other, _): &(usize, f32)| (other.abs_diff(own), other);
        let best = others
            .k_smallest_by(4 * PARTNERS, |a, b| b.1.total_cmp(&a.1).then(nearest_first(a).cmp(&nearest_first(b))));
        let mut partners: Vec<usize> = Vec::new();
        for (other, _) in best {
            let alike = partners.iter().filter(|&&partner| sketches[partner].shape == sketches[other].shape).count();
            partners.extend((alike < PARTNERS_OF_ONE_SHAPE && partners.len() < PARTNERS).then_some(other));
        }
        partners.into_iter().map(|other| (own.min(other), own.max(other))).collect_vec()
    };
    let mut pairs: Vec<_> = chosen.par_iter().map_init(FxHashMap::default, partners).flatten_iter().collect();
    pairs.par_sort_unstable();
    pairs.dedup();
    pairs
}

#[derive(Clone)]
struct Standing {
    near: std::ops::Range<u32>,
    weight: f32,
}

//! Proposes the functions that are worth aligning with a given one.
//!
//! Only the snapshot's own functions are counted or ranked, and ties go by their order in it. So
//! whatever else the cache holds, and however it is packed, the answer is the same.

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Index;
use super::facts::quantize;
use super::fingerprint::Fingerprint;
use crate::snapshot::FunctionId;

/// A query reads its rarest fingerprints first, and stops after this many matches.
const POSTINGS_PER_QUERY: usize = 20_000;
/// An equal body outweighs any number of shared statements.
const BODY_WEIGHT: f32 = 1_000.0;

pub struct FingerprintQuery {
    /// The function that asks, which is never among the answers.
    pub own: FunctionId,
    pub body: Option<Fingerprint>,
    pub statements: Vec<Fingerprint>,
}

#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub function: FunctionId,
    pub score: f32,
}

impl Hit {
    fn best_first(&self, other: &Self) -> std::cmp::Ordering {
        other.score.total_cmp(&self.score).then(self.function.cmp(&other.function))
    }
}

impl Index<'_> {
    /// For each query, the functions that share the most fingerprints with it, rare ones counting most.
    pub fn sharing(&self, queries: &[&FingerprintQuery], most: usize) -> Result<Vec<Vec<Hit>>> {
        let prints = queries.iter().flat_map(|query| query.body.iter().chain(&query.statements));
        let prints: Vec<Fingerprint> = prints.copied().sorted_unstable().dedup().collect();
        let mut holders: FxHashMap<Fingerprint, Vec<FunctionId>> = FxHashMap::default();
        for pack in &self.packs {
            for (print, function) in pack.pack.postings(self.store, &prints)? {
                holders.entry(print).or_default().extend(pack.in_snapshot(function));
            }
        }
        let total = self.stats.functions as f32;
        let rank = |query: &&FingerprintQuery| {
            let holders_of = |print| holders.get(print).map_or(&[][..], Vec::as_slice);
            let mut scores: FxHashMap<FunctionId, f32> = FxHashMap::default();
            scores.extend(query.body.iter().flat_map(holders_of).map(|&function| (function, BODY_WEIGHT)));
            let mut read = 0;
            for functions in query.statements.iter().map(holders_of).sorted_by_key(|functions| functions.len()) {
                if read > POSTINGS_PER_QUERY {
                    break;
                }
                read += functions.len();
                let rarity = (1.0 + total / functions.len() as f32).ln();
                functions.iter().for_each(|&function| *scores.entry(function).or_default() += rarity);
            }
            scores.remove(&query.own);
            let hits = scores.into_iter().map(|(function, score)| Hit { function, score });
            hits.k_smallest_by(most, Hit::best_first).collect()
        };
        Ok(queries.par_iter().map(rank).collect())
    }

    /// For each function and its vector, the other functions with the nearest vectors, by cosine.
    pub fn nearest(&self, queries: &[(FunctionId, Vec<f32>)], most: usize) -> Result<Vec<Vec<Hit>>> {
        let Some((_, first)) = queries.first() else { return Ok(Vec::new()) };
        let dimensions = first.len();
        let queries: Vec<_> = queries.iter().map(|(own, vector)| (*own, quantize(vector))).collect();
        let inverse_length = |vector: &[i8]| (dot(vector, vector).max(1) as f32).sqrt().recip();
        let mut nearest: Vec<Vec<Hit>> = vec![Vec::new(); queries.len()];
        for pack in self.packs.iter().filter(|pack| pack.is_used()) {
            for page in pack.pack.vector_pages(self.store) {
                let (first, vectors) = page?;
                let numbered = vectors.chunks(dimensions).zip(first..);
                let present = numbered.filter(|&(_, number)| pack.in_snapshot(number).next().is_some());
                let present = present.map(|(vector, number)| (vector, inverse_length(vector), number)).collect_vec();
                nearest.par_iter_mut().zip(&queries).for_each(|(hits, (own, query))| {
                    let own_scale = inverse_length(query);
                    for &(vector, scale, number) in &present {
                        let score = dot(query, vector) as f32 * scale * own_scale;
                        if hits.len() < most || score >= hits[most - 1].score {
                            let others = pack.in_snapshot(number).filter(|function| function != own);
                            hits.extend(others.map(|function| Hit { function, score }));
                            hits.sort_by(Hit::best_first);
                            hits.truncate(most);
                        }
                    }
                });
            }
        }
        Ok(nearest)
    }
}

fn dot(a: &[i8], b: &[i8]) -> i32 {
    // Blocks of a fixed size, with products of 16 bits, are what the compiler turns into vector code.
    let block =
        |a: &[i8], b: &[i8]| a.iter().zip(b).map(|(&a, &b)| i32::from(i16::from(a) * i16::from(b))).sum::<i32>();
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<32>(), b.as_chunks::<32>());
    a.iter().zip(b).map(|(a, b)| block(a, b)).sum::<i32>() + block(a_rest, b_rest)
}

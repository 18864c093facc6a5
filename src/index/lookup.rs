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
use super::pack::VECTORS_PER_PAGE;
use crate::snapshot::FunctionId;

/// A query reads its rarest fingerprints first, and stops after this many matches.
const POSTINGS_PER_QUERY: usize = 20_000;
/// Vectors are scored this many pages at a time, so that they stay in a core's cache.
const PAGES_AT_ONCE: usize = 8;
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
    /// The functions that have each fingerprint, if any do.
    pub fn holders(
        &self,
        prints: impl Iterator<Item = Fingerprint>,
    ) -> Result<FxHashMap<Fingerprint, Vec<FunctionId>>> {
        let prints = prints.sorted_unstable().dedup().collect_vec();
        let mut holders: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for pack in self.mount.used_packs() {
            for (print, function) in pack.pack.postings(self.store, &prints)? {
                holders.entry(print).or_default().extend(self.mount.functions(pack, function));
            }
        }
        Ok(holders)
    }

    /// For each query, the functions that share the most fingerprints with it, rare ones counting most.
    pub fn sharing(&self, queries: &[&FingerprintQuery], most: usize) -> Result<Vec<Vec<Hit>>> {
        let holders =
            self.holders(queries.iter().flat_map(|query| query.body.iter().chain(&query.statements)).copied())?;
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
        if queries.is_empty() || most == 0 {
            return Ok(vec![Vec::new(); queries.len()]);
        }
        let mut searches = queries.iter().map(|(own, vector)| Search::new(*own, vector, most)).collect_vec();
        for mounted in self.mount.used_packs() {
            for pages in &(0..mounted.pack.vector_pages()).chunks(PAGES_AT_ONCE) {
                let read = |page| {
                    let vectors = mounted.pack.vectors(self.store, page, self.dimensions)?;
                    Ok((page * VECTORS_PER_PAGE, inverse_lengths(&vectors, self.dimensions), vectors))
                };
                let (pages, mount) = (pages.map(read).collect::<Result<Vec<_>>>()?, &self.mount);
                searches.par_iter_mut().with_min_len(4).for_each(|search| {
                    for (first, scales, vectors) in &pages {
                        search.consider(vectors, scales, |at| mount.functions(mounted, first + at as u32));
                    }
                });
            }
        }
        Ok(searches.into_iter().map(Search::finish).collect())
    }

    /// The stored vectors, each of length 1. One is all zeros where its function was not analysed.
    pub fn vectors(&self, functions: &[FunctionId]) -> Result<Vec<Vec<f32>>> {
        let mut vectors = vec![vec![0.0; self.dimensions]; functions.len()];
        let stored = functions.iter().enumerate().filter_map(|(at, function)| {
            let (pack, blob) = self.mount.home(function.file as usize)?;
            let number = pack.number_of(blob, function.ordinal)?;
            Some(((pack.id, number / VECTORS_PER_PAGE), (pack, number % VECTORS_PER_PAGE, at)))
        });
        for ((_, page), wanted) in stored.into_group_map() {
            let page = wanted[0].0.vectors(self.store, page, self.dimensions)?;
            for (_, number, at) in wanted {
                let vector = &page[number as usize * self.dimensions..][..self.dimensions];
                let scale = inverse_length(vector);
                vectors[at] = vector.iter().map(|&value| f32::from(value) * scale).collect();
            }
        }
        Ok(vectors)
    }
}

/// One query's nearest functions so far.
struct Search {
    own: FunctionId,
    vector: Vec<i8>,
    most: usize,
    hits: Vec<Hit>,
    /// No lower score can be among the best.
    floor: f32,
}

impl Search {
    fn new(own: FunctionId, vector: &[f32], most: usize) -> Self {
        Self { own, vector: quantize(vector), most, hits: Vec::new(), floor: f32::MIN }
    }

    fn consider<I: Iterator<Item = FunctionId>>(&mut self, vectors: &[i8], scales: &[f32], at: impl Fn(usize) -> I) {
        let (own, own_scale) = (self.own, inverse_length(&self.vector));
        let products = products(vectors, self.vector.len(), Some(&self.vector));
        for (position, (product, scale)) in products.into_iter().zip(scales).enumerate() {
            let score = product as f32 * scale * own_scale;
            if score >= self.floor {
                self.hits.extend(at(position).filter(|&other| other != own).map(|function| Hit { function, score }));
                if self.hits.len() >= self.most.saturating_mul(2) {
                    self.floor = self.hits.select_nth_unstable_by(self.most - 1, Hit::best_first).1.score;
                    self.hits.truncate(self.most);
                }
            }
        }
    }

    fn finish(self) -> Vec<Hit> {
        self.hits.into_iter().k_smallest_by(self.most, Hit::best_first).collect()
    }
}

fn inverse_length(vector: &[i8]) -> f32 {
    inverse_lengths(vector, vector.len())[0]
}

fn inverse_lengths(vectors: &[i8], dimensions: usize) -> Vec<f32> {
    products(vectors, dimensions, None).into_iter().map(|square| (square.max(1) as f32).sqrt().recip()).collect()
}

/// Each vector's dot product with `other`, or with itself. Whole numbers give the same sums on every processor.
fn products(vectors: &[i8], dimensions: usize, other: Option<&[i8]>) -> Vec<i32> {
    #[inline(always)]
    fn portable(vectors: &[i8], dimensions: usize, other: Option<&[i8]>) -> Vec<i32> {
        let mut products = vec![0; vectors.len() / dimensions];
        for (product, vector) in products.iter_mut().zip(vectors.chunks_exact(dimensions)) {
            *product = dot(vector, other.unwrap_or(vector));
        }
        products
    }
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn wide(vectors: &[i8], dimensions: usize, other: Option<&[i8]>) -> Vec<i32> {
            portable(vectors, dimensions, other)
        }
        // SAFETY: the processor has AVX2.
        return unsafe { wide(vectors, dimensions, other) };
    }
    portable(vectors, dimensions, other)
}

#[inline(always)]
fn dot(a: &[i8], b: &[i8]) -> i32 {
    a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum()
}

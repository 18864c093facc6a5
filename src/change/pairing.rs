//! Finds the earlier version of each changed function, in its own file or in another.

use std::cmp::Reverse;
use std::hash::Hash;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Version;
use crate::align::Alignment;
use crate::index::fingerprint::{self, Fingerprint};
use crate::syntax::Function;

/// A function that was renamed or moved, and edited too, keeps at least this much.
const MIN_SIMILARITY: f32 = 0.6;

/// For each new version, the position of its old one.
pub(super) fn origins(old: &[Version], new: &[Version]) -> Vec<Option<usize>> {
    let mut pairing = Pairing { old, new, origins: vec![None; new.len()], is_taken: vec![false; old.len()] };
    let signature = |version: &Version| {
        let function = &version.located.function;
        (version.file, function.scope.clone(), function.name.clone(), function.parameter_types())
    };
    pairing.pair_by(|version| (version.file, version.digest));
    pairing.pair_by(signature);
    pairing.pair_by(|version| version.digest);
    pairing.pair_by_likeness();
    pairing.origins
}

struct Pairing<'a> {
    old: &'a [Version],
    new: &'a [Version],
    origins: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl Pairing<'_> {
    fn free(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.old.len()).filter(|&at| !self.is_taken[at])
    }

    fn pair_by<K: Eq + Hash>(&mut self, key: impl Fn(&Version) -> K) {
        let mut free = self.free().rev().into_group_map_by(|&at| key(&self.old[at]));
        for (version, origin) in self.new.iter().zip(&mut self.origins).filter(|(_, origin)| origin.is_none()) {
            *origin = free.get_mut(&key(version)).and_then(Vec::pop);
            origin.inspect(|&at| self.is_taken[at] = true);
        }
    }

    fn pair_by_likeness(&mut self) {
        let body = |version: &Version| version.located.function.shape();
        self.pair_by(|version| (version.located.function.name.clone(), body(version)));

        let donors = Donors::new(self.free().map(|at| (at, clues(&self.old[at].located.function))));
        let unpaired = self.new.par_iter().enumerate().filter(|&(at, _)| self.origins[at].is_none());
        let likely = unpaired.flat_map_iter(|(new_at, version)| {
            let function = &version.located.function;
            let alike = |old_at: usize| Alignment::whole(function, &self.old[old_at].located.function);
            let scored =
                donors.likeliest(&clues(function), |_| true).into_iter().map(|old_at| (alike(old_at), new_at, old_at));
            let scored = scored.filter(|(alignment, ..)| alignment.similarity >= MIN_SIMILARITY);
            scored
                .map(|(found, new_at, old_at)| (found.similarity + found.shared_vocabulary, new_at, old_at))
                .collect_vec()
        });
        for (_, new_at, old_at) in likely.collect::<Vec<_>>().into_iter().sorted_by(|a, b| b.0.total_cmp(&a.0)) {
            if self.origins[new_at].is_none() && !std::mem::replace(&mut self.is_taken[old_at], true) {
                self.origins[new_at] = Some(old_at);
            }
        }
    }
}

fn clues(function: &Function) -> Vec<Fingerprint> {
    let mut clues = fingerprint::of_statements(function, |_| true);
    clues.push(fingerprint::of_name(function));
    clues
}

/// The code that a change removes, by fingerprint, so that a large change is not aligned all with all.
pub(super) struct Donors(FxHashMap<Fingerprint, Vec<usize>>);

impl Donors {
    const MOST: usize = 8;

    pub fn new(donors: impl Iterator<Item = (usize, Vec<Fingerprint>)>) -> Self {
        let mut holders: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (donor, prints) in donors {
            prints.into_iter().for_each(|print| holders.entry(print).or_default().push(donor));
        }
        Self(holders)
    }

    pub fn likeliest(&self, prints: &[Fingerprint], wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        let shared =
            prints.iter().filter_map(|print| self.0.get(print)).flatten().filter(|&&donor| wanted(donor)).counts();
        let best = shared.into_iter().k_smallest_by_key(Self::MOST, |&(&donor, count)| (Reverse(count), donor));
        best.map(|(&donor, _)| donor).collect()
    }
}

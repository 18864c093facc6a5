//! What one model knows of a functionality. Training reads the same, as `clonegate features` writes it.

use rustc_hash::FxHashMap;

use super::manifest::{Manifest, Salience};
use super::statements::Statements;
use super::traits::{Bag, Trait};
use crate::flow::Functionality;

/// Raise this when a feature changes its meaning. Models name the version that they were trained on.
pub const VERSION: u32 = 2;

/// Of more traits than this, a model sees the most telling.
pub const MAX_TRAITS: usize = 4_096;

#[derive(Default)]
pub struct Features {
    /// The squares of their weights add up to 1.
    pub(super) traits: Vec<(Trait, f32)>,
    pub(super) statements: Statements,
    /// Whether a limit left out some of the function, or one of its helpers.
    pub is_cut: bool,
}

impl Features {
    /// Only what the model takes is worked out.
    pub(super) fn of(functionality: &Functionality, manifest: &Manifest) -> Self {
        let mut features = Self { is_cut: functionality.is_cut, ..Self::default() };
        if manifest.inputs.iter().any(|input| input.is_of_statements()) {
            features.statements = Statements::of(functionality);
            features.is_cut |= features.statements.is_cut;
        }
        if let Some(salience) = &manifest.salience {
            features.weigh(Bag::of_body(functionality).with_name(functionality.function(0)), salience, manifest);
        }
        features
    }

    fn weigh(&mut self, bag: Bag, salience: &Salience, manifest: &Manifest) {
        let weighed = bag.counted().into_iter().map(|(symbol, count)| {
            let repeats = if count == 1 { 0.0 } else { (count as f32).ln() };
            (symbol, salience.of(symbol, repeats, &manifest.vocabulary))
        });
        self.traits = weighed.filter(|&(_, weight)| weight > 0.0).collect();
        if self.traits.len() > MAX_TRAITS {
            self.traits.sort_by(|a, b| b.1.total_cmp(&a.1));
            self.traits.truncate(MAX_TRAITS);
            self.is_cut = true;
        }
        self.normalize();
    }

    /// The traits of several functions as those of one.
    pub fn mean<'a>(all: impl Iterator<Item = &'a Self>) -> Self {
        let mut sums: FxHashMap<Trait, f32> = FxHashMap::default();
        all.flat_map(|one| &one.traits).for_each(|&(symbol, weight)| *sums.entry(symbol).or_default() += weight);
        let mut mean = Self { traits: sums.into_iter().collect(), ..Self::default() };
        mean.normalize();
        mean
    }

    fn normalize(&mut self) {
        let length = self.traits.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
        self.traits.iter_mut().for_each(|(_, weight)| *weight /= length);
    }

    pub fn traits(&self) -> &[(Trait, f32)] {
        &self.traits
    }
}

//! What the model makes of a functionality, and the score of two such descriptions.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::flow::{CallGraph, Functionality};
use crate::model::{Features, Model, cosine, unit};
use crate::snapshot::Located;

pub struct Description {
    pub functionality: Functionality,
    pub features: Features,
    /// As the network gives it, which is what a pair head takes.
    pub vector: Vec<f32>,
    /// The same, with length 1.
    pub direction: Vec<f32>,
}

impl Description {
    pub fn of(model: &Model, functionalities: Vec<Functionality>) -> Result<Vec<Self>> {
        let features: Vec<Features> = functionalities.par_iter().map(|one| model.features(one)).collect();
        let vectors = model.embed(&features.iter().collect_vec())?;
        let parts = itertools::izip!(functionalities, features, vectors);
        Ok(parts
            .map(|(functionality, features, vector)| Self { functionality, features, direction: unit(&vector), vector })
            .collect())
    }

    /// Each function with the helpers of its own file, as the index has it.
    pub fn in_files(model: &Model, functions: &[&Located]) -> Result<Vec<Self>> {
        let by_file = functions.par_chunk_by(|a, b| Arc::ptr_eq(&a.file, &b.file)).flat_map(|run| {
            let calls = CallGraph::around(run);
            run.par_iter().map(move |located| Functionality::in_file(located, &calls))
        });
        Self::of(model, by_file.collect())
    }

    /// The mean of it and the others.
    pub(super) fn blended(&self, others: &[&Self]) -> Self {
        let all = || others.iter().copied().chain([self]);
        let vector = (0..self.direction.len()).map(|at| all().map(|one| one.direction[at]).sum()).collect_vec();
        let features = Features::mean(all().map(|one| &one.features));
        Self { functionality: self.functionality.clone(), features, direction: unit(&vector), vector }
    }

    /// How alike it is with each of the others, from 0 to 1. This is the second stage: a vector blurs the rare traits
    /// that tell the most, so here the traits themselves are compared too. A model with a pair head has its own say.
    pub fn scores(&self, model: &Model, others: &[&Self]) -> Result<Vec<f32>> {
        if model.pair_threshold().is_some() && !others.is_empty() {
            return model.score_pairs(&others.iter().map(|other| (&self.vector[..], &other.vector[..])).collect_vec());
        }
        let own: FxHashMap<_, _> = self.features.traits().iter().copied().collect();
        let score = |other: &&Self| {
            let shared = other.features.traits().iter().filter_map(|(symbol, weight)| Some(own.get(symbol)? * weight));
            let share = model.vector_share();
            (share * cosine(&self.direction, &other.direction) + (1.0 - share) * shared.sum::<f32>()).clamp(0.0, 1.0)
        };
        Ok(others.iter().map(score).collect())
    }
}

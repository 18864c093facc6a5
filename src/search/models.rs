//! Search's four networks. A search with a full cache never loads the one that reads code.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use ort::value::{DynValue, Tensor};
use rayon::prelude::*;
use serde::Deserialize;

use super::document::{Document, VERSION};
use super::terms::Term;
use crate::model::{Engine, Network, Vocabulary, cosine};
use crate::syntax::hash_of;

static BUILT_IN: [(&str, &[u8]); 4] = [
    ("words.onnx", include_bytes!("../../model/search/words.onnx")),
    ("code.onnx", include_bytes!("../../model/search/code.onnx")),
    ("query.onnx", include_bytes!("../../model/search/query.onnx")),
    ("ranker.onnx", include_bytes!("../../model/search/ranker.onnx")),
];

/// Added to the attention that padding would get.
const PADDING_LOGIT: f32 = -30.0;
/// A vector of length 1 is stored as bytes at this scale.
const SCALE: f32 = 256.0;

pub struct Models {
    words: Network,
    code: Network,
    query: Network,
    pub(super) ranker: Network,
    manifest: Manifest,
    code_shape: Shape,
    query_shape: Shape,
}

#[derive(Deserialize)]
struct Manifest {
    search_features: u32,
    dimensions: std::num::NonZeroUsize,
    known_terms: i32,
    vocabulary: Vocabulary,
}

/// What a network of readers takes.
#[derive(Deserialize)]
struct Shape {
    batch: std::num::NonZeroUsize,
    /// How many terms of each part it reads.
    terms: BTreeMap<String, usize>,
}

impl Models {
    /// Loads the files of `folder`, or the built-in ones.
    pub fn load(engine: &'static Engine, folder: Option<&Path>) -> Result<Self> {
        let read = |&(name, built_in): &(&str, &'static [u8])| -> Result<Network> {
            let file =
                folder.map(|folder| std::fs::read(folder.join(name)).with_context(|| format!("cannot read {name}")));
            Ok(Network::new(engine, file.transpose()?.map_or(Cow::Borrowed(built_in), Cow::Owned)))
        };
        let [words, code, query, ranker] = BUILT_IN.each_ref().map(read);
        let (words, code, query, ranker) = (words?, code?, query?, ranker?);
        let manifest: Manifest = words.metadata()?;
        let trained = manifest.search_features;
        ensure!(
            trained == VERSION,
            "it takes features of version {trained}, and this program writes version {VERSION}"
        );
        Ok(Self { code_shape: code.metadata()?, query_shape: query.metadata()?, manifest, words, code, query, ranker })
    }

    /// Starts what a query needs.
    pub fn warm_up(&self) -> Result<()> {
        [&self.query, &self.ranker, &self.words].par_iter().try_for_each(|network| network.warm_up())
    }

    /// Stands for all that a stored vector depends on.
    pub(super) fn digest(&self) -> u64 {
        hash_of([self.words.digest(), self.code.digest()])
    }

    pub(super) fn dimensions(&self) -> usize {
        self.manifest.dimensions.get()
    }

    pub(super) fn knows(&self, term: Term) -> bool {
        self.row(term) <= self.manifest.known_terms
    }

    /// 0 for no term.
    pub(super) fn row(&self, term: Term) -> i32 {
        self.manifest.vocabulary.row(term)
    }

    /// The vectors of these rows, one after another.
    pub(super) fn word_vectors(&self, rows: Vec<i32>) -> Result<Vec<f32>> {
        let count = rows.len();
        let vectors = self.words.run(vec![("rows", Tensor::from_array(([count], rows))?.into_dyn())], "vectors")?;
        ensure!(vectors.len() == count * self.dimensions(), "its vectors have another size than its metadata says");
        Ok(vectors)
    }

    pub(super) fn embed_query(&self, terms: &[Term]) -> Result<Vec<i8>> {
        Ok(self.read(&self.query, &self.query_shape, &[terms], |terms, _| Some(terms))?.remove(0))
    }

    pub(super) fn embed_functions(&self, documents: &[&Document]) -> Result<Vec<Vec<i8>>> {
        let batches = documents.par_chunks(self.code_shape.batch.get()).map(|batch| {
            self.read(&self.code, &self.code_shape, batch, |document, part| match part {
                "name" => Some(&document.name),
                "returns" => Some(&document.returns),
                "parameters" => Some(&document.parameters),
                "slice" => Some(&document.slice),
                _ => None,
            })
        });
        Ok(batches.collect::<Result<Vec<_>>>()?.concat())
    }

    /// A short batch is filled up with empty sequences.
    fn read<'a, T: ?Sized>(
        &self,
        network: &Network,
        shape: &Shape,
        batch: &[&'a T],
        part_of: impl Fn(&'a T, &str) -> Option<&'a [Term]>,
    ) -> Result<Vec<Vec<i8>>> {
        let (size, mut inputs) = (shape.batch.get(), Vec::<(String, DynValue)>::new());
        for (part, &terms) in &shape.terms {
            let mut rows = vec![0; terms * size];
            for (column, item) in batch.iter().enumerate() {
                let sequence = part_of(item, part).with_context(|| format!("it takes an unknown part, `{part}`"))?;
                let cells = rows.iter_mut().skip(column).step_by(size);
                cells.zip(sequence).for_each(|(cell, &term)| *cell = self.row(term));
            }
            let padding = rows.iter().map(|&row| if row == 0 { PADDING_LOGIT } else { 0.0 }).collect_vec();
            let words = Tensor::from_array(([terms, size, self.dimensions()], self.word_vectors(rows)?))?;
            inputs.push((part.clone(), words.into_dyn()));
            inputs.push((format!("{part}_padding"), Tensor::from_array(([terms, size, 1], padding))?.into_dyn()));
        }
        let (names, values): (Vec<_>, Vec<_>) = inputs.into_iter().unzip();
        let vectors = network.run(names.iter().map(String::as_str).zip(values).collect(), "vectors")?;
        ensure!(vectors.len() == size * self.dimensions(), "its vectors have another size than its metadata says");
        Ok(vectors.chunks(self.dimensions()).take(batch.len()).map(direction).collect())
    }
}

/// The vector at length 1, as bytes.
pub fn direction(vector: &[f32]) -> Vec<i8> {
    let factor = SCALE / cosine(vector, vector).sqrt().max(f32::EPSILON);
    vector.iter().map(|value| (value * factor).round() as i8).collect()
}

/// The cosine of two directions.
pub fn likeness(a: &[i8], b: &[i8]) -> f32 {
    a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum::<i32>() as f32 / (SCALE * SCALE)
}

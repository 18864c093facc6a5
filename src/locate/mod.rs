//! Ranks a function's tokens by how likely each is to be wrong. docs/locate.md describes the model.

mod difference;
mod evidence;
pub mod examples;
mod paths;
mod subject;
mod symbols;

use std::borrow::Cow;

use anyhow::{Result, ensure};
use itertools::Itertools;
use ort::value::Tensor;
use serde::{Deserialize, Serialize};

use crate::model::{Engine, Network, Vocabulary};
use crate::syntax::{Function, Token};
use paths::Paths;
use subject::Subject;
use symbols::{Symbols, WIDTH};

pub static BUILT_IN: &[u8] = include_bytes!("../../model/locate.onnx");

/// A longer function is read in windows of about this many candidates.
const WINDOW: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    Update,
    /// Something is missing beside the token.
    Insert,
    Delete,
}

impl Operation {
    /// In the order of the network's output.
    const ALL: [Self; 3] = [Self::Update, Self::Insert, Self::Delete];

    pub fn name(self) -> &'static str {
        match self {
            Self::Update => "update",
            Self::Insert => "insert",
            Self::Delete => "delete",
        }
    }
}

pub struct Suspect {
    /// Its index among the function's tokens.
    pub token: usize,
    /// The likeliest of the three.
    pub operation: Operation,
    /// The chance that it is the wrong one, given that one is.
    pub score: f32,
}

/// A token that may be a suspect, with all that the network is told of it.
pub struct Candidate<'a> {
    pub token: usize,
    symbols: Symbols,
    /// What the most alike parallel code has in its place, if that differs.
    counterpart: Option<&'a Token>,
}

/// `file` is the tokens around the function, and its own.
pub fn candidates<'a>(function: &'a Function, file: &'a [Token]) -> Vec<Candidate<'a>> {
    let (subject, paths) = (Subject::new(function, file), Paths::of(function));
    let tokens = || (0..function.tokens.len()).filter(|&at| paths::is_candidate(function, at));
    let mut symbols = vec![Symbols::default(); function.tokens.len()];
    for at in tokens() {
        paths.describe_token(&subject, at, &mut symbols[at]);
        paths.describe_near_path(at, &mut symbols[at]);
    }
    let counterparts = evidence::describe(&subject, &paths, &mut symbols);
    let finish = |token: usize| {
        paths.describe_far_path(token, &mut symbols[token]);
        Candidate { token, symbols: std::mem::take(&mut symbols[token]), counterpart: counterparts[token] }
    };
    tokens().map(finish).collect()
}

/// The candidates of the statements that have a token on this line.
pub fn on_line(function: &Function, line: u32) -> impl Fn(usize) -> bool {
    let owners = function.token_owners();
    let on_line = function.tokens.iter().zip(&owners).filter(|(token, _)| token.line == line);
    let statements = on_line.filter_map(|(_, &owner)| owner).collect::<rustc_hash::FxHashSet<_>>();
    move |at| owners[at].map_or(function.tokens[at].line == line, |owner| statements.contains(&owner))
}

pub struct Locator {
    network: Network,
    vocabulary: Vocabulary,
}

#[derive(Deserialize)]
struct Manifest {
    locate_features: u32,
    vocabulary: Vocabulary,
}

impl Locator {
    pub fn new(engine: &'static Engine, onnx: Cow<'static, [u8]>) -> Result<Self> {
        let network = Network::new(engine, onnx);
        let Manifest { locate_features: trained, vocabulary } = network.metadata()?;
        let known = symbols::VERSION;
        ensure!(trained == known, "it takes features of version {trained}, and this program writes version {known}");
        network.warm_up()?;
        Ok(Self { network, vocabulary })
    }

    /// The candidates whose tokens are `wanted`, the likeliest first. The network reads the others too.
    pub fn rank(&self, candidates: &[Candidate], wanted: impl Fn(usize) -> bool) -> Result<Vec<Suspect>> {
        let window = candidates.len().div_ceil(candidates.len().div_ceil(WINDOW).max(1)).max(1);
        let logits: Vec<Vec<f32>> = candidates.chunks(window).map(|window| self.logits(window)).try_collect()?;
        let logits = logits.iter().flat_map(|window| window.chunks(Operation::ALL.len()));
        let scored = candidates.iter().zip(logits).filter(|(candidate, _)| wanted(candidate.token)).collect_vec();

        let highest = scored.iter().flat_map(|(_, logits)| *logits).copied().fold(f32::MIN, f32::max);
        let weight = |logits: &[f32]| logits.iter().map(|logit| (logit - highest).exp()).sum::<f32>();
        let total: f32 = scored.iter().map(|(_, logits)| weight(logits)).sum();
        let suspects = scored.into_iter().map(|(candidate, logits)| Suspect {
            token: candidate.token,
            operation: Operation::ALL[logits.iter().position_max_by(|a, b| a.total_cmp(b)).unwrap_or(0)],
            score: weight(logits) / total,
        });
        Ok(suspects.sorted_by(|a, b| b.score.total_cmp(&a.score)).collect())
    }

    fn logits(&self, window: &[Candidate]) -> Result<Vec<f32>> {
        let mut rows = vec![0; window.len() * WIDTH];
        for (candidate, row) in window.iter().zip(rows.chunks_mut(WIDTH)) {
            row.iter_mut()
                .zip(candidate.symbols.as_slice())
                .for_each(|(cell, &symbol)| *cell = self.vocabulary.row(symbol));
        }
        let symbols = Tensor::from_array(([window.len(), WIDTH], rows))?.into_dyn();
        let logits = self.network.run(vec![("symbols", symbols)], "logits")?;
        ensure!(logits.len() == window.len() * Operation::ALL.len(), "it does not give three logits for each token");
        Ok(logits)
    }
}

//! What a clone model says of itself in its ONNX metadata.

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::traits::{FAMILY_SHIFT, Trait};
use super::{Network, features};

#[derive(Deserialize)]
pub(super) struct Manifest {
    pub inputs: Vec<Input>,
    pub dimensions: usize,
    pub vocabulary: Vocabulary,
    /// A model that takes traits has this.
    pub salience: Option<Salience>,
    pub pair_head: Option<PairHead>,
}

/// The tensors that a model may take. docs/model.md gives their shapes.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Input {
    Traits,
    TraitWeights,
    TreeSymbols,
    TreeEnds,
    FlowLabels,
    ControlEdges,
    DataEdges,
    ControlDependences,
    DataDependences,
}

impl Input {
    pub fn name(self) -> &'static str {
        match self {
            Self::Traits => "traits",
            Self::TraitWeights => "trait_weights",
            Self::TreeSymbols => "tree_symbols",
            Self::TreeEnds => "tree_ends",
            Self::FlowLabels => "flow_labels",
            Self::ControlEdges => "control_edges",
            Self::DataEdges => "data_edges",
            Self::ControlDependences => "control_dependences",
            Self::DataDependences => "data_dependences",
        }
    }

    pub fn is_of_statements(self) -> bool {
        !matches!(self, Self::Traits | Self::TraitWeights)
    }
}

/// The network also takes the vectors `left` and `right`, and gives their `score`.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct PairHead {
    /// From this score on, it calls a pair clones.
    pub threshold: f32,
}

/// Row 0 is padding, the known symbols follow in order, and all others share the rows after them.
#[derive(Deserialize)]
pub struct Vocabulary {
    #[serde(deserialize_with = "rows_by_symbol")]
    symbols: FxHashMap<u32, i32>,
    shared_rows: std::num::NonZeroU16,
}

fn rows_by_symbol<'de, D: serde::Deserializer<'de>>(from: D) -> Result<FxHashMap<u32, i32>, D::Error> {
    Ok(Vec::<u32>::deserialize(from)?.into_iter().zip(1..).collect())
}

impl Vocabulary {
    pub fn row(&self, symbol: u32) -> i32 {
        let shared = || 1 + self.symbols.len() as i32 + (symbol % u32::from(self.shared_rows.get())) as i32;
        if symbol == 0 { 0 } else { self.symbols.get(&symbol).copied().unwrap_or_else(shared) }
    }
}

const FAMILIES: usize = 1 << (32 - FAMILY_SHIFT);

/// How much each trait tells, on any scale.
#[derive(Deserialize)]
pub(super) struct Salience {
    /// In the vocabulary's order.
    known: Vec<u16>,
    /// These two go by family.
    unknown: [u16; FAMILIES],
    repeats: [f32; FAMILIES],
    /// The vectors' share in a pair's score. The rest comes from the traits that the two have in common.
    pub vector_share: f32,
}

impl Salience {
    /// `repeats` is the logarithm of the trait's count.
    pub fn of(&self, symbol: Trait, repeats: f32, vocabulary: &Vocabulary) -> f32 {
        let family = (symbol >> FAMILY_SHIFT) as usize;
        let known = vocabulary.symbols.get(&symbol).and_then(|&row| self.known.get(row as usize - 1));
        f32::from(*known.unwrap_or(&self.unknown[family])) * (1.0 + self.repeats[family] * repeats)
    }
}

impl Manifest {
    pub fn read(network: &Network) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            features: u32,
        }
        // Another version may have other fields, so its number is read first.
        let (trained, known) = (network.metadata::<Version>()?.features, features::VERSION);
        ensure!(trained == known, "it takes features of version {trained}, and this program writes version {known}");
        let manifest: Self = network.metadata()?;
        ensure!(manifest.dimensions > 0, "its vector has no dimensions");
        let takes_traits = manifest.inputs.iter().any(|input| !input.is_of_statements());
        ensure!(manifest.salience.is_some() || !takes_traits, "it takes traits, and gives no `salience` for them");
        Ok(manifest)
    }
}

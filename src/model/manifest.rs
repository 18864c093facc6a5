//! What a clone model says of itself in its ONNX metadata.

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::{Network, features};

#[derive(Deserialize)]
pub(super) struct Manifest {
    features: u32,
    pub inputs: Vec<Input>,
    pub dimensions: usize,
    pub vocabulary: Vocabulary,
}

/// The tensors that a model may take. docs/model.md gives their shapes.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Input {
    TreeLabels,
    TreeShapes,
    TreeWords,
    TreeParents,
    ControlEdges,
    DataEdges,
}

impl Input {
    pub fn name(self) -> &'static str {
        match self {
            Self::TreeLabels => "tree_labels",
            Self::TreeShapes => "tree_shapes",
            Self::TreeWords => "tree_words",
            Self::TreeParents => "tree_parents",
            Self::ControlEdges => "control_edges",
            Self::DataEdges => "data_edges",
        }
    }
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

impl Manifest {
    pub fn read(network: &Network) -> Result<Self> {
        let manifest: Self = network.metadata()?;
        let (trained, known) = (manifest.features, features::VERSION);
        ensure!(trained == known, "it takes features of version {trained}, and this program writes version {known}");
        ensure!(manifest.dimensions > 0, "its vector has no dimensions");
        Ok(manifest)
    }
}

//! From functions to vectors, through an ONNX model. This layer knows neither git nor the rules.

mod batch;
mod engine;
pub mod features;
mod manifest;
mod network;

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use rayon::prelude::*;

use crate::syntax::Function;
use batch::Padding;
pub use engine::{Backend, Device, Engine};
pub use features::Features;
use manifest::Manifest;
pub use manifest::Vocabulary;
pub use network::Network;

static BUILT_IN: &[u8] = include_bytes!("../../model/clonegate.onnx");

/// Tree nodes in a batch: few enough to stay in a core's cache, or enough to keep a GPU busy.
const CPU_BATCH_NODES: usize = 4_096;
const GPU_BATCH_NODES: usize = 1 << 20;

pub struct Model {
    network: Network,
    manifest: Manifest,
}

impl Model {
    /// Loads `file`, or the built-in model.
    pub fn load(file: Option<&Path>, device: Device) -> Result<Self> {
        let engine = Engine::shared(device)?;
        let Some(file) = file else { return Self::new(engine, BUILT_IN.into()) };
        let model = std::fs::read(file).map_err(Into::into).and_then(|onnx| Self::new(engine, onnx.into()));
        model.map_err(|error| {
            anyhow!("cannot use the model {}: {error:#}\nLeave out --model to use the built-in one.", file.display())
        })
    }

    fn new(engine: &'static Engine, onnx: Cow<'static, [u8]>) -> Result<Self> {
        let network = Network::new(engine, onnx);
        let manifest = Manifest::read(&network)?;
        network.warm_up()?;
        Ok(Self { network, manifest })
    }

    /// Tells one set of weights from another.
    pub fn digest(&self) -> u64 {
        self.network.digest()
    }

    pub fn backend(&self) -> Backend {
        self.network.backend()
    }

    pub fn dimensions(&self) -> usize {
        self.manifest.dimensions
    }

    pub fn embed_functions<'a>(&self, functions: impl Iterator<Item = &'a Function>) -> Result<Vec<Vec<f32>>> {
        let features: Vec<Features> = functions.collect::<Vec<_>>().into_par_iter().map(Features::of).collect();
        self.embed(&features.iter().collect::<Vec<_>>())
    }

    /// One vector of length 1 for each function.
    pub fn embed(&self, functions: &[&Features]) -> Result<Vec<Vec<f32>>> {
        let mut order: Vec<_> = functions.iter().map(|features| Padding::of(features)).zip(0..).collect();
        order.sort_unstable();
        let nodes = if self.backend() == Backend::Cuda { GPU_BATCH_NODES } else { CPU_BATCH_NODES };
        let alike = order.chunk_by(|a, b| a.0 == b.0);
        let batches: Vec<&[(Padding, usize)]> = alike.flat_map(|run| run.chunks(run[0].0.batch_size(nodes))).collect();
        // Starting a second session costs more than a few batches do.
        let outputs = batches
            .par_iter()
            .with_min_len(32)
            .map(|batch| self.run(batch[0].0, &batch.iter().map(|&(_, at)| functions[at]).collect::<Vec<_>>()));
        let outputs: Vec<Vec<f32>> = outputs.collect::<Result<_>>().context("the model failed to run")?;

        let mut vectors = vec![Vec::new(); functions.len()];
        for (&(_, at), vector) in order.iter().zip(outputs.iter().flat_map(|output| output.chunks(self.dimensions()))) {
            let length = cosine(vector, vector).sqrt().max(f32::MIN_POSITIVE);
            vectors[at] = vector.iter().map(|value| value / length).collect();
        }
        Ok(vectors)
    }

    fn run(&self, padding: Padding, batch: &[&Features]) -> Result<Vec<f32>> {
        let mut inputs = Vec::new();
        for &input in &self.manifest.inputs {
            inputs.push((input.name(), padding.tensor(input, batch, &self.manifest.vocabulary)?.into()));
        }
        let values = self.network.run(inputs, "vector")?;
        ensure!(values.len() == batch.len() * self.dimensions(), "its vector has another size than its metadata says");
        Ok(values)
    }
}

/// The likeness of two vectors of length 1.
pub fn cosine(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

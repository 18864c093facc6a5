//! From functionalities to vectors, through an ONNX model. This layer knows neither git nor the rules.

mod batch;
mod engine;
pub mod features;
mod manifest;
mod network;
mod placement;
pub mod statements;
pub mod traits;

use std::borrow::Cow;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use ort::value::{DynValue, Tensor};
use rayon::prelude::*;

use crate::flow::Functionality;
use batch::Padding;
pub use engine::{Backend, Device, Engine};
pub use features::Features;
use manifest::Manifest;
pub use manifest::Vocabulary;
pub use network::Network;
use placement::Placement;

static BUILT_IN: &[u8] = include_bytes!("../../model/clonegate.onnx");

/// Traits or tree nodes in a batch: few enough to stay in a core's cache, or enough to keep a GPU busy.
const CPU_BATCH_CELLS: usize = 1_536;
const GPU_BATCH_CELLS: usize = 1 << 18;

pub struct Model {
    network: Network,
    manifest: Manifest,
    /// The same network on the GPU, once `--device auto` has tried that.
    on_gpu: OnceLock<Network>,
    placement: Mutex<Placement>,
    notify: fn(&str),
}

impl Model {
    /// Loads `file`, or the built-in model.
    pub fn load(file: Option<&Path>, device: Device) -> Result<Self> {
        let engine = Engine::shared(device)?;
        let Some(file) = file else { return Self::new(engine, BUILT_IN.into(), device) };
        let onnx = std::fs::read(file).map_err(Into::into);
        let model = onnx.and_then(|onnx| Self::new(engine, onnx.into(), device));
        // A file that the engine refuses is refused here, not in the middle of the work.
        model.and_then(|model| model.network.warm_up().map(|()| model)).map_err(|error| {
            anyhow!("cannot use the model {}: {error:#}\nLeave out --model to use the built-in one.", file.display())
        })
    }

    fn new(engine: &'static Engine, onnx: Cow<'static, [u8]>, device: Device) -> Result<Self> {
        let network = Network::new(engine, onnx);
        let manifest = Manifest::read(&network)?;
        let may_move = device == Device::Auto && engine.has_cuda();
        let placement = if may_move { Placement::Cpu { pace: Default::default() } } else { Placement::CpuForGood };
        Ok(Self { network, manifest, on_gpu: OnceLock::new(), placement: placement.into(), notify: |_| {} })
    }

    /// `notify` is told if a GPU fails and the CPU takes over.
    pub fn notifying(self, notify: fn(&str)) -> Self {
        Self { notify, ..self }
    }

    /// Tells one set of weights from another.
    pub fn digest(&self) -> u64 {
        self.network.digest()
    }

    pub fn backend(&self) -> Backend {
        if self.placement().is_on_gpu() { Backend::Cuda } else { self.network.backend() }
    }

    pub fn dimensions(&self) -> usize {
        self.manifest.dimensions
    }

    /// The vectors' share in a pair's score. The rest comes from the traits that the two have in common.
    pub fn vector_share(&self) -> f32 {
        self.manifest.salience.as_ref().map_or(1.0, |salience| salience.vector_share)
    }

    /// The score from which the model's own pair head, if it has one, calls two functions clones.
    pub fn pair_threshold(&self) -> Option<f32> {
        self.manifest.pair_head.map(|head| head.threshold)
    }

    pub fn features(&self, functionality: &Functionality) -> Features {
        Features::of(functionality, &self.manifest)
    }

    /// Says that `left` times the work so far is still to come, by which `--device auto` chooses.
    pub fn forecast(&self, left: f32) {
        self.placement().forecast(left);
    }

    fn placement(&self) -> MutexGuard<'_, Placement> {
        self.placement.lock().expect("no thread panics while it holds the lock")
    }

    /// One vector for each function, of any length.
    pub fn embed(&self, functions: &[&Features]) -> Result<Vec<Vec<f32>>> {
        if functions.is_empty() {
            return Ok(Vec::new());
        }
        let (started, is_on_gpu) = (Instant::now(), self.placement().is_on_gpu());
        let network = if is_on_gpu { self.on_gpu.get_or_init(|| self.network.on_cuda()) } else { &self.network };
        match self.embed_on(network, functions) {
            Err(error) if is_on_gpu => {
                if std::mem::replace(&mut *self.placement(), Placement::CpuForGood).is_on_gpu() {
                    (self.notify)(&format!("the model goes on with the CPU, since the GPU failed: {error:#}"));
                }
                self.embed(functions)
            }
            result => {
                self.placement().record(functions.len(), started.elapsed());
                result.context("the model failed to run")
            }
        }
    }

    fn embed_on(&self, network: &Network, functions: &[&Features]) -> Result<Vec<Vec<f32>>> {
        let mut order: Vec<_> = functions.iter().map(|features| Padding::of(features)).zip(0..).collect();
        order.sort_unstable();
        // A second session costs more to start than a few batches do to run, and a GPU needs only one.
        let (cells, least) =
            if network.backend() == Backend::Cuda { (GPU_BATCH_CELLS, usize::MAX) } else { (CPU_BATCH_CELLS, 32) };
        let alike = order.chunk_by(|a, b| a.0 == b.0);
        let batches: Vec<&[(Padding, usize)]> = alike.flat_map(|run| run.chunks(run[0].0.batch_size(cells))).collect();
        let outputs = batches.par_iter().with_min_len(least).map(|batch| {
            let features: Vec<_> = batch.iter().map(|&(_, at)| functions[at]).collect();
            let unused = vec![0.0; self.dimensions()];
            let values = network.run(self.inputs(&features, [&unused, &unused])?, "vector")?;
            ensure!(
                values.len() == batch.len() * self.dimensions(),
                "its vector has another size than its metadata says"
            );
            Ok(values)
        });
        let outputs: Vec<Vec<f32>> = outputs.collect::<Result<_>>()?;

        let mut vectors = vec![Vec::new(); functions.len()];
        for (&(_, at), vector) in order.iter().zip(outputs.iter().flat_map(|output| output.chunks(self.dimensions()))) {
            vectors[at] = vector.to_vec();
        }
        Ok(vectors)
    }

    /// What the model's pair head makes of each two vectors.
    pub fn score_pairs(&self, pairs: &[(&[f32], &[f32])]) -> Result<Vec<f32>> {
        let left: Vec<f32> = pairs.iter().flat_map(|pair| pair.0).copied().collect();
        let right: Vec<f32> = pairs.iter().flat_map(|pair| pair.1).copied().collect();
        let inputs = self.inputs(&[&Features::default()], [&left, &right])?;
        let scores = self.network.run(inputs, "score").context("the model's pair head failed to run")?;
        ensure!(scores.len() == pairs.len(), "the model's pair head does not give one score for each pair");
        Ok(scores)
    }

    /// An engine wants every input at every run, whichever output is asked for.
    fn inputs(&self, batch: &[&Features], pairs: [&[f32]; 2]) -> Result<Vec<(&'static str, DynValue)>> {
        let mut inputs = Vec::new();
        for (name, vectors) in ["left", "right"].into_iter().zip(pairs).filter(|_| self.manifest.pair_head.is_some()) {
            let shape = [vectors.len() / self.dimensions(), self.dimensions()];
            inputs.push((name, Tensor::from_array((shape, vectors.to_vec()))?.into_dyn()));
        }
        let padding = Padding::of(batch[0]);
        for &input in &self.manifest.inputs {
            inputs.push((input.name(), padding.tensor(input, batch, &self.manifest.vocabulary)?));
        }
        Ok(inputs)
    }
}

/// The same direction, with length 1.
pub fn unit(vector: &[f32]) -> Vec<f32> {
    let length = cosine(vector, vector).sqrt().max(f32::MIN_POSITIVE);
    vector.iter().map(|value| value / length).collect()
}

/// The likeness of two vectors of length 1.
pub fn cosine(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

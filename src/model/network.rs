//! An ONNX file that is ready to run, whatever its tensors mean.

use std::borrow::Cow;
use std::sync::Mutex;

use anyhow::{Context, Result};
use ort::session::Session;
use ort::value::DynValue;
use prost::Message;
use serde::de::DeserializeOwned;

use super::engine::{Backend, Engine};

const METADATA_KEY: &str = "clonegate";

pub struct Network {
    onnx: Cow<'static, [u8]>,
    /// A session runs one batch at a time, so each thread borrows one.
    idle_sessions: Mutex<Vec<Session>>,
    engine: &'static Engine,
    backend: Backend,
}

/// The one field of onnx.proto's `ModelProto` that is needed.
#[derive(Message)]
struct ModelProto {
    #[prost(message, repeated, tag = "14")]
    metadata_props: Vec<Entry>,
}

#[derive(Message)]
struct Entry {
    #[prost(string, tag = "1")]
    key: String,
    #[prost(string, tag = "2")]
    value: String,
}

impl Network {
    /// No session is made until the first run.
    pub fn new(engine: &'static Engine, onnx: Cow<'static, [u8]>) -> Self {
        Self { onnx, idle_sessions: Mutex::default(), engine, backend: engine.backend }
    }

    /// The same network, to be run on the GPU.
    pub(super) fn on_cuda(&self) -> Self {
        Self { backend: Backend::Cuda, ..Self::new(self.engine, self.onnx.clone()) }
    }

    /// The embedded engine cannot read metadata, so the file's protobuf is read here, for every engine alike.
    pub fn metadata<T: DeserializeOwned>(&self) -> Result<T> {
        let entries = ModelProto::decode(&*self.onnx).context("it is not an ONNX file")?.metadata_props;
        let entry = entries.iter().find(|entry| entry.key == METADATA_KEY);
        let entry = entry.with_context(|| format!("it has no `{METADATA_KEY}` metadata"))?;
        serde_json::from_str(&entry.value).context("its metadata is invalid")
    }

    /// Tells one set of weights from another.
    pub fn digest(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&self.onnx)
    }

    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// Makes a session ahead of the first run, which also shows that the engine accepts the file.
    pub fn warm_up(&self) -> Result<()> {
        self.with_session(|_| Ok(()))
    }

    /// The values of one output, in row-major order.
    pub fn run(&self, inputs: Vec<(&str, DynValue)>, output: &str) -> Result<Vec<f32>> {
        self.with_session(|session| {
            let outputs = session.run(inputs)?;
            let values = outputs.get(output).with_context(|| format!("it has no `{output}` output"))?;
            Ok(values.try_extract_tensor::<f32>()?.1.to_vec())
        })
    }

    fn with_session<T>(&self, work: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        let idle = || self.idle_sessions.lock().expect("no thread panics while it holds the lock");
        let session = idle().pop();
        let mut session = session.map_or_else(|| self.engine.session(&self.onnx, self.backend), Ok)?;
        let result = work(&mut session)?;
        idle().push(session);
        Ok(result)
    }
}

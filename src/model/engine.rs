//! Chooses what runs the model. `ort` can be given one backend in the life of a process.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Result, anyhow, bail};
use ort::environment::Environment;
use ort::ep::ExecutionProvider;
use ort::session::Session;
use ort::session::builder::{GraphOptimizationLevel, SessionBuilder};

const LIBRARY_VARIABLE: &str = "ORT_DYLIB_PATH";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Device {
    /// A GPU where there is one and enough work for it to be faster, else the CPU
    Auto,
    Cpu,
    /// An NVIDIA GPU, through the GPU build of ONNX Runtime
    Cuda,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Backend {
    Embedded,
    OnnxRuntime,
    Cuda,
}

pub struct Engine {
    pub backend: Backend,
    environment: Environment,
}

impl Engine {
    /// The process's one engine. The first call chooses its device.
    pub fn shared(device: Device) -> Result<&'static Self> {
        static ENGINE: OnceLock<Result<Engine, String>> = OnceLock::new();
        let engine = ENGINE.get_or_init(|| Self::start(device).map_err(|error| format!("{error:#}")));
        engine.as_ref().map_err(|error| anyhow!("{error}"))
    }

    fn start(device: Device) -> Result<Self> {
        // `ort` takes a second attempt for a success after a failed one, so only one library is tried.
        let runtime = match std::env::var_os(LIBRARY_VARIABLE).filter(|path| !path.is_empty()) {
            Some(path) => Some(ort::init_from(path).map_err(|error| {
                anyhow!("cannot load ONNX Runtime: {error}\nCorrect {LIBRARY_VARIABLE}, or unset it to use the embedded engine.")
            })?),
            None => installed_library().and_then(|path| ort::init_from(path).ok()),
        };
        let (backend, builder) = match (runtime, device) {
            (Some(builder), Device::Cuda) => (Backend::Cuda, builder),
            (Some(builder), _) => (Backend::OnnxRuntime, builder),
            (None, Device::Cuda) => bail!(
                "--device cuda needs a GPU and the GPU build of ONNX Runtime, which was not found\n\
                 Set {LIBRARY_VARIABLE} to its library, or use --device cpu."
            ),
            (None, _) => {
                ort::set_api(ort_tract::api());
                (Backend::Embedded, ort::init())
            }
        };
        let engine = Self { backend, environment: builder.with_telemetry(false).build()? };
        if backend == Backend::Cuda {
            engine.session_builder(backend).map_err(|error| {
                let error = error.to_string();
                let error = error.trim_end();
                anyhow!("--device cuda found no usable GPU: {error}\nInstall the NVIDIA driver and the GPU build of ONNX Runtime, or use --device cpu.")
            })?;
        }
        Ok(engine)
    }

    /// Whether this is the GPU build of ONNX Runtime. There may still be no GPU.
    pub(super) fn has_cuda(&self) -> bool {
        self.backend == Backend::OnnxRuntime && ort::ep::CUDA::is_available().unwrap_or(false)
    }

    pub(super) fn session(&self, onnx: &[u8], backend: Backend) -> Result<Session> {
        Ok(self.session_builder(backend)?.commit_from_memory(onnx)?)
    }

    fn session_builder(&self, backend: Backend) -> ort::Result<SessionBuilder> {
        let builder = SessionBuilder::new(&self.environment)?.with_optimization_level(GraphOptimizationLevel::All)?;
        if backend == Backend::Embedded {
            return Ok(builder);
        }
        // Each indexing thread has its own session, and batches differ in shape.
        let builder = builder.with_intra_threads(1)?.with_memory_pattern(false)?;
        if backend == Backend::OnnxRuntime {
            return Ok(builder);
        }
        // TF32 would move the outputs by about 1e-3 from the CPU's.
        Ok(builder.with_execution_providers([ort::ep::CUDA::default().with_tf32(false).build().error_on_failure()])?)
    }
}

/// The loaders of macOS and Windows look for a bare name in the working directory, which may be an
/// untrusted checkout. So there, only a full path is tried.
fn installed_library() -> Option<PathBuf> {
    if cfg!(target_os = "linux") {
        return Some("libonnxruntime.so.1".into());
    }
    let name = format!("{}onnxruntime{}", std::env::consts::DLL_PREFIX, std::env::consts::DLL_SUFFIX);
    let program = std::env::current_exe().ok()?;
    let folders = [program.parent()?, Path::new("/opt/homebrew/lib"), Path::new("/usr/local/lib")];
    folders.iter().map(|folder| folder.join(&name)).find(|path| path.is_absolute() && path.exists())
}

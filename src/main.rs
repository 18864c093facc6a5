use std::ffi::c_int;
use std::io::Write;

use clap::Parser;
use clonegate::commands::{self, Outcome};
use clonegate::settings::{Cli, Platform};
use clonegate::syntax::STACK_BYTES;
use libmimalloc_sys::{mi_calloc, mi_free, mi_malloc, mi_realloc};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PASSED: c_int = 0;
const FAILED: c_int = 1;
const COULD_NOT_CHECK: c_int = 2;

unsafe extern "C" {
    safe fn _exit(status: c_int) -> !;
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    fn mallopt(parameter: c_int, value: c_int) -> c_int;
}

fn main() {
    let status = run();
    std::io::stdout().flush().ok();
    // Every file is closed by now, and ONNX Runtime's destructors would take a tenth of a warm check.
    _exit(status);
}

fn run() -> c_int {
    let command = Cli::parse().command;
    // SAFETY: no other thread exists yet, and neither library has been used.
    unsafe {
        // With M_TOP_PAD the heap grows in large steps. Starting ONNX Runtime would otherwise take 2,000 of them.
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        mallopt(-2, 16 << 20);
        let allocator =
            tree_sitter::Allocator { malloc: mi_malloc, calloc: mi_calloc, realloc: mi_realloc, free: mi_free };
        tree_sitter::set_allocator(Some(allocator));
        // Git does not hash each object again as it reads it, and zlib's checksum still shows damage.
        git2::opts::strict_hash_verification(false);
        if Platform::current().is_some() {
            clonegate::git::trust_any_owner();
        }
    }
    let run = move || {
        rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global()?;
        commands::run(command)
    };
    match std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run).map(|thread| thread.join()) {
        Ok(Ok(Ok(Outcome::Passed))) => return PASSED,
        Ok(Ok(Ok(Outcome::Failed))) => return FAILED,
        Ok(Ok(Err(error))) => commands::print_error(&error),
        // A panic has printed its own message.
        Ok(Err(_)) => {}
        Err(error) => commands::print_error(&error.into()),
    }
    COULD_NOT_CHECK
}

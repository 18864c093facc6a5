use std::process::ExitCode;

use clap::Parser;
use clonegate::commands::{self, Outcome};
use clonegate::settings::{Cli, Platform};
use clonegate::syntax::STACK_BYTES;
use libmimalloc_sys::{mi_calloc, mi_free, mi_malloc, mi_realloc};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const COULD_NOT_CHECK: u8 = 2;

fn main() -> ExitCode {
    let command = Cli::parse().command;
    // SAFETY: no other thread exists yet, and neither library has been used.
    unsafe {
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
        Ok(Ok(Ok(Outcome::Passed))) => return ExitCode::SUCCESS,
        Ok(Ok(Ok(Outcome::Failed))) => return ExitCode::FAILURE,
        Ok(Ok(Err(error))) => commands::print_error(&error),
        // A panic has printed its own message.
        Ok(Err(_)) => {}
        Err(error) => commands::print_error(&error.into()),
    }
    ExitCode::from(COULD_NOT_CHECK)
}

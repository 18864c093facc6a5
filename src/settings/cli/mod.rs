//! The command line: one file for the flags of each command, and here those that they share.

mod backtest;
mod check;
mod compare;
mod features;
mod index;
mod inspect;
mod locate;
mod scan;
mod search;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::model::Device;
pub use backtest::*;
pub use check::*;
pub use compare::*;
pub use features::*;
pub use index::*;
pub use inspect::*;
pub use locate::*;
pub use scan::*;
pub use search::*;

/// A pre-merge gate for Java and C that flags duplicated code, and copies that carry a bug.
///
/// Exit status: 0 passed, 1 the gate failed, 2 could not check.
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Check a change for duplicated code, and for copies that carry a bug
    #[command(after_help = "Examples:\n  \
        clonegate check                          the work tree, against the default branch\n  \
        clonegate check --staged                 what is about to be committed\n  \
        clonegate check --base HEAD^ --head HEAD the last commit")]
    Check(Check),
    /// Show what the gate would have said of past commits, and which of those bugs are still there
    Backtest(Backtest),
    /// Fill the cache ahead of time (check does this as needed)
    Index(Index),
    /// List every family of clones in a tree
    Scan(Scan),
    /// Find functions by describing them, or by one that is like them
    Search(Search),
    /// Point at the tokens of a function that are most likely to be wrong
    Locate(Locate),
    /// Explain how alike two functions, or two files, are
    Compare(Compare),
    /// Show a function's statement trees, its flow graph or its vector
    Inspect(Inspect),
    /// Write the model's features for training: JSON Lines of {"lang", "code"} in, one line out for each
    Features(Features),
}

#[derive(Args)]
pub struct RepositoryOptions {
    /// Any folder of the repository
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub repo: PathBuf,
    /// Where the index is kept [default: clonegate, inside the git directory]
    #[arg(long, value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,
}

#[derive(Args)]
pub struct ModelOptions {
    /// Where the model runs
    #[arg(long, default_value = "auto")]
    pub device: Device,
    /// An ONNX model to use instead of the built-in one
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

//! The command line: one file for the flags of each command, and here those that they share.

mod accept;
mod backtest;
mod check;
mod compare;
mod features;
mod index;
mod inspect;
mod locate;
mod measure;
mod scan;
mod search;
mod setup;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::model::Device;
pub use accept::*;
pub use backtest::*;
pub use check::*;
pub use compare::*;
pub use features::*;
pub use index::*;
pub use inspect::*;
pub use locate::*;
pub use measure::*;
pub use scan::*;
pub use search::*;
pub use setup::*;

/// A pre-merge gate for Java and C that flags duplicated code, and copies that carry a bug.
///
/// Exit status: 0 passed, 1 the gate failed, 2 could not check.
#[derive(Parser)]
#[command(
    version,
    after_help = "Examples:\n  \
    clonegate init       set a repository up\n  \
    clonegate backtest   see what the gate would have said of past commits\n  \
    clonegate check      check your work before you push it"
)]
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
    /// Record a finding as intended, list those that are, or remove the stale ones
    #[command(after_help = "Examples:\n  \
        clonegate accept 3f9a61c27be0 --reason \"The two drivers must be free to differ\"\n  \
        clonegate accept --rule duplicate --path drivers/ --reason \"Imported as they are\"\n  \
        clonegate accept --list")]
    Accept(Accept),
    /// Write .clonegate.yml, and the CI file for the repository's forge
    #[command(after_help = "Examples:\n  \
        clonegate init\n  \
        clonegate init --forge gitlab --mode observe   start by only logging")]
    Init(Init),
    /// Check .clonegate.yml and the accepted findings for mistakes
    #[command(after_help = "Examples:\n  \
        clonegate config\n  \
        clonegate config --schema > .clonegate/schema.json")]
    Config(CheckConfig),
    /// Show what the gate would have said of past commits, and which of those bugs are still there
    #[command(after_help = "Examples:\n  \
        clonegate backtest --last 500\n  \
        clonegate backtest --config strict.yml   try other settings")]
    Backtest(Backtest),
    /// Fill the cache ahead of time (check does this as needed)
    #[command(after_help = "Example:\n  clonegate index --rev origin/main --cache-dir .clonegate-index")]
    Index(Index),
    /// List every family of clones in a tree
    Scan(Scan),
    /// Find functions by describing them, or by one that is like them
    Search(Search),
    /// Point at the tokens of a function that are most likely to be wrong
    Locate(Locate),
    /// Explain how alike two functions, or two files, are
    #[command(after_help = "Examples:\n  \
        clonegate compare smtp.c:smtp_close pop3.c:831\n  \
        clonegate compare Invoice.java Quote.java")]
    Compare(Compare),
    /// Show a function's statement trees, its flow graph or its vector
    #[command(
        after_help = "Example:\n  clonegate inspect smtp.c:smtp_close --view ecfg --format dot | dot -Tsvg > flow.svg"
    )]
    Inspect(Inspect),
    /// Write the model's features for training: JSON Lines of {"lang", "code"} in, one line out for each
    Features(Features),
    /// Answer many comparisons or searches in one run, for the benchmarks
    #[command(hide = true)]
    Measure(Measure),
    /// Print the script by which a shell completes clonegate's commands and flags
    #[command(after_help = "Examples:\n  \
        source <(clonegate completions bash)\n  \
        clonegate completions fish > ~/.config/fish/completions/clonegate.fish")]
    Completions(Completions),
}

#[derive(Args)]
pub struct RepositoryOptions {
    /// Any folder of the repository
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub repo: PathBuf,
    /// Where the index is kept [default: clonegate, inside the git directory]
    #[arg(long, value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,
    /// A config to use instead of the repository's .clonegate.yml
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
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

//! Flags and CI variables become typed settings, once.

mod comments;
mod github;
mod gitlab;
mod job;
mod target;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::finding::Level;
use crate::model::Device;
pub use comments::CommentOptions;
pub use job::{GitAccess, Job, Platform, Review, Revisions};
pub use target::Target;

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
    /// Explain how alike two functions, or two files, are
    Compare(Compare),
    /// Show a function's statement trees, its flow graph or its vector
    Inspect(Inspect),
    /// Write the model's features for training: JSON Lines of {"lang", "code"} in, one line out for each
    Features,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub repository: RepositoryOptions,
    /// The branch or commit that the change goes into [default: the default branch, or HEAD with --staged]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// The commit to check [default: the work tree, untracked files included]
    #[arg(long, value_name = "REV")]
    pub head: Option<String>,
    /// Check the staged files instead of the work tree
    #[arg(long, conflicts_with = "head")]
    pub staged: bool,
    /// The lowest level that fails the gate
    #[arg(long, value_name = "LEVEL", default_value = "error")]
    pub fail_on: FailOn,
    /// Show notes in text output too (JSON always has them)
    #[arg(long)]
    pub notes: bool,
    /// The format of standard output
    #[arg(long, default_value = "text")]
    pub format: CheckFormat,
    /// Also write a report to a file; may be repeated
    #[arg(long = "report", value_name = "FORMAT=PATH", value_parser = parse_report)]
    pub reports: Vec<(CheckFormat, PathBuf)>,
    #[command(flatten)]
    pub model: ModelOptions,
    #[command(flatten)]
    pub comments: CommentOptions,
}

#[derive(Args)]
pub struct Backtest {
    #[command(flatten)]
    pub repository: RepositoryOptions,
    /// How many commits of HEAD's first-parent history to check
    #[arg(long, value_name = "N", default_value = "200")]
    pub last: std::num::NonZeroUsize,
    /// The format of standard output
    #[arg(long, default_value = "text")]
    pub format: Format,
    #[command(flatten)]
    pub model: ModelOptions,
}

#[derive(Args)]
pub struct Index {
    #[command(flatten)]
    pub repository: RepositoryOptions,
    /// The commit to index
    #[arg(long, default_value = "HEAD")]
    pub rev: String,
    /// The format of standard output
    #[arg(long, default_value = "text")]
    pub format: Format,
    #[command(flatten)]
    pub model: ModelOptions,
}

#[derive(Args)]
pub struct Compare {
    /// A file, or one function of it by its name or by any line inside it
    #[arg(value_name = "FILE[:FN]")]
    pub left: Target,
    /// What to compare it with
    #[arg(value_name = "FILE[:FN]")]
    pub right: Target,
    /// The format of standard output
    #[arg(long, default_value = "text")]
    pub format: Format,
    #[command(flatten)]
    pub model: ModelOptions,
}

#[derive(Args)]
pub struct Inspect {
    /// A file, or one function of it by its name or by any line inside it
    #[arg(value_name = "FILE[:FN]")]
    pub target: Target,
    /// What to show
    #[arg(long, default_value = "statements")]
    pub view: View,
    /// The format of standard output
    #[arg(long, default_value = "text")]
    pub format: InspectFormat,
    #[command(flatten)]
    pub model: ModelOptions,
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

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum CheckFormat {
    Text,
    Json,
    Markdown,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// GitLab's Code Quality report
    Codequality,
    /// The fixes, for `git apply`
    Patch,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum InspectFormat {
    Text,
    Json,
    /// For Graphviz
    Dot,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum View {
    /// The statement trees
    Statements,
    /// Control flow and data dependences
    Ecfg,
    /// The model's embedding
    Vector,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum FailOn {
    Error,
    Warning,
    Never,
}

impl FailOn {
    pub fn fails(self, level: Level) -> bool {
        match self {
            Self::Error => level >= Level::Error,
            Self::Warning => level >= Level::Warning,
            Self::Never => false,
        }
    }
}

fn parse_report(value: &str) -> Result<(CheckFormat, PathBuf), String> {
    let (format, path) = value.split_once('=').ok_or("write it as FORMAT=PATH, such as json=report.json")?;
    let known =
        CheckFormat::value_variants().iter().filter_map(ValueEnum::to_possible_value).map(|v| v.get_name().to_owned());
    let format = CheckFormat::from_str(format, false)
        .map_err(|_| format!("the formats are {}", itertools::join(known, ", ")))?;
    Ok((format, path.into()))
}

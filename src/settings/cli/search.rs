//! The flags of `clonegate search`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{ArgGroup, Args};

use super::{Format, RepositoryOptions};
use crate::model::Device;
use crate::search::Ranking;
use crate::settings::Target;

#[derive(Args)]
#[command(group = ArgGroup::new("question").args(["words", "like", "batch", "write_examples"]))]
#[command(after_help = "Examples:\n  \
    clonegate search \"retry a request with a growing delay\"\n  \
    clonegate search --like src/net.c:send_all    the functions that do the same job")]
pub struct Search {
    /// What the function does, in plain text
    #[arg(allow_hyphen_values = true)]
    pub words: Option<String>,
    /// The rest of a query without quotes. Were dashes allowed here too, it would swallow the flags after it
    #[arg(hide = true)]
    pub more_words: Vec<String>,
    /// A function, by its name or by any line inside it, whose likes are wanted
    #[arg(long, value_name = "FILE:FN", conflicts_with_all = ["ranking", "no_comments"])]
    pub like: Option<Target>,
    /// How many functions to show
    #[arg(long, value_name = "N", default_value = "5")]
    pub top: NonZeroUsize,
    /// What orders the results
    #[arg(long, default_value = "fused")]
    pub ranking: Ranking,
    /// Match the code alone, and not its comments
    #[arg(long)]
    pub no_comments: bool,
    /// The commit to search [default: the work tree, or HEAD of a bare repository]
    #[arg(long)]
    pub rev: Option<String>,
    #[command(flatten)]
    pub repository: RepositoryOptions,
    /// The format of standard output
    #[arg(long, default_value = "text")]
    pub format: Format,
    /// Where the models run
    #[arg(long, default_value = "auto")]
    pub device: Device,
    /// A folder of ONNX files to use instead of the built-in ones; with --like, a clone model's file
    #[arg(long, value_name = "PATH")]
    pub model: Option<PathBuf>,
    /// For training and benchmarks: JSON Lines of {"query"} in, the places found out
    #[arg(long, hide = true)]
    pub batch: bool,
    /// For training: JSON Lines of {"lang", "code"} or {"sentence"} in, their terms out
    #[arg(long, hide = true)]
    pub write_examples: bool,
}

//! The flags of `clonegate measure`.

use clap::{Args, Subcommand};

use super::{ModelOptions, RepositoryOptions};

#[derive(Args)]
pub struct Measure {
    #[command(subcommand)]
    pub work: Measurement,
    #[command(flatten)]
    pub model: ModelOptions,
}

/// Each reads FILE[:FN] from standard input, and writes one line of JSON for each line.
#[derive(Subcommand)]
pub enum Measurement {
    /// The model's score of two on a line, with a tab between them, as `compare` gives it
    Pairs,
    /// The functions of the repository's HEAD that are most like one, as `search --like` ranks them
    Ranks {
        /// How many to give
        #[arg(long, value_name = "N")]
        top: usize,
        /// Rank by the query alone, without the first answers' help
        #[arg(long)]
        direct: bool,
        #[command(flatten)]
        repository: RepositoryOptions,
    },
    /// How many of these files' functions the model takes in a second, as one line for all
    Speed,
}

//! The flags of `clonegate index`.

use clap::Args;

use super::{Format, ModelOptions, RepositoryOptions};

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

//! The flags of `clonegate index`.

use std::path::PathBuf;

use clap::Args;

use super::{Format, ModelOptions, RepositoryOptions};
use crate::index::Shard;

#[derive(Args)]
pub struct Index {
    #[command(flatten)]
    pub repository: RepositoryOptions,
    /// The commit to index
    #[arg(long, default_value = "HEAD")]
    pub rev: String,
    /// Index only part K of N of the files, counting from 1
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
    /// Take what these other caches have, such as the shards' (--merge parts/*), instead of analysing it again
    #[arg(long, value_name = "DIR", num_args = 1..)]
    pub merge: Vec<PathBuf>,
    /// The format of standard output
    #[arg(long, default_value = "text")]
    pub format: Format,
    #[command(flatten)]
    pub model: ModelOptions,
}

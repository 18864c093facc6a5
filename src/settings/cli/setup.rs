//! The flags of `clonegate init`, `config` and `completions`.

use std::path::PathBuf;

use clap::Args;

use super::RepositoryOptions;
use crate::settings::{Mode, Platform};

#[derive(Args)]
pub struct Init {
    /// Any folder of the repository
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub repo: PathBuf,
    /// The forge to write a CI file for [default: told by the address of origin, or by the CI files that exist]
    #[arg(long)]
    pub forge: Option<Platform>,
    /// How far the gate goes at first
    #[arg(long, default_value = "block")]
    pub mode: Mode,
}

#[derive(Args)]
pub struct CheckConfig {
    /// Print the config's JSON Schema instead
    #[arg(long)]
    pub schema: bool,
    #[command(flatten)]
    pub repository: RepositoryOptions,
}

#[derive(Args)]
pub struct Completions {
    pub shell: clap_complete::Shell,
}

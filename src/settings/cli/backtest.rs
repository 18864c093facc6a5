//! The flags of `clonegate backtest`.

use clap::Args;

use super::{Format, ModelOptions, RepositoryOptions};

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

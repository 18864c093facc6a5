//! The flags of `clonegate compare`.

use clap::Args;

use super::{Format, ModelOptions};
use crate::settings::Target;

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

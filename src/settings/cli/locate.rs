//! The flags of `clonegate locate`.

use std::num::NonZeroUsize;

use clap::Args;

use super::{Format, ModelOptions};
use crate::settings::Target;

#[derive(Args)]
#[command(after_help = "Examples:\n  \
    clonegate locate src/net.c:send_all          the whole function\n  \
    clonegate locate src/net.c --statement 120   one statement, such as a stack trace names")]
pub struct Locate {
    /// A function, by its name or by any line inside it
    #[arg(value_name = "FILE:FN", required_unless_present_any = ["write_examples", "batch"])]
    pub target: Option<Target>,
    /// Rank only the tokens of the statement on this line
    #[arg(long, value_name = "LINE")]
    pub statement: Option<u32>,
    /// How many suspects to show
    #[arg(long, value_name = "N", default_value = "5")]
    pub top: NonZeroUsize,
    /// The format of standard output
    #[arg(long, default_value = "text")]
    pub format: Format,
    #[command(flatten)]
    pub model: ModelOptions,
    /// For training: JSON Lines of {"lang", "buggy", "fixed"} in, one example out for each
    #[arg(long, hide = true, conflicts_with = "target")]
    pub write_examples: bool,
    /// For benchmarks: the same, with the ranking in place of the network's input
    #[arg(long, hide = true, conflicts_with = "target")]
    pub batch: bool,
}

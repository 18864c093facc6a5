//! The flags of `clonegate inspect`.

use clap::{Args, ValueEnum};

use super::ModelOptions;
use crate::settings::Target;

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
    /// The dependence graph, and the forward slice that search reads
    Slice,
    /// The helpers of the same file that count as part of the function
    Calls,
    /// The model's embedding
    Vector,
}

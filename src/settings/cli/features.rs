//! The flags of `clonegate features`.

use clap::{Args, ValueEnum};

#[derive(Args)]
pub struct Features {
    /// Which features to write
    #[arg(long, default_value = "traits")]
    pub kind: FeatureKind,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum FeatureKind {
    /// What the default model reads of each function
    Traits,
    /// What the papers' networks read of the whole text
    Statements,
}

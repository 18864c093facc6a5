//! The flags of `clonegate locate`.

use clap::Args;

#[derive(Args)]
pub struct Locate {}

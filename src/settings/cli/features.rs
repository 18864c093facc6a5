//! The flags of `clonegate features`.

use clap::Args;

#[derive(Args)]
pub struct Features {}

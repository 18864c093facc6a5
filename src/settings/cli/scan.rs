//! The flags of `clonegate scan`.

use clap::Args;

#[derive(Args)]
pub struct Scan {}

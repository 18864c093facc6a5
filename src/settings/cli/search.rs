//! The flags of `clonegate search`.

use clap::Args;

#[derive(Args)]
pub struct Search {}

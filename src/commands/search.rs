//! `clonegate search`.

use anyhow::{Result, bail};

use crate::settings::Search;

pub fn run(_: &Search) -> Result<()> {
    bail!("`search` is not built yet")
}

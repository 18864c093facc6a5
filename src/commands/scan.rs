//! `clonegate scan`.

use anyhow::{Result, bail};

use crate::settings::Scan;

pub fn run(_: &Scan) -> Result<()> {
    bail!("`scan` is not built yet")
}

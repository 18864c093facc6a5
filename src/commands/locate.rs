//! `clonegate locate`.

use anyhow::{Result, bail};

use crate::settings::Locate;

pub fn run(_: &Locate) -> Result<()> {
    bail!("`locate` is not built yet")
}

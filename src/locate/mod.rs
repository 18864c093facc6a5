//! The work behind `clonegate locate`.

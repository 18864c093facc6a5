//! `clonegate locate`.

//! `clonegate scan`.

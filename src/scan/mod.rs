//! The work behind `clonegate scan`.

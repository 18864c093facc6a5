//! The work behind `clonegate search`.

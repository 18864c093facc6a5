//! `clonegate search`.

//! What `clonegate locate` prints.

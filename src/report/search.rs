//! What `clonegate search` prints.

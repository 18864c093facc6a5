//! What `clonegate scan` prints.

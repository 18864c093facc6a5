//! Rewritten code.

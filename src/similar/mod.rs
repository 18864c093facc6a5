//! Ranks functions by what they do.

//! Delivers findings to a forge. This is the only asynchronous code, and it never changes a verdict.

pub mod github;

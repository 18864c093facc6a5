//! Runs the real program on real repositories.

mod bugs;
mod cache;
mod changes;
mod duplicate;
mod errors;
mod output;
mod project;

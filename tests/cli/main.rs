//! Runs the real program on real repositories.

mod cache;
mod changes;
mod duplicate;
mod errors;
mod github;
mod output;
mod project;

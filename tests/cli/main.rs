//! Runs the real program on real repositories.

mod bugs;
mod cache;
mod changes;
mod duplicate;
mod errors;
mod locate;
mod output;
mod project;
mod rewrites;
mod scan;
mod search;

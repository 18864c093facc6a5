//! Runs the real program on real repositories.

mod accept;
mod bugs;
mod cache;
mod changes;
mod config;
mod duplicate;
mod errors;
mod locate;
mod noise;
mod output;
mod project;
mod properties;
mod rewrites;
mod scan;
mod search;

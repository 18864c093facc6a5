//! A pre-merge gate for Java and C. The command line is the supported interface.
//!
//! Data flows one way, in the order of the modules below. docs/architecture.md has the map.

pub mod settings;

pub mod git;

pub mod syntax;

mod words;

pub mod snapshot;

pub mod flow;

pub mod model;

pub mod index;

pub mod align;

pub mod noise;

pub mod similar;

pub mod search;

pub mod locate;

pub mod scan;

pub mod change;

pub mod rules;

pub mod repair;

pub mod finding;

pub mod report;

pub mod gate;

pub mod forge;

pub mod commands;

mod progress;

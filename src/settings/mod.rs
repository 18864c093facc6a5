//! Flags, the config file and CI variables become typed settings, once.

mod cli;
mod comments;
mod config;
mod github;
mod gitlab;
mod job;
mod target;

pub use cli::*;
pub use comments::CommentOptions;
pub use config::{Boundaries, CONFIG_FILE, Config, Floors, FormatVersion, Mode, Paths, nearest, parse_yaml};
pub use job::{GitAccess, Job, Platform, Review, Revisions};
pub use target::Target;

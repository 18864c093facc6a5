//! Flags and CI variables become typed settings, once.

mod cli;
mod comments;
mod github;
mod gitlab;
mod job;
mod target;

pub use cli::*;
pub use comments::CommentOptions;
pub use job::{GitAccess, Job, Platform, Review, Revisions};
pub use target::Target;

//! Revisions, changed files and blobs, through git2. This layer knows no syntax.

mod attributes;
mod blobs;
mod diff;
mod dotfiles;
mod fetch;
mod history;
mod revision;
mod shallow;
mod sparse;
mod target;
mod tree;

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Result, anyhow};
use bstr::{BString, ByteSlice};
use git2::ErrorCode;
pub use git2::Oid;

pub use attributes::{Attribute, Attributes};
pub use blobs::Blobs;
pub use diff::{Comparison, FileChange, added_lines, unified_diff};
pub use dotfiles::Dotfiles;
pub use history::{FileHistory, PastChange};
pub use revision::Head;

/// A regular file at one revision. Links and submodules are never listed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub path: BString,
    pub blob: Oid,
}

pub fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit_str("/").next().unwrap_or_default()
}

pub struct Repository {
    git: git2::Repository,
    /// Only files whose names end in one of these are seen.
    pub extensions: Vec<String>,
    /// The objects that were asked for and absent, which a partial clone can fetch.
    missed: Mutex<Vec<Oid>>,
}

/// Lets a repository that belongs to another user be opened, as a CI job's checkout does in a container.
///
/// # Safety
///
/// No other thread may be using libgit2.
pub unsafe fn trust_any_owner() {
    // SAFETY: the caller's promise. The call cannot fail.
    unsafe { git2::opts::set_verify_owner_validation(false).ok() };
}

impl Repository {
    pub fn open(folder: &Path, extensions: Vec<&'static str>) -> Result<Self> {
        let git = git2::Repository::discover(folder).map_err(|error| match error.code() {
            ErrorCode::NotFound => {
                anyhow!(
                    "{} is not in a git repository\nRun clonegate inside one, or pass --repo DIR.",
                    folder.display()
                )
            }
            ErrorCode::Owner => {
                anyhow!("{}\nIf you trust it, run `git config --global --add safe.directory DIR`.", error.message())
            }
            _ => anyhow!(
                "cannot open the repository at {}: {}\nCheck it with `git fsck`.",
                folder.display(),
                error.message()
            ),
        })?;
        Ok(Self { git, extensions: extensions.into_iter().map(String::from).collect(), missed: Mutex::default() })
    }

    fn is_source(&self, path: &[u8]) -> bool {
        self.extensions.iter().any(|extension| path.ends_with(extension.as_bytes()))
    }

    /// Linked work trees share one cache.
    pub fn default_cache_dir(&self) -> PathBuf {
        self.git.commondir().join("clonegate")
    }
}

fn is_regular(mode: i32) -> bool {
    mode & 0o170_000 == 0o100_000
}

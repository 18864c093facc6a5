//! From what the user named to commits.

use anyhow::{Result, anyhow, bail};
use git2::{ErrorCode, Oid};

use super::Repository;

const FETCH_HISTORY: &str = "This clone is shallow: run `git fetch --unshallow`, or check out with `fetch-depth: 0`.";

/// The new side of a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Head {
    Commit(Oid),
    Staged,
    /// Untracked files included.
    WorkTree,
}

impl Head {
    pub fn commit(self) -> Option<Oid> {
        if let Self::Commit(commit) = self { Some(commit) } else { None }
    }
}

impl std::fmt::Display for Head {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Commit(commit) => commit.fmt(f),
            Self::Staged => f.write_str("staged"),
            Self::WorkTree => f.write_str("work tree"),
        }
    }
}

impl Repository {
    pub fn commit(&self, revision: &str) -> Result<Oid> {
        let commit = self.git.revparse_single(revision).and_then(|object| object.peel_to_commit());
        commit.map(|commit| commit.id()).map_err(|error| {
            let next =
                if self.git.is_shallow() { FETCH_HISTORY } else { "Check its spelling, or fetch it with `git fetch`." };
            anyhow!("unknown revision `{revision}`: {}\n{next}", error.message())
        })
    }

    /// The commit that is checked out, or `None` before the first one.
    pub fn current_commit(&self) -> Result<Option<Oid>> {
        match self.git.head() {
            Err(error) if error.code() == ErrorCode::UnbornBranch => Ok(None),
            _ => self.commit("HEAD").map(Some),
        }
    }

    pub fn default_branch(&self) -> Result<String> {
        let configured = self.git.config()?.get_string("init.defaultBranch").ok();
        let usual = ["origin/HEAD", "origin/main", "origin/master", "main", "master"].map(String::from);
        let found =
            usual.into_iter().chain(configured).find(|name| self.git.resolve_reference_from_short_name(name).is_ok());
        found.ok_or_else(|| anyhow!("found no default branch to compare with\nName one with --base REV."))
    }

    pub fn merge_base(&self, base: &str, head: Oid) -> Result<Oid> {
        match self.git.merge_base(self.commit(base)?, head) {
            Ok(commit) => Ok(commit),
            Err(error) if error.code() == ErrorCode::NotFound => {
                let next =
                    if self.git.is_shallow() { FETCH_HISTORY } else { "Pass a --base that shares history with it." };
                bail!("`{base}` has no merge base with {head}\n{next}")
            }
            Err(error) => Err(error.into()),
        }
    }
}

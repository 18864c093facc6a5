//! Revisions, changed files and blobs, through git2. This layer knows no syntax.

mod attributes;
mod diff;
mod dotfiles;
mod fetch;
mod history;
mod revision;
mod shallow;
mod sparse;
mod target;

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, anyhow};
use bstr::{BString, ByteSlice};
pub use git2::Oid;
use git2::{ErrorCode, ObjectType, Odb};
use rustc_hash::FxHashMap;

pub use attributes::{Attribute, Attributes};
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

    /// Linked work trees share one cache.
    pub fn default_cache_dir(&self) -> PathBuf {
        self.git.commondir().join("clonegate")
    }

    pub fn blobs(&self) -> Result<Blobs<'_>> {
        Ok(Blobs { objects: self.git.odb()?, unstored: FxHashMap::default(), missed: &self.missed })
    }

    /// A commit's files, sorted by path.
    pub fn files(&self, commit: Oid) -> Result<Vec<File>> {
        let mut files = Vec::new();
        let mut folders = vec![(BString::default(), self.git.find_commit(commit)?.tree_id())];
        while let Some((folder, tree)) = folders.pop() {
            let tree = self.git.find_tree(tree).with_context(|| format!("cannot list {folder}/ in commit {commit}"))?;
            for entry in &tree {
                let name = entry.name_bytes();
                if entry.kind() == Some(ObjectType::Tree) {
                    folders.push(([&folder, name, b"/"].concat().into(), entry.id()));
                } else if is_regular(entry.filemode()) && self.extensions.iter().any(|end| name.ends_with_str(end)) {
                    files.push(File { path: [&folder, name].concat().into(), blob: entry.id() });
                }
            }
        }
        files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }
}

fn is_regular(mode: i32) -> bool {
    mode & 0o170_000 == 0o100_000
}

/// Reads blobs, from any thread.
pub struct Blobs<'repo> {
    objects: Odb<'repo>,
    /// Changed files of the work tree, which are not written to the repository.
    unstored: FxHashMap<Oid, Vec<u8>>,
    missed: &'repo Mutex<Vec<Oid>>,
}

impl Blobs<'_> {
    /// `None` if the clone lacks the blob, as a partial clone may.
    pub fn read(&self, blob: Oid) -> Result<Option<Vec<u8>>> {
        if let Some(bytes) = self.unstored.get(&blob) {
            return Ok(Some(bytes.clone()));
        }
        match self.objects.read(blob) {
            Ok(object) => Ok(Some(object.data().to_vec())),
            Err(error) if error.code() == ErrorCode::NotFound => {
                self.missed.lock().expect("a push cannot panic").push(blob);
                Ok(None)
            }
            Err(error) => {
                Err(anyhow!("cannot read blob {blob}: {}\nCheck the repository with `git fsck`.", error.message()))
            }
        }
    }
}

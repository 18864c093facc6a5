//! The files that differ between a base commit and a head.

use std::ops::Range;

use anyhow::{Context, Result, bail};
use bstr::{BString, ByteSlice};
use git2::{Delta, Diff, DiffFile, DiffFindOptions, DiffOptions, ObjectType, Oid, Patch};
use rustc_hash::FxHashSet;

use super::{Blobs, File, Head, Repository, is_regular};

/// An added file has no `old`, a deleted one no `new`, and a renamed one two paths.
#[derive(Clone, Debug)]
pub struct FileChange {
    pub old: Option<File>,
    pub new: Option<File>,
}

pub struct Comparison<'repo> {
    pub changes: Vec<FileChange>,
    /// Every file at head, sorted by path.
    pub files: Vec<File>,
    pub blobs: Blobs<'repo>,
}

impl Repository {
    /// `base` is `None` in a repository without commits.
    pub fn compare(&self, base: Option<Oid>, head: Head) -> Result<Comparison<'_>> {
        let mut blobs = self.blobs()?;
        let left_out = if head == Head::WorkTree { self.outside_sparse_checkout()? } else { FxHashSet::default() };
        let mut diff = self.diff(base, head, &left_out)?;
        // This fails where a partial clone lacks a blob. Functions are then still paired across files.
        if diff.find_similar(Some(DiffFindOptions::new().renames(true).for_untracked(true))).is_err() {
            diff = self.diff(base, head, &left_out)?;
        }
        let mut changes = Vec::new();
        for delta in diff.deltas() {
            // A folder may have a source file's name, and libgit2 then lists all that is in it.
            let source = |side| regular_file(&side).filter(|file| self.is_source(&file.path));
            let (old, mut new) = (source(delta.old_file()), source(delta.new_file()));
            if delta.status() == Delta::Conflicted {
                let path = delta.new_file().path_bytes().unwrap_or_default().as_bstr();
                bail!("{path} has a merge conflict\nResolve it and run `git add`, then check again.");
            }
            if let (Head::WorkTree, Some(file), Some(root)) = (head, &mut new, self.git.workdir())
                && !left_out.contains(&file.path)
            {
                let bytes = std::fs::read(root.join(file.path.to_path()?))
                    .with_context(|| format!("cannot read {}", file.path))?;
                file.blob = Oid::hash_object_ext(ObjectType::Blob, &bytes, self.git.object_format())?;
                blobs.unstored.insert(file.blob, bytes);
            }
            if old != new {
                changes.push(FileChange { old, new });
            }
        }

        let mut files = base.map_or(Ok(Vec::new()), |base| self.files(base))?;
        let replaced: FxHashSet<&BString> =
            changes.iter().flat_map(|change| &change.old).map(|file| &file.path).collect();
        files.retain(|file| !replaced.contains(&file.path));
        files.extend(changes.iter().filter_map(|change| change.new.clone()));
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Comparison { changes, files, blobs })
    }

    fn diff(&self, base: Option<Oid>, head: Head, left_out: &FxHashSet<BString>) -> Result<Diff<'_>> {
        if self.git.is_bare() && !matches!(head, Head::Commit(_)) {
            bail!("a bare repository has no work tree to check\nName two commits with --base REV --head REV.");
        }
        let tree = |commit| self.git.find_commit(commit)?.tree();
        let base = base.map(tree).transpose()?;
        let mut options = DiffOptions::new();
        let wanted = match head {
            Head::Commit(commit) => self.differing_paths(base.as_ref().map(git2::Tree::id), tree(commit)?.id())?,
            _ => self.extensions.iter().map(|extension| format!("*{extension}").into()).collect(),
        };
        // Given no path, libgit2 would take all.
        if wanted.is_empty() {
            return Ok(self.git.diff_tree_to_tree(None, None, None)?);
        }
        for path in wanted {
            options.disable_pathspec_match(head.commit().is_some()).pathspec(Vec::from(path))?;
        }
        let diff = match head {
            Head::Commit(commit) => self.git.diff_tree_to_tree(base.as_ref(), Some(&tree(commit)?), Some(&mut options)),
            Head::Staged => self.git.diff_tree_to_index(base.as_ref(), Some(&self.staging_area()?), Some(&mut options)),
            Head::WorkTree => {
                options.include_untracked(true).recurse_untracked_dirs(true).ignore_submodules(true);
                match left_out.is_empty() {
                    true => self.git.diff_tree_to_workdir_with_index(base.as_ref(), Some(&mut options)),
                    false => self.diff_sparse_work_tree(base.as_ref(), left_out, &mut options),
                }
            }
        };
        diff.context("cannot list the changed files")
    }

    /// `git commit -a` and `git commit PATH` show their hooks another index than the usual one.
    pub(super) fn staging_area(&self) -> Result<git2::Index> {
        let index = match std::env::var_os("GIT_INDEX_FILE") {
            Some(path) => git2::Index::open_ext(path.as_ref(), self.git.object_format()),
            None => self.git.index(),
        };
        index.map_err(super::sparse::explain)
    }
}

pub(super) fn regular_file(side: &DiffFile) -> Option<File> {
    let path = side.path_bytes().filter(|_| side.exists() && is_regular(side.mode().into()))?;
    Some(File { path: path.into(), blob: side.id() })
}

/// The runs of lines that a diff shows as added. There are none in a file that git takes for binary.
pub fn added_lines(old: &[u8], new: &[u8]) -> Result<Vec<Range<u32>>> {
    let mut options = DiffOptions::new();
    let patch = Patch::from_buffers(old, None, new, None, Some(options.context_lines(0).indent_heuristic(true)))?;
    let lines = |hunk: git2::DiffHunk| hunk.new_start()..hunk.new_start() + hunk.new_lines();
    (0..patch.num_hunks()).map(|at| Ok(lines(patch.hunk(at)?.0))).collect()
}

/// A patch that `git apply` takes, in the file's own bytes.
pub fn unified_diff(path: &[u8], old: &[u8], new: &[u8]) -> Result<Vec<u8>> {
    let (path, mut options) = (Some(path.to_path()?), DiffOptions::new());
    Ok(Patch::from_buffers(old, path, new, path, Some(options.force_text(true)))?.to_buf()?.to_vec())
}

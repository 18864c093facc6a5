//! Sparse checkouts, which libgit2 does not know: it takes a file that is left out for a deleted one, and a
//! copy of that file would pass for a move.

use anyhow::{Result, anyhow};
use bstr::{BString, ByteSlice};
use git2::{Diff, DiffOptions, Index, IndexEntryExtendedFlag, Tree};
use rustc_hash::FxHashSet;

use super::Repository;

impl Repository {
    /// The tracked files that the work tree lacks on purpose.
    pub(super) fn outside_sparse_checkout(&self) -> Result<FxHashSet<BString>> {
        let Some(root) = self.git.workdir() else { return Ok(FxHashSet::default()) };
        let index = self.git.index().map_err(explain)?;
        let skipped =
            index.iter().filter(|entry| entry.flags_extended & IndexEntryExtendedFlag::SKIP_WORKTREE.bits() != 0);
        let paths = skipped.map(|entry| BString::from(entry.path));
        Ok(paths.filter(|path| !root.join(path.to_path_lossy()).exists()).collect())
    }

    /// The files that are left out count as they are staged.
    pub(super) fn diff_sparse_work_tree(
        &self,
        base: Option<&Tree>,
        left_out: &FxHashSet<BString>,
        options: &mut DiffOptions,
    ) -> Result<Diff<'_>, git2::Error> {
        let mut diff = self.git.diff_tree_to_index(base, None, Some(options))?;
        // This copy is never written.
        let mut present = Index::open_ext(&self.git.path().join("index"), self.git.object_format())?;
        left_out.iter().try_for_each(|path| present.remove(&path.to_path_lossy(), 0))?;
        diff.merge(&self.git.diff_index_to_workdir(Some(&present), Some(options))?)?;
        Ok(diff)
    }
}

/// Puts the failure to read an index into words.
pub(super) fn explain(error: git2::Error) -> anyhow::Error {
    match error.message().contains("sdir") {
        true => anyhow!(
            "cannot read a sparse index\n\
             Name commits with --base and --head, or run `git sparse-checkout reapply --no-sparse-index`."
        ),
        false => anyhow!("cannot read the index: {}\nCheck it with `git status`.", error.message()),
    }
}

//! The past of a few files, and of the branch.

use anyhow::{Context, Result};
use bstr::{BString, ByteSlice};
use git2::{Commit, Delta, DiffFindOptions, Oid, Sort};
use rustc_hash::FxHashMap;

use super::tree::StoredTree;
use super::{Blobs, File, Repository};

/// One commit's edit of one file.
pub struct PastChange {
    pub commit: Oid,
    /// Whether the commit is on the base's first-parent line.
    pub is_on_main_line: bool,
    pub message: String,
    pub old: File,
    pub new: File,
}

pub struct FileHistory {
    /// For each path asked for, its changes, the newest first.
    pub changes: Vec<Vec<PastChange>>,
    /// How many commits there were, if a shallow clone ended before the limit.
    pub cut_after: Option<usize>,
}

impl Repository {
    /// Follows each path through renames, over the last `limit` ancestors of `base`. A merge only repeats
    /// what its branches did, so it is passed over.
    pub fn file_history(&self, base: Oid, paths: &[BString], limit: usize) -> Result<FileHistory> {
        let mut names: Vec<Vec<TrackedPath>> = paths.iter().map(|path| vec![TrackedPath::new(path.clone())]).collect();
        let mut changes: Vec<Vec<PastChange>> = paths.iter().map(|_| Vec::new()).collect();
        let (mut seen, mut main_line, mut is_cut) = (0, base, false);
        let mut trees = RecentTrees { objects: self.blobs()?, trees: FxHashMap::default() };
        for commit in self.ancestors(base).take(limit) {
            let commit = commit?;
            seen += 1;
            is_cut |= self.is_boundary(&commit)?;
            let is_on_main_line = commit.id() == main_line;
            if is_on_main_line {
                main_line = commit.parent_id(0).unwrap_or(main_line);
            }
            let Some(parent) = commit.parent(0).ok().filter(|_| commit.parent_count() == 1) else { continue };
            // Both are asked for, so that a partial clone can fetch both.
            if !(trees.get(commit.tree_id())?.is_some() & trees.get(parent.tree_id())?.is_some()) {
                continue;
            }
            for (names, changes) in names.iter_mut().zip(&mut changes) {
                for at in 0..names.len() {
                    let Some(new) = names[at].file_in(&mut trees, commit.tree_id())? else { continue };
                    let old = match names[at].file_in(&mut trees, parent.tree_id())? {
                        Some(old) => Some(old),
                        None => self.renamed_from(&parent, &commit, &new)?,
                    };
                    let Some(old) = old else { continue };
                    if names.iter().all(|name| name.path != old.path) {
                        names.push(TrackedPath::new(old.path.clone()));
                    }
                    if old.blob != new.blob {
                        changes.push(PastChange {
                            commit: commit.id(),
                            is_on_main_line,
                            message: message_of(&commit),
                            old,
                            new,
                        });
                    }
                }
            }
        }
        Ok(FileHistory { changes, cut_after: is_cut.then_some(seen) })
    }

    /// The source files that a commit with a parent changes.
    pub fn paths_changed_by(&self, commit: Oid) -> Result<Vec<BString>> {
        let commit = self.git.find_commit(commit)?;
        self.differing_paths(Some(commit.parent(0)?.tree_id()), commit.tree_id())
    }

    /// Newest first. libgit2's own sorted walk would read the whole history before it gave one commit.
    fn ancestors(&self, tip: Oid) -> impl Iterator<Item = Result<Commit<'_>>> {
        let mut queue = std::collections::BinaryHeap::from([(0, tip)]);
        let mut queued = rustc_hash::FxHashSet::default();
        std::iter::from_fn(move || {
            let commit = self.git.find_commit(queue.pop()?.1);
            for parent in commit.iter().flat_map(Commit::parents).filter(|parent| queued.insert(parent.id())) {
                queue.push((parent.time().seconds(), parent.id()));
            }
            Some(commit.map_err(Into::into))
        })
    }

    fn renamed_from(&self, parent: &Commit, commit: &Commit, new: &File) -> Result<Option<File>> {
        let trees = (parent.tree()?, commit.tree()?);
        let diff = self.git.diff_tree_to_tree(Some(&trees.0), Some(&trees.1), None)?;
        let old_side = |delta: git2::DiffDelta| super::diff::regular_file(&delta.old_file());
        let deleted: Vec<File> =
            diff.deltas().filter(|delta| delta.status() == Delta::Deleted).filter_map(old_side).collect();
        // Comparing contents is slow when a whole package moves, and then the name tells.
        let (namesakes, others): (Vec<_>, Vec<_>) =
            deleted.into_iter().partition(|old| super::file_name(&old.path) == super::file_name(&new.path));
        let candidates = match &namesakes[..] {
            [old] => return Ok(Some(old.clone())),
            [] if others.is_empty() => return Ok(None),
            [] => others,
            _ => namesakes,
        };
        // With the other new files left out, each candidate is compared once.
        let mut only = git2::DiffOptions::new();
        only.disable_pathspec_match(true);
        for file in candidates.iter().chain([new]) {
            only.pathspec(file.path.as_slice())?;
        }
        let mut diff = self.git.diff_tree_to_tree(Some(&trees.0), Some(&trees.1), Some(&mut only))?;
        if diff.find_similar(Some(DiffFindOptions::new().renames(true))).is_err() {
            return Ok(None);
        }
        let old = diff.deltas().find(|delta| delta.new_file().path_bytes() == Some(&new.path)).and_then(old_side);
        Ok(old.filter(|old| self.is_source(&old.path)))
    }

    /// The messages of the commits that `head` has and `base` lacks.
    pub fn messages(&self, base: Oid, head: Oid, most: usize) -> Result<Vec<String>> {
        let mut walk = self.git.revwalk()?;
        walk.set_sorting(Sort::NONE)?;
        walk.push(head)?;
        walk.hide(base)?;
        walk.take(most).map(|commit| Ok(message_of(&self.git.find_commit(commit?)?))).collect()
    }

    /// Up to `count` commits of the first-parent line, newest first, each with its parent and its subject.
    pub fn first_parents(&self, tip: Oid, count: usize) -> Result<Vec<(Oid, Oid, String)>> {
        let line = std::iter::successors(Some(self.git.find_commit(tip)?), |commit| commit.parent(0).ok());
        let subject = |commit: &Commit| message_of(commit).lines().next().unwrap_or_default().to_owned();
        Ok(line
            .map_while(|commit| Some((commit.id(), commit.parent_id(0).ok()?, subject(&commit))))
            .take(count)
            .collect())
    }
}

fn message_of(commit: &Commit) -> String {
    commit.message_bytes().to_str_lossy().into_owned()
}

/// Each tree is wanted for a commit, for its child, and for every path.
struct RecentTrees<'repo> {
    objects: Blobs<'repo>,
    trees: FxHashMap<Oid, Option<StoredTree>>,
}

impl RecentTrees<'_> {
    const MOST: usize = 512;

    fn get(&mut self, id: Oid) -> Result<Option<&StoredTree>> {
        if !self.trees.contains_key(&id) {
            if self.trees.len() == Self::MOST {
                self.trees.clear();
            }
            self.trees.insert(id, StoredTree::read(&self.objects, id)?);
        }
        Ok(self.trees[&id].as_ref())
    }
}

/// Most commits leave a file's folder alone, so what each tree on the way leads to is remembered.
struct TrackedPath {
    path: BString,
    known: FxHashMap<(Oid, usize), Option<Oid>>,
}

impl TrackedPath {
    fn new(path: BString) -> Self {
        Self { path, known: FxHashMap::default() }
    }

    fn file_in(&mut self, trees: &mut RecentTrees, root: Oid) -> Result<Option<File>> {
        let (mut found, mut passed) = (Some(root), Vec::new());
        let parts: Vec<&[u8]> = self.path.split_str("/").collect();
        for (depth, part) in parts.iter().enumerate() {
            let Some(tree) = found else { break };
            if let Some(&known) = self.known.get(&(tree, depth)) {
                found = known;
                break;
            }
            passed.push((tree, depth));
            let tree = trees.get(tree)?.with_context(|| format!("this clone lacks the tree {tree}"))?;
            let entry = tree.entries().find(|entry| entry.name == *part);
            let is_last = depth + 1 == parts.len();
            let entry = entry.filter(|entry| if is_last { super::is_regular(entry.mode()) } else { entry.is_folder() });
            found = entry.map(|entry| entry.id());
        }
        self.known.extend(passed.into_iter().map(|key| (key, found)));
        Ok(found.map(|blob| File { path: self.path.clone(), blob }))
    }
}

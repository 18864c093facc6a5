//! Trees, read as they are stored. git2's own cannot be shared between threads, and its diff reads all of two trees
//! however little they differ.

use anyhow::{Context, Result};
use bstr::{BString, ByteSlice};
use git2::Oid;
use itertools::{EitherOrBoth, Itertools};
use rayon::prelude::*;

use super::{Blobs, File, Repository, is_regular};

pub(super) struct StoredTree {
    bytes: Vec<u8>,
    id_length: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct TreeEntry<'a> {
    pub name: &'a [u8],
    mode: &'a [u8],
    id: &'a [u8],
}

impl StoredTree {
    pub fn new(id: Oid, bytes: Vec<u8>) -> Self {
        Self { bytes, id_length: id.as_bytes().len() }
    }

    /// `None` if the clone lacks it.
    pub fn read(objects: &Blobs, id: Oid) -> Result<Option<Self>> {
        Ok(objects.read(id)?.map(|bytes| Self::new(id, bytes)))
    }

    fn require(objects: &Blobs, id: Oid, folder: &[u8]) -> Result<Self> {
        Self::read(objects, id)?
            .with_context(|| format!("cannot list /{}: this clone lacks its tree", folder.as_bstr()))
    }

    /// An entry is its mode in octal, a space, its name, a NUL and its id.
    pub fn entries(&self) -> impl Iterator<Item = TreeEntry<'_>> {
        let mut rest = &self.bytes[..];
        std::iter::from_fn(move || {
            let space = rest.iter().position(|&byte| byte == b' ')?;
            let end = space + rest[space..].find_byte(0)?;
            let (id, tail) = rest[end + 1..].split_at_checked(self.id_length)?;
            let entry = TreeEntry { mode: &rest[..space], name: &rest[space + 1..end], id };
            rest = tail;
            Some(entry)
        })
    }
}

impl TreeEntry<'_> {
    pub fn mode(self) -> i32 {
        self.mode.iter().fold(0, |mode, digit| mode << 3 | i32::from(digit & 7))
    }

    pub fn is_folder(self) -> bool {
        self.mode() & 0o170_000 == 0o040_000
    }

    pub fn id(self) -> Oid {
        Oid::from_bytes(self.id).expect("it is as long as its tree's id")
    }

    fn is_source(self, extensions: &[String]) -> bool {
        is_regular(self.mode()) && extensions.iter().any(|end| self.name.ends_with_str(end))
    }
}

impl Repository {
    /// A commit's files, sorted by path.
    pub fn files(&self, commit: Oid) -> Result<Vec<File>> {
        let (objects, extensions) = (self.blobs()?, &self.extensions);
        let list = |(folder, tree): (Vec<u8>, Oid)| {
            let (tree, mut folders, mut files) =
                (StoredTree::require(&objects, tree, &folder)?, Vec::new(), Vec::new());
            for entry in tree.entries() {
                if entry.is_folder() {
                    folders.push(([&folder, entry.name, b"/"].concat(), entry.id()));
                } else if entry.is_source(extensions) {
                    files.push(File { path: [&folder, entry.name].concat().into(), blob: entry.id() });
                }
            }
            Ok((folders, files))
        };
        let (mut level, mut files) = (vec![(Vec::new(), self.git.find_commit(commit)?.tree_id())], Vec::new());
        while !level.is_empty() {
            for (folders, found) in std::mem::take(&mut level).into_par_iter().map(list).collect::<Result<Vec<_>>>()? {
                level.extend(folders);
                files.extend(found);
            }
        }
        // Each level is sorted already, and this sort makes use of that.
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    /// The paths of the files that differ between two trees. A folder that both have is not opened.
    pub(super) fn differing_paths(&self, old: Option<Oid>, new: Oid) -> Result<Vec<BString>> {
        let (objects, mut paths, mut pending) = (self.blobs()?, Vec::new(), vec![(Vec::new(), [old, Some(new)])]);
        while let Some((folder, trees)) = pending.pop() {
            let [old, new] = trees.map(|tree| tree.map(|id| StoredTree::require(&objects, id, &folder)).transpose());
            let (old, new) = (old?, new?);
            let key = |entry: &TreeEntry| (entry.name.to_vec(), entry.is_folder());
            let [old, new] =
                [&old, &new].map(|tree| tree.iter().flat_map(StoredTree::entries).sorted_by_cached_key(key));
            for pair in old.merge_join_by(new, |a, b| (a.name, a.is_folder()).cmp(&(b.name, b.is_folder()))) {
                if matches!(pair, EitherOrBoth::Both(old, new) if old == new) {
                    continue;
                }
                let sides: [Option<TreeEntry>; 2] = pair.left_and_right().into();
                let Some(entry) = sides[0].or(sides[1]) else { continue };
                if entry.is_folder() {
                    pending.push(([&folder, entry.name, b"/"].concat(), sides.map(|side| side.map(TreeEntry::id))));
                } else if sides.iter().flatten().any(|side| side.is_source(&self.extensions)) {
                    paths.push([&folder, entry.name].concat().into());
                }
            }
        }
        Ok(paths)
    }
}

//! The files by which a repository steers its tools, read by path from a commit, the staged files or the work tree.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use bstr::{BString, ByteSlice};
use git2::IndexEntryExtendedFlag;

use super::tree::StoredTree;
use super::{Blobs, Head, Oid, Repository, is_regular};

const MAX_BYTES: usize = 4 << 20;
const FOLDER_MODE: i32 = 0o040_000;

/// It sees only paths with a part that begins with a dot, follows no link, and works from any thread.
pub struct Dotfiles<'repo> {
    objects: Blobs<'repo>,
    origin: Origin,
}

enum Origin {
    Tree(Oid),
    /// The staged files, or a work tree with the files that its sparse checkout leaves out.
    Checkout {
        root: Option<PathBuf>,
        staged: BTreeMap<BString, Entry>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Entry {
    mode: i32,
    id: Oid,
}

impl Repository {
    pub fn dotfiles(&self, at: Head) -> Result<Dotfiles<'_>> {
        let listed = |index: git2::Index, flags: u16| {
            let is_dotted = |path: &[u8]| path.starts_with(b".") || path.contains_str("/.");
            let wanted = index.iter().filter(|entry| entry.flags_extended & flags == flags && is_dotted(&entry.path));
            wanted.map(|entry| (entry.path.into(), Entry { mode: entry.mode as i32, id: entry.id })).collect()
        };
        let origin = match at {
            Head::Commit(commit) => Origin::Tree(self.git.find_commit(commit)?.tree_id()),
            Head::Staged => Origin::Checkout { root: None, staged: listed(self.staging_area()?, 0) },
            Head::WorkTree => {
                let is_sparse = self.git.config()?.get_bool("core.sparseCheckout").unwrap_or(false);
                let index = is_sparse.then(|| self.git.index().ok()).flatten();
                let left_out = index.map(|index| listed(index, IndexEntryExtendedFlag::SKIP_WORKTREE.bits()));
                Origin::Checkout { root: self.work_tree().map(Path::to_owned), staged: left_out.unwrap_or_default() }
            }
        };
        Ok(Dotfiles { objects: self.blobs()?, origin })
    }

    /// `None` in a bare repository.
    pub fn work_tree(&self) -> Option<&Path> {
        self.git.workdir()
    }

    pub fn is_ignored(&self, path: &str) -> bool {
        self.git.is_path_ignored(path).unwrap_or(false)
    }

    pub fn origin_url(&self) -> Option<String> {
        self.git.config().ok()?.get_string("remote.origin.url").ok()
    }

    /// The branch that a name such as `origin/HEAD` stands for, without its remote.
    pub fn branch_name(&self, name: &str) -> Option<String> {
        let reference = self.git.resolve_reference_from_short_name(name).ok()?.resolve().ok()?;
        let name = reference.name_bytes().to_str().ok()?;
        name.strip_prefix("refs/heads/").or(name.strip_prefix("refs/remotes/origin/")).map(String::from)
    }

    /// Whether two commits agree in everything but this file at the top of the tree.
    pub fn differ_only_in(&self, name: &str, base: Oid, head: Oid) -> Result<bool> {
        let others = |commit: Oid| -> Result<Vec<_>> {
            let tree = self.git.find_commit(commit)?.tree()?;
            let others = tree.iter().filter(|entry| entry.name_bytes() != name.as_bytes());
            Ok(others.map(|entry| (entry.name_bytes().to_vec(), entry.id(), entry.filemode())).collect())
        };
        Ok(others(base)? == others(head)?)
    }
}

impl Dotfiles<'_> {
    /// `None` if there is no such file.
    pub fn read(&self, path: &[u8]) -> Result<Option<Vec<u8>>> {
        let entry = match &self.origin {
            Origin::Tree(root) => self.find(*root, path)?,
            Origin::Checkout { root, staged } => {
                if let Some(file) = root.as_ref().map(|root| on_disk(root, path)).transpose()?.flatten() {
                    let mut bytes = Vec::new();
                    let read = std::fs::File::open(file)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes);
                    read.with_context(|| format!("cannot read {}", path.as_bstr()))?;
                    return within_limit(bytes, path).map(Some);
                }
                staged.get(path.as_bstr()).copied()
            }
        };
        entry.map(|entry| self.content(entry, path)).transpose()
    }

    /// The names in a folder, sorted.
    pub fn list(&self, folder: &[u8]) -> Result<Vec<BString>> {
        let mut names = match &self.origin {
            Origin::Tree(root) => self.entries_of(*root, folder)?.into_iter().map(|(name, _)| name).collect(),
            Origin::Checkout { root, staged } => {
                let inside = staged.keys().filter_map(|path| path.strip_prefix(folder)?.strip_prefix(b"/"));
                let mut names: Vec<_> = inside.filter(|name| !name.contains(&b'/')).map(BString::from).collect();
                if let Some(path) = root.as_ref().map(|root| on_disk(root, folder)).transpose()?.flatten() {
                    for entry in path.read_dir().with_context(|| format!("cannot list {}", folder.as_bstr()))? {
                        names.push(entry?.file_name().into_encoded_bytes().into());
                    }
                }
                names
            }
        };
        names.sort();
        names.dedup();
        Ok(names)
    }

    /// The files directly in a folder whose names are wanted. Each is tried before any failure is told, so that
    /// a partial clone can fetch them all at once.
    pub fn read_folder(&self, folder: &[u8], is_wanted: impl Fn(&[u8]) -> bool) -> Result<Vec<(BString, Vec<u8>)>> {
        let path = |name: &BString| [folder, name].join(&b'/');
        let files: Vec<Result<_>> = match &self.origin {
            Origin::Tree(root) => {
                let entries = self.entries_of(*root, folder)?.into_iter();
                let wanted = entries.filter(|(name, entry)| is_regular(entry.mode) && is_wanted(name));
                wanted.map(|(name, entry)| Ok(Some((self.content(entry, &path(&name))?, name)))).collect()
            }
            Origin::Checkout { .. } => {
                let wanted = self.list(folder)?.into_iter().filter(|name| is_wanted(name));
                wanted.map(|name| Ok(self.read(&path(&name))?.zip(Some(name)))).collect()
            }
        };
        files.into_iter().filter_map(Result::transpose).map(|file| file.map(|(bytes, name)| (name, bytes))).collect()
    }

    fn content(&self, entry: Entry, path: &[u8]) -> Result<Vec<u8>> {
        if !is_regular(entry.mode) {
            return Err(irregular(path));
        }
        within_limit(self.object(entry.id, path)?, path)
    }

    fn entries_of(&self, root: Oid, folder: &[u8]) -> Result<Vec<(BString, Entry)>> {
        self.find(root, folder)?.map_or(Ok(Vec::new()), |entry| self.entries(entry, folder))
    }

    fn find(&self, root: Oid, path: &[u8]) -> Result<Option<Entry>> {
        let mut found = Entry { mode: FOLDER_MODE, id: root };
        for part in path.split_str("/") {
            match self.entries(found, path)?.into_iter().find(|(name, _)| name == part) {
                Some((_, entry)) => found = entry,
                None => return Ok(None),
            }
        }
        Ok(Some(found))
    }

    fn entries(&self, folder: Entry, path: &[u8]) -> Result<Vec<(BString, Entry)>> {
        if folder.mode != FOLDER_MODE {
            return Ok(Vec::new());
        }
        let stored = StoredTree::new(folder.id, self.object(folder.id, path)?);
        Ok(stored.entries().map(|entry| (entry.name.into(), Entry { mode: entry.mode(), id: entry.id() })).collect())
    }

    fn object(&self, id: Oid, path: &[u8]) -> Result<Vec<u8>> {
        let absent = || format!("this clone lacks {}\nFetch it, or clone without a filter.", path.as_bstr());
        self.objects.read(id)?.with_context(absent)
    }
}

/// Where a path of the repository is on disk, if it is there.
fn on_disk(root: &Path, path: &[u8]) -> Result<Option<PathBuf>> {
    let mut found = root.to_owned();
    for part in path.split_str("/") {
        found.push(part.to_path()?);
        match found.symlink_metadata() {
            Ok(metadata) if metadata.is_file() || metadata.is_dir() => {}
            Ok(_) => return Err(irregular(path)),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            Err(error) => bail!("cannot read {}: {error}", path.as_bstr()),
        }
    }
    Ok(Some(found))
}

fn within_limit(bytes: Vec<u8>, path: &[u8]) -> Result<Vec<u8>> {
    if bytes.len() > MAX_BYTES {
        bail!("{} is larger than {} MiB\nShorten it.", path.as_bstr(), MAX_BYTES >> 20);
    }
    Ok(bytes)
}

fn irregular(path: &[u8]) -> anyhow::Error {
    anyhow!(
        "{} is not a regular file of the repository\nLinks are not followed, so put the file itself there.",
        path.as_bstr()
    )
}

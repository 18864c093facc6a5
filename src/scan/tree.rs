//! The files to scan: those of a folder, or those of a commit.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use bstr::{BStr, BString, ByteSlice, ByteVec};

use crate::git::{Blobs, Oid, Repository};
use crate::settings::Config;
use crate::snapshot::{Skipped, Unreadable};
use crate::syntax::{Language, MAX_FILE_BYTES, Refusal, SourceFile};

pub struct Tree<'a> {
    /// Sorted by path.
    pub files: Vec<TreeFile>,
    /// Folders that could not be listed.
    pub unlisted: Vec<Skipped>,
    pub config: &'a Config,
    origin: Origin<'a>,
}

pub struct TreeFile {
    /// From the top of the repository, as the config and git name it.
    pub full_path: BString,
    language: Language,
    prefix: usize,
    blob: Option<Oid>,
}

enum Origin<'a> {
    Folder(PathBuf),
    Commit(Box<Blobs<'a>>),
}

impl TreeFile {
    /// From the folder that is scanned.
    pub fn path(&self) -> &BStr {
        self.full_path[self.prefix..].as_bstr()
    }
}

/// The way from `top` down to `path`, with the slashes that git has.
pub fn path_below(top: &Path, path: &Path) -> BString {
    bstr::join("/", path.strip_prefix(top).into_iter().flatten().map(Vec::from_os_str_lossy)).into()
}

impl<'a> Tree<'a> {
    /// What git ignores is left out, and links are not followed. `prefix` leads from the top of the repository
    /// to `root`, and ends in a slash unless it is empty.
    pub fn of_folder(root: &Path, prefix: &[u8], config: &'a Config) -> Self {
        let (mut paths, mut unlisted) = (Vec::new(), Vec::new());
        let mut walk = ignore::WalkBuilder::new(root);
        for entry in walk.hidden(false).ignore(false).filter_entry(|entry| entry.file_name() != ".git").build() {
            match entry {
                Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => {
                    paths.push(([prefix, &path_below(root, entry.path())].concat().into(), None));
                }
                Err(ignore::Error::WithPath { path, err }) => {
                    let reason = err.io_error().map_or(err.to_string(), |error| error.kind().to_string());
                    unlisted.push(Skipped::new(path_below(root, &path).as_bstr(), reason));
                }
                Err(error) => unlisted.push(Skipped::new(".".into(), error)),
                Ok(_) => {}
            }
        }
        Self { unlisted, ..Self::new(Origin::Folder(root.into()), paths, prefix, config) }
    }

    pub fn of_commit(repository: &'a Repository, commit: Oid, prefix: &[u8], config: &'a Config) -> Result<Self> {
        let paths = repository.files(commit)?.into_iter().map(|file| (file.path, Some(file.blob))).collect();
        Ok(Self::new(Origin::Commit(repository.blobs()?.into()), paths, prefix, config))
    }

    fn new(origin: Origin<'a>, paths: Vec<(BString, Option<Oid>)>, prefix: &[u8], config: &'a Config) -> Self {
        let extensions = config.extensions();
        let file = |(full_path, blob): (BString, _)| {
            let language = extensions.language_of(&full_path)?;
            let is_wanted = full_path.starts_with(prefix) && config.reads(&full_path);
            is_wanted.then_some(TreeFile { full_path, language, prefix: prefix.len(), blob })
        };
        let mut files: Vec<TreeFile> = paths.into_iter().filter_map(file).collect();
        files.sort_unstable_by(|a, b| a.full_path.cmp(&b.full_path));
        Self { files, unlisted: Vec::new(), config, origin }
    }

    /// Whether the config lets code in these two files be merged into either.
    pub fn may_merge(&self, a: u32, b: u32) -> bool {
        let (a, b) = (&self.files[a as usize].full_path, &self.files[b as usize].full_path);
        !(self.config.boundaries.separate(a, b) && self.config.boundaries.separate(b, a))
    }

    /// The error is the reason for which the file is skipped.
    pub fn read(&self, file: &TreeFile) -> Result<SourceFile> {
        let bytes = match (&self.origin, file.blob) {
            (Origin::Folder(root), _) => {
                let path = root.join(file.path().to_path_lossy());
                anyhow::ensure!(path.metadata()?.len() <= MAX_FILE_BYTES as u64, Refusal::FileTooLarge);
                Some(std::fs::read(path)?)
            }
            (Origin::Commit(blobs), blob) => blob.map(|blob| blobs.read(blob)).transpose()?.flatten(),
        };
        Ok(SourceFile::new(file.language, bytes.ok_or_else(|| anyhow!("{}", Unreadable::Absent))?)?)
    }
}

//! The files to scan: those of a folder, or those of a commit.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use bstr::{BString, ByteSlice, ByteVec};

use crate::git::{Blobs, Oid, Repository};
use crate::snapshot::{Skipped, Unreadable};
use crate::syntax::{Language, MAX_FILE_BYTES, Refusal, SourceFile};

pub struct Tree<'repo> {
    /// Sorted by path.
    pub files: Vec<TreeFile>,
    /// Folders that could not be listed.
    pub unlisted: Vec<Skipped>,
    origin: Origin<'repo>,
}

pub struct TreeFile {
    pub path: BString,
    pub language: Language,
    blob: Option<Oid>,
}

enum Origin<'repo> {
    Folder(PathBuf),
    Commit(Blobs<'repo>),
}

impl<'repo> Tree<'repo> {
    /// What git ignores is left out, and links are not followed.
    pub fn of_folder(root: &Path, language_of: impl Fn(&[u8]) -> Option<Language>) -> Result<Self> {
        std::fs::read_dir(root)
            .map_err(|error| anyhow!("cannot list {}: {error}\nName a folder to scan.", root.display()))?;
        let relative = |path: &Path| -> BString {
            let parts = path.strip_prefix(root).unwrap_or(path).iter();
            bstr::join("/", parts.map(Vec::from_os_str_lossy)).into()
        };
        let (mut files, mut unlisted) = (Vec::new(), Vec::new());
        let mut walk = ignore::WalkBuilder::new(root);
        for entry in walk.hidden(false).ignore(false).filter_entry(|entry| entry.file_name() != ".git").build() {
            match entry {
                Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => {
                    let path = relative(entry.path());
                    files.extend(language_of(&path).map(|language| TreeFile { path, language, blob: None }));
                }
                Err(ignore::Error::WithPath { path, err }) => {
                    let reason = err.io_error().map_or(err.to_string(), |error| error.kind().to_string());
                    unlisted.push(Skipped::new(relative(&path).as_bstr(), reason));
                }
                Err(error) => unlisted.push(Skipped::new(".".into(), error)),
                Ok(_) => {}
            }
        }
        files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(Self { files, unlisted, origin: Origin::Folder(root.into()) })
    }

    pub fn of_commit(
        repository: &'repo Repository,
        commit: Oid,
        language_of: impl Fn(&[u8]) -> Option<Language>,
    ) -> Result<Self> {
        let files = repository.files(commit)?.into_iter().filter_map(|file| {
            Some(TreeFile { language: language_of(&file.path)?, path: file.path, blob: Some(file.blob) })
        });
        Ok(Self { files: files.collect(), unlisted: Vec::new(), origin: Origin::Commit(repository.blobs()?) })
    }

    /// The error is the reason for which the file is skipped.
    pub fn read(&self, file: &TreeFile) -> Result<SourceFile> {
        let bytes = match (&self.origin, file.blob) {
            (Origin::Folder(root), _) => {
                let path = root.join(file.path.to_path_lossy());
                anyhow::ensure!(path.metadata()?.len() <= MAX_FILE_BYTES as u64, Refusal::FileTooLarge);
                Some(std::fs::read(path)?)
            }
            (Origin::Commit(blobs), blob) => blob.map(|blob| blobs.read(blob)).transpose()?.flatten(),
        };
        Ok(SourceFile::new(file.language, bytes.ok_or_else(|| anyhow!("{}", Unreadable::Absent))?)?)
    }
}

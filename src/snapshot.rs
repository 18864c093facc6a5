//! The source files of one revision, read and outlined on demand. This is where git meets syntax.

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use bstr::{BStr, BString, ByteSlice};
use serde::Serialize;

use crate::git::{Blobs, File};
use crate::settings::Config;
use crate::syntax::{Definition, Extensions, Function, Language, Refusal, SourceFile};

pub struct Snapshot<'repo> {
    /// Sorted by path.
    pub files: Vec<File>,
    pub blobs: Blobs<'repo>,
    extensions: Extensions,
    outlined: Vec<OnceLock<Option<Box<Outlined>>>>,
}

/// Several rules ask for the same candidates, so each is parsed once.
struct Outlined {
    file: Arc<SourceFile>,
    functions: Vec<OnceLock<Option<Located>>>,
}

impl Outlined {
    fn new(file: Arc<SourceFile>) -> Box<Self> {
        Box::new(Self { functions: vec![OnceLock::new(); file.definitions.len()], file })
    }
}

/// A function of a snapshot: the file's position in it, and the function's in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId {
    pub file: u32,
    pub ordinal: u32,
}

/// A parsed function, and the file that it is from.
#[derive(Clone)]
pub struct Located {
    pub path: BString,
    pub ordinal: u32,
    pub function: Arc<Function>,
    pub file: Arc<SourceFile>,
}

impl Located {
    pub fn parse(path: &BStr, file: &Arc<SourceFile>, ordinal: usize) -> Result<Self, Refusal> {
        let function = Arc::new(file.function(&file.definitions[ordinal])?);
        Ok(Self { path: path.into(), ordinal: ordinal as u32, function, file: Arc::clone(file) })
    }

    pub fn folder(&self) -> &[u8] {
        &self.path[..self.path.len() - self.file_name().len()]
    }

    pub fn file_name(&self) -> &[u8] {
        crate::git::file_name(&self.path)
    }
}

/// A file, or a function of one, that was not analysed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Skipped {
    pub path: String,
    pub reason: String,
}

impl Skipped {
    pub fn new(path: &BStr, reason: impl ToString) -> Self {
        Self { path: path.to_string(), reason: reason.to_string() }
    }
}

#[derive(Debug)]
pub enum Unreadable {
    Absent,
    Refused(Refusal),
}

impl std::fmt::Display for Unreadable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Absent => f.write_str("its content is not in this clone"),
            Self::Refused(refusal) => refusal.fmt(f),
        }
    }
}

pub fn describe_refusal(definition: &Definition, refusal: Refusal) -> String {
    format!("function `{}` on line {}: {refusal}", definition.name, definition.start_line)
}

impl<'repo> Snapshot<'repo> {
    pub fn new(files: Vec<File>, blobs: Blobs<'repo>) -> Self {
        Self {
            outlined: files.iter().map(|_| OnceLock::new()).collect(),
            files,
            blobs,
            extensions: Extensions::default(),
        }
    }

    /// The files that the config has read, in the languages that it gives them.
    pub fn configured(mut files: Vec<File>, blobs: Blobs<'repo>, config: &Config) -> Self {
        let mut reads = config.reader();
        files.retain(|file| reads(&file.path));
        Self::new(files, blobs).with_extensions(config.extensions())
    }

    pub fn with_extensions(self, extensions: Extensions) -> Self {
        Self { extensions, ..self }
    }

    pub fn language_of(&self, file: &File) -> Language {
        self.extensions.language_of(&file.path).expect("a repository lists only files with these extensions")
    }

    /// Reads a file of this revision or of any other.
    pub fn read(&self, file: &File) -> Result<Result<SourceFile, Unreadable>> {
        let bytes = self.blobs.read(file.blob)?.ok_or(Unreadable::Absent);
        Ok(bytes.and_then(|bytes| SourceFile::new(self.language_of(file), bytes).map_err(Unreadable::Refused)))
    }

    pub fn id_of(&self, located: &Located) -> FunctionId {
        let file = self.files.partition_point(|file| file.path.as_bstr() < located.path.as_bstr());
        FunctionId { file: file as u32, ordinal: located.ordinal }
    }

    /// Remembers a function that was parsed from `file`, if that is one of this revision's.
    pub fn keep(&self, file: &File, located: &Located) {
        let outlined = self
            .slot_of(file)
            .and_then(|slot| slot.get_or_init(|| Some(Outlined::new(Arc::clone(&located.file)))).as_ref());
        if let Some(outlined) = outlined {
            outlined.functions[located.ordinal as usize].get_or_init(|| Some(located.clone()));
        }
    }

    /// The functions of a file that have been parsed so far.
    pub fn parsed_in(&self, file: &File) -> Vec<&Located> {
        let outlined = self.slot_of(file).and_then(OnceLock::get).into_iter().flatten();
        outlined.flat_map(|outlined| &outlined.functions).filter_map(OnceLock::get).flatten().collect()
    }

    fn slot_of(&self, file: &File) -> Option<&OnceLock<Option<Box<Outlined>>>> {
        let at = self.files.binary_search_by(|own| own.path.cmp(&file.path)).ok()?;
        (self.files[at].blob == file.blob).then(|| &self.outlined[at])
    }

    /// `None` for a function that cannot be analysed, which the index lists as skipped.
    pub fn function(&self, id: FunctionId) -> Result<Option<Located>> {
        let (file, outlined) = (&self.files[id.file as usize], &self.outlined[id.file as usize]);
        if outlined.get().is_none() {
            let read = self.read(file)?.ok().map(|file| Outlined::new(Arc::new(file)));
            outlined.get_or_init(|| read);
        }
        let Some(outlined) = outlined.get().and_then(Option::as_ref) else { return Ok(None) };
        let parse = || Located::parse(file.path.as_bstr(), &outlined.file, id.ordinal as usize).ok();
        Ok(outlined.functions.get(id.ordinal as usize).and_then(|function| function.get_or_init(parse).clone()))
    }
}

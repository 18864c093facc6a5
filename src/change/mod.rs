//! A change, function by function: what was added, edited, moved and deleted, and which statements are new.

mod novelty;
mod pairing;

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use bstr::ByteSlice;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use crate::git::{self, File, FileChange};
use crate::snapshot::{Located, Skipped, Snapshot, describe_refusal};
use crate::syntax::SourceFile;
pub use novelty::span_of;

pub struct Change {
    /// In the order of their places at head, and the deleted ones last.
    pub functions: Vec<FunctionChange>,
    /// Changed code that could not be read. A check with any of it has no verdict.
    pub unreadable: Vec<Skipped>,
}

pub struct FunctionChange {
    pub status: Status,
    pub old: Option<Located>,
    pub new: Option<Located>,
    /// For each of `new`'s statements, whether the change wrote it, rather than kept, edited or moved it.
    pub is_novel: Vec<bool>,
    /// The lines of `new`'s file that a diff shows as added.
    pub added_lines: Arc<[Range<u32>]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Added,
    /// Its tokens differ. It may have moved or been renamed as well.
    Edited,
    /// The same tokens, in another file.
    Moved,
    Deleted,
}

/// A function that only one side of a changed file has in this form.
struct Version {
    located: Located,
    digest: u64,
    /// The position of its file among the changed ones.
    file: usize,
}

#[derive(Default)]
struct FileDifference {
    old: Vec<Version>,
    new: Vec<Version>,
    added_lines: Arc<[Range<u32>]>,
    unreadable: Vec<Skipped>,
}

impl Change {
    pub fn of(files: &[FileChange], snapshot: &Snapshot) -> Result<Self> {
        let differences = files.par_iter().enumerate().map(|(number, file)| FileDifference::of(number, file, snapshot));
        let (mut old, mut new, mut added_lines, mut unreadable) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for difference in differences.collect::<Result<Vec<_>>>()? {
            old.extend(difference.old);
            new.extend(difference.new);
            added_lines.push(difference.added_lines);
            unreadable.extend(difference.unreadable);
        }
        new.sort_by(|a, b| a.located.path.cmp(&b.located.path));

        let origins = pairing::origins(&old, &new);
        let mut old: Vec<Option<Version>> = old.into_iter().map(Some).collect();
        let mut functions = Vec::new();
        for (new, origin) in new.into_iter().zip(origins) {
            let origin = origin.and_then(|at| old[at].take());
            functions.push(FunctionChange {
                status: match &origin {
                    None => Status::Added,
                    Some(origin) if origin.digest == new.digest => Status::Moved,
                    Some(_) => Status::Edited,
                },
                old: origin.map(|origin| origin.located),
                new: Some(new.located),
                is_novel: Vec::new(),
                added_lines: Arc::clone(&added_lines[new.file]),
            });
        }
        functions.extend(old.into_iter().flatten().map(|old| FunctionChange {
            status: Status::Deleted,
            old: Some(old.located),
            new: None,
            is_novel: Vec::new(),
            added_lines: Arc::default(),
        }));
        novelty::mark(&mut functions);
        Ok(Self { functions, unreadable })
    }
}

impl FileDifference {
    fn of(number: usize, change: &FileChange, snapshot: &Snapshot) -> Result<Self> {
        let mut difference = Self::default();
        let read = |file: &Option<File>| file.as_ref().map(|file| snapshot.read(file)).transpose();
        let (old, new) = (read(&change.old)?, read(&change.new)?);
        // Without the old side, all of a file would pass for new. A deleted file can add no duplicate.
        let refused = match (&old, &new) {
            (_, Some(Err(reason))) => Some(reason.to_string()),
            (Some(Err(reason @ crate::snapshot::Unreadable::Absent)), Some(_)) => {
                Some(format!("before the change, {reason}"))
            }
            _ => None,
        };
        if let Some((file, reason)) = change.new.as_ref().zip(refused) {
            difference.unreadable.push(Skipped::new(file.path.as_bstr(), reason));
            return Ok(difference);
        }
        let (old, new) = (old.and_then(Result::ok), new.and_then(Result::ok));
        let stored = |file: &Option<File>| file.as_ref().map_or(Ok(None), |file| snapshot.blobs.read(file.blob));
        if let Some(bytes) = stored(&change.new)? {
            difference.added_lines = git::added_lines(&stored(&change.old)?.unwrap_or_default(), &bytes)?.into();
        }

        let digests = |file: &Option<SourceFile>| {
            file.iter()
                .flat_map(|file| file.definitions.iter().map(|definition| file.digest_of(definition)))
                .collect_vec()
        };
        let (mut old_digests, mut new_digests) =
            (digests(&old).into_iter().map(Some).collect_vec(), digests(&new).into_iter().map(Some).collect_vec());
        if change.old.as_ref().map(|file| &file.path) == change.new.as_ref().map(|file| &file.path) {
            cancel_unchanged((&old, &mut old_digests), (&new, &mut new_digests));
        }
        let parse = |file: &Option<File>, source: &Option<SourceFile>, digests: Vec<Option<u64>>| {
            let Some((file, source)) = file.as_ref().zip(source.as_ref()) else { return (Vec::new(), Vec::new()) };
            let changed =
                source.definitions.iter().zip(digests).zip(0..).filter_map(|((definition, digest), ordinal)| {
                    let digest = digest?;
                    Some(match source.function(definition) {
                        Ok(function) => {
                            let located = Located { path: file.path.clone(), ordinal, function: Arc::new(function) };
                            Ok(Version { located, digest, file: number })
                        }
                        Err(refusal) => Err(Skipped::new(file.path.as_bstr(), describe_refusal(definition, refusal))),
                    })
                });
            changed.partition_result()
        };
        difference.old = parse(&change.old, &old, old_digests).0;
        (difference.new, difference.unreadable) = parse(&change.new, &new, new_digests);
        Ok(difference)
    }
}

/// Strikes out the functions that both sides have. Of several equal ones, those in the same type go first.
fn cancel_unchanged(old: (&Option<SourceFile>, &mut [Option<u64>]), new: (&Option<SourceFile>, &mut [Option<u64>])) {
    let ((Some(old_file), old), (Some(new_file), new)) = (old, new) else { return };
    for by_scope in [true, false] {
        let key =
            |file: &SourceFile, at: usize, digest: u64| (digest, by_scope.then(|| file.definitions[at].scope.clone()));
        let remaining =
            old.iter().enumerate().rev().filter_map(|(at, digest)| Some((key(old_file, at, (*digest)?), at)));
        let mut remaining = remaining.into_group_map();
        for (at, digest) in new.iter_mut().enumerate() {
            if let Some(twin) = digest.and_then(|digest| remaining.get_mut(&key(new_file, at, digest))?.pop()) {
                (old[twin], *digest) = (None, None);
            }
        }
    }
}

//! One changed file: the functions that only one of its two sides has. Only those are parsed.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use bstr::ByteSlice;
use itertools::Itertools;

use crate::git::{self, File, FileChange};
use crate::snapshot::{Located, Skipped, Snapshot, Unreadable, describe_refusal};
use crate::syntax::SourceFile;

pub(super) struct Version {
    pub located: Located,
    pub digest: u64,
    /// The position of its file among the changed ones.
    pub file: usize,
}

#[derive(Default)]
pub(super) struct FileDifference {
    /// The old side, then the new.
    pub files: [Option<Arc<SourceFile>>; 2],
    pub old: Vec<Version>,
    pub new: Vec<Version>,
    pub added_lines: Arc<[Range<u32>]>,
    pub unreadable: Vec<Skipped>,
}

struct Side<'a> {
    file: &'a File,
    outline: Arc<SourceFile>,
    /// Each function's digest, until the other side turns out to have it too.
    digests: Vec<Option<u64>>,
}

impl FileDifference {
    pub fn of(number: usize, change: &FileChange, snapshot: &Snapshot) -> Result<Self> {
        let (old, new) = (Side::read(&change.old, snapshot)?, Side::read(&change.new, snapshot)?);
        // Without the old side, all of a file would pass for new. A deleted file can add no duplicate.
        let refused = match (&old, &new) {
            (_, Some(Err(reason))) => Some(reason.to_string()),
            (Some(Err(reason @ Unreadable::Absent)), Some(_)) => Some(format!("before the change, {reason}")),
            _ => None,
        };
        if let Some((file, reason)) = change.new.as_ref().zip(refused) {
            return Ok(Self { unreadable: vec![Skipped::new(file.path.as_bstr(), reason)], ..Self::default() });
        }
        let (mut old, mut new) = (old.and_then(Result::ok), new.and_then(Result::ok));
        if let Some((old, new)) = old.as_mut().zip(new.as_mut()).filter(|(old, new)| old.file.path == new.file.path) {
            cancel_unchanged(old, new);
        }
        let stored = |file: &Option<File>| file.as_ref().map_or(Ok(None), |file| snapshot.blobs.read(file.blob));
        let added_lines = match stored(&change.new)? {
            Some(bytes) => git::added_lines(&stored(&change.old)?.unwrap_or_default(), &bytes)?,
            None => Vec::new(),
        };
        let parse = |side: &Option<Side>| side.as_ref().map(|side| side.parse(number)).unwrap_or_default();
        let ((old_versions, _), (new_versions, unreadable)) = (parse(&old), parse(&new));
        // The index and the rules will want these again.
        for (file, version) in change.new.iter().cartesian_product(&new_versions) {
            snapshot.keep(file, &version.located);
        }
        let files = [old, new].map(|side| side.map(|side| side.outline));
        Ok(Self { files, old: old_versions, new: new_versions, added_lines: added_lines.into(), unreadable })
    }
}

impl<'a> Side<'a> {
    fn read(file: &'a Option<File>, snapshot: &Snapshot) -> Result<Option<Result<Self, Unreadable>>> {
        let Some(file) = file else { return Ok(None) };
        Ok(Some(snapshot.read(file)?.map(|outline| {
            let digests = outline.definitions.iter().map(|definition| Some(outline.digest_of(definition))).collect();
            Self { file, outline: Arc::new(outline), digests }
        })))
    }

    fn parse(&self, number: usize) -> (Vec<Version>, Vec<Skipped>) {
        let path = self.file.path.as_bstr();
        let changed = self.digests.iter().enumerate().filter_map(|(at, digest)| Some((at, (*digest)?)));
        let parse = |(at, digest)| match Located::parse(path, &self.outline, at) {
            Ok(located) => Ok(Version { located, digest, file: number }),
            Err(refusal) => Err(Skipped::new(path, describe_refusal(&self.outline.definitions[at], refusal))),
        };
        changed.map(parse).partition_result()
    }

    fn key(&self, at: usize, by_scope: bool) -> Option<(u64, Option<String>)> {
        Some((self.digests[at]?, by_scope.then(|| self.outline.definitions[at].scope.clone())))
    }
}

/// Strikes out the functions that both sides have. Of several equal ones, those in the same type go first.
fn cancel_unchanged(old: &mut Side, new: &mut Side) {
    for by_scope in [true, false] {
        let mut remaining =
            (0..old.digests.len()).rev().filter_map(|at| Some((old.key(at, by_scope)?, at))).into_group_map();
        for at in 0..new.digests.len() {
            if let Some(twin) = new.key(at, by_scope).and_then(|key| remaining.get_mut(&key)?.pop()) {
                (old.digests[twin], new.digests[at]) = (None, None);
            }
        }
    }
}

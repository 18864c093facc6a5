//! A change, function by function: what was added, edited, moved and deleted, and which statements are new.

mod file;
mod novelty;
mod pairing;

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::git::FileChange;
use crate::snapshot::{Located, Skipped, Snapshot};
use file::{FileDifference, Version};
pub use novelty::span_of;

pub struct Change {
    /// In the order of their places at head, and the deleted ones last.
    pub functions: Vec<FunctionChange>,
    /// Changed code that could not be read. A check with any of it has no verdict.
    pub unreadable: Vec<Skipped>,
    /// Hashes of the names that the change declares, and that no changed file had before.
    pub new_names: FxHashSet<u32>,
    /// Hashes of the names that it no longer declares or uses.
    pub retired_names: FxHashSet<u32>,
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

impl Change {
    pub fn of(files: &[FileChange], snapshot: &Snapshot) -> Result<Self> {
        let differences = files.par_iter().enumerate().map(|(number, file)| FileDifference::of(number, file, snapshot));
        let (mut old, mut new, mut added_lines, mut unreadable) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let differences = differences.collect::<Result<Vec<_>>>()?;
        let only_in = |side: usize| {
            let files = |side: usize| differences.iter().filter_map(move |difference| difference.files[side].as_ref());
            let elsewhere: FxHashSet<u32> =
                files(1 - side).flat_map(|file| file.tokens.iter().map(|token| token.text)).collect();
            files(side).flat_map(|file| file.declared_names()).filter(|name| !elsewhere.contains(name)).collect()
        };
        let (retired_names, new_names) = (only_in(0), only_in(1));
        for difference in differences {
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
        Ok(Self { functions, unreadable, new_names, retired_names })
    }
}

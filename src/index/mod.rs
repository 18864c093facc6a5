//! Fingerprints and vectors of every function, cached by blob. This layer knows no rule.

mod facts;
pub mod fingerprint;
mod lookup;
mod pack;
mod store;
mod update;

use std::path::Path;

use anyhow::{Result, anyhow};
use bstr::ByteSlice;
use itertools::Itertools;
use serde::Serialize;

use crate::model::Model;
use crate::snapshot::{FunctionId, Skipped, Snapshot, Unreadable};
use crate::syntax::hash_of;
use facts::BlobKey;
pub use lookup::{FingerprintQuery, Hit};
use pack::Pack;
use store::{CacheError, Store};

/// Raise this with any change to the outline, the lowering, the fingerprints or the layout of a pack.
pub const ANALYSIS_VERSION: u64 = 1;

/// The cache as one snapshot sees it.
pub struct Index<'store> {
    pub stats: IndexStats,
    pub skipped: Vec<Skipped>,
    store: &'store Store,
    packs: Vec<MountedPack>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct IndexStats {
    pub files: usize,
    pub functions: u64,
    pub functions_with_parse_errors: u64,
    pub functions_cut_for_model: u64,
    /// How many blobs the cache lacked.
    pub blobs_parsed: usize,
}

struct MountedPack {
    pack: Pack,
    /// For each of its blobs, the snapshot's files with that content.
    files: Vec<Vec<u32>>,
}

impl MountedPack {
    fn is_used(&self) -> bool {
        self.files.iter().any(|files| !files.is_empty())
    }

    fn in_snapshot(&self, function: u32) -> impl Iterator<Item = FunctionId> {
        let (blob, ordinal) = self.pack.locate(function);
        self.files[blob].iter().map(move |&file| FunctionId { file, ordinal })
    }
}

/// What to do when the cache cannot be written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unwritable {
    UseMemory,
    Fail,
}

/// Indexes what the cache lacks, then runs `work`. Damage can show at any read, so `work` may run again
/// on a rebuilt cache; `notify` is told why.
pub fn with_index<T>(
    folder: &Path,
    snapshot: &Snapshot,
    model: &Model,
    unwritable: Unwritable,
    notify: impl Fn(&str),
    work: impl Fn(&Index) -> Result<T>,
) -> Result<T> {
    let version = hash_of([ANALYSIS_VERSION, model.digest()]);
    let attempt = |store: Result<Store, CacheError>| work(&Index::open(&store?, snapshot, model)?);
    let describe = |error: &CacheError| format!("the cache in {} {error}", folder.display());

    let mut result = attempt(Store::open(folder, version));
    if let Some(error @ CacheError::Damaged(_)) = result.as_ref().err().and_then(|error| error.downcast_ref()) {
        notify(&format!("{}, so it is rebuilt", describe(error)));
        Store::discard(folder);
        result = attempt(Store::open(folder, version));
    }
    match result.as_ref().err().and_then(|error| error.downcast_ref()) {
        Some(error) if unwritable == Unwritable::Fail => {
            Err(anyhow!("{}\nPass a folder that can be written with --cache-dir.", describe(error)))
        }
        Some(error) => {
            notify(&format!("{}, so this run indexes in memory", describe(error)));
            attempt(Store::in_memory(version))
        }
        None => result,
    }
}

impl<'store> Index<'store> {
    fn open(store: &'store Store, snapshot: &Snapshot, model: &Model) -> Result<Self> {
        let packs = Pack::all(store)?;
        let blobs_parsed = update::add_missing(store, &packs, snapshot, model)?;
        update::merge_small_packs(store, &packs, model.dimensions())?;
        store.freeze()?;

        let mut stats = IndexStats { files: snapshot.files.len(), blobs_parsed, ..IndexStats::default() };
        let mut skipped = Vec::new();
        let mut unclaimed = snapshot.files.iter().map(BlobKey::of).zip(0_u32..).into_group_map();
        let mount = |pack: Pack| {
            let files = pack.blobs.iter().map(|blob| unclaimed.remove(&blob.key).unwrap_or_default()).collect_vec();
            for (blob, files) in pack.blobs.iter().zip(&files) {
                for file in files.iter().map(|&file| &snapshot.files[file as usize]) {
                    stats.functions += u64::from(blob.functions);
                    stats.functions_with_parse_errors += u64::from(blob.with_parse_errors);
                    stats.functions_cut_for_model += u64::from(blob.cut_for_model);
                    skipped.extend(blob.refusals.iter().map(|reason| Skipped::new(file.path.as_bstr(), reason)));
                }
            }
            MountedPack { pack, files }
        };
        let packs = Pack::all(store)?.into_iter().map(mount).collect();
        for file in unclaimed.into_values().flatten().map(|file| &snapshot.files[file as usize]) {
            if snapshot.blobs.read(file.blob)?.is_some() {
                return Err(CacheError::Unavailable("a run with another model has replaced it".into()).into());
            }
            skipped.push(Skipped::new(file.path.as_bstr(), Unreadable::Absent));
        }
        skipped.sort();
        Ok(Self { stats, skipped, store, packs })
    }
}

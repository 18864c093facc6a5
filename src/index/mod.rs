//! Fingerprints and vectors of every function, cached by blob. This layer knows no rule.

mod facts;
pub mod fingerprint;
mod lookup;
mod mount;
mod pack;
mod shard;
mod store;
mod tidy;
mod update;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use bstr::ByteSlice;
use serde::Serialize;

use crate::model::Model;
use crate::snapshot::{Skipped, Snapshot, Unreadable};
use crate::syntax::hash_of;
pub use facts::BlobKey;
pub use lookup::{FingerprintQuery, Hit};
use mount::Mount;
pub use shard::Shard;
pub use store::{CacheError, PackId, Store};

/// Raise this with any change to the outline, the lowering, the fingerprints or the layout of a pack.
pub const ANALYSIS_VERSION: u64 = 5;

/// The cache as one snapshot sees it.
pub struct Index<'store> {
    pub stats: IndexStats,
    pub skipped: Vec<Skipped>,
    store: &'store Store,
    mount: Mount,
    dimensions: usize,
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

/// What to do when the cache cannot be written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unwritable {
    UseMemory,
    Fail,
}

#[derive(Clone, Copy)]
struct Request<'a> {
    folder: &'a Path,
    /// Other caches, which are only read.
    donors: &'a [PathBuf],
    snapshot: &'a Snapshot<'a>,
    model: &'a Model,
    notify: &'a dyn Fn(&str),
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
    Request { folder, donors: &[], snapshot, model, notify: &notify }.run(unwritable, work)
}

/// Fills the cache from the `donors` where they have a blob, and by analysis elsewhere.
pub fn fill(
    folder: &Path,
    donors: &[PathBuf],
    snapshot: &Snapshot,
    model: &Model,
    notify: impl Fn(&str),
) -> Result<(IndexStats, Vec<Skipped>)> {
    let request = Request { folder, donors, snapshot, model, notify: &notify };
    request.run(Unwritable::Fail, |index| {
        index.verify()?;
        Ok((index.stats.clone(), index.skipped.clone()))
    })
}

impl Request<'_> {
    fn run<T>(self, unwritable: Unwritable, work: impl Fn(&Index) -> Result<T>) -> Result<T> {
        let on_disk = || work(&Index::open(&Store::open(self.folder, self.version())?, &self)?);
        let mut result = on_disk();
        if let Some(error @ CacheError::Damaged(_)) = result.as_ref().err().and_then(|error| error.downcast_ref()) {
            self.tell_of(self.folder, &format!("{error}, so it is rebuilt"));
            Store::discard(self.folder);
            result = on_disk();
        }
        match result.as_ref().err().and_then(|error| error.downcast_ref::<CacheError>()) {
            Some(error) if unwritable == Unwritable::Fail => Err(anyhow!(
                "the cache in {} {error}\nPass a folder that can be written with --cache-dir.",
                self.folder.display()
            )),
            Some(error) => {
                self.tell_of(self.folder, &format!("{error}, so this run indexes in memory"));
                // What cannot be written can often still be read.
                let request = Request { donors: &[self.folder.into()], ..self };
                work(&Index::open(&Store::in_memory(self.version())?, &request)?)
            }
            None => result,
        }
    }

    fn version(&self) -> u64 {
        hash_of([ANALYSIS_VERSION, self.model.digest()])
    }

    fn tell_of(&self, cache: &Path, trouble: &str) {
        (self.notify)(&format!("the cache in {} {trouble}", cache.display()));
    }
}

impl<'store> Index<'store> {
    fn open(store: &'store Store, request: &Request) -> Result<Self> {
        let (mount, blobs_parsed) = update::mount(store, request)?;
        let files = &request.snapshot.files;
        let mut stats = IndexStats { files: files.len(), blobs_parsed, ..IndexStats::default() };
        let mut skipped = Vec::new();
        for (at, file) in files.iter().enumerate() {
            let Some(blob) = mount.home(at).map(|(pack, blob)| &pack.blobs[blob]) else {
                skipped.push(Skipped::new(file.path.as_bstr(), Unreadable::Absent));
                continue;
            };
            stats.functions += u64::from(blob.functions);
            stats.functions_with_parse_errors += u64::from(blob.with_parse_errors);
            stats.functions_cut_for_model += u64::from(blob.cut_for_model);
            skipped.extend(blob.refusals.iter().map(|reason| Skipped::new(file.path.as_bstr(), reason)));
        }
        skipped.sort();
        Ok(Self { stats, skipped, store, mount, dimensions: request.model.dimensions() })
    }

    /// A check reads few pages, so without this a damaged one would be saved and restored by every later job.
    fn verify(&self) -> Result<(), CacheError> {
        self.mount.used_packs().try_for_each(|mounted| mounted.pack.verify(self.store))
    }
}

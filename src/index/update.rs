//! Brings the store up to date with a snapshot.

use anyhow::Result;

use rustc_hash::FxHashSet;

use super::facts::{self, BlobFacts, BlobKey};
use super::pack::Pack;
use super::store::Store;
use crate::git::File;
use crate::model::Model;
use crate::progress;
use crate::snapshot::Snapshot;

/// These two bound the memory that indexing takes, whatever the size of the repository.
const FILES_PER_WAVE: usize = 256;
const FUNCTIONS_PER_PACK: u32 = 65_536;

/// Each check adds a small pack, and each pack costs a look-up one page for each fingerprint.
const MAX_SMALL_PACKS: usize = 16;
const SMALL_PACK_FUNCTIONS: u32 = 8_192;

/// Analyses the blobs that no pack has, and returns how many there were.
pub fn add_missing(store: &Store, packs: &[Pack], snapshot: &Snapshot, model: &Model) -> Result<usize> {
    let mut known: FxHashSet<BlobKey> = packs.iter().flat_map(|pack| &pack.blobs).map(|blob| blob.key).collect();
    let missing: Vec<&File> = snapshot.files.iter().filter(|file| known.insert(BlobKey::of(file))).collect();
    let progress = progress::bar("Indexing", "files", missing.len());

    let mut waves = missing.chunks(FILES_PER_WAVE).peekable();
    let (mut pending, mut parsed): (Vec<BlobFacts>, _) = (Vec::new(), 0);
    while let Some(wave) = waves.next() {
        pending.extend(facts::analyse(wave, snapshot, model, &progress)?);
        let is_full = pending.iter().map(|blob| blob.summary.functions).sum::<u32>() >= FUNCTIONS_PER_PACK;
        if (is_full || waves.peek().is_none()) && !pending.is_empty() {
            parsed += pending.len();
            Pack::write(store, std::mem::take(&mut pending), &[])?;
        }
    }
    Ok(parsed)
}

/// Merges the small packs into one once there are many. The store must not be frozen.
pub fn merge_small_packs(store: &Store, packs: &[Pack], dimensions: usize) -> Result<()> {
    let is_small = |pack: &&Pack| pack.functions() < SMALL_PACK_FUNCTIONS;
    if packs.iter().filter(is_small).count() <= MAX_SMALL_PACKS {
        return Ok(());
    }
    store.freeze()?;
    let (mut blobs, mut replaced, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    for pack in Pack::all(store)?.iter().filter(is_small) {
        blobs.extend(pack.unpack(store, dimensions)?.into_iter().filter(|blob| seen.insert(blob.summary.key)));
        replaced.push(pack.id);
    }
    store.thaw()?;
    Ok(Pack::write(store, blobs, &replaced)?)
}

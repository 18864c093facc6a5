//! Brings the store up to date with a snapshot.

use std::path::Path;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::Request;
use super::facts::{self, BlobFacts, BlobKey};
use super::mount::{Contents, Mount};
use super::pack::{FUNCTIONS_PER_PACK, Pack};
use super::store::{CacheError, Store};
use super::tidy::Rewrite;
use crate::git::File;
use crate::progress;

/// A pack is written between two waves, and the cores run dry at the end of each.
const FILES_PER_WAVE: usize = 1_024;
/// Another run may drop what this one has just added.
const MAX_ADDITIONS: usize = 3;
const MAX_REWRITES: usize = 64;

/// Leaves the store frozen as it is mounted, with every blob that the clone has. Also returns how many it analysed.
pub fn mount(store: &Store, request: &Request) -> Result<(Mount, usize)> {
    let files = &request.snapshot.files;
    let mut mount = Mount::new(Contents::of(request.snapshot), Vec::new());
    let (mut absent, mut parsed, mut additions, mut rewrites) = (FxHashSet::default(), 0, 0, 0);
    let mut has_written = false;
    loop {
        store.freeze()?;
        let known = mount.packs.into_iter().map(|mounted| mounted.pack).collect();
        mount = Mount::new(mount.contents, Pack::all(store, known)?);
        let homeless = files.iter().enumerate().filter(|&(at, _)| mount.home(at).is_none());
        let mut missing: FxHashSet<BlobKey> =
            homeless.map(|(_, file)| BlobKey::of(file, request.snapshot)).filter(|key| !absent.contains(key)).collect();
        if missing.is_empty() {
            // A run that has added nothing only reads.
            match Rewrite::due(&mount).filter(|_| has_written && rewrites < MAX_REWRITES) {
                Some(rewrite) => rewrite.apply(store, request.model.dimensions())?,
                None => return Ok((mount, parsed)),
            }
            rewrites += 1;
            continue;
        }
        if additions == MAX_ADDITIONS {
            return Err(CacheError::Unavailable("other runs keep replacing it".into()).into());
        }
        if additions == 0 && mount.used_packs().next().is_none() {
            explain_cold_start(store, &mount, request)?;
        }
        store.thaw()?;
        let wanted = missing.len();
        parsed += add(store, &mut missing, request)?;
        has_written |= missing.len() < wanted;
        absent.extend(missing);
        additions += 1;
    }
}

fn explain_cold_start(store: &Store, mount: &Mount, request: &Request) -> Result<()> {
    if store.has_other_versions()? {
        request.tell_of(request.folder, "is from another version or model, so it is rebuilt");
    } else if mount.packs.iter().any(|mounted| mounted.pack.blobs.len() > 1) && request.snapshot.files.len() > 1 {
        request.tell_of(request.folder, "has none of this revision's files, so all are indexed");
    }
    Ok(())
}

/// Copies the missing blobs from other caches, or else analyses them, and returns how many it analysed. Those
/// that are still missing afterwards are not in this clone.
fn add(store: &Store, missing: &mut FxHashSet<BlobKey>, request: &Request) -> Result<usize> {
    let mut packer = Packer { store, pending: Vec::new() };
    for folder in request.donors {
        if let Err(error) = copy(folder, &mut packer, missing, request)? {
            // The trouble with this run's own cache has been told.
            if folder != request.folder {
                request.tell_of(folder, &format!("{error}, so its files are indexed again"));
            }
        }
    }
    let mut seen = FxHashSet::default();
    let mut is_wanted = |key| missing.contains(&key) && seen.insert(key);
    let files: Vec<&File> =
        request.snapshot.files.iter().filter(|file| is_wanted(BlobKey::of(file, request.snapshot))).collect();
    let (progress, mut parsed) = (progress::bar("Indexing", "files", files.len()), 0);
    for wave in files.chunks(FILES_PER_WAVE) {
        let blobs = facts::analyse(wave, request.snapshot, request.model, &progress)?;
        parsed += blobs.iter().filter(|blob| missing.remove(&blob.summary.key)).count();
        packer.extend(blobs)?;
    }
    packer.flush()?;
    Ok(parsed)
}

/// The inner error is the other cache's.
fn copy(
    folder: &Path,
    packer: &mut Packer,
    missing: &mut FxHashSet<BlobKey>,
    request: &Request,
) -> Result<Result<(), CacheError>, CacheError> {
    let open = || {
        let donor = Store::read_only(folder, request.version())?;
        match donor.has_other_versions()? {
            true => Err(CacheError::Unavailable("it is from another version or model".into())),
            false => Ok((Pack::all(&donor, Vec::new())?, donor)),
        }
    };
    let (packs, donor) = match open() {
        Ok(opened) => opened,
        Err(error) => return Ok(Err(error)),
    };
    for pack in packs {
        match pack.take(&donor, request.model.dimensions(), missing) {
            Ok(blobs) => packer.extend(blobs)?,
            Err(error) => return Ok(Err(error)),
        }
    }
    Ok(Ok(()))
}

/// Writes a pack whenever it has enough for one, so a run that is killed keeps most of its work.
struct Packer<'a> {
    store: &'a Store,
    pending: Vec<BlobFacts>,
}

impl Packer<'_> {
    fn extend(&mut self, blobs: Vec<BlobFacts>) -> Result<(), CacheError> {
        self.pending.extend(blobs);
        let is_full = self.pending.iter().map(|blob| blob.summary.functions).sum::<u32>() >= FUNCTIONS_PER_PACK;
        if is_full { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<(), CacheError> {
        if self.pending.is_empty() { Ok(()) } else { Pack::write(self.store, std::mem::take(&mut self.pending), &[]) }
    }
}

//! Keeps the cache in proportion to the repository: it drops blobs that are gone, and merges small packs.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::facts::{BlobKey, BlobSummary};
use super::mount::{Mount, MountedPack};
use super::pack::{FUNCTIONS_PER_PACK, Pack};
use super::store::{CacheError, Store};

/// Blobs of other revisions spare a change of branch from indexing, so they may add this much to what is in use.
const UNUSED_SHARE: f64 = 0.7;
const UNUSED_BYTES: f64 = 16_384.0;

/// Each check adds a small pack, and each pack costs a look-up one page for each fingerprint.
const MAX_SMALL_PACKS: usize = 16;
const SMALL_PACK_FUNCTIONS: u32 = 8_192;

/// Packs to replace with one, which has those of their blobs that are kept.
pub struct Rewrite<'a> {
    packs: Vec<&'a Pack>,
    kept: FxHashSet<BlobKey>,
}

impl<'a> Rewrite<'a> {
    /// The next step to a tidy cache, if it is not one.
    pub fn due(mount: &'a Mount) -> Option<Self> {
        let shares = mount.packs.iter().map(|pack| (pack, used_share(pack))).collect_vec();
        let used: f64 = shares.iter().map(|(mounted, share)| mounted.pack.bytes as f64 * share).sum();
        let all: f64 = mount.packs.iter().map(|mounted| mounted.pack.bytes as f64).sum();
        if all - used > UNUSED_SHARE * used + UNUSED_BYTES {
            let emptiest = shares.into_iter().filter(|&(_, share)| share < 1.0).sorted_by(|a, b| a.1.total_cmp(&b.1));
            return Some(Self::of(emptiest.map(|(mounted, _)| (&mounted.pack, mounted.used_blobs().collect()))));
        }
        let packs = mount.packs.iter().map(|mounted| &mounted.pack);
        let small = packs.filter(|pack| pack.functions() < SMALL_PACK_FUNCTIONS).collect_vec();
        (small.len() > MAX_SMALL_PACKS)
            .then(|| Self::of(small.into_iter().map(|pack| (pack, pack.blobs.iter().collect()))))
    }

    /// As many of these packs as fill one.
    fn of(packs: impl Iterator<Item = (&'a Pack, Vec<&'a BlobSummary>)>) -> Self {
        let (mut rewrite, mut functions) = (Self { packs: Vec::new(), kept: FxHashSet::default() }, 0);
        for (pack, kept) in packs {
            functions += kept.iter().map(|blob| blob.functions).sum::<u32>();
            if functions > FUNCTIONS_PER_PACK && !rewrite.packs.is_empty() {
                break;
            }
            rewrite.packs.push(pack);
            rewrite.kept.extend(kept.iter().map(|blob| blob.key));
        }
        rewrite
    }

    /// The store must be frozen as it was mounted, and is thawed.
    pub fn apply(mut self, store: &Store, dimensions: usize) -> Result<(), CacheError> {
        let mut blobs = Vec::new();
        for pack in &self.packs {
            blobs.extend(pack.take(store, dimensions, &mut self.kept)?);
        }
        store.thaw()?;
        Pack::write(store, blobs, &self.packs.iter().map(|pack| pack.id).collect_vec())
    }
}

fn used_share(mounted: &MountedPack) -> f64 {
    // A blob without functions still has its entry, which is about a quarter of a function's size.
    let weight = |blob: &BlobSummary| f64::from(blob.functions) + 0.25;
    mounted.used_blobs().map(weight).sum::<f64>() / mounted.pack.blobs.iter().map(weight).sum::<f64>()
}

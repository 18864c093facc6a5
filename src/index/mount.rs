//! Which stored blob each file of a snapshot is. Whatever else the packs hold is never seen through this.

use rustc_hash::FxHashMap;

use super::facts::{BlobKey, BlobSummary};
use super::pack::Pack;
use crate::snapshot::{FunctionId, Snapshot};

const NO_FILE: u32 = u32::MAX;

/// A snapshot's files, by content.
pub struct Contents {
    first_file: FxHashMap<BlobKey, u32>,
    /// For each file, the next one with the same content.
    next_twin: Vec<u32>,
}

impl Contents {
    pub fn of(snapshot: &Snapshot) -> Self {
        let files = &snapshot.files;
        let mut first_file = FxHashMap::with_capacity_and_hasher(files.len(), Default::default());
        let mut next_twin = vec![NO_FILE; files.len()];
        for (at, file) in files.iter().enumerate().rev() {
            next_twin[at] = first_file.insert(BlobKey::of(file, snapshot), at as u32).unwrap_or(NO_FILE);
        }
        Self { first_file, next_twin }
    }

    fn twins(&self, first: u32) -> impl Iterator<Item = u32> {
        let listed = |file: u32| (file != NO_FILE).then_some(file);
        std::iter::successors(listed(first), move |&file| listed(self.next_twin[file as usize]))
    }
}

pub struct Mount {
    pub contents: Contents,
    pub packs: Vec<MountedPack>,
    /// For each file, the positions of its pack and of its blob in that.
    homes: Vec<Option<(u32, u32)>>,
}

pub struct MountedPack {
    pub pack: Pack,
    /// For each of its blobs, the first file with that content, unless an earlier pack has the blob too.
    files: Vec<u32>,
}

impl Mount {
    pub fn new(contents: Contents, packs: Vec<Pack>) -> Self {
        let mut homes = vec![None; contents.next_twin.len()];
        let mount = |(pack, number): (Pack, u32)| {
            let claim = |(blob, at): (&BlobSummary, u32)| {
                let first = contents.first_file.get(&blob.key).filter(|&&first| homes[first as usize].is_none());
                let first = first.copied().unwrap_or(NO_FILE);
                contents.twins(first).for_each(|file| homes[file as usize] = Some((number, at)));
                first
            };
            MountedPack { files: pack.blobs.iter().zip(0..).map(claim).collect(), pack }
        };
        let packs = packs.into_iter().zip(0..).map(mount).collect();
        Self { contents, packs, homes }
    }

    pub fn home(&self, file: usize) -> Option<(&Pack, usize)> {
        self.homes[file].map(|(pack, blob)| (&self.packs[pack as usize].pack, blob as usize))
    }

    /// The snapshot's functions that a stored one stands for.
    pub fn functions(&self, pack: &MountedPack, function: u32) -> impl Iterator<Item = FunctionId> {
        let (blob, ordinal) = pack.pack.locate(function);
        self.contents.twins(pack.files[blob]).map(move |file| FunctionId { file, ordinal })
    }

    pub fn used_packs(&self) -> impl Iterator<Item = &MountedPack> {
        self.packs.iter().filter(|pack| pack.used_blobs().next().is_some())
    }
}

impl MountedPack {
    pub fn used_blobs(&self) -> impl Iterator<Item = &BlobSummary> {
        self.pack.blobs.iter().zip(&self.files).filter(|&(_, &file)| file != NO_FILE).map(|(blob, _)| blob)
    }
}

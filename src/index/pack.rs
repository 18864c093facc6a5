//! A pack: the facts of many blobs, written once and laid out for look-up.
//!
//! Its directory lists the blobs, and is all that is read on opening. Its first pages are buckets from
//! fingerprints to functions, so a look-up reads one page. The vectors follow, in the functions' order.

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::facts::{BlobFacts, BlobKey, BlobSummary, FunctionFacts};
use super::fingerprint::Fingerprint;
use super::store::{CacheError, PackId, Store};

pub const FUNCTIONS_PER_PACK: u32 = 65_536;
const POSTINGS_PER_BUCKET: usize = 256;
pub const VECTORS_PER_PAGE: u32 = 256;

#[derive(Serialize, Deserialize)]
struct Directory {
    blobs: Vec<BlobSummary>,
    buckets: u32,
    page_bytes: u64,
}

pub struct Pack {
    pub id: PackId,
    pub blobs: Vec<BlobSummary>,
    pub bytes: u64,
    /// The number of each blob's first function, then the count of all.
    starts: Vec<u32>,
    buckets: u32,
}

impl Pack {
    /// Without blobs, it only removes the `replaced`.
    pub fn write(store: &Store, blobs: Vec<BlobFacts>, replaced: &[PackId]) -> Result<(), CacheError> {
        if blobs.is_empty() {
            return store.write(None, replaced);
        }
        let functions: Vec<&FunctionFacts> = blobs.iter().flat_map(|blob| &blob.functions).collect();
        let numbered = functions.iter().zip(0_u32..);
        let mut postings: Vec<_> =
            numbered.flat_map(|(f, number)| f.fingerprints.iter().map(move |&p| (p, number))).collect();
        postings.par_sort_unstable();

        let buckets = (postings.len() / POSTINGS_PER_BUCKET + 1) as u32;
        let mut gaps = vec![Vec::new(); buckets as usize];
        let mut previous = vec![0; buckets as usize];
        for (print, function) in postings {
            // Gaps between sorted fingerprints are small, and postcard writes small numbers short.
            let bucket = bucket_of(print, buckets) as usize;
            gaps[bucket].push((print - std::mem::replace(&mut previous[bucket], print), function));
        }
        let mut pages = gaps.iter().map(postcard::to_stdvec).collect::<Result<Vec<_>, _>>()?;
        for page in functions.chunks(VECTORS_PER_PAGE as usize) {
            pages.push(page.iter().flat_map(|function| bytemuck::cast_slice(&function.vector)).copied().collect());
        }
        let page_bytes = pages.iter().map(|page| page.len() as u64).sum();
        let directory = Directory { blobs: blobs.into_iter().map(|blob| blob.summary).collect(), buckets, page_bytes };
        store.write(Some((&postcard::to_stdvec(&directory)?, &pages)), replaced)
    }

    /// A pack never changes, so the `known` ones are not read again.
    pub fn all(store: &Store, mut known: Vec<Self>) -> Result<Vec<Self>, CacheError> {
        let open = |id| match known.iter().position(|pack| pack.id == id) {
            Some(at) => Ok(known.swap_remove(at)),
            None => Self::open(id, &store.directory(id)?),
        };
        store.packs()?.into_iter().map(open).collect()
    }

    fn open(id: PackId, directory: &[u8]) -> Result<Self, CacheError> {
        let Directory { blobs, buckets, page_bytes } = postcard::from_bytes(directory)?;
        let mut starts = vec![0_u32];
        for blob in &blobs {
            starts.push(starts[starts.len() - 1].checked_add(blob.functions).ok_or_else(malformed)?);
        }
        Ok(Self { id, blobs, starts, buckets, bytes: page_bytes.saturating_add(directory.len() as u64) })
    }

    pub fn functions(&self) -> u32 {
        self.starts[self.blobs.len()]
    }

    /// A function's blob, and its position in that blob.
    pub fn locate(&self, function: u32) -> (usize, u32) {
        let blob = self.starts.partition_point(|&start| start <= function) - 1;
        (blob, function - self.starts[blob])
    }

    /// The other way round.
    pub fn number_of(&self, blob: usize, ordinal: u32) -> Option<u32> {
        (ordinal < self.blobs[blob].functions).then(|| self.starts[blob] + ordinal)
    }

    /// Each function that has one of the fingerprints, which must be sorted.
    pub fn postings(&self, store: &Store, prints: &[Fingerprint]) -> Result<Vec<(Fingerprint, u32)>, CacheError> {
        let mut found = Vec::new();
        for wanted in prints.chunk_by(|&a, &b| bucket_of(a, self.buckets) == bucket_of(b, self.buckets)) {
            let bucket = self.bucket(store, bucket_of(wanted[0], self.buckets))?;
            found.extend(bucket.into_iter().filter(|(print, _)| wanted.binary_search(print).is_ok()));
        }
        Ok(found)
    }

    pub fn vector_pages(&self) -> u32 {
        self.functions().div_ceil(VECTORS_PER_PAGE)
    }

    /// The vectors of the functions from `page * VECTORS_PER_PAGE` on.
    pub fn vectors(&self, store: &Store, page: u32, dimensions: usize) -> Result<Vec<i8>, CacheError> {
        let vectors = store.page(self.id, self.buckets.saturating_add(page))?;
        let count = (self.functions() - page * VECTORS_PER_PAGE).min(VECTORS_PER_PAGE) as usize;
        (vectors.len() == count * dimensions).then(|| bytemuck::cast_vec(vectors)).ok_or_else(malformed)
    }

    pub fn verify(&self, store: &Store) -> Result<(), CacheError> {
        (0..self.buckets.saturating_add(self.vector_pages())).try_for_each(|page| store.page(self.id, page).map(drop))
    }

    /// The facts of the `wanted` blobs as they were written. Those found are no longer wanted.
    pub fn take(
        &self,
        store: &Store,
        dimensions: usize,
        wanted: &mut FxHashSet<BlobKey>,
    ) -> Result<Vec<BlobFacts>, CacheError> {
        if !self.blobs.iter().any(|blob| wanted.contains(&blob.key)) {
            return Ok(Vec::new());
        }
        let mut functions = Vec::new();
        for page in 0..self.vector_pages() {
            let facts = |vector: &[i8]| FunctionFacts { fingerprints: Vec::new(), vector: vector.to_vec() };
            functions.extend(self.vectors(store, page, dimensions)?.chunks(dimensions).map(facts));
        }
        for bucket in 0..self.buckets {
            for (print, function) in self.bucket(store, bucket)? {
                functions[function as usize].fingerprints.push(print);
            }
        }
        let mut functions = functions.into_iter();
        let facts = |summary: &BlobSummary| BlobFacts {
            functions: functions.by_ref().take(summary.functions as usize).collect(),
            summary: summary.clone(),
        };
        Ok(self.blobs.iter().map(facts).filter(|blob| wanted.remove(&blob.summary.key)).collect())
    }

    fn bucket(&self, store: &Store, number: u32) -> Result<Vec<(Fingerprint, u32)>, CacheError> {
        let mut postings: Vec<(Fingerprint, u32)> = postcard::from_bytes(&store.page(self.id, number)?)?;
        for at in 1..postings.len() {
            postings[at].0 = postings[at].0.wrapping_add(postings[at - 1].0);
        }
        postings.iter().all(|&(_, function)| function < self.functions()).then_some(postings).ok_or_else(malformed)
    }
}

/// Checksums show chance damage, but anyone can write a file whose checksums are right.
fn malformed() -> CacheError {
    CacheError::Damaged("a pack contradicts itself".into())
}

/// Keeps the order of fingerprints.
fn bucket_of(print: Fingerprint, buckets: u32) -> u32 {
    ((u64::from(print) * u64::from(buckets)) >> 32) as u32
}

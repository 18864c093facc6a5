//! A pack: the facts of many blobs, written once and laid out for look-up.
//!
//! Its directory lists the blobs, and is all that is read on opening. Its first pages are buckets from
//! fingerprints to functions, so a look-up reads one page. The vectors follow, in the functions' order.

use serde::{Deserialize, Serialize};

use super::facts::{BlobFacts, BlobSummary, FunctionFacts};
use super::fingerprint::Fingerprint;
use super::store::{CacheError, PackId, Store};

const POSTINGS_PER_BUCKET: usize = 512;
const VECTORS_PER_PAGE: u32 = 4_096;

#[derive(Serialize, Deserialize)]
struct Directory {
    blobs: Vec<BlobSummary>,
    buckets: u32,
}

pub struct Pack {
    pub id: PackId,
    pub blobs: Vec<BlobSummary>,
    /// The number of each blob's first function, then the count of all.
    starts: Vec<u32>,
    buckets: u32,
}

impl Pack {
    pub fn write(store: &Store, blobs: Vec<BlobFacts>, replaced: &[PackId]) -> Result<(), CacheError> {
        let functions: Vec<&FunctionFacts> = blobs.iter().flat_map(|blob| &blob.functions).collect();
        let numbered = functions.iter().zip(0_u32..);
        let mut postings: Vec<_> =
            numbered.flat_map(|(f, number)| f.fingerprints.iter().map(move |&p| (p, number))).collect();
        postings.sort_unstable();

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
        let directory = Directory { blobs: blobs.into_iter().map(|blob| blob.summary).collect(), buckets };
        store.write(&postcard::to_stdvec(&directory)?, &pages, replaced)
    }

    pub fn all(store: &Store) -> Result<Vec<Self>, CacheError> {
        let open = |(id, directory): (PackId, Vec<u8>)| {
            let Directory { blobs, buckets } = postcard::from_bytes(&directory)?;
            let mut starts = vec![0];
            for blob in &blobs {
                starts.push(starts[starts.len() - 1] + blob.functions);
            }
            Ok(Self { id, blobs, starts, buckets })
        };
        store.directories()?.into_iter().map(open).collect()
    }

    pub fn functions(&self) -> u32 {
        self.starts[self.blobs.len()]
    }

    /// A function's blob, and its position in that blob.
    pub fn locate(&self, function: u32) -> (usize, u32) {
        let blob = self.starts.partition_point(|&start| start <= function) - 1;
        (blob, function - self.starts[blob])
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

    /// The vectors, a page at a time, each page with the number of its first function.
    pub fn vector_pages(&self, store: &Store) -> impl Iterator<Item = Result<(u32, Vec<i8>), CacheError>> {
        (0..self.functions().div_ceil(VECTORS_PER_PAGE))
            .map(|page| Ok((page * VECTORS_PER_PAGE, bytemuck::cast_vec(store.page(self.id, self.buckets + page)?))))
    }

    /// The facts as they were written, for merging into another pack.
    pub fn unpack(&self, store: &Store, dimensions: usize) -> Result<Vec<BlobFacts>, CacheError> {
        let mut functions = Vec::new();
        for page in self.vector_pages(store) {
            let facts = |vector: &[i8]| FunctionFacts { fingerprints: Vec::new(), vector: vector.to_vec() };
            functions.extend(page?.1.chunks(dimensions).map(facts));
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
        Ok(self.blobs.iter().map(facts).collect())
    }

    fn bucket(&self, store: &Store, number: u32) -> Result<Vec<(Fingerprint, u32)>, CacheError> {
        let mut postings: Vec<(Fingerprint, u32)> = postcard::from_bytes(&store.page(self.id, number)?)?;
        for at in 1..postings.len() {
            postings[at].0 += postings[at - 1].0;
        }
        Ok(postings)
    }
}

/// Keeps the order of fingerprints.
fn bucket_of(print: Fingerprint, buckets: u32) -> u32 {
    ((u64::from(print) * u64::from(buckets)) >> 32) as u32
}

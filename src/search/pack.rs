//! What the cache holds for a run of blobs, in three kinds of page. A query reads one page of postings for each of
//! its terms, all the vectors, and the outlines of the few functions that reach the ranker.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::document::{Counts, Outline};
use super::terms::Term;
use crate::index::{BlobKey, CacheError, PackId, Store};

pub const FUNCTIONS_PER_PACK: usize = 16_384;
const FUNCTIONS_PER_POSTINGS_PAGE: usize = 64;
const VECTORS_PER_PAGE: usize = 1024;
const OUTLINES_PER_PAGE: usize = 32;
/// A stored vector is followed by the lengths of its function's name and body.
const LENGTH_BYTES: usize = 3;

/// All that is stored of one function.
pub struct Entry {
    pub terms: Vec<(Term, Counts)>,
    pub outline: Outline,
    pub vector: Vec<i8>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Blob {
    pub key: BlobKey,
    pub functions: u32,
    /// Why the file, or a function of it, was not analysed.
    pub refusals: Vec<String>,
}

/// Functions are numbered through the blobs, in order.
pub struct Pack {
    pub id: PackId,
    pub blobs: Vec<Blob>,
    pub functions: usize,
}

type Postings = Vec<(Term, Vec<(u32, Counts)>)>;

impl Pack {
    pub fn all(store: &Store) -> Result<Vec<Self>, CacheError> {
        let read = |id| {
            let blobs: Vec<Blob> = postcard::from_bytes(&store.directory(id)?)?;
            Ok(Self { id, functions: blobs.iter().map(|blob| blob.functions as usize).sum(), blobs })
        };
        store.packs()?.into_iter().map(read).collect()
    }

    pub fn write(store: &Store, contents: &[(Blob, Vec<Entry>)], replaced: &[PackId]) -> Result<(), CacheError> {
        let entries = contents.iter().flat_map(|(_, entries)| entries).collect_vec();
        let mut by_term: FxHashMap<Term, Vec<(u32, Counts)>> = FxHashMap::default();
        for (entry, number) in entries.iter().zip(0..) {
            entry.terms.iter().for_each(|&(term, counts)| by_term.entry(term).or_default().push((number, counts)));
        }
        let mut postings: Vec<Postings> = vec![Vec::new(); postings_pages(entries.len())];
        for (term, list) in by_term.into_iter().sorted_unstable_by_key(|&(term, _)| term) {
            postings[term as usize % postings_pages(entries.len())].push((term, list));
        }
        let mut pages: Vec<Vec<u8>> = postings.iter().map(postcard::to_stdvec).try_collect()?;
        pages.extend(entries.chunks(VECTORS_PER_PAGE).map(|entries| {
            let stored = |entry: &&Entry| {
                let [name, .., body] = entry.outline.lengths;
                [bytemuck::cast_slice(&entry.vector), &[name.min(255) as u8][..], &body.to_le_bytes()].concat()
            };
            entries.iter().flat_map(stored).collect()
        }));
        for entries in entries.chunks(OUTLINES_PER_PAGE) {
            pages.push(postcard::to_stdvec(&entries.iter().map(|entry| &entry.outline).collect_vec())?);
        }
        let directory = postcard::to_stdvec(&contents.iter().map(|(blob, _)| blob).collect_vec())?;
        store.write(Some((&directory, &pages)), replaced)
    }

    /// The functions that have the term.
    pub fn postings(&self, store: &Store, term: Term) -> Result<Vec<(u32, Counts)>, CacheError> {
        let page: Postings = self.decoded(store, term as usize % postings_pages(self.functions))?;
        Ok(page.into_iter().find(|(own, _)| *own == term).map(|(_, list)| list).unwrap_or_default())
    }

    /// Visits each function's vector, and the lengths of its name and its body.
    pub fn each_vector(&self, store: &Store, mut visit: impl FnMut(&[i8], [u16; 2])) -> Result<(), CacheError> {
        for (page, first) in (0..self.functions).step_by(VECTORS_PER_PAGE).enumerate() {
            let bytes = store.page(self.id, (postings_pages(self.functions) + page) as u32)?;
            for stored in bytes.chunks_exact(bytes.len() / VECTORS_PER_PAGE.min(self.functions - first)) {
                let (vector, lengths) = stored.split_at(stored.len() - LENGTH_BYTES);
                visit(bytemuck::cast_slice(vector), [lengths[0].into(), u16::from_le_bytes([lengths[1], lengths[2]])]);
            }
        }
        Ok(())
    }

    pub fn outline(&self, store: &Store, function: usize) -> Result<Outline, CacheError> {
        Ok(self.outlines(store, function / OUTLINES_PER_PAGE)?.swap_remove(function % OUTLINES_PER_PAGE))
    }

    /// What `write` was given.
    pub fn contents(&self, store: &Store) -> Result<Vec<(Blob, Vec<Entry>)>, CacheError> {
        let mut entries = Vec::new();
        for page in 0..self.functions.div_ceil(OUTLINES_PER_PAGE) {
            let outlines = self.outlines(store, page)?.into_iter();
            entries.extend(outlines.map(|outline| Entry { terms: Vec::new(), outline, vector: Vec::new() }));
        }
        let mut unfilled = entries.iter_mut();
        self.each_vector(store, |vector, _| {
            unfilled.next().into_iter().for_each(|entry| entry.vector = vector.into())
        })?;
        for page in 0..postings_pages(self.functions) {
            for (term, list) in self.decoded::<Postings>(store, page)? {
                list.into_iter().for_each(|(function, counts)| entries[function as usize].terms.push((term, counts)));
            }
        }
        let mut entries = entries.into_iter();
        Ok(self
            .blobs
            .iter()
            .map(|blob| (blob.clone(), entries.by_ref().take(blob.functions as usize).collect()))
            .collect())
    }

    fn outlines(&self, store: &Store, page: usize) -> Result<Vec<Outline>, CacheError> {
        self.decoded(store, postings_pages(self.functions) + self.functions.div_ceil(VECTORS_PER_PAGE) + page)
    }

    fn decoded<T: DeserializeOwned>(&self, store: &Store, page: usize) -> Result<T, CacheError> {
        Ok(postcard::from_bytes(&store.page(self.id, page as u32)?)?)
    }
}

fn postings_pages(functions: usize) -> usize {
    functions / FUNCTIONS_PER_POSTINGS_PAGE + 1
}

//! Search's own cache, as one snapshot sees it. It is filled on first use, so `check` pays nothing for it.

use std::path::Path;

use anyhow::Result;
use bstr::ByteSlice;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::document::{self, Counts, Document, Outline};
use super::models::Models;
use super::pack::{Blob, Entry, FUNCTIONS_PER_PACK, Pack};
use super::terms::Term;
use crate::git::File;
use crate::index::{ANALYSIS_VERSION, BlobKey, CacheError, Store};
use crate::progress;
use crate::snapshot::{FunctionId, Skipped, Snapshot, Unreadable, describe_refusal};
use crate::syntax::hash_of;

/// Raise this with any change to the layout of a pack.
const LAYOUT_VERSION: u64 = 1;
const FOLDER: &str = "search";
const FILES_PER_WAVE: usize = 128;
/// Another run may drop what this one has just added.
const MAX_ADDITIONS: usize = 3;
const MAX_SMALL_PACKS: usize = 8;

/// The snapshot's functions have numbers here that depend on the cache, so no answer may depend on them. Files with
/// the same content share their functions.
pub struct Catalog<'a> {
    pub skipped: Vec<Skipped>,
    /// How many blobs the cache lacked.
    pub blobs_parsed: usize,
    store: &'a Store,
    /// Each pack, with the number here of each of its functions that the snapshot has.
    packs: Vec<(Pack, Vec<Option<u32>>)>,
    homes: Vec<Home>,
    /// For each distinct content, the snapshot's files.
    copies: Vec<Vec<u32>>,
    missing: Vec<u32>,
}

struct Home {
    pack: u32,
    function: u32,
    content: u32,
    /// Among the functions of its blob that could be analysed.
    position: u32,
}

/// Adds what the cache lacks, then runs `work`. Damage can show at any read, so `work` may run again on a rebuilt
/// cache; `notify` is told why.
pub fn with_catalog<T>(
    cache: &Path,
    snapshot: &Snapshot,
    models: &Models,
    notify: impl Fn(&str),
    work: impl Fn(&Catalog) -> Result<T>,
) -> Result<T> {
    let folder = cache.join(FOLDER);
    let version = hash_of([ANALYSIS_VERSION, LAYOUT_VERSION, document::VERSION.into(), models.digest()]);
    let attempt = |store: Result<Store, CacheError>| work(&Catalog::open(&store?, snapshot, models)?);
    let mut result = attempt(Store::open(&folder, version));
    if let Some(error @ CacheError::Damaged(_)) = result.as_ref().err().and_then(|error| error.downcast_ref()) {
        notify(&format!("the cache in {} {error}, so it is rebuilt", folder.display()));
        Store::discard(&folder);
        result = attempt(Store::open(&folder, version));
    }
    let Some(error) = result.as_ref().err().and_then(|error| error.downcast_ref::<CacheError>()) else { return result };
    notify(&format!("the cache in {} {error}, so this run indexes in memory", folder.display()));
    attempt(Store::in_memory(version))
}

impl<'a> Catalog<'a> {
    fn open(store: &'a Store, snapshot: &Snapshot, models: &Models) -> Result<Self> {
        let (mut absent, mut blobs_parsed) = (FxHashSet::default(), 0);
        for _ in 0..=MAX_ADDITIONS {
            store.freeze()?;
            let mut catalog = Self { blobs_parsed, ..Self::mount(store, snapshot)? };
            let missing = catalog.missing.iter().map(|&file| &snapshot.files[file as usize]);
            let (unreadable, wanted): (Vec<_>, Vec<_>) = missing.partition(|file| absent.contains(&file.blob));
            if wanted.is_empty() {
                catalog
                    .skipped
                    .extend(unreadable.iter().map(|file| Skipped::new(file.path.as_bstr(), Unreadable::Absent)));
                catalog.skipped.sort();
                return Ok(catalog);
            }
            let wanted = wanted.into_iter().unique_by(|file| BlobKey::of(file, snapshot)).collect_vec();
            let known_absent = absent.len();
            catalog.add(&wanted, snapshot, models, |file| _ = absent.insert(file.blob))?;
            blobs_parsed += wanted.len() - (absent.len() - known_absent);
        }
        Err(CacheError::Unavailable("other runs keep replacing it".into()).into())
    }

    fn mount(store: &'a Store, snapshot: &Snapshot) -> Result<Self> {
        let mut unclaimed: FxHashMap<BlobKey, Vec<u32>> = FxHashMap::default();
        for (file, at) in snapshot.files.iter().zip(0..) {
            unclaimed.entry(BlobKey::of(file, snapshot)).or_default().push(at);
        }
        let (mut packs, mut homes, mut copies, mut skipped) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (pack, number) in Pack::all(store)?.into_iter().zip(0..) {
            let mut numbers = Vec::with_capacity(pack.functions);
            for blob in &pack.blobs {
                let Some(files) = unclaimed.remove(&blob.key) else {
                    numbers.extend((0..blob.functions).map(|_| None));
                    continue;
                };
                for position in 0..blob.functions {
                    homes.push(Home {
                        pack: number,
                        function: numbers.len() as u32,
                        content: copies.len() as u32,
                        position,
                    });
                    numbers.push(Some(homes.len() as u32 - 1));
                }
                let paths = files.iter().map(|&file| snapshot.files[file as usize].path.as_bstr());
                skipped
                    .extend(paths.cartesian_product(&blob.refusals).map(|(path, reason)| Skipped::new(path, reason)));
                copies.push(files);
            }
            packs.push((pack, numbers));
        }
        let missing = unclaimed.into_values().flatten().sorted_unstable().collect();
        Ok(Self { skipped, blobs_parsed: 0, store, packs, homes, copies, missing })
    }

    /// The store must be frozen as it was mounted, and is thawed. What is worth keeping of untidy packs is written
    /// again with the new blobs.
    fn add(&self, files: &[&File], snapshot: &Snapshot, models: &Models, mut absent: impl FnMut(&File)) -> Result<()> {
        let (mut pending, mut replaced) = (Vec::new(), Vec::new());
        let is_full = |pending: &[(Blob, Vec<Entry>)]| {
            pending.iter().map(|blob| blob.1.len()).sum::<usize>() >= FUNCTIONS_PER_PACK
        };
        let used: FxHashSet<BlobKey> = snapshot.files.iter().map(|file| BlobKey::of(file, snapshot)).collect();
        let is_small = |pack: &Pack| pack.functions < FUNCTIONS_PER_PACK / 8;
        let has_many_small = self.packs.iter().filter(|(pack, _)| is_small(pack)).count() >= MAX_SMALL_PACKS;
        // Blobs of other revisions spare a change of branch from indexing, until they outnumber those in use.
        let is_stale = self.packs.iter().map(|(pack, _)| pack.blobs.len()).sum::<usize>() > 2 * used.len() + 16;
        for (pack, _) in &self.packs {
            let in_use = pack.blobs.iter().filter(|blob| used.contains(&blob.key)).count();
            let is_untidy = (is_stale && 2 * in_use < pack.blobs.len()) || (has_many_small && is_small(pack));
            if is_untidy && (in_use == 0 || !is_full(&pending)) {
                replaced.push(pack.id);
                pending.extend(pack.contents(self.store)?.into_iter().filter(|(blob, _)| used.contains(&blob.key)));
            }
        }
        self.store.thaw()?;

        let progress = progress::bar("Indexing for search", "files", files.len());
        for wave in files.chunks(FILES_PER_WAVE) {
            let read = wave.par_iter().map(|file| analyse(file, snapshot).inspect(|_| progress.inc(1)));
            let read: Vec<_> = read.collect::<Result<_>>()?;
            wave.iter().zip(&read).filter(|(_, blob)| blob.is_none()).for_each(|(file, _)| absent(file));
            let documents = read.iter().flatten().flat_map(|(_, documents)| documents).collect_vec();
            let mut vectors = models.embed_functions(&documents)?.into_iter();
            for (blob, documents) in read.into_iter().flatten() {
                let entry = |(document, vector): (&Document, _)| Entry {
                    terms: document.counts(),
                    outline: document.outline(),
                    vector,
                };
                pending.push((blob, documents.iter().zip(vectors.by_ref()).map(entry).collect()));
            }
            if is_full(&pending) {
                Pack::write(self.store, &std::mem::take(&mut pending), &std::mem::take(&mut replaced))?;
            }
        }
        if !pending.is_empty() || !replaced.is_empty() {
            Pack::write(self.store, &pending, &replaced)?;
        }
        Ok(())
    }

    pub fn functions(&self) -> usize {
        self.homes.len()
    }

    /// The functions that have the term, in order.
    pub(super) fn postings(&self, term: Term) -> Result<Vec<(u32, Counts)>> {
        let mut found = Vec::new();
        for (pack, numbers) in &self.packs {
            let postings = pack.postings(self.store, term)?.into_iter();
            found.extend(postings.filter_map(|(function, counts)| Some((numbers[function as usize]?, counts))));
        }
        Ok(found)
    }

    /// Visits each function's vector, and the lengths of its name and its body, in order.
    pub(super) fn each_vector(&self, mut visit: impl FnMut(&[i8], [u16; 2])) -> Result<()> {
        for (pack, numbers) in &self.packs {
            let mut numbers = numbers.iter();
            pack.each_vector(self.store, |vector, lengths| {
                if numbers.next().is_some_and(Option::is_some) {
                    visit(vector, lengths);
                }
            })?;
        }
        Ok(())
    }

    pub(super) fn outline(&self, function: usize) -> Result<Outline> {
        let home = &self.homes[function];
        Ok(self.packs[home.pack as usize].0.outline(self.store, home.function as usize)?)
    }

    /// What orders functions of equal score, whatever the cache holds.
    pub(super) fn order(&self, function: usize) -> (u32, u32) {
        let home = &self.homes[function];
        (self.copies[home.content as usize][0], home.position)
    }

    pub(super) fn places(&self, function: usize, outline: &Outline) -> impl Iterator<Item = FunctionId> + use<'_> {
        let ordinal = outline.ordinal;
        self.copies[self.homes[function].content as usize].iter().map(move |&file| FunctionId { file, ordinal })
    }
}

/// `None` for a blob that the clone lacks.
fn analyse(file: &File, snapshot: &Snapshot) -> Result<Option<(Blob, Vec<Document>)>> {
    let (mut documents, mut refusals) = (Vec::new(), Vec::new());
    match snapshot.read(file)? {
        Err(Unreadable::Absent) => return Ok(None),
        Err(refusal) => refusals.push(refusal.to_string()),
        Ok(source) => {
            for (definition, ordinal) in source.definitions.iter().zip(0..) {
                match source.function(definition) {
                    Ok(function) => documents.push(Document::of(&source, &function, ordinal)),
                    Err(refusal) => refusals.push(describe_refusal(definition, refusal)),
                }
            }
        }
    }
    Ok(Some((Blob { key: BlobKey::of(file, snapshot), functions: documents.len() as u32, refusals }, documents)))
}

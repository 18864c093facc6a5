//! What is stored of a blob. It depends on that blob's bytes and language, and on nothing else.

use std::sync::Arc;

use anyhow::Result;
use bstr::ByteSlice;
use indicatif::ProgressBar;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::fingerprint::{self, Fingerprint};
use crate::flow::{CallGraph, Functionality};
use crate::git::File;
use crate::model::{Features, Model};
use crate::snapshot::{Snapshot, Unreadable, describe_refusal};
use crate::syntax::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BlobKey {
    /// A SHA-1 id is padded with zeros.
    id: [u8; 32],
    language: Language,
}

impl BlobKey {
    pub fn of(file: &File, snapshot: &Snapshot) -> Self {
        let mut id = [0; 32];
        id[..file.blob.as_bytes().len()].copy_from_slice(file.blob.as_bytes());
        Self { id, language: snapshot.language_of(file) }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BlobSummary {
    pub key: BlobKey,
    pub functions: u32,
    pub with_parse_errors: u32,
    /// How many of its functions the model saw only in part.
    pub cut_for_model: u32,
    /// Why the file, or a function of it, was not analysed.
    pub refusals: Vec<String>,
}

pub struct BlobFacts {
    pub summary: BlobSummary,
    pub functions: Vec<FunctionFacts>,
}

#[derive(Clone, Default)]
pub struct FunctionFacts {
    pub fingerprints: Vec<Fingerprint>,
    pub vector: Vec<i8>,
}

/// Only a vector's direction counts, so each is scaled to use the whole range.
pub fn quantize(vector: &[f32]) -> Vec<i8> {
    let largest = vector.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
    vector.iter().map(|value| (value / largest * 127.0).round() as i8).collect()
}

/// The model runs on one group of files while the next is parsed, so neither waits for the other.
const FILES_PER_GROUP: usize = 64;

/// A blob with its functions' features. A refused function has none.
type Parsed = (BlobFacts, Vec<Option<Features>>);

/// A blob that the clone lacks gives nothing, since a later fetch may bring it.
pub fn analyse(files: &[&File], snapshot: &Snapshot, model: &Model, progress: &ProgressBar) -> Result<Vec<BlobFacts>> {
    let parse_file = |file: &&File| {
        let known = snapshot.parsed_in(file);
        let calls = match known.is_empty() {
            true => snapshot.read(file)?.map(|source| CallGraph::new(file.path.as_bstr(), &Arc::new(source))),
            false => Ok(CallGraph::around(&known)),
        };
        let is_absent = matches!(calls, Err(Unreadable::Absent));
        let parsed = (!is_absent).then(|| parse(BlobKey::of(file, snapshot), calls, model));
        progress.inc(1);
        Ok(parsed)
    };
    let (mut blobs, mut waiting) = (Vec::with_capacity(files.len()), Vec::new());
    for group in files.chunks(FILES_PER_GROUP).chain([&[][..]]) {
        let parse_group = || group.par_iter().with_max_len(1).map(parse_file).collect::<Result<Vec<_>>>();
        let (parsed, embedded) = rayon::join(parse_group, || embed(waiting, model));
        blobs.extend(embedded?);
        waiting = parsed?.into_iter().flatten().collect();
        model.forecast(progress.length().unwrap_or(0) as f32 / progress.position().max(1) as f32 - 1.0);
    }
    Ok(blobs)
}

fn embed(parsed: Vec<Parsed>, model: &Model) -> Result<Vec<BlobFacts>> {
    let (mut blobs, features): (Vec<_>, Vec<_>) = parsed.into_iter().unzip();
    let features = || features.iter().flatten();
    let vectors = model.embed(&features().flatten().collect::<Vec<_>>())?;
    let functions = blobs.iter_mut().flat_map(|blob| &mut blob.functions);
    let analysed = functions.zip(features()).filter(|(_, features)| features.is_some());
    for ((function, _), vector) in analysed.zip(vectors) {
        function.vector = quantize(&vector);
    }
    Ok(blobs)
}

/// A refused function keeps its place, with no features, no fingerprints and a vector of zeros.
fn parse(key: BlobKey, calls: Result<CallGraph, Unreadable>, model: &Model) -> Parsed {
    let mut summary = BlobSummary { key, functions: 0, with_parse_errors: 0, cut_for_model: 0, refusals: Vec::new() };
    let parsed: Vec<_> = match calls {
        Err(reason) => {
            summary.refusals.push(reason.to_string());
            Vec::new()
        }
        Ok(calls) => {
            let parsed = calls.file.definitions.par_iter().enumerate().with_min_len(8).map(|(ordinal, definition)| {
                let located = calls.parsed(ordinal).map_err(|refusal| describe_refusal(definition, refusal))?;
                let function = &*located.function;
                let mut fingerprints = fingerprint::of_statements(function, |_| true);
                fingerprints.extend(fingerprint::of_body(function));
                fingerprints.push(fingerprint::of_name(function));
                Ok((fingerprints, model.features(&Functionality::in_file(located, &calls)), function.parse_errors > 0))
            });
            parsed.collect()
        }
    };
    let results = parsed.into_iter().map(|result| {
        summary.functions += 1;
        match result {
            Ok((fingerprints, features, has_parse_error)) => {
                summary.with_parse_errors += u32::from(has_parse_error);
                summary.cut_for_model += u32::from(features.is_cut);
                (FunctionFacts { fingerprints, vector: Vec::new() }, Some(features))
            }
            Err(reason) => {
                summary.refusals.push(reason);
                (FunctionFacts { fingerprints: Vec::new(), vector: vec![0; model.dimensions()] }, None)
            }
        }
    });
    let (functions, features) = results.unzip();
    (BlobFacts { summary, functions }, features)
}

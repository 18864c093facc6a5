//! Functions and sentences as terms, so that training needs no parser or stemmer of its own.

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::comments;
use super::document::{Document, VERSION};
use super::ranker::{Facts, SHORTLIST};
use super::terms::{Term, term, words};
use super::{Hit, Search};
use crate::syntax::{Language, SourceFile};

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Record {
    File { lang: Language, code: String },
    Sentence { sentence: String },
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Example {
    File { version: u32, functions: Vec<Described> },
    Sentence { words: Vec<String>, terms: Vec<Term> },
}

#[derive(Serialize)]
pub struct Described {
    function: String,
    /// Its position in the file.
    ordinal: u32,
    /// The comment above it.
    comment: Option<String>,
    #[serde(flatten)]
    document: Document,
}

impl Example {
    pub fn of(record: Record) -> Self {
        match record {
            Record::File { lang, code } => {
                let functions = SourceFile::new(lang, code.into()).map(|file| describe(&file)).unwrap_or_default();
                Self::File { version: VERSION, functions }
            }
            Record::Sentence { sentence } => {
                let words = words(&sentence);
                Self::Sentence { terms: words.iter().map(|word| term(word)).collect(), words }
            }
        }
    }
}

fn describe(file: &SourceFile) -> Vec<Described> {
    let functions = file
        .definitions
        .iter()
        .zip(0..)
        .filter_map(|(definition, ordinal)| Some((file.function(definition).ok()?, ordinal)));
    let described = functions.map(|(function, ordinal)| Described {
        ordinal,
        comment: comments::above(file, &function)
            .map(|span| String::from_utf8_lossy(&file.source.bytes()[span]).into()),
        document: Document::of(file, &function, ordinal),
        function: function.name,
    });
    described.collect()
}

/// What the ranker would be told of a query's shortlist. The facts are base64 of little-endian `f32`.
#[derive(Serialize)]
pub struct RankerInputs {
    terms: String,
    names: String,
    whole: String,
}

impl RankerInputs {
    /// With the shortlist in the order of the inputs, each function at the first of its places.
    pub fn of(search: &Search) -> Result<(Self, Vec<Hit>)> {
        let candidates = search.candidates(SHORTLIST)?;
        let facts = Facts::of(search.models, &search.wanted, &candidates)?;
        let encoded =
            |values: &[f32]| BASE64_STANDARD.encode(values.iter().flat_map(|value| value.to_le_bytes()).collect_vec());
        let (terms, names, whole) = (encoded(&facts.terms), encoded(&facts.names), encoded(&facts.whole));
        let hits = candidates.iter().filter_map(|each| {
            Some(Hit {
                id: search.catalog.places(each.function, &each.outline).next()?,
                score: search.first_score(each.function),
            })
        });
        Ok((Self { terms, names, whole }, hits.collect()))
    }
}

//! The ranking by text alone: BM25 over weighted fields, and a bonus for the share of a name that the query covers.

use anyhow::Result;
use itertools::Itertools;

use super::catalog::Catalog;
use super::document::Counts;
use super::terms::{Term, terms};

/// These were fitted on projects that are not scored, but for the comments', which cannot be: the queries come from them.
const FIELD_WEIGHTS: [f32; Counts::FIELDS] = [2.4, 4.0, 2.0, 0.9, 0.4, 1.5];
const BODY: usize = 4;
const LENGTH_PENALTY: f32 = 0.95;
const STOP_WORD_WEIGHT: f32 = 0.13;
const MATCH_WEIGHT: f32 = 2.7;
/// Each word of a long query counts for less.
const QUERY_LENGTH_POWER: f32 = 0.34;
const NAME_BONUS: f32 = 2.6;
const STOP_WORDS: &[u8] =
    b"a an the this that these those of to in on at by for from with as into is are be been was it \
    its and or if whether which given specified method function will we";

/// One distinct term of a query, and the functions that have it.
pub struct Wanted {
    pub term: Term,
    /// Inverse document frequency, in code.
    pub rarity: f32,
    pub is_stop_word: bool,
    pub postings: Vec<(u32, Counts)>,
}

impl Wanted {
    pub fn all(catalog: &Catalog, query: &[Term], with_comments: bool) -> Result<Vec<Self>> {
        let stop_words = terms(STOP_WORDS);
        let find = |&term: &Term| {
            let mut postings = catalog.postings(term)?;
            let in_code = |&(function, counts): &(u32, Counts)| Some((function, counts.without_comments()?));
            let (all, having) = (catalog.functions() as f32, postings.iter().filter_map(in_code).count() as f32);
            if !with_comments {
                postings = postings.iter().filter_map(in_code).collect();
            }
            let rarity = ((all - having + 0.5) / (having + 0.5)).ln_1p();
            Ok(Self { term, rarity, is_stop_word: stop_words.contains(&term), postings })
        };
        query.iter().unique().map(find).collect()
    }

    pub fn counts_in(&self, function: usize) -> Counts {
        let found = self.postings.binary_search_by_key(&function, |&(function, _)| function as usize);
        found.map_or(Counts::default(), |at| self.postings[at].1)
    }

    pub fn weight(&self) -> f32 {
        self.rarity * if self.is_stop_word { STOP_WORD_WEIGHT } else { 1.0 }
    }
}

pub struct TextScores {
    pub all: Vec<f32>,
    /// The part of that which comes from comments.
    pub of_comments: Vec<f32>,
}

/// `lengths` has those of each function's name and body.
pub fn scores(wanted: &[Wanted], lengths: &[[u16; 2]]) -> TextScores {
    let mean_body =
        (lengths.iter().map(|&[_, body]| u64::from(body)).sum::<u64>() as f32 / lengths.len() as f32).max(1.0);
    let mut scores = TextScores { all: vec![0.0; lengths.len()], of_comments: vec![0.0; lengths.len()] };
    let scale = MATCH_WEIGHT / (1.0 + wanted.iter().map(Wanted::weight).sum::<f32>()).powf(QUERY_LENGTH_POWER);
    for wanted in wanted {
        for &(function, counts) in &wanted.postings {
            let ([name, body], counts) = (lengths[function as usize].map(f32::from), counts.fields());
            let mut weighted: [f32; Counts::FIELDS] = std::array::from_fn(|field| counts[field] * FIELD_WEIGHTS[field]);
            weighted[BODY] /= 1.0 - LENGTH_PENALTY + LENGTH_PENALTY * body / mean_body;
            let score = |fields: &[f32]| {
                let frequency: f32 = fields.iter().sum();
                scale * wanted.weight() * frequency / (frequency + 1.0)
            };
            scores.all[function as usize] += score(&weighted) + NAME_BONUS * counts[0] / name.max(1.0);
            scores.of_comments[function as usize] += score(&weighted) - score(&weighted[..=BODY]);
        }
    }
    scores
}

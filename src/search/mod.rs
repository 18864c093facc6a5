//! Finds functions by a description in plain text. docs/search.md describes the rankings.

mod catalog;
mod comments;
mod document;
pub mod examples;
mod models;
mod pack;
mod ranker;
mod terms;
mod text;

use anyhow::Result;
use itertools::Itertools;

use crate::flow::DependenceGraph;
use crate::snapshot::FunctionId;
use crate::syntax::Function;
pub use catalog::{Catalog, with_catalog};
pub use models::Models;
use ranker::{Candidate, Facts, SHORTLIST};
use terms::Term;
use text::{TextScores, Wanted};

/// The rest of a longer query is not read.
const MOST_TERMS: usize = 128;
/// What the model's cosine counts against the text score, in choosing the ranker's candidates.
const COSINE_WEIGHT: f32 = 15.0;
const BEST_LINES: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Ranking {
    /// The model and the text ranking together
    Fused,
    /// The cosine of the query's vector and the function's
    Model,
    /// The query's words in the function's name, signature, body and comments
    Text,
}

pub struct Hit {
    pub id: FunctionId,
    pub score: f32,
}

/// One query against every function of a catalog.
pub struct Search<'a> {
    catalog: &'a Catalog<'a>,
    models: &'a Models,
    ranking: Ranking,
    wanted: Vec<Wanted>,
    text: TextScores,
    /// Empty if neither the project nor the model knows a word of the query.
    cosines: Vec<f32>,
}

impl<'a> Search<'a> {
    pub fn new(
        catalog: &'a Catalog,
        models: &'a Models,
        query: &str,
        ranking: Ranking,
        with_comments: bool,
    ) -> Result<Self> {
        let terms = terms::terms(query.as_bytes()).into_iter().take(MOST_TERMS).collect_vec();
        let wanted = Wanted::all(catalog, &terms, with_comments)?;
        let is_known = wanted.iter().any(|wanted| !wanted.postings.is_empty() || models.knows(wanted.term));
        let vector = (is_known && ranking != Ranking::Text).then(|| models.embed_query(&terms)).transpose()?;
        let (mut cosines, mut lengths) = (Vec::new(), Vec::with_capacity(catalog.functions()));
        catalog.each_vector(|function, length| {
            cosines.extend(vector.as_ref().map(|vector| models::likeness(vector, function)));
            lengths.push(length);
        })?;
        Ok(Self { catalog, models, ranking, text: text::scores(&wanted, &lengths), wanted, cosines })
    }

    /// The best first. A fused score is the function's share of the ranker's belief, which is 0 past its shortlist.
    pub fn hits(&self, most: usize) -> Result<Vec<Hit>> {
        let is_fused = self.ranking == Ranking::Fused;
        let candidates = self.candidates(if is_fused { most.max(SHORTLIST) } else { most })?;
        let mut scores = candidates.iter().map(|candidate| self.first_score(candidate.function)).collect_vec();
        if is_fused && !candidates.is_empty() {
            let shortlist = &candidates[..candidates.len().min(SHORTLIST)];
            let logits = Facts::of(self.models, &self.wanted, shortlist)?.logits(self.models)?;
            // The ranker has never seen a comment, since its training queries are made of them.
            let logits = logits.iter().zip(shortlist).map(|(logit, each)| logit + self.text.of_comments[each.function]);
            let highest = logits.clone().fold(f32::MIN, f32::max);
            let weights = logits.map(|logit| (logit - highest).exp());
            let total: f32 = weights.clone().sum();
            scores = weights.map(|weight| weight / total).collect();
            scores.resize(candidates.len(), 0.0);
        }
        let ranked = candidates.iter().zip(scores).sorted_by(|a, b| b.1.total_cmp(&a.1));
        let hits = ranked.flat_map(|(each, score)| {
            self.catalog.places(each.function, &each.outline).map(move |id| Hit { id, score })
        });
        Ok(hits.take(most).collect())
    }

    /// A token of each of the body's lines that say the most of the query, the best first. Where none says any of
    /// it, they are those of the slice.
    pub fn best_lines(&self, function: &Function) -> Vec<usize> {
        let first = function.tokens.len() - function.body_tokens().len();
        let lines = (first..function.tokens.len()).chunk_by(|&at| function.tokens[at].line);
        let scored = lines.into_iter().filter_map(|(_, line)| {
            let (mut terms, mut first_match) = (Vec::<Term>::new(), None);
            for at in line {
                let known = terms.len();
                document::push_token_terms(function, &function.tokens[at], &mut terms);
                let matches = |wanted: &Wanted| !wanted.is_stop_word && terms[known..].contains(&wanted.term);
                first_match = first_match.or(self.wanted.iter().any(matches).then_some(at));
            }
            let weight: f32 =
                self.wanted.iter().filter(|wanted| terms.contains(&wanted.term)).map(Wanted::weight).sum();
            Some((weight, first_match?))
        });
        let best = scored.sorted_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, at)| at).take(BEST_LINES).collect_vec();
        if best.is_empty() { slice_lines(function) } else { best }
    }

    fn candidates(&self, most: usize) -> Result<Vec<Candidate>> {
        let scored = match self.ranking {
            Ranking::Text => self.text.all.iter().positions(|&score| score > 0.0).collect_vec(),
            Ranking::Model | Ranking::Fused => (0..self.cosines.len()).collect(),
        };
        let best = scored.into_iter().k_smallest_by(most.min(self.catalog.functions()), |&a, &b| {
            let by_score = self.first_score(b).total_cmp(&self.first_score(a));
            by_score.then_with(|| self.catalog.order(a).cmp(&self.catalog.order(b)))
        });
        let describe = |function: usize| {
            let text = self.text.all[function] - self.text.of_comments[function];
            let cosine = self.cosines.get(function).copied().unwrap_or(0.0);
            Ok(Candidate { function, outline: self.catalog.outline(function)?, text, cosine })
        };
        best.map(describe).collect()
    }

    fn first_score(&self, function: usize) -> f32 {
        match self.ranking {
            Ranking::Fused => self.text.all[function] + COSINE_WEIGHT * self.cosines[function],
            Ranking::Model => self.cosines[function],
            Ranking::Text => self.text.all[function],
        }
    }
}

/// A token of each of the first lines of the function's forward slice.
pub fn slice_lines(function: &Function) -> Vec<usize> {
    let slice = DependenceGraph::of(function).forward_slice().into_iter();
    let starts = slice.map(|at| function.nodes[function.statements[at].node].tokens().start);
    starts.unique_by(|&at| function.tokens[at].line).take(BEST_LINES).collect()
}

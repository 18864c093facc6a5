//! Fuses the text ranking with the model's for the best few functions. It weighs each term of the query by where it,
//! or a term of like meaning, stands in the function, and each term of the name by whether the query has it.

use anyhow::{Result, ensure};
use itertools::Itertools;
use ort::value::Tensor;
use rustc_hash::FxHashMap;

use super::document::{OUTLINE_TERMS, Outline};
use super::models::{Models, direction, likeness};
use super::terms::Term;
use super::text::Wanted;

pub const SHORTLIST: usize = 32;
const QUERY_TERMS: usize = 16;
const NAME_TERMS: usize = OUTLINE_TERMS[0];

const TERM_FACTS: usize = 14;
const NAME_FACTS: usize = 5;
const WHOLE_FACTS: usize = 7;

pub struct Candidate {
    pub function: usize,
    pub outline: Outline,
    /// The text score of its code.
    pub text: f32,
    pub cosine: f32,
}

/// The ranker's inputs, padded with zeros. The last fact of a term says that it is no padding.
pub struct Facts {
    /// [candidates, query terms, facts]
    pub terms: Vec<f32>,
    /// [candidates, name terms, facts]
    pub names: Vec<f32>,
    /// [candidates, facts]
    pub whole: Vec<f32>,
    candidates: usize,
}

impl Facts {
    pub fn of(models: &Models, wanted: &[Wanted], candidates: &[Candidate]) -> Result<Self> {
        let wanted = &wanted[..wanted.len().min(QUERY_TERMS)];
        let query = wanted.iter().map(|wanted| wanted.term).collect_vec();
        let likenesses = likenesses(models, &query, candidates)?;
        let mut facts = Self {
            terms: vec![0.0; SHORTLIST * QUERY_TERMS * TERM_FACTS],
            names: vec![0.0; SHORTLIST * NAME_TERMS * NAME_FACTS],
            whole: vec![0.0; SHORTLIST * WHOLE_FACTS],
            candidates: candidates.len(),
        };

        for (number, Candidate { function, outline, text, cosine }) in candidates.iter().enumerate() {
            let cells = facts.terms.chunks_mut(TERM_FACTS).skip(number * QUERY_TERMS);
            for ((at, wanted), cells) in wanted.iter().enumerate().zip(cells) {
                let counts = wanted.counts_in(*function).fields().into_iter().take(outline.terms.len());
                let nearest =
                    outline.terms.iter().map(|field| field.iter().map(|term| likenesses[term][at]).fold(0.0, f32::max));
                let own = [wanted.rarity / 4.0, f32::from(wanted.is_stop_word), 1.0 / (at + 1) as f32, 1.0];
                cells.iter_mut().set_from(counts.map(|count| 2.0 * count / (count + 1.0)).chain(nearest).chain(own));
            }
            let (name, cells) = (&outline.terms[0], facts.names.chunks_mut(NAME_FACTS).skip(number * NAME_TERMS));
            for ((at, term), cells) in name.iter().enumerate().zip(cells) {
                let follows = at > 0 && query.windows(2).any(|pair| *pair == name[at - 1..=at]);
                let nearest = likenesses[term].iter().copied().fold(0.0, f32::max);
                cells.copy_from_slice(&[query.contains(term).into(), nearest, follows.into(), (at == 0).into(), 1.0]);
            }
            let lengths = outline.lengths.map(|length| f32::from(length).ln_1p() / 2.0);
            facts.whole[number * WHOLE_FACTS..]
                .iter_mut()
                .set_from(lengths.into_iter().chain([4.0 * cosine, text / 4.0]));
        }
        Ok(facts)
    }

    /// One logit for each candidate.
    pub fn logits(self, models: &Models) -> Result<Vec<f32>> {
        let tensor = |shape: [usize; 3], values: Vec<f32>| Tensor::from_array((shape, values)).map(Tensor::into_dyn);
        let inputs = vec![
            ("terms", tensor([SHORTLIST, QUERY_TERMS, TERM_FACTS], self.terms)?),
            ("names", tensor([SHORTLIST, NAME_TERMS, NAME_FACTS], self.names)?),
            ("whole", tensor([SHORTLIST, 1, WHOLE_FACTS], self.whole)?),
        ];
        let mut logits = models.ranker.run(inputs, "logits")?;
        ensure!(logits.len() == SHORTLIST, "its ranker does not give one logit for each candidate");
        logits.truncate(self.candidates);
        Ok(logits)
    }
}

/// For each of the candidates' terms, the cosine of its vector with that of each of the query's.
fn likenesses(models: &Models, query: &[Term], candidates: &[Candidate]) -> Result<FxHashMap<Term, Vec<f32>>> {
    let terms = candidates.iter().flat_map(|each| each.outline.terms.iter().flatten().copied()).unique().collect_vec();
    let vectors = models.word_vectors(query.iter().chain(&terms).map(|&term| models.row(term)).collect())?;
    let directions = vectors.chunks(models.dimensions()).map(direction).collect_vec();
    let (asked, found) = directions.split_at(query.len());
    let to_query = found.iter().map(|found| asked.iter().map(|asked| likeness(asked, found)).collect());
    Ok(terms.into_iter().zip(to_query).collect())
}

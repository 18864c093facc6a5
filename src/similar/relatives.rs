//! The functions that may do what a new function does, for the gate.

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::{Description, Library, Likeness, RELATED_SCORE};
use crate::align::Correspondence;
use crate::index::Hit;
use crate::snapshot::FunctionId;

/// The second stage reads this many of the nearest vectors, unless they are further than this.
pub const SHORTLIST: usize = 16;
const MIN_COSINE: f32 = 0.45;
/// The steps of this many are then compared.
const COMPARED: usize = 4;

pub struct Relative {
    pub id: FunctionId,
    pub score: f32,
    pub likeness: Likeness,
    /// The new function is on the left.
    pub correspondence: Correspondence,
}

impl Library<'_> {
    /// For each function, with its description and its nearest vectors, those that the second stage and the canonical
    /// forms both find like it.
    pub fn relatives(&mut self, queries: &[(FunctionId, &Description, &[Hit])]) -> Result<Vec<Vec<Relative>>> {
        let wider = self.widened(&queries.iter().map(|query| query.1).collect_vec())?;
        let further =
            queries.iter().zip(&wider).filter_map(|(query, wider)| Some((query.0, wider.as_ref()?.direction.clone())));
        let mut further = self.index.nearest(&further.collect_vec(), SHORTLIST / 2)?.into_iter();
        let shortlists = queries.iter().zip(&wider).map(|(query, wider)| {
            let further = wider.as_ref().and_then(|_| further.next()).unwrap_or_default();
            query
                .2
                .iter()
                .chain(&further)
                .filter(|hit| hit.score >= MIN_COSINE)
                .map(|hit| hit.function)
                .unique()
                .collect_vec()
        });
        let shortlists = shortlists.collect_vec();
        self.describe(shortlists.iter().flatten().copied())?;

        let mut pairs = Vec::new();
        for (at, ((query, wider), shortlist)) in queries.iter().zip(&wider).zip(&shortlists).enumerate() {
            let own = &wider.as_ref().unwrap_or(query.1).functionality;
            let scored = self.scored(&[query.1].into_iter().chain(wider).collect_vec(), shortlist)?;
            let is_apart = |hit: &&Hit| {
                let other = &self.descriptions[&hit.function].functionality;
                other.function(0).language == own.function(0).language && own.position(other.root()).is_none()
            };
            let best = scored
                .iter()
                .filter(|hit| hit.score >= RELATED_SCORE)
                .filter(is_apart)
                .take(COMPARED)
                .copied()
                .collect_vec();
            for hit in best {
                let other = self.helpers.functionality(self.descriptions[&hit.function].functionality.root())?;
                // A function that calls another reuses it.
                pairs.extend(other.position(own.root()).is_none().then_some((at, hit, own, other)));
            }
        }
        let judged = pairs.into_par_iter().filter_map(|(at, Hit { function: id, score }, own, other)| {
            let correspondence = Correspondence::best(own, &other)?;
            Some((at, Relative { id, score, likeness: Likeness::of(&correspondence, score)?, correspondence }))
        });
        let mut relatives = queries.iter().map(|_| Vec::new()).collect_vec();
        judged.collect::<Vec<_>>().into_iter().for_each(|(at, relative)| relatives[at].push(relative));
        Ok(relatives)
    }
}

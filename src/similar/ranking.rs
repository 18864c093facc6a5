//! The ranking behind `search --like`.

use anyhow::Result;
use itertools::Itertools;

use super::helpers::NOBODY;
use super::{Description, Library};
use crate::index::{Hit, Index};
use crate::model::Model;
use crate::snapshot::{FunctionId, Located, Snapshot};

/// The second stage reads at least this many functions, and half as many again as are asked for.
const MIN_SHORTLIST: usize = 200;
/// The first so many answers go by the query alone. Then the answers so far join the query, and four times as many
/// are settled, and so on: a long list is a search for a family, which its members describe better than one can.
const DIRECT_ANSWERS: usize = 10;
const GROWTH: usize = 4;

pub struct Ranked {
    pub id: FunctionId,
    pub located: Located,
    /// From 0 to 1.
    pub score: f32,
}

/// The `most` functions that are most like `query`, best first. `own` is the query's place in the snapshot, if it
/// has one, and is never among the answers.
pub fn rank(
    snapshot: &Snapshot,
    index: &Index,
    model: &Model,
    query: &Located,
    own: Option<FunctionId>,
    most: usize,
) -> Result<Vec<Ranked>> {
    let mut library = Library::new(snapshot, index, model);
    let hits = library.rank(query, own, most, true)?.into_iter();
    let located = |id| library.descriptions[&id].functionality.root().clone();
    Ok(hits.map(|hit| Ranked { id: hit.function, located: located(hit.function), score: hit.score }).collect())
}

impl Library<'_> {
    /// Without `feedback`, every answer goes by the query alone.
    pub fn rank(&mut self, query: &Located, own: Option<FunctionId>, most: usize, feedback: bool) -> Result<Vec<Hit>> {
        let mut views = Description::in_files(self.model, &[query])?;
        let wider = self.widened(&[&views[0]])?;
        views.extend(wider.into_iter().flatten());
        let has_feedback = feedback && self.model.pair_threshold().is_none();
        let mut answers: Vec<Hit> = Vec::new();
        let mut wanted = if has_feedback { DIRECT_ANSWERS.min(most) } else { most };
        loop {
            let queries = views.iter().map(|view| (own.unwrap_or(NOBODY), view.direction.clone())).collect_vec();
            let nearest = self.index.nearest(&queries, MIN_SHORTLIST.max(wanted.saturating_add(wanted / 2)))?;
            let settled: rustc_hash::FxHashSet<_> = answers.iter().map(|hit| hit.function).collect();
            let shortlist = nearest.iter().flatten().map(|hit| hit.function).unique();
            let shortlist = shortlist.filter(|id| !settled.contains(id)).collect_vec();
            self.describe(shortlist.iter().copied())?;

            // A later round scores against another query, so its scores are scaled to follow on from those before.
            let scored = self.scored(&views.iter().collect_vec(), &shortlist)?;
            let ends = answers.last().zip(scored.first());
            let scale = ends.map_or(1.0, |(last, next)| (last.score / next.score.max(f32::MIN_POSITIVE)).min(1.0));
            let room = wanted - answers.len();
            answers.extend(scored.into_iter().take(room).map(|hit| Hit { score: hit.score * scale, ..hit }));
            if answers.len() == most || answers.len() < wanted {
                return Ok(answers);
            }
            wanted = most.min(wanted * GROWTH);
            let found = answers.iter().map(|hit| &self.descriptions[&hit.function]).collect_vec();
            views = vec![views[0].blended(&found)];
        }
    }
}

//! Finds the functions of a snapshot that do what a given function does. The index's vectors give a shortlist, and a
//! second stage, which reads the functions themselves, puts it in order.

mod description;
mod helpers;
mod ranking;
mod relatives;
mod verdict;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::index::{Hit, Index};
use crate::model::Model;
use crate::snapshot::{FunctionId, Located, Snapshot};
pub use description::Description;
pub use helpers::Helpers;
pub use ranking::{Ranked, rank};
pub use relatives::{Relative, SHORTLIST};
pub use verdict::{Likeness, RELATED_SCORE};

/// A snapshot as the model sees it. It remembers the functions that it has read, so further queries cost less.
pub struct Library<'a> {
    snapshot: &'a Snapshot<'a>,
    index: &'a Index<'a>,
    model: &'a Model,
    helpers: Helpers<'a>,
    descriptions: FxHashMap<FunctionId, Description>,
}

impl<'a> Library<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>, index: &'a Index<'a>, model: &'a Model) -> Self {
        Self { snapshot, index, model, helpers: Helpers::new(snapshot, index), descriptions: FxHashMap::default() }
    }

    /// A function that cannot be analysed gets no description.
    fn describe(&mut self, functions: impl Iterator<Item = FunctionId>) -> Result<()> {
        let (snapshot, unread) = (self.snapshot, functions.filter(|id| !self.descriptions.contains_key(id)));
        let unread = unread.sorted_unstable().dedup().collect_vec();
        let read = unread.par_iter().map(|&id| Ok(snapshot.function(id)?.map(|located| (id, located))));
        let (ids, located): (Vec<_>, Vec<Located>) = read.collect::<Result<Vec<_>>>()?.into_iter().flatten().unzip();
        self.descriptions
            .extend(ids.into_iter().zip(Description::in_files(self.model, &located.iter().collect_vec())?));
        Ok(())
    }

    /// Each function with the helpers of other files too, if it has any.
    fn widened(&mut self, functions: &[&Description]) -> Result<Vec<Option<Description>>> {
        let (mut wider, mut is_wider) = (Vec::new(), Vec::new());
        for root in functions.iter().map(|description| description.functionality.root()) {
            let whole = self.helpers.functionality(root)?;
            is_wider.push(whole.members.iter().any(|member| member.path != root.path));
            wider.extend(is_wider[is_wider.len() - 1].then_some(whole));
        }
        let mut wider = Description::of(self.model, wider)?.into_iter();
        Ok(is_wider.into_iter().map(|is_wider| if is_wider { wider.next() } else { None }).collect())
    }

    /// The described functions among these, best first, each by the view of the query that is most like it.
    fn scored(&self, views: &[&Description], functions: &[FunctionId]) -> Result<Vec<Hit>> {
        let (ids, others): (Vec<FunctionId>, Vec<_>) =
            functions.iter().filter_map(|id| Some((id, self.descriptions.get(id)?))).unzip();
        let mut hits = ids.into_iter().map(|function| Hit { function, score: 0.0 }).collect_vec();
        for view in views {
            hits.iter_mut()
                .zip(view.scores(self.model, &others)?)
                .for_each(|(hit, score)| hit.score = hit.score.max(score));
        }
        hits.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.function.cmp(&b.function)));
        Ok(hits)
    }
}

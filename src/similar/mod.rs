//! Ranks a snapshot's functions by how nearly they do what a given function does.

use anyhow::Result;

use crate::index::Index;
use crate::model::Model;
use crate::snapshot::{FunctionId, Located, Snapshot};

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
    let own = own.unwrap_or(FunctionId { file: u32::MAX, ordinal: 0 });
    let vector = model.embed_functions([&*query.function].into_iter())?.remove(0);
    let mut ranked = Vec::new();
    for hit in index.nearest(&[(own, vector)], most.max(1))?.remove(0) {
        let located = snapshot.function(hit.function)?;
        ranked.extend(located.map(|located| Ranked { id: hit.function, located, score: hit.score.clamp(0.0, 1.0) }));
    }
    Ok(ranked)
}

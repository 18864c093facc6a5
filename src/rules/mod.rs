//! The rules: a change and an index in, findings out. They know no output format and no forge.

mod duplicate;
mod file_role;

use anyhow::Result;

use crate::change::{Change, FunctionChange, Status};
use crate::finding::Finding;
use crate::index::{Hit, Index};
use crate::model::Model;
use crate::snapshot::{FunctionId, Located, Snapshot};

const NEIGHBOURS: usize = 6;

/// A function that the change added or edited.
pub struct Subject<'a> {
    pub id: FunctionId,
    pub located: &'a Located,
    pub change: &'a FunctionChange,
    /// The functions that the model finds most like it, best first.
    pub neighbours: Vec<Hit>,
}

/// Scores every added or edited function against the index. They come in the snapshot's order.
pub fn subjects<'a>(change: &'a Change, snapshot: &Snapshot, index: &Index, model: &Model) -> Result<Vec<Subject<'a>>> {
    let written = change.functions.iter().filter(|change| matches!(change.status, Status::Added | Status::Edited));
    let written: Vec<_> = written.filter_map(|change| Some((change, change.new.as_ref()?))).collect();
    let vectors = model.embed_functions(written.iter().map(|(_, located)| &*located.function))?;
    let queries: Vec<_> = written.iter().map(|(_, located)| snapshot.id_of(located)).zip(vectors).collect();
    let neighbours = index.nearest(&queries, NEIGHBOURS)?;
    let subjects = itertools::izip!(written, queries, neighbours);
    Ok(subjects.map(|((change, located), (id, _), neighbours)| Subject { id, located, change, neighbours }).collect())
}

/// The gravest findings come first, and then by place.
pub fn findings(subjects: &[Subject], snapshot: &Snapshot, index: &Index) -> Result<Vec<Finding>> {
    let mut findings = duplicate::find(subjects, snapshot, index)?;
    findings.sort_by_key(|finding| {
        (std::cmp::Reverse(finding.level), finding.location.path.clone(), finding.location.line)
    });
    Ok(findings)
}

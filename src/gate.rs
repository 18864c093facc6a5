//! The one pipeline from two revisions to a report.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use itertools::Itertools;

use crate::change::{Change, FunctionChange};
use crate::finding::{Place, Share};
use crate::git::{Head, Oid, Repository};
use crate::index::{self, Unwritable};
use crate::model::Model;
use crate::report::{ChangedFunction, Report, Stats};
use crate::rules::{self, Context, Past, Subject};
use crate::snapshot::Snapshot;

const MAX_MESSAGES: usize = 50;

/// A change that has been read, and is yet to be judged.
pub struct Proposal<'repo> {
    pub change: Change,
    snapshot: Snapshot<'repo>,
    repository: &'repo Repository,
    messages: Vec<String>,
    base: Option<Oid>,
    head: Head,
    files_changed: usize,
    started: Instant,
}

impl<'repo> Proposal<'repo> {
    /// `base` is the merge base, or `None` before the first commit.
    pub fn read(repository: &'repo Repository, base: Option<Oid>, head: Head) -> Result<Self> {
        let started = Instant::now();
        let comparison = repository.compare(base, head)?;
        let snapshot = Snapshot::new(comparison.files, comparison.blobs);
        let change = Change::of(&comparison.changes, &snapshot)?;
        let messages = match (base, head) {
            (Some(base), Head::Commit(head)) => repository.messages(base, head, MAX_MESSAGES)?,
            _ => Vec::new(),
        };
        Ok(Self {
            change,
            snapshot,
            repository,
            messages,
            base,
            head,
            files_changed: comparison.changes.len(),
            started,
        })
    }

    /// `notify` is told of any trouble with the cache.
    pub fn judge(&self, model: &Model, cache: &Path, notify: impl Fn(&str)) -> Result<Report> {
        let Self { change, snapshot, .. } = self;
        index::with_index(cache, snapshot, model, Unwritable::UseMemory, notify, |index| {
            let subjects = rules::subjects(change, snapshot, index, model)?;
            let past = Past { repository: self.repository, base: self.base, messages: &self.messages };
            let (findings, history_cut_after) =
                rules::findings(&Context { change, subjects: &subjects, snapshot }, index, &past)?;
            Ok(Report {
                findings,
                functions: changed_functions(change, &subjects),
                skipped: index.skipped.iter().chain(&change.unreadable).cloned().sorted().dedup().collect(),
                unchecked: change.unreadable.clone(),
                stats: Stats {
                    clonegate: env!("CARGO_PKG_VERSION"),
                    model: format!("{:016x}", model.digest()),
                    engine: model.backend(),
                    base: self.base.map(|commit| commit.to_string()),
                    head: self.head.to_string(),
                    files_changed: self.files_changed,
                    functions_scored: subjects.len(),
                    history_cut_after,
                    index: index.stats.clone(),
                    milliseconds: self.started.elapsed().as_millis() as u64,
                },
            })
        })
    }
}

fn changed_functions(change: &Change, subjects: &[Subject]) -> Vec<ChangedFunction> {
    let mut subjects = subjects.iter().peekable();
    let describe = |function: &FunctionChange| {
        let subject = subjects.next_if(|subject| std::ptr::eq(subject.change, function));
        ChangedFunction {
            status: function.status,
            old: function.old.as_ref().map(Place::of),
            new: function.new.as_ref().map(Place::of),
            nearest_score: subject.and_then(|subject| subject.neighbours.first()).map(|hit| Share(hit.score)),
        }
    };
    change.functions.iter().map(describe).collect()
}

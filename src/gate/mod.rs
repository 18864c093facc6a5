//! The one pipeline from two revisions to a report, and all by which people steer it.

pub mod acceptance;
mod sift;
mod steering;
mod suppression;

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use bstr::ByteSlice;
use itertools::Itertools;

use crate::change::{Change, FunctionChange};
use crate::finding::{Place, Share, unchecked_id};
use crate::git::{FileChange, Head, Repository};
use crate::index::{self, Unwritable};
use crate::model::Model;
use crate::report::{ChangedFunction, Exemption, ExemptionKind, Report, Stats, Steered};
use crate::rules::{self, Context, Past, Subject};
use crate::settings::Config;
use crate::snapshot::{Skipped, Snapshot};
use sift::Sieve;
pub use steering::{Sides, Steering};

const MAX_MESSAGES: usize = 50;

/// A change that has been read, and is yet to be judged.
pub struct Proposal<'repo> {
    pub change: Change,
    snapshot: Snapshot<'repo>,
    repository: &'repo Repository,
    steering: &'repo Steering,
    sides: Sides,
    messages: Vec<String>,
    gated: Vec<FileChange>,
    not_gated: Vec<Skipped>,
    started: Instant,
}

impl<'repo> Proposal<'repo> {
    pub fn read(repository: &'repo Repository, sides: Sides, steering: &'repo Steering) -> Result<Self> {
        let started = Instant::now();
        let comparison = repository.compare(sides.base, sides.head)?;
        let snapshot = Snapshot::configured(comparison.files, comparison.blobs, &steering.config);
        let (gated, not_gated) = split_by_config(comparison.changes, &steering.config);
        let change = Change::of(&gated, &snapshot)?;
        let messages = match (sides.base, sides.head) {
            (Some(base), Head::Commit(head)) => repository.messages(base, head, MAX_MESSAGES)?,
            _ => Vec::new(),
        };
        Ok(Self { change, snapshot, repository, steering, sides, messages, gated, not_gated, started })
    }

    /// `notify` is told of any trouble with the cache.
    pub fn judge(&self, model: &Model, cache: &Path, notify: impl Fn(&str)) -> Result<Report> {
        let Self { change, snapshot, steering, sides, .. } = self;
        let (config, attributes) = (&steering.config, &sides.attributes(self.repository)?);
        index::with_index(cache, snapshot, model, Unwritable::UseMemory, notify, |index| {
            let subjects = rules::subjects(change, snapshot, index, model, config.floors)?;
            let past = Past { repository: self.repository, base: sides.base, messages: &self.messages };
            let context = Context { change, subjects: &subjects, snapshot, config, attributes };
            let (found, history_cut_after) = rules::findings(&context, index, &past)?;

            let (mut sieve, mut unchecked) = (Sieve::new(steering, snapshot, &self.gated)?, change.unreadable.clone());
            let findings = sieve.findings(found, &mut unchecked)?;
            let skipped = index.skipped.iter().chain(&unchecked).cloned().sorted().dedup().collect();
            unchecked.retain(|file| !steering.accepted.contains_key(&unchecked_id(&file.path)));
            let marked = attributes.set_by_change().into_iter().map(|(attribute, path)| Exemption {
                kind: ExemptionKind::Attribute,
                subject: attribute.name(),
                path: path.to_string(),
                function: None,
                reason: String::new(),
            });
            Ok(Report {
                findings,
                functions: changed_functions(change, &subjects),
                skipped,
                unchecked,
                steered: Steered {
                    config: steering.source.clone(),
                    mode: config.mode,
                    waived_by: None,
                    excused: sieve.excused,
                    exemptions_added: sieve.added.into_iter().chain(marked).collect(),
                    not_gated: self.not_gated.clone(),
                    has_pending_config: steering.has_pending_config,
                },
                notices: sieve.notices,
                stats: Stats {
                    clonegate: env!("CARGO_PKG_VERSION"),
                    model: format!("{:016x}", model.digest()),
                    engine: model.backend(),
                    base: sides.base.map(|commit| commit.to_string()),
                    head: sides.head.to_string(),
                    files_changed: self.gated.len(),
                    functions_scored: subjects.len(),
                    history_cut_after,
                    index: index.stats.clone(),
                    milliseconds: self.started.elapsed().as_millis() as u64,
                },
            })
        })
    }
}

/// The changes that are checked, and the changed files that are not. A deleted file is always read, since its
/// code may have moved to one that is checked.
fn split_by_config(changes: Vec<FileChange>, config: &Config) -> (Vec<FileChange>, Vec<Skipped>) {
    let split = |change: FileChange| match (&change.old, &change.new) {
        (_, Some(file)) if !config.reads(&file.path) => Err(Skipped::new(file.path.as_bstr(), "excluded")),
        (_, Some(file)) if !config.gates(&file.path) => Err(Skipped::new(file.path.as_bstr(), "index-only")),
        _ => Ok(change),
    };
    changes.into_iter().map(split).partition_result()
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

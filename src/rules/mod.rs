//! The rules: a change and an index in, findings out. They know no output format and no forge.

mod copied_bug;
mod duplicate;
mod fix;
mod missed_fix;
mod paste_slip;

pub use copied_bug::MAX_ANCESTORS;

use std::ops::Range;

use anyhow::Result;
use itertools::Itertools;

use crate::change::{Change, FunctionChange, Status};
use crate::finding::{Finding, Level, Rule};
use crate::git::{Attributes, Oid, Repository};
use crate::index::{FingerprintQuery, Hit, Index, fingerprint};
use crate::model::Model;
use crate::settings::{Config, Floors};
use crate::similar::{Description, Library, Relative, SHORTLIST};
use crate::snapshot::{FunctionId, Located, Snapshot};

const NEIGHBOURS: usize = 6;
const SHARING: usize = 12;

/// A function that the change added or edited.
pub struct Subject<'a> {
    pub id: FunctionId,
    pub located: &'a Located,
    pub change: &'a FunctionChange,
    /// The functions that the model finds most like it, best first.
    pub neighbours: Vec<Hit>,
    /// The functions that share the most fingerprints with its novel statements, best first.
    pub sharing: Vec<Hit>,
    /// If it is mostly new, the functions that may do the same in other words.
    pub relatives: Vec<Relative>,
    /// How large and how alike a copy in it must be.
    pub floors: Floors,
}

impl Subject<'_> {
    /// The tokens of the novel statements among these, and of all of them. The header is not counted.
    fn novel_tokens(&self, statements: Range<usize>) -> (usize, usize) {
        (statements.start.max(1)..statements.end).fold((0, 0), |(novel, all), at| {
            let tokens = self.located.function.statements[at].token_count();
            (novel + if self.change.is_novel[at] { tokens } else { 0 }, all + tokens)
        })
    }
}

/// Scores every added or edited function against the index. They come in the snapshot's order.
pub fn subjects<'a>(
    change: &'a Change,
    snapshot: &Snapshot,
    index: &Index,
    model: &Model,
    floors: Floors,
) -> Result<Vec<Subject<'a>>> {
    let written = change.functions.iter().filter(|change| matches!(change.status, Status::Added | Status::Edited));
    let written: Vec<_> = written.filter_map(|change| Some((change, change.new.as_ref()?))).collect();
    // The model has read them all for the index.
    let ids = written.iter().map(|(_, located)| snapshot.id_of(located)).collect_vec();
    let queries = ids.iter().copied().zip(index.vectors(&ids)?).collect_vec();
    let neighbours = index.nearest(&queries, SHORTLIST)?;
    let prints = written.iter().zip(&queries).map(|((change, located), &(own, _))| FingerprintQuery {
        own,
        body: fingerprint::of_body(&located.function).filter(|_| change.is_novel.contains(&true)),
        statements: fingerprint::of_statements(&located.function, |at| change.is_novel[at]),
    });
    let sharing = index.sharing(&prints.collect::<Vec<_>>().iter().collect::<Vec<_>>(), SHARING)?;
    let subjects = itertools::izip!(written, queries, neighbours, sharing);
    let mut subjects: Vec<_> = subjects
        .map(|((change, located), (id, _), neighbours, sharing)| Subject {
            id,
            located,
            change,
            neighbours,
            sharing,
            relatives: Vec::new(),
            floors,
        })
        .collect();

    let new: Vec<usize> = (0..subjects.len()).filter(|&at| duplicate::may_be_a_rewrite(&subjects[at])).collect();
    let descriptions = Description::in_files(model, &new.iter().map(|&at| subjects[at].located).collect_vec())?;
    let queries = new.iter().zip(&descriptions).map(|(&at, own)| (subjects[at].id, own, &subjects[at].neighbours[..]));
    let relatives = Library::new(snapshot, index, model).relatives(&queries.collect_vec())?;
    new.into_iter().zip(relatives).for_each(|(at, relatives)| subjects[at].relatives = relatives);
    subjects.iter_mut().for_each(|subject| subject.neighbours.truncate(NEIGHBOURS));
    Ok(subjects)
}

/// What every rule looks at. It can be shared between threads, which the index and the repository cannot.
pub struct Context<'a> {
    pub change: &'a Change,
    pub subjects: &'a [Subject<'a>],
    pub snapshot: &'a Snapshot<'a>,
    pub config: &'a Config,
    pub attributes: &'a Attributes<'a>,
}

/// What git knows beyond the two trees.
pub struct Past<'a> {
    pub repository: &'a Repository,
    pub base: Option<Oid>,
    /// The messages of the change's commits. Uncommitted work has none.
    pub messages: &'a [String],
}

impl Context<'_> {
    fn subject(&self, id: FunctionId) -> Option<&Subject<'_>> {
        self.subjects.binary_search_by_key(&id, |subject| subject.id).ok().map(|at| &self.subjects[at])
    }

    fn is_added(&self, file: u32, ordinal: usize) -> bool {
        self.subject(FunctionId { file, ordinal: ordinal as u32 }).is_some_and(|subject| subject.change.old.is_none())
    }

    /// A function to set beside `like`, unless it is in another language.
    fn candidate(&self, id: FunctionId, like: &Located) -> Result<Option<Located>> {
        let located = match self.subject(id) {
            Some(subject) => Some(subject.located.clone()),
            None => self.snapshot.function(id)?,
        };
        Ok(located.filter(|located| located.function.language == like.function.language))
    }

    /// A function as the base has it, unless the change adds it.
    fn at_base(&self, at_head: &Located) -> Option<Located> {
        let is_it = |new: &Located| new.ordinal == at_head.ordinal && new.path == at_head.path;
        let changed = self.change.functions.iter().find(|function| function.new.as_ref().is_some_and(is_it));
        changed.map_or_else(|| Some(at_head.clone()), |function| function.old.clone())
    }
}

/// The gravest findings come first, and then by place. The count is that of the ancestors which a shallow
/// clone had, if more were wanted.
pub fn findings(context: &Context, index: &Index, past: &Past) -> Result<(Vec<Finding>, Option<usize>)> {
    // A rule that is off wherever the change writes has nothing to say.
    let is_on =
        |rule| context.subjects.iter().any(|it| context.config.level(rule, &it.located.path, Level::Note).is_some());
    let (copied_bugs, history_cut_after) =
        if is_on(Rule::CopiedBug) { copied_bug::find(context, past)? } else { Default::default() };
    let rules = [
        if is_on(Rule::Duplicate) { duplicate::find(context, index)? } else { Vec::new() },
        if is_on(Rule::MissedFix) { missed_fix::find(context, index, past.messages)? } else { Vec::new() },
        copied_bugs,
        if is_on(Rule::PasteSlip) { paste_slip::find(context)? } else { Vec::new() },
    ];
    let mut findings = rules.concat();
    findings.sort_by_key(|finding| {
        (std::cmp::Reverse(finding.level), finding.location.path.clone(), finding.location.line)
    });
    Ok((findings, history_cut_after))
}

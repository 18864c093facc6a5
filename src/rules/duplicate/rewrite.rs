//! Type 4: a new function that does what another does, in other words.

use super::level::Verdict;
use super::matching::Match;
use crate::align::Alignment;
use crate::finding::Level;
use crate::rules::{Context, Subject};
use crate::similar::{Likeness, Relative};
use crate::snapshot::FunctionId;

pub fn relative<'a>(subject: &'a Subject, id: FunctionId) -> Option<&'a Relative> {
    subject.relatives.iter().find(|relative| relative.id == id)
}

/// `tokens` aligns the two functions from end to end.
pub fn judge(subject: &Subject, relative: &Relative, tokens: Alignment) -> Option<Match> {
    let found = &relative.correspondence;
    let is_rewrite = relative.likeness.is_type_4(found, &tokens);
    let confidence = found.similarity * (relative.score + found.shared_vocabulary) / 2.0;
    subject.floors.admits_likeness(Some(4), found.similarity).then(|| Match {
        original: found.right.root().clone(),
        original_id: relative.id,
        alignment: tokens.rewritten(found),
        verdict: Verdict { merit: if is_rewrite { Level::Warning } else { Level::Note }, confidence },
    })
}

/// Whether the subject is a helper of a new function that is, with it, a rewrite of the same original. That is one
/// cause, and is reported at the caller.
pub fn is_part_of_one(context: &Context, subject: &Subject, found: &Match) -> bool {
    let callers = context.subjects.iter().filter(|other| other.id != subject.id);
    callers.filter_map(|caller| relative(caller, found.original_id)).any(|relative| {
        relative.likeness == Likeness::Rewrite && relative.correspondence.left.position(subject.located).is_some()
    })
}

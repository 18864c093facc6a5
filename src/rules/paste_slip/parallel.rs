//! Finds the code that runs parallel to a function's new statements: rows and blocks of the same
//! function, and other functions.

use std::ops::Range;

use anyhow::Result;
use itertools::Itertools;

use crate::align::Alignment;
use crate::rules::{Context, Subject};
use crate::snapshot::{FunctionId, Located};
use crate::syntax::{Definition, Function, Token, hash_of};

/// How far a parallel row may stand from its twin, in statements.
const MAX_PERIOD: usize = 120;
const TWINS_PER_STATEMENT: usize = 3;
const CANDIDATES: usize = 4;
const SIBLINGS: usize = 8;

/// The subject is on the left of the alignment, and what it may have been pasted from on the right.
pub struct Parallel {
    pub source: Located,
    pub alignment: Alignment,
    /// The subject's statements that may hold a slip.
    pub focus: Range<usize>,
    pub is_same_function: bool,
}

pub fn parallels(context: &Context, subject: &Subject) -> Result<Vec<Parallel>> {
    let function = &*subject.located.function;
    let mut found = Vec::new();
    for at in (1..function.statements.len()).filter(|&at| subject.change.is_novel[at]) {
        found.extend(twins(function, at).map(|twin| Parallel {
            source: subject.located.clone(),
            alignment: Alignment::rows_through(function, at, twin),
            focus: at..at + 1,
            is_same_function: true,
        }));
    }
    for id in siblings(subject).chain(subject.sharing.iter().take(CANDIDATES).map(|hit| hit.function)).unique() {
        let Some(source) = context.candidate(id, subject.located)? else { continue };
        let alignment = Alignment::whole(function, &source.function);
        found.push(Parallel { source, alignment, focus: 1..function.statements.len(), is_same_function: false });
    }
    Ok(found)
}

/// The nearest statements of the same shape, and the nearest with the same words too.
fn twins(function: &Function, at: usize) -> impl Iterator<Item = usize> {
    let nearby = (1..=MAX_PERIOD).flat_map(move |distance| [at.wrapping_sub(distance), at + distance]);
    let own = &function.statements[at];
    let is_twin =
        move |&other: &usize| other > 0 && function.statements.get(other).is_some_and(|other| other.shape == own.shape);
    let twins = nearby.filter(is_twin);
    let to_the_letter =
        twins.clone().filter(move |&other| own.vocabulary != 0 && function.statements[other].wording == own.wording);
    twins.take(TWINS_PER_STATEMENT).chain(to_the_letter.take(TWINS_PER_STATEMENT)).unique()
}

/// The nearest functions of the same file with the same shape. Accessors are too short to
/// be told apart by fingerprints.
fn siblings(subject: &Subject) -> impl Iterator<Item = FunctionId> {
    let (file, own) = (&subject.located.file, subject.id);
    let shape = |definition: &Definition| hash_of(file.body_of(definition).iter().map(Token::shape));
    let wanted = subject.located.function.shape();
    let length = subject.located.function.body_tokens().len();
    let alike = file.definitions.iter().zip(0..).filter(|&(other, ordinal)| {
        ordinal != own.ordinal && file.body_of(other).len() == length && shape(other) == wanted
    });
    let nearest =
        alike.map(|(_, ordinal)| ordinal).k_smallest_by_key(SIBLINGS, |ordinal: &u32| ordinal.abs_diff(own.ordinal));
    nearest.map(move |ordinal| FunctionId { ordinal, ..own })
}

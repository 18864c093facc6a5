//! Hashes that a copy is likely to share with its original.

use crate::syntax::{Function, Statement, hash_of};

/// A run this long is rare by chance, and still fits between the edits of a block at the size floor.
const RUN_TOKENS: usize = 22;
pub const MIN_WORDING_TOKENS: usize = 5;

pub type Fingerprint = u32;

/// The shape of the whole body, which every exact or renamed copy has.
pub fn of_body(function: &Function) -> Option<Fingerprint> {
    (function.tokens.len() >= RUN_TOKENS).then(|| function.shape() as u32)
}

/// Twins in two classes or for two platforms often keep their name, however far they drift.
pub fn of_name(function: &Function) -> Fingerprint {
    of_spelling(function.name.as_bytes())
}

/// What [`of_name`] gives for a function of this name.
pub fn of_spelling(name: &[u8]) -> Fingerprint {
    hash_of(name.iter().copied()) as Fingerprint
}

/// A statement's words, unless they are too few to tell it from others.
pub fn of_wording(statement: &Statement) -> Option<Fingerprint> {
    (statement.vocabulary != 0 && statement.token_count() >= MIN_WORDING_TOKENS).then_some(statement.wording as u32)
}

/// Two kinds for each chosen statement: the shape of the run that starts there, which survives any
/// renaming, and its own wording, which survives edits all around it.
pub fn of_statements(function: &Function, chosen: impl Fn(usize) -> bool) -> Vec<Fingerprint> {
    let mut prints = Vec::new();
    for (at, statement) in function.statements.iter().enumerate().skip(1).filter(|&(at, _)| chosen(at)) {
        prints.extend(of_wording(statement));
        let (rest, mut tokens) = (&function.statements[at..], 0);
        let last = rest.iter().position(|next| {
            tokens += next.token_count();
            tokens >= RUN_TOKENS
        });
        prints.extend(last.map(|last| hash_of(rest[..=last].iter().map(|next| next.shape)) as u32));
    }
    prints.sort_unstable();
    prints.dedup();
    prints
}

//! What the paper's operation paths lack. Each file adds one kind of fact to the symbols of a function's tokens, and
//! the network learns how much it counts.

mod habits;
mod kin;
mod parallels;
mod variables;

use super::paths::Paths;
use super::subject::Subject;
use super::symbols::Symbols;

/// `symbols` has one bag for each of the function's tokens. Returns, for each, the token that stands in its place in
/// the most alike parallel code, where the two differ.
pub fn describe<'a>(
    subject: &Subject<'a>,
    paths: &Paths,
    symbols: &mut [Symbols],
) -> Vec<Option<&'a crate::syntax::Token>> {
    let counterparts = parallels::describe(subject, symbols);
    variables::describe(subject, paths, symbols);
    kin::describe(subject, paths, symbols);
    habits::describe(subject, symbols);
    counterparts
}

//! What the names that an edit uses are called in the copy.

use super::{Revision, Site};
use crate::rules::words::{Substitution, Words};
use crate::snapshot::Located;
use crate::syntax::{Function, Role, Token, TokenKind, hash_text};

#[derive(Clone, Copy)]
pub enum Counterpart<'a> {
    /// A token of the copy, which has the name for this.
    Own(&'a Token),
    /// The fix's spelling will do.
    Same,
    /// The copy's file never uses the name, so it may not know it.
    Unseen,
    Missing,
}

impl Site {
    /// `at` is the index of a token in the fixed function.
    pub(super) fn counterpart<'a>(&self, revision: &Revision, copy: &'a Located, at: usize) -> Counterpart<'a> {
        let (fixed, function) = (&*revision.new.function, &*copy.function);
        let token = &fixed.tokens[at];
        if token.kind != TokenKind::Name {
            return Counterpart::Same;
        }
        let old = revision.old_token(token);
        let is_variable = |token: &Token| matches!(token.role, Role::Local(_) | Role::Global);
        let is_of_its_sort = |own: &&Token| own.role == token.role || (is_variable(own) && is_variable(token));
        let namesake = function.tokens.iter().filter(is_of_its_sort).find(|own| own.text == token.text);
        let aligned = old.and_then(|old| self.alignment.names.counterpart(old));
        // One aligned pair of names is weaker evidence than the very name.
        let aligned = aligned.filter(|&(_, votes)| votes > 1 || namesake.is_none());
        if let Some(own) = aligned.map(|(own, _)| &function.tokens[own]).filter(is_of_its_sort) {
            return Counterpart::Own(own);
        }
        if token.is_private() {
            return match namesake {
                Some(own) => Counterpart::Own(own),
                // The fix declares it itself.
                None if old.is_none() && !fixed.is_parameter(token) => Counterpart::Same,
                None => Counterpart::Missing,
            };
        }
        let is_member = fixed.tokens[at - 1].kind == TokenKind::Dot && !fixed.source.is(&fixed.tokens[at - 2], "this");
        let respelled = || {
            let name = fixed.source.display(token);
            let spellings = substitutions(self, &revision.old.function, function)
                .flat_map(|found| found.respell(&name).collect::<Vec<_>>());
            let known = spellings
                .map(|spelling| hash_text(spelling.as_bytes()))
                .find(|hash| copy.file.names().contains(hash))?;
            copy.file.tokens.iter().find(|own| own.text == known)
        };
        if copy.file.names().contains(&token.text) {
            Counterpart::Same
        } else if let Some(own) = respelled() {
            Counterpart::Own(own)
        } else if !is_member
            && revision.new.file.declared_names().any(|name| name == token.text)
            && token.role != Role::Type
        {
            Counterpart::Missing
        } else {
            Counterpart::Unseen
        }
    }
}

/// The words that change from the old version's names to the copy's.
pub(super) fn substitutions<'a>(
    site: &'a Site,
    old: &'a Function,
    copy: &'a Function,
) -> impl Iterator<Item = Substitution> {
    let words = |function: &Function, at: usize| Words::of(&function.source.display(&function.tokens[at]));
    let renames = site.alignment.names.renames.iter().map(move |&(a, b)| (words(old, a), words(copy, b)));
    [(Words::of(&old.name), Words::of(&copy.name))]
        .into_iter()
        .chain(renames)
        .filter_map(|(from, to)| Substitution::between(&from, &to))
}

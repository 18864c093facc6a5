//! What the names that an edit uses are called in the copy. A wrong guess makes a patch that compiles and
//! misleads, so two names that merely stand in the same place are not taken for each other.

use super::{Revision, Site};
use crate::snapshot::Located;
use crate::syntax::{Function, Role, Token, TokenKind, hash_text};
use crate::words::{Substitution, Words};

#[derive(Clone, Copy)]
pub enum Counterpart<'a> {
    /// A token of the copy's file, which has the name for this.
    Own(&'a Token),
    /// The fix's spelling will do.
    Same,
    /// The copy's file never uses the name, so it may not know it.
    Unseen,
    Missing,
    /// The fix declares it, and the copy has another use for the name.
    Taken,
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
        let aligned = old
            .and_then(|old| self.alignment.names.counterpart(old))
            .map(|(own, votes)| (&function.tokens[own], votes));
        let is_credible = |&(own, votes): &(&Token, u32)| {
            let is_akin =
                || Words::of(&function.source.display(own)).overlaps(&Words::of(&fixed.source.display(token)));
            let has_its_type = fixed.declared_type(token).is_some_and(|its| function.declared_type(own) == Some(its));
            match (votes, namesake) {
                _ if own.text == token.text => true,
                (1, Some(_)) => false,
                _ => {
                    has_its_type
                        || is_akin()
                        || (token.is_private() && votes > 2)
                        || (self.alignment.clone_type.is_some() && self.alignment.is_whole() && votes > 1)
                }
            }
        };
        if let Some(own) = aligned.filter(is_credible).map(|(own, _)| own).filter(is_of_its_sort) {
            return Counterpart::Own(own);
        }
        if token.is_private() {
            // The fix may declare it itself.
            let is_new = old.is_none() && !fixed.is_parameter(token);
            return match namesake {
                Some(_) if is_new && token.role != Role::Label => Counterpart::Taken,
                Some(own) => Counterpart::Own(own),
                None if is_new => Counterpart::Same,
                None => Counterpart::Missing,
            };
        }
        if copy.file.names().contains(&token.text) {
            return Counterpart::Same;
        }
        let name = fixed.source.display(token);
        let spellings = substitutions(self, &revision.old.function, function)
            .flat_map(|found| found.respell(&name).collect::<Vec<_>>());
        let known =
            spellings.map(|spelling| hash_text(spelling.as_bytes())).find(|hash| copy.file.names().contains(hash));
        if let Some(own) = known.and_then(|known| copy.file.tokens.iter().find(|own| own.text == known)) {
            return Counterpart::Own(own);
        }
        let is_out_of_reach = match fixed.tokens[at - 1].kind {
            TokenKind::Dot if !fixed.source.is(&fixed.tokens[at - 2], "this") => {
                !self.has_same_receiver(revision, copy, at - 2)
            }
            _ => token.role != Role::Type && revision.new.file.declared_names().any(|name| name == token.text),
        };
        if is_out_of_reach { Counterpart::Missing } else { Counterpart::Unseen }
    }

    /// Whether what stands before a dot has the same type in the copy, and so the same members.
    fn has_same_receiver(&self, revision: &Revision, copy: &Located, at: usize) -> bool {
        let (fixed, receiver) = (&*revision.new.function, &revision.new.function.tokens[at]);
        match self.counterpart(revision, copy, at) {
            Counterpart::Own(own) if receiver.is_private() => {
                fixed.declared_type(receiver) == copy.function.declared_type(own)
            }
            Counterpart::Own(own) => own.text == receiver.text,
            Counterpart::Same | Counterpart::Unseen | Counterpart::Taken => true,
            Counterpart::Missing => false,
        }
    }
}

/// The words that change from the old version's names to the copy's.
pub(super) fn substitutions<'a>(
    site: &'a Site,
    old: &'a Function,
    copy: &'a Function,
) -> impl Iterator<Item = Substitution> {
    let renames = site.alignment.names.renames.iter().map(move |&(a, b)| (Words::at(old, a), Words::at(copy, b)));
    [(Words::of(&old.name), Words::of(&copy.name))]
        .into_iter()
        .chain(renames)
        .filter_map(|(from, to)| Substitution::between(&from, &to))
}

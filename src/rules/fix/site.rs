//! Finds the places in a function that look as another did before an edit.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::kind::EditKind;
use super::names::substitutions;
use super::{Edit, Revision};
use crate::align::{Alignment, Relation};
use crate::rules::words::Words;
use crate::snapshot::Located;
use crate::syntax::{Function, Role, TokenKind};

/// How many statements on either side of an edit are aligned.
const REACH: usize = 8;
const MAX_PLACES_PER_EDIT: usize = 12;

/// A place in a copy that lacks one edit.
pub struct Site {
    pub edit: usize,
    /// A statement of the old version at the edit, and the copy's statement for it.
    pub anchor: usize,
    pub statement: usize,
    /// The old version on the left, the copy on the right.
    pub alignment: Arc<Alignment>,
    /// For each token of the old version, the copy's token.
    pub tokens: Arc<[Option<usize>]>,
}

impl Site {
    /// `whole` aligns the old version with the copy, where the copy is another function.
    pub fn all(revision: &Revision, copy: &Located, whole: Option<&Arc<Alignment>>) -> Vec<Self> {
        let (old, function) = (&*revision.old.function, &*copy.function);
        let token_map = |alignment: &Alignment| {
            let mut tokens = vec![None; old.tokens.len()];
            alignment.token_pairs(old, function, |_, _| true).into_iter().for_each(|(a, b)| tokens[a] = Some(b));
            Arc::<[_]>::from(tokens)
        };
        let whole_tokens = std::cell::LazyCell::new(|| whole.map(|whole| token_map(whole)));
        let mut sites = Vec::new();
        for (number, edit) in revision.edits.iter().enumerate().filter(|(_, edit)| edit.matters()) {
            let mut found: Vec<Self> = Vec::new();
            for anchor in anchors(edit, old) {
                let paired = whole.and_then(|whole| whole.pair_of(anchor)).map(|pair| pair.right);
                for statement in paired.into_iter().chain(look_alikes(old, anchor, function)) {
                    if found
                        .iter()
                        .any(|site| site.alignment.pair_of(anchor).is_some_and(|pair| pair.right == statement))
                    {
                        continue;
                    }
                    let (alignment, tokens) =
                        match whole.filter(|_| paired == Some(statement)).zip(whole_tokens.as_ref()) {
                            Some((whole, tokens)) => (Arc::clone(whole), Arc::clone(tokens)),
                            None => {
                                let around =
                                    Alignment::around(old, function, (anchor, statement), REACH + edit.old.len());
                                let tokens = token_map(&around);
                                (Arc::new(around), tokens)
                            }
                        };
                    found.push(Self { edit: number, anchor, statement, alignment, tokens });
                }
            }
            sites.extend(found.into_iter().filter(|site| {
                site.has_old_form(revision, function)
                    && !site.is_covered(revision, copy)
                    && !site.is_source_of_bad_paste(revision, function)
            }));
        }
        sites
    }

    /// Whether the copy has what the edit removes, and a gap where it adds to a statement.
    fn has_old_form(&self, revision: &Revision, copy: &Function) -> bool {
        let (edit, old, fixed) = (&revision.edits[self.edit], &*revision.old.function, &*revision.new.function);
        let owners = old.token_owners();
        let is_there = |at: usize| {
            self.tokens[at].map(|own| (&old.tokens[at], &copy.tokens[own])).is_some_and(|(token, own)| {
                // The word that the edit is about must be the same word, or one renamed throughout.
                let is_renamed =
                    || old.tokens.iter().filter(|other| other.text == token.text).count() > 1 || edit.size() > 8;
                token.text == own.text
                    || (token.kind == TokenKind::String
                        && !matches!(edit.kind, EditKind::Reporting | EditKind::Removal))
                    || (token.is_name()
                        && self.alignment.names.explains(token, own)
                        && is_renamed()
                        && edit.added(fixed).all(|new| new.text != own.text || new.is_private()))
            })
        };
        let removed =
            edit.hunks.iter().flat_map(|hunk| hunk.old.clone()).filter(|&at| owners[at].is_some()).collect_vec();
        let absent = removed.iter().filter(|&&at| !is_there(at)).count();
        let is_open = |gap: &Range<usize>| {
            let (before, after) = (self.tokens[gap.start - 1], self.tokens.get(gap.end).copied().flatten());
            let is_inside = owners[gap.start - 1].is_some() && owners.get(gap.end) == Some(&owners[gap.start - 1]);
            let is_at_start =
                gap.is_empty() && !edit.old.is_empty() && owners.get(gap.end) == Some(&Some(self.anchor)) && !is_inside;
            if is_at_start {
                return after == Some(copy.nodes[copy.statements[self.statement].node].tokens().start);
            }
            !is_inside || before.zip(after).is_some_and(|(before, after)| after - before == gap.len() + 1)
        };
        let is_lookalike = self.alignment.pair_of(self.anchor).is_some_and(|pair| pair.relation != Relation::Edited)
            || !edit.old.is_empty()
            || self.anchor == 0
            || {
                let own = old.token_indices(self.anchor);
                4 * own.iter().filter(|&&at| self.tokens[at as usize].is_some()).count() >= 3 * own.len()
            };
        8 * absent <= removed.len()
            && is_lookalike
            && (edit.size() > 24 || edit.hunks.iter().all(|hunk| is_open(&hunk.old)))
    }

    /// An edit that finishes a paste's renaming says nothing against the function that was pasted from.
    fn is_source_of_bad_paste(&self, revision: &Revision, copy: &Function) -> bool {
        let (edit, old, fixed) = (&revision.edits[self.edit], &*revision.old.function, &*revision.new.function);
        let words = |function: &Function, at: usize| Words::of(&function.source.display(&function.tokens[at]));
        edit.hunks
            .iter()
            .filter(|hunk| hunk.old.len() == 1 && hunk.new.len() == 1 && old.tokens[hunk.old.start].role != Role::None)
            .any(|hunk| {
                let (wrong, right) = (words(old, hunk.old.start), words(fixed, hunk.new.start));
                let is_unrenamed = self.tokens[hunk.old.start].is_some_and(|own| words(copy, own) == wrong);
                is_unrenamed
                    && substitutions(self, old, copy)
                        .any(|substitution| substitution.apply(&right).as_ref() == Some(&wrong))
            })
    }

    /// The copy's statements at the edit, or on both sides of an insertion.
    pub fn statements(&self, revision: &Revision) -> Range<usize> {
        let old = revision.edits[self.edit].old_surroundings();
        let paired = old
            .filter_map(|at| self.alignment.pair_of(at))
            .map(|pair| pair.right)
            .filter(|at| at.abs_diff(self.statement) <= REACH);
        let (first, last) = paired.minmax().into_option().unwrap_or((self.statement, self.statement));
        first..last + 1
    }
}

/// The longest statement that an edit changes, or the two between which it inserts.
fn anchors(edit: &Edit, old: &Function) -> Vec<usize> {
    match edit.old.clone().rev().max_by_key(|&at| old.statements[at].token_count()) {
        Some(longest) => vec![longest],
        None => [edit.old.start, edit.old.start - 1].into_iter().filter(|&at| at < old.statements.len()).collect(),
    }
}

fn look_alikes(old: &Function, anchor: usize, copy: &Function) -> impl Iterator<Item = usize> {
    let statement = &old.statements[anchor];
    let is_telling = anchor > 0 && statement.token_count() >= 4;
    let shared = |other: usize| (copy.statements[other].vocabulary & statement.vocabulary).count_ones();
    let alike = (1..copy.statements.len()).filter(|&at| {
        is_telling && copy.statements[at].shape == statement.shape && (shared(at) > 0 || statement.vocabulary == 0)
    });
    alike.k_smallest_by_key(MAX_PLACES_PER_EDIT, |&at| (std::cmp::Reverse(shared(at)), at))
}

//! Finds the places in a function that look as another did before an edit.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::kind::EditKind;
use super::names::substitutions;
use super::{Edit, Revision};
use crate::align::{Alignment, best_match};
use crate::snapshot::Located;
use crate::syntax::{Function, Kind, Node, Token, TokenKind};
use crate::words::Words;

/// How many statements on either side of an edit are aligned.
const REACH: usize = 8;
const MAX_PLACES_PER_EDIT: usize = 12;
const MIN_MATCH: f32 = 0.7;
/// In tokens.
const SMALL_EDIT: usize = 8;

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
    /// A quick test that most unrelated functions fail: some edit's statement and a neighbour of it have a match.
    pub fn may_be_in(revision: &Revision, copy: &Function) -> bool {
        let old = &*revision.old.function;
        let has = |at: usize| at == 0 || (at < old.statements.len() && best_match(old, at, copy) >= MIN_MATCH);
        let mut anchors = revision.edits.iter().filter(|edit| edit.matters()).flat_map(|edit| anchors(edit, old));
        anchors.any(|at| {
            has(at)
                && (old.statements.len() <= 3
                    || (at.saturating_sub(2).max(1)..=at + 2).any(|other| other != at && has(other)))
        })
    }

    /// `whole` aligns the old version with the copy, where the copy is another function.
    pub fn all(revision: &Revision, copy: &Located, whole: Option<&Arc<Alignment>>) -> Vec<Self> {
        let (old, function) = (&*revision.old.function, &*copy.function);
        let with_tokens = |alignment: Arc<Alignment>| {
            let mut tokens = vec![None; old.tokens.len()];
            alignment.token_pairs(old, function, |_, _| true).into_iter().for_each(|(a, b)| tokens[a] = Some(b));
            (alignment, Arc::<[_]>::from(tokens))
        };
        let by_whole = std::cell::LazyCell::new(|| whole.cloned().map(with_tokens));
        let mut sites: Vec<Self> = Vec::new();
        for (number, edit) in revision.edits.iter().enumerate().filter(|(_, edit)| edit.matters()) {
            for anchor in anchors(edit, old) {
                let partner = |alignment: &Alignment| alignment.pair_of(anchor).map(|pair| pair.right);
                let paired = whole.and_then(|whole| partner(whole));
                for statement in paired.into_iter().chain(look_alikes(old, anchor, function)) {
                    if sites.iter().any(|site| site.edit == number && partner(&site.alignment) == Some(statement)) {
                        continue;
                    }
                    let around = || {
                        with_tokens(
                            Alignment::around(old, function, (anchor, statement), REACH + edit.old.len()).into(),
                        )
                    };
                    let (alignment, tokens) =
                        (paired == Some(statement)).then(|| by_whole.clone()).flatten().unwrap_or_else(around);
                    sites.push(Self { edit: number, anchor, statement, alignment, tokens });
                }
            }
        }
        let owners = old.token_owners();
        sites.retain(|site| {
            site.has_old_form(revision, function, &owners) && site.has_room(revision, function, &owners)
        });
        // The fixed function itself has the new form, of course.
        sites
            .retain(|site| !site.is_covered(revision, copy) && (whole.is_none() || !site.has_new_form(revision, copy)));
        sites.retain(|site| {
            !site.is_source_of_bad_paste(revision, function) && !site.calls_otherwise(revision, function)
        });
        sites.retain(|site| whole.is_none() || !site.has_no_surplus(revision, function));
        sites
    }

    /// Whether the copy has what the edit removes or, for an insertion, the statement beside it.
    fn has_old_form(&self, revision: &Revision, copy: &Function, owners: &[Option<usize>]) -> bool {
        let (edit, old, fixed) = (&revision.edits[self.edit], &*revision.old.function, &*revision.new.function);
        if edit.old.is_empty() {
            let own = old.token_indices(self.anchor);
            return self.anchor == 0
                || 4 * own.iter().filter(|&&at| self.tokens[at as usize].is_some()).count() >= 3 * own.len();
        }
        let stands_for = |token: &Token, own: &Token| match token.kind {
            _ if token.text == own.text => true,
            TokenKind::String => !matches!(edit.kind, EditKind::Reporting | EditKind::Removal),
            // A small edit is about that very word, so only a renaming that shows elsewhere will do.
            TokenKind::Name | TokenKind::Primitive => {
                self.alignment.names.explains(token, own)
                    && (edit.size() > SMALL_EDIT
                        || old.tokens.iter().filter(|other| other.text == token.text).count() > 1)
                    && edit.added(fixed).all(|new| new.text != own.text || new.is_private())
            }
            _ => false,
        };
        let removed =
            edit.hunks.iter().flat_map(|hunk| hunk.old.clone()).filter(|&at| owners[at].is_some()).collect_vec();
        let absent = removed
            .iter()
            .filter(|&&at| !self.tokens[at].is_some_and(|own| stands_for(&old.tokens[at], &copy.tokens[own])));
        8 * absent.count() <= removed.len()
    }

    /// Whether the copy has nothing of its own where a short edit adds to a statement.
    fn has_room(&self, revision: &Revision, copy: &Function, owners: &[Option<usize>]) -> bool {
        let edit = &revision.edits[self.edit];
        let is_open = |gap: &Range<usize>| {
            let (before, after) = (self.tokens[gap.start - 1], self.tokens.get(gap.end).copied().flatten());
            match (owners[gap.start - 1], owners.get(gap.end).copied().flatten()) {
                (Some(one), Some(same)) if one == same => {
                    before.zip(after).is_some_and(|(before, after)| after - before == gap.len() + 1)
                }
                (_, Some(next)) if gap.is_empty() && edit.old.contains(&next) && next == self.anchor => {
                    after == Some(copy.nodes[copy.statements[self.statement].node].tokens().start)
                }
                _ => true,
            }
        };
        edit.size() > 3 * SMALL_EDIT || edit.hunks.iter().all(|hunk| is_open(&hunk.old))
    }

    /// An argument that comes or goes follows from what is called, so it says nothing of a call to another function.
    fn calls_otherwise(&self, revision: &Revision, copy: &Function) -> bool {
        let (edit, old, fixed) = (&revision.edits[self.edit], &*revision.old.function, &*revision.new.function);
        edit.hunks.iter().any(|hunk| {
            let changed =
                if hunk.old.is_empty() { &fixed.tokens[hunk.new.clone()] } else { &old.tokens[hunk.old.clone()] };
            let is_argument = (hunk.old.is_empty() || hunk.new.is_empty())
                && [changed.first(), changed.last()].into_iter().flatten().any(|token| token.kind == TokenKind::Comma);
            let holds_it = |node: &&Node| {
                node.kind == Kind::Arguments && node.tokens().start < hunk.old.start && hunk.old.end < node.tokens().end
            };
            let callee =
                is_argument.then(|| old.nodes.iter().rfind(holds_it)).flatten().map(|list| list.tokens().start - 1);
            callee.is_some_and(|at| self.tokens[at].is_some_and(|own| copy.tokens[own].text != old.tokens[at].text))
        })
    }

    /// An edit that finishes a paste's renaming says nothing against the function that was pasted from.
    fn is_source_of_bad_paste(&self, revision: &Revision, copy: &Function) -> bool {
        let (edit, old, fixed) = (&revision.edits[self.edit], &*revision.old.function, &*revision.new.function);
        let mut swaps = edit
            .hunks
            .iter()
            .filter(|hunk| hunk.old.len() == 1 && hunk.new.len() == 1 && old.tokens[hunk.old.start].is_name());
        swaps.any(|hunk| {
            let (wrong, right) = (Words::at(old, hunk.old.start), Words::at(fixed, hunk.new.start));
            self.tokens[hunk.old.start].is_some_and(|own| Words::at(copy, own) == wrong)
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
    match edit.longest_old(old) {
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

//! Whether a copy already does what an edit adds, perhaps in another form or further up.

use itertools::Itertools;

use super::kind::EditKind;
use super::names::Counterpart;
use super::{Revision, Site};
use crate::flow::Graph;
use crate::snapshot::Located;
use crate::syntax::{Function, Kind, Role, TokenKind};
use crate::words::Words;

/// Statements this close to the place count wherever control flows.
const NEARBY: usize = 5;

impl Site {
    /// Whether the copy has the edit's longest new statement more often than the old version had.
    pub(super) fn has_new_form(&self, revision: &Revision, copy: &Located) -> bool {
        let (edit, old, fixed) = (&revision.edits[self.edit], &*revision.old.function, &*revision.new.function);
        let longest = edit.new.iter().copied().max_by_key(|&at| fixed.statements[at].token_count());
        let Some(longest) = longest.filter(|&at| fixed.statements[at].token_count() >= 5) else { return false };
        let in_copy =
            fixed.token_indices(longest).iter().map(|&at| match self.counterpart(revision, copy, at as usize) {
                Counterpart::Own(own) => own.text,
                _ => fixed.tokens[at as usize].text,
            });
        let in_copy = in_copy.collect_vec();
        let has_it = |&at: &usize| copy.function.tokens_of(at).map(|token| token.text).eq(in_copy.iter().copied());
        let had_it = |&at: &usize| {
            old.tokens_of(at).map(|token| token.text).eq(fixed.tokens_of(longest).map(|token| token.text))
        };
        (1..copy.function.statements.len()).filter(has_it).count() > (1..old.statements.len()).filter(had_it).count()
    }

    /// Whether the copy has all the words that the edit brings into its function, wherever they stand.
    pub(super) fn has_its_words(&self, revision: &Revision, copy: &Function) -> bool {
        let added = revision.edits[self.edit].added(&revision.new.function);
        let mut words =
            added.filter(|it| it.is_vocabulary() && it.is_name() && !revision.old.function.mentions(it.text));
        words.clone().next().is_some() && words.all(|word| copy.mentions(word.text))
    }

    /// Whether the edit removes one of two equal statements, and the copy has only the one that stays.
    pub(super) fn has_no_surplus(&self, revision: &Revision, copy: &Function) -> bool {
        let (edit, old, fixed) = (&revision.edits[self.edit], &*revision.old.function, &*revision.new.function);
        let count =
            |function: &Function, wording| function.statements.iter().filter(|it| it.wording == wording).count();
        let wording = old.statements[self.anchor].wording;
        let stays = count(fixed, wording);
        edit.kind == EditKind::Removal
            && stays < count(old, wording)
            && count(copy, copy.statements[self.statement].wording) <= stays
    }

    /// Whether a variable that the edit frees or tests gets its value in another way in the copy, as from
    /// the stack, from `new` or from a `try`. It may then need neither.
    pub(super) fn has_other_origin(&self, revision: &Revision, copy: &Located) -> bool {
        let (edit, old, fixed) = (&revision.edits[self.edit], &*revision.old.function, &*revision.new.function);
        let added = edit.added_indices().filter(|&at| fixed.tokens[at].is_private());
        let variables = added.filter_map(|at| match self.counterpart(revision, copy, at) {
            Counterpart::Own(own) => Some((revision.old_token(&fixed.tokens[at])?.text, own.text)),
            _ => None,
        });
        matches!(edit.kind, EditKind::Guard | EditKind::Release)
            && variables.unique().any(|(theirs, ours)| {
                match (origin(old, theirs, self.anchor), origin(&copy.function, ours, self.statement)) {
                    (Some((_, true)), _) | (None, _) => false,
                    (Some((theirs, _)), Some((ours, false))) => {
                        theirs != ours
                            && !Words::of(&theirs).overlaps(&Words::of(&ours))
                            && !(theirs.ends_with("alloc") && ours.ends_with("alloc"))
                    }
                    (Some(_), _) => true,
                }
            })
    }

    /// The copy is covered if more of its statements speak of the edit's names than the old version's did.
    /// A test counts if it lies on every path to the place, in whatever way it compares those names.
    pub(super) fn is_covered(&self, revision: &Revision, copy: &Located) -> bool {
        let (edit, old, fixed) = (&revision.edits[self.edit], &*revision.old.function, &*revision.new.function);
        let is_guard = matches!(edit.kind, EditKind::Guard | EditKind::Condition);
        let is_added = |at: &usize| edit.hunks.iter().any(|hunk| hunk.new.contains(at));
        let added_names = |statement: usize| {
            let added = fixed.token_indices(statement).iter().map(|&at| at as usize).filter(is_added);
            let names =
                added.filter(|&at| fixed.tokens[at].kind == TokenKind::Name && fixed.tokens[at].role != Role::Type);
            names.filter(|&at| !matches!(self.counterpart(revision, copy, at), Counterpart::Taken)).collect_vec()
        };
        let statements = edit.new.iter().copied().filter(|&at| !is_guard || is_test(fixed, at));
        let Some(mut names) = statements.map(added_names).find(|names| !names.is_empty()) else { return false };
        let is_variable = |&at: &usize| matches!(fixed.tokens[at].role, Role::Local(_) | Role::Field);
        if is_guard && names.iter().any(is_variable) {
            names.retain(|at| is_variable(at) || fixed.tokens[*at].role == Role::Callee);
        }
        let in_old = names
            .iter()
            .map(|&at| revision.old_token(&fixed.tokens[at]).unwrap_or(&fixed.tokens[at]).text)
            .collect_vec();
        let in_copy = names.iter().map(|&at| match self.counterpart(revision, copy, at) {
            Counterpart::Own(own) => own.text,
            _ => fixed.tokens[at].text,
        });
        let reach = if edit.old.is_empty() || is_guard { NEARBY } else { 0 };
        let count = |function: &Function, place: usize, names: &[u32]| {
            let speaks = |&at: &usize| names.iter().all(|&name| function.tokens_of(at).any(|token| token.text == name));
            let speaking =
                (1..function.statements.len()).filter(|&at| !is_guard || is_test(function, at)).filter(speaks);
            let (near, far): (Vec<_>, Vec<_>) = speaking.partition(|at| at.abs_diff(place) <= reach);
            let edges = (is_guard && !far.is_empty()).then(|| Graph::of(function).statement_edges(function));
            near.len()
                + far.iter().filter(|&&test| edges.as_ref().is_some_and(|edges| edges.dominates(test, place))).count()
        };
        count(&copy.function, self.statement, &in_copy.collect_vec()) > count(old, self.anchor, &in_old)
    }
}

fn is_test(function: &Function, statement: usize) -> bool {
    let own = &function.statements[statement];
    let checks = || {
        let mut callees = function.tokens_of(statement).filter(|token| token.role == Role::Callee);
        callees.next().is_some_and(|name| {
            ["check", "require", "verify", "validate"]
                .iter()
                .any(|word| function.source.display(name).to_lowercase().contains(word))
        })
    };
    matches!(own.kind, Kind::If | Kind::While | Kind::DoWhile | Kind::For) || (own.kind == Kind::Expression && checks())
}

/// What is called in the last assignment to a variable up to a statement, and whether a `try` closes it.
fn origin(function: &Function, variable: u32, place: usize) -> Option<(String, bool)> {
    let assignment = |at: usize| {
        let tokens = function.tokens_of(at).collect_vec();
        let sign = tokens.windows(2).position(|pair| pair[0].text == variable && function.source.is(pair[1], "="))?;
        Some((
            tokens[sign + 1..]
                .iter()
                .find(|token| token.role == Role::Callee || function.source.is(token, "new"))
                .copied(),
            at,
        ))
    };
    let (maker, at) = (1..=place).rev().find_map(assignment)?;
    Some((function.source.display(maker?).into_owned(), function.statements[at].kind == Kind::Try))
}

//! Cuts the difference between two versions of a function into edits.

use std::ops::Range;
use std::sync::OnceLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::kind::EditKind;
use crate::align::Alignment;
use crate::finding::Place;
use crate::snapshot::Located;
use crate::syntax::{Function, Role, Token, TokenKind, hash_of};
use crate::words::Words;

pub struct Revision {
    pub old: Located,
    pub new: Located,
    /// The old version is on the left.
    pub alignment: Alignment,
    /// The tokens that both versions have: each one's index in the old, then in the new.
    pub kept: Vec<(usize, usize)>,
    pub edits: Vec<Edit>,
    old_words: OnceLock<Words>,
}

/// Tokens of the old version, and those that replace them.
#[derive(Clone, Debug)]
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Hunks that touch, or that open and close the same bracket.
pub struct Edit {
    pub hunks: Vec<Hunk>,
    /// The old statements that it changes. If it only adds statements, this is empty and starts where they go.
    pub old: Range<usize>,
    /// The new statements that it changes or adds.
    pub new: Vec<usize>,
    pub kind: EditKind,
}

impl Revision {
    pub fn new(old: Located, new: Located) -> Self {
        let (before, after) = (&*old.function, &*new.function);
        let alignment = Alignment::whole(before, after);
        // A variable that is renamed where it is declared is the same variable.
        let declarations: FxHashMap<usize, usize> =
            alignment.token_pairs(before, after, |_, _| true).into_iter().collect();
        let kept = alignment.token_pairs(before, after, |a, b| match (before.tokens[a].role, after.tokens[b].role) {
            _ if before.tokens[a].text == after.tokens[b].text => true,
            (Role::Local(a), Role::Local(b)) => declarations.get(&(a as usize)) == Some(&(b as usize)),
            (a, b) => a == Role::Label && b == Role::Label && before.tokens.len() == after.tokens.len(),
        });
        let edits = edits(before, after, &alignment, &kept);
        Self { old, new, alignment, kept, edits, old_words: OnceLock::new() }
    }

    /// The words of all names in the old version.
    pub fn old_words(&self) -> &Words {
        self.old_words.get_or_init(|| Words::among(&self.old.function, &self.old.function.tokens))
    }

    /// The old version's token for a name of the new one, if it had that name.
    pub fn old_token(&self, new: &Token) -> Option<&Token> {
        let (before, after) = (&self.old.function, &self.new.function);
        let is_same =
            |token: &Token| token.role == new.role && (token.text == new.text || matches!(new.role, Role::Local(_)));
        let kept = self.kept.iter().find(|&&(_, at)| is_same(&after.tokens[at])).map(|&(at, _)| &before.tokens[at]);
        kept.or_else(|| {
            before.tokens.iter().find(|token| token.text == new.text && token.is_private() == new.is_private())
        })
    }

    /// The new version's statements at an edit. For a removal, that is the one that follows it.
    pub fn statements_of(&self, edit: usize) -> Range<usize> {
        let (edit, count) = (&self.edits[edit], self.new.function.statements.len());
        let before = self.alignment.pairs.iter().take_while(|pair| pair.left < edit.old.start).last();
        let following = before.map_or(0, |pair| pair.right + 1).min(count - 1);
        edit.new.first().zip(edit.new.last()).map_or(following..following + 1, |(&first, &last)| first..last + 1)
    }

    pub fn place_of(&self, edit: usize) -> Place {
        let statements = self.statements_of(edit);
        Place::of_bug(&self.new, statements.clone(), self.new.function.line_of(statements.start))
    }

    /// The old statements at an edit. Amending the fix leaves them alone, and a later fix
    /// finds them changed.
    pub fn landmark(&self, edit: usize) -> u64 {
        let edit = &self.edits[edit];
        let around = edit.old_surroundings().start..=edit.old.start;
        hash_of(around.filter_map(|at| self.old.function.statements.get(at)).map(|statement| statement.wording))
    }

    /// Whether `edits` holds the other end of every statement that this edit moves.
    pub fn moves_are_within(&self, edit: usize, edits: &[usize]) -> bool {
        let (old, new) = (&self.old.function, &self.new.function);
        let text = |token: &Token| token.text;
        let moves = |from: usize, to: usize| {
            let arrives = |was: usize| {
                self.edits[to].new.iter().any(|&is| new.tokens_of(is).map(text).eq(old.tokens_of(was).map(text)))
            };
            self.edits[from].old.clone().any(|was| old.statements[was].token_count() > 2 && arrives(was))
        };
        (0..self.edits.len())
            .all(|other| other == edit || edits.contains(&other) || !(moves(edit, other) || moves(other, edit)))
    }

    pub fn size(&self) -> usize {
        self.edits.iter().filter(|edit| edit.matters()).map(Edit::size).sum()
    }
}

impl Edit {
    pub fn matters(&self) -> bool {
        self.kind != EditKind::Cosmetic
    }

    pub fn removed<'a>(&self, old: &'a Function) -> impl Iterator<Item = &'a Token> + Clone {
        self.hunks.iter().flat_map(|hunk| &old.tokens[hunk.old.clone()])
    }

    pub fn added<'a>(&self, new: &'a Function) -> impl Iterator<Item = &'a Token> + Clone {
        self.added_indices().map(|at| &new.tokens[at])
    }

    pub fn added_indices(&self) -> impl Iterator<Item = usize> + Clone {
        self.hunks.iter().flat_map(|hunk| hunk.new.clone())
    }

    pub fn size(&self) -> usize {
        self.hunks.iter().map(|hunk| hunk.old.len() + hunk.new.len()).sum()
    }

    pub fn longest_old(&self, old: &Function) -> Option<usize> {
        self.old.clone().rev().max_by_key(|&at| old.statements[at].token_count())
    }

    /// The old statements that it changes, or the two between which it inserts.
    pub fn old_surroundings(&self) -> Range<usize> {
        if self.old.is_empty() { self.old.start - 1..self.old.start + 1 } else { self.old.clone() }
    }
}

fn edits(before: &Function, after: &Function, alignment: &Alignment, kept: &[(usize, usize)]) -> Vec<Edit> {
    let bodies = (before.nodes[before.body()].tokens().start, after.nodes[after.body()].tokens().start);
    let anchors = kept.iter().copied().filter(|&(a, b)| a > bodies.0 && b > bodies.1);
    let anchors = [bodies].into_iter().chain(anchors).chain([(before.tokens.len(), after.tokens.len())]);
    let hunks = anchors.tuple_windows().map(|(from, to)| Hunk { old: from.0 + 1..to.0, new: from.1 + 1..to.1 });
    let (old_owners, new_owners) = (before.token_owners(), after.token_owners());

    let mut edits: Vec<Edit> = Vec::new();
    let mut open = 0;
    for hunk in hunks.filter(|hunk| !hunk.old.is_empty() || !hunk.new.is_empty()) {
        let (mut old, new) = (statements_at(&old_owners, &hunk.old), statements_at(&new_owners, &hunk.new));
        // Tokens put before a statement may be part of it, as the `*` of `*p = 0`.
        if old.is_empty()
            && !new.is_empty()
            && alignment.pair_of(old.start).is_some_and(|pair| pair.right == new.end - 1)
        {
            old.end += 1;
        }
        let opens = |tokens: &[Token]| -> i32 {
            let step = |token: &Token| match token.kind {
                TokenKind::OpenBrace | TokenKind::OpenParen => 1,
                TokenKind::CloseBrace | TokenKind::CloseParen => -1,
                _ => 0,
            };
            tokens.iter().map(step).sum()
        };
        let is_continued = open != 0 || edits.last().is_some_and(|last| old.start <= last.old.end);
        open += opens(&after.tokens[hunk.new.clone()]) - opens(&before.tokens[hunk.old.clone()]);
        match edits.last_mut().filter(|_| is_continued) {
            Some(last) => {
                // A closing brace further down does not make the statements before it part of the edit.
                if !old.is_empty() {
                    last.old = if last.old.is_empty() {
                        old
                    } else {
                        last.old.start.min(old.start)..last.old.end.max(old.end)
                    };
                }
                last.new.extend(new);
                last.hunks.push(hunk);
            }
            None => edits.push(Edit { hunks: vec![hunk], old, new: new.collect(), kind: EditKind::Cosmetic }),
        }
    }
    for edit in &mut edits {
        edit.new.sort_unstable();
        edit.new.dedup();
        edit.kind = EditKind::of(edit, before, after);
    }
    edits
}

/// The statements that own these tokens, or the one that an empty range lies inside.
fn statements_at(owners: &[Option<usize>], tokens: &Range<usize>) -> Range<usize> {
    let next = owners.get(tokens.end).copied().flatten();
    let surrounding = next.filter(|_| owners[tokens.start - 1] == next);
    match owners[tokens.clone()].iter().flatten().copied().chain(surrounding).minmax().into_option() {
        Some((first, last)) => first..last + 1,
        None => {
            let following = owners[..tokens.start].iter().flatten().max().map_or(1, |last| last + 1);
            following..following
        }
    }
}

//! The one-to-one map between the names of two aligned functions.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::statement::Sides;
use crate::syntax::{Role, Token};

/// What is renamed as one. A field and a local variable of the same name are renamed apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Symbol {
    Local(u32),
    Field(u32),
    Other(u32),
}

impl Symbol {
    fn of(token: &Token) -> Self {
        match token.role {
            Role::Local(declaration) => Self::Local(declaration),
            Role::Field => Self::Field(token.text),
            _ => Self::Other(token.text),
        }
    }
}

#[derive(Clone)]
pub struct NameMap {
    /// Each left name's partner, a token of the right side that spells it, and the pair's votes.
    partners: FxHashMap<Symbol, (Symbol, usize, u32)>,
    /// For each name that differs, the first pair of tokens where it does.
    pub renames: Vec<(usize, usize)>,
}

impl NameMap {
    /// Each pair of aligned names is a vote, and the pairings with the most votes are taken first.
    pub(super) fn elect(sides: Sides, token_pairs: &[(usize, usize)]) -> Self {
        let mut votes: FxHashMap<(Symbol, Symbol), (u32, (usize, usize))> = FxHashMap::default();
        for &(left, right) in token_pairs {
            let (a, b) = (&sides.left.tokens[left], &sides.right.tokens[right]);
            if a.is_name() && b.is_name() {
                votes.entry((Symbol::of(a), Symbol::of(b))).or_insert((0, (left, right))).0 += 1;
            }
        }
        let mut map = Self { partners: FxHashMap::default(), renames: Vec::new() };
        let mut taken = FxHashSet::default();
        for ((a, b), (count, (left, right))) in
            votes.into_iter().sorted_by_key(|&(_, (count, first))| (Reverse(count), first))
        {
            if !map.partners.contains_key(&a) && taken.insert(b) {
                map.partners.insert(a, (b, right, count));
                if sides.left.tokens[left].text != sides.right.tokens[right].text {
                    map.renames.push((left, right));
                }
            }
        }
        map.renames.sort_unstable();
        map
    }

    /// Whether two aligned tokens are the same but for a renaming. Literals and types may change freely.
    pub fn explains(&self, left: &Token, right: &Token) -> bool {
        left.text == right.text
            || left.is_literal()
            || right.is_literal()
            || (left.role == Role::Type && right.role == Role::Type)
            || self.partners.get(&Symbol::of(left)).is_some_and(|&(partner, ..)| partner == Symbol::of(right))
    }

    /// A token of the right side with the name that stands for this one, and how often it does.
    pub fn counterpart(&self, left: &Token) -> Option<(usize, u32)> {
        self.partners.get(&Symbol::of(left)).map(|&(_, token, votes)| (token, votes))
    }
}

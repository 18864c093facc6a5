//! Labels for training and measuring: what a fix did to the tokens of a function.

use itertools::Itertools;

use super::Operation;
use super::paths::is_candidate;
use crate::align::Alignment;
use crate::syntax::Function;

pub struct Difference {
    /// Tokens of the buggy function, each of which may be a suspect.
    pub edits: Vec<(usize, Operation)>,
    /// The tokens of each side that have no equal on the other, punctuation included.
    pub removed: Vec<usize>,
    pub added: Vec<usize>,
}

impl Difference {
    /// Statement trees are paired first, and then their tokens. What is left between two pairs is one edit.
    pub fn between(buggy: &Function, fixed: &Function) -> Self {
        let is_same = |a: usize, b: usize| buggy.tokens[a].text == fixed.tokens[b].text;
        let kept = Alignment::whole(buggy, fixed).token_pairs(buggy, fixed, is_same);
        let owners = (buggy.token_owners(), fixed.token_owners());
        let mut difference = Self { edits: Vec::new(), removed: Vec::new(), added: Vec::new() };
        let mut next = (0, 0);
        for (a, b) in kept.into_iter().chain([(buggy.tokens.len(), fixed.tokens.len())]) {
            let (mut old, mut new) = (next.0..a, next.1..b);
            next = (a + 1, b + 1);
            // Two statements that were too unlike to be paired may still begin or end alike.
            while !old.is_empty() && !new.is_empty() && is_same(old.start, new.start) {
                (old.start, new.start) = (old.start + 1, new.start + 1);
            }
            while !old.is_empty() && !new.is_empty() && is_same(old.end - 1, new.end - 1) {
                (old.end, new.end) = (old.end - 1, new.end - 1);
            }
            let candidates = old.clone().filter(|&at| is_candidate(buggy, at)).collect_vec();
            let adds_candidate = new.clone().any(|at| is_candidate(fixed, at));
            let operation = if adds_candidate { Operation::Update } else { Operation::Delete };
            difference.edits.extend(candidates.iter().map(|&at| (at, operation)));
            let moves_brackets =
                old.clone().any(|at| owners.0[at].is_some()) || new.clone().any(|at| owners.1[at].is_some());
            if candidates.is_empty() && (adds_candidate || moves_brackets) {
                let continues = !new.is_empty() && new.start > 0 && owners.1[new.start - 1] == owners.1[new.start];
                difference.edits.extend(anchor(buggy, old.start, continues).map(|at| (at, Operation::Insert)));
            }
            difference.removed.extend(old);
            difference.added.extend(new);
        }
        difference.edits = difference.edits.into_iter().unique().collect();
        difference
    }
}

/// The candidate that an insertion before `place` is marked at: the one before it if it continues a statement, and
/// otherwise the one after it.
fn anchor(function: &Function, place: usize, continues: bool) -> Option<usize> {
    let before = (0..place).rfind(|&at| is_candidate(function, at));
    let after = (place..function.tokens.len()).find(|&at| is_candidate(function, at));
    if continues { before.or(after) } else { after.or(before) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::{Language, parse_functions};

    fn edits(buggy: &str, fixed: &str) -> String {
        let parse = |body| parse_functions(Language::C, &format!("int f(int a, int b) {{ {body} }}")).remove(0);
        let (buggy, fixed) = (parse(buggy), parse(fixed));
        let edits = Difference::between(&buggy, &fixed).edits;
        edits.iter().map(|&(at, operation)| format!("{} {}", operation.name(), buggy.display([at]))).join(", ")
    }

    #[test]
    fn a_fix_is_labelled_at_the_tokens_that_it_touches() {
        assert_eq!(edits("if (a < b) g(a); return 0;", "if (a <= b) g(b); return 0;"), "update <, update a");
        assert_eq!(edits("return !g(a);", "return g(a);"), "delete !");
        assert_eq!(edits("h(); return g(a);", "return g(a);"), "delete h");
        assert_eq!(edits("return g(a);", "return g(a + 1);"), "insert a");
        assert_eq!(edits("h(); g(a);", "h(); if (!b) { return 1; } g(a);"), "insert g");
        assert_eq!(edits("if (a) g();", "if (a) { g(); }"), "");
    }
}

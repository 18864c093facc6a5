//! What the rest of the file writes in the same surroundings as a token.

use rustc_hash::FxHashMap;

use crate::locate::paths::class;
use crate::locate::subject::Subject;
use crate::locate::symbols::{Symbols, rough};
use crate::syntax::{Token, hash_of};

/// How many tokens before and after make the surroundings.
const SURROUNDINGS: [(usize, usize); 6] = [(0, 0), (2, 0), (0, 2), (4, 0), (0, 4), (2, 2)];

pub fn describe(subject: &Subject, symbols: &mut [Symbols]) {
    for ((before, after), size) in SURROUNDINGS.into_iter().zip(0..) {
        let surroundings = |at: usize| {
            let (left, right) = (&subject.tokens[at.saturating_sub(before)..at], &subject.tokens[at + 1..]);
            hash_of(left.iter().chain(right.iter().take(after)).map(|token: &Token| token.text))
        };
        // How often each of the function's surroundings occurs, and how often with each token in them.
        let mut totals: FxHashMap<u64, usize> = subject.span.clone().map(|at| (surroundings(at), 0)).collect();
        let mut counts: FxHashMap<(u64, u32), usize> = FxHashMap::default();
        for (at, token) in subject.tokens.iter().enumerate() {
            let key = surroundings(at);
            if let Some(total) = totals.get_mut(&key) {
                *total += 1;
                *counts.entry((key, token.text)).or_default() += 1;
            }
        }
        for ((at, token), symbols) in subject.span.clone().zip(&subject.function.tokens).zip(&mut *symbols) {
            let key = surroundings(at);
            let (same, total) = (counts[&(key, token.text)], totals[&key]);
            match size {
                0 => symbols.add("in file", [class(token), rough(same), u32::from(subject.has_neighbours())]),
                _ if total == 1 => {}
                _ => symbols
                    .add("habit", [size, rough(same - 1).min(5), rough(total - same).min(5), token.is_name().into()]),
            }
        }
    }
}

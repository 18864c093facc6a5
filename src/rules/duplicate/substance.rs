//! Whether a copy holds enough logic that sharing it would pay. Reviewers take a short idiom for noise, however exact.

use itertools::Itertools;

use super::matching::{Match, Size};
use crate::align::Relation;
use crate::noise;
use crate::snapshot::Located;
use crate::syntax::Kind;

/// An algorithm is worth sharing at a smaller size than a run of calls.
const MIN_LOOP_TOKENS: usize = 45;
const MIN_LOOP_VOCABULARY: f32 = 0.8;
const MIN_WORTH: f32 = 8.2;
const SHORT_LINES: u32 = 20;

pub fn is_substantial(copy: &Located, found: &Match) -> bool {
    // A rewrite shares few tokens, and has been weighed by its steps.
    if found.alignment.clone_type == Some(4) {
        return true;
    }
    let (function, original, alignment) = (&*copy.function, &*found.original.function, &found.alignment);
    let pairs = || alignment.pairs.iter().filter(|pair| pair.left > 0);
    // A pasted block's variables need not be declared where it lands, which would change its wording.
    let unchanged = pairs().filter_map(|pair| {
        let (own, theirs) = (&function.statements[pair.left], &original.statements[pair.right]);
        (pair.relation == Relation::Same || own.wording == theirs.wording).then_some(own)
    });
    let tokens: usize = unchanged.unique_by(|own| own.wording).map(|own| own.token_count()).sum();
    let has_loop = pairs().any(|pair| {
        matches!(function.statements[pair.left].kind, Kind::For | Kind::ForEach | Kind::While | Kind::DoWhile)
    });

    // A short method that a type must have anyway, or that has its own twist, would not get shorter by sharing.
    let is_short = alignment.is_whole() && Size::of(function, alignment.left.clone()).lines < SHORT_LINES;
    if is_short && noise::is_override(copy) {
        return false;
    }
    if has_loop && tokens >= MIN_LOOP_TOKENS && alignment.shared_vocabulary >= MIN_LOOP_VOCABULARY {
        return true;
    }
    let words = pairs().flat_map(|pair| pair.token_pairs(function, original)).filter_map(|(own, theirs)| {
        let own = &function.tokens[own];
        (own.is_vocabulary() && own.text == original.tokens[theirs].text).then_some(own.text)
    });
    // The weights are a logistic fit to judged findings.
    let worth = 0.65 * (tokens as f32).ln_1p()
        + 1.3 * (words.unique().count() as f32).ln_1p()
        + 2.6 * alignment.shared_vocabulary;
    worth >= MIN_WORTH && !(is_short && alignment.clone_type == Some(3))
}

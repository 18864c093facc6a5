//! When two functions that share few tokens are still one function, written twice.

use crate::align::{Alignment, Correspondence};

/// From this score on, the model finds two functions related.
pub const RELATED_SCORE: f32 = 0.45;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// Much of each has a counterpart in the other.
    Resemblance,
    /// They take the same steps, on the same things.
    Rewrite,
}

/// What the canonical form must add to the likeness of the tokens. With less, a pair is an edited copy.
const MIN_GAIN: f32 = 0.08;

impl Likeness {
    /// Whether it is a clone of type 4, given how alike its tokens are.
    pub fn is_type_4(self, found: &Correspondence, tokens: &Alignment) -> bool {
        self == Self::Rewrite && found.similarity >= tokens.similarity + MIN_GAIN
    }

    /// `None` unless the model and the correspondence agree.
    pub fn of(found: &Correspondence, score: f32) -> Option<Self> {
        if score < RELATED_SCORE || found.similarity < 0.4 {
            return None;
        }
        // Where the match lies in the helpers of both, it is the helpers that are alike, and they are compared too.
        let weight = |counts: fn(usize, usize) -> bool| {
            found
                .links
                .iter()
                .filter(|link| counts(link.left.member, link.right.member))
                .map(|link| link.weight)
                .sum::<usize>()
        };
        if 2 * weight(|left, right| left > 0 && right > 0) > weight(|_, _| true) {
            return None;
        }
        let is_rewrite = found.similarity >= 0.8 && found.shared_vocabulary >= 0.7 && found.substance >= 24;
        Some(if is_rewrite { Self::Rewrite } else { Self::Resemblance })
    }
}

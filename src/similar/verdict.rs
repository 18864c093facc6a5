//! When two functions that share few tokens are still one function, written twice. docs/rewrites.md states the same
//! for users.

use crate::align::{Alignment, Correspondence, Link};

/// From this score on, the model finds two functions related.
pub const RELATED_SCORE: f32 = 0.4;

const RESEMBLING_SIMILARITY: f32 = 0.35;
const REWRITE_SIMILARITY: f32 = 0.75;
const REWRITE_VOCABULARY: f32 = 0.8;
/// What the canonical form must add to the likeness of the tokens. With less, a pair is an edited copy.
const MIN_GAIN: f32 = 0.08;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// Much of each has a counterpart in the other.
    Resemblance,
    /// They take the same steps, on the same things.
    Rewrite,
}

impl Likeness {
    /// `None` unless the model and the correspondence agree.
    pub fn of(found: &Correspondence, score: f32) -> Option<Self> {
        if score < RELATED_SCORE || found.similarity < RESEMBLING_SIMILARITY || lies_in_helpers(found) {
            return None;
        }
        let is_rewrite = found.similarity >= REWRITE_SIMILARITY && found.shared_vocabulary >= REWRITE_VOCABULARY;
        Some(if is_rewrite { Self::Rewrite } else { Self::Resemblance })
    }

    /// Whether it is a clone of type 4, given how alike its tokens are.
    pub fn is_type_4(self, found: &Correspondence, tokens: &Alignment) -> bool {
        self == Self::Rewrite && found.similarity >= tokens.similarity + MIN_GAIN
    }
}

/// Then it is those helpers that are alike, and they are compared too. The left side is the new one, and may have
/// been split up further.
fn lies_in_helpers(found: &Correspondence) -> bool {
    let weight = |counts: &dyn Fn(&Link) -> bool| {
        found.links.iter().filter(|link| counts(link)).map(|link| link.weight).sum::<usize>() as f32
    };
    let all = weight(&|_| true);
    weight(&|link| link.left.member > 0 && link.right.member > 0) > 0.5 * all
        || (1..found.left.members.len()).any(|helper| weight(&|link| link.left.member == helper) > 0.85 * all)
        || (1..found.right.members.len()).any(|helper| weight(&|link| link.right.member == helper) > 0.6 * all)
}

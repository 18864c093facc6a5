//! How much a duplicate matters to a reviewer. docs/rules/duplicate.md states the same rules for users.

use super::matching::Size;
use crate::align::Alignment;
use crate::finding::Level;
use crate::noise;
use crate::snapshot::Located;

const MIN_BODY_TOKENS: usize = 20;

#[derive(Clone, Copy)]
pub struct Verdict {
    /// The level that the code earns, wherever it stands.
    pub merit: Level,
    pub confidence: f32,
}

impl Verdict {
    /// `None` if the likeness is no duplicate at all.
    pub fn of(copy: &Located, alignment: &Alignment, size: Size, is_in_same_function: bool) -> Option<Self> {
        let is_edited = alignment.clone_type? == 3;
        let (similarity, vocabulary) = (alignment.similarity, alignment.shared_vocabulary);
        // The rows of a table all match each other.
        let is_own_row = is_in_same_function && noise::is_table(&copy.function, alignment);
        if is_own_row || (is_edited && vocabulary < 0.25 && similarity < 0.9) {
            return None;
        }
        let is_close = match (is_edited, alignment.is_whole()) {
            (false, true) => vocabulary >= 0.8 || size.tokens >= 100,
            (false, false) => vocabulary >= 0.85 || (vocabulary >= 0.6 && size.tokens >= 120),
            (true, _) => {
                (similarity >= 0.85 && vocabulary >= 0.75 && size.tokens >= 80)
                    || (similarity >= 0.8 && vocabulary >= 0.65 && size.tokens >= 150)
            }
        };
        // A long header can lift a stub over the size floor.
        let is_stub = copy.function.body_tokens().len() < MIN_BODY_TOKENS;
        let merit = if is_stub {
            Level::Note
        } else if !is_edited && alignment.is_whole() && !size.is_short() {
            Level::Error
        } else if is_close {
            Level::Warning
        } else {
            Level::Note
        };
        Some(Self { merit, confidence: similarity * (1.0 + vocabulary) / 2.0 })
    }
}

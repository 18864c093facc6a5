//! How much a duplicate matters to a reviewer. docs/rules/duplicate.md states the same rules for users.

use itertools::Itertools;

use super::matching::Size;
use crate::align::Alignment;
use crate::finding::Level;
use crate::snapshot::Located;

const ERROR_LINES: u32 = 20;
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
        let shapes = alignment.pairs.iter().map(|pair| copy.function.statements[pair.left].shape).unique().count();
        // Rows of one or two forms are a table written as statements, and match any other such table.
        let is_table = alignment.pairs.len() >= 6 && shapes <= 2 + usize::from(alignment.is_whole());
        if (is_table && is_in_same_function) || (is_edited && vocabulary < 0.25 && similarity < 0.9) {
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
        let merit = if is_stub || (is_table && vocabulary < 0.9) {
            Level::Note
        } else if !is_edited && alignment.is_whole() && size.lines >= ERROR_LINES {
            Level::Error
        } else if is_close {
            Level::Warning
        } else {
            Level::Note
        };
        Some(Self { merit, confidence: similarity * (1.0 + vocabulary) / 2.0 })
    }
}

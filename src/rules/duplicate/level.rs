//! How much a duplicate matters to a reviewer. docs/rules/duplicate.md states the same rules for users.

use super::matching::Size;
use crate::align::Alignment;
use crate::finding::Level;
use crate::noise;
use crate::snapshot::Located;
use crate::syntax::Token;

const MIN_BODY_TOKENS: usize = 20;
/// One other callee or type could be a parameter of a shared function.
const MAX_OTHER_THINGS: usize = 1;

#[derive(Clone, Copy)]
pub struct Verdict {
    /// The level that the code earns, wherever it stands.
    pub merit: Level,
    pub confidence: f32,
    /// Whether it is a whole function of type 1 or 2 that works with the same things as its original, or all but one.
    pub is_only_renamed: bool,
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
        let is_only_renamed =
            !is_edited && alignment.is_whole() && count_other_things(copy, alignment) <= MAX_OTHER_THINGS;
        let merit = if is_stub {
            Level::Note
        } else if is_only_renamed && !size.is_short() {
            Level::Error
        } else if is_close {
            Level::Warning
        } else {
            Level::Note
        };
        Some(Self { merit, confidence: similarity * (1.0 + vocabulary) / 2.0, is_only_renamed })
    }
}

/// The callees, fields, types and constants that the body uses in place of others. A name is another thing if its file
/// has a further use for it, and otherwise is taken for a renaming.
fn count_other_things(Located { function, file, .. }: &Located, alignment: &Alignment) -> usize {
    let uses = |tokens: &[Token], name: &Token| tokens.iter().filter(|token| token.text == name.text).count();
    let renamed = alignment.names.renames.iter().map(|&(own, _)| &function.tokens[own]);
    renamed
        .filter(|name| !name.is_private() && !function.source.is(name, &function.name))
        .filter(|name| {
            uses(function.body_tokens(), name) > 0 && uses(&file.tokens, name) > uses(&function.tokens, name)
        })
        .count()
}

//! How much a duplicate matters to a reviewer. docs/rules/duplicate.md states the same rules for users.

use rustc_hash::FxHashSet;

use super::matching::Size;
use crate::align::Alignment;
use crate::finding::Level;
use crate::noise;
use crate::snapshot::Located;
use crate::syntax::Function;

const MIN_BODY_TOKENS: usize = 20;
/// One other callee or type could be a parameter of a shared function.
const MAX_OTHER_THINGS: usize = 1;

#[derive(Clone, Copy)]
pub struct Verdict {
    /// The level that the code earns, wherever it stands.
    pub merit: Level,
    pub confidence: f32,
    /// Whether it is a whole function that does just what its original does, under whatever names.
    pub is_only_renamed: bool,
}

impl Verdict {
    /// `None` if the likeness is no duplicate at all. `new_names` are those that the change declares.
    pub fn of(
        copy: &Located,
        original: &Function,
        alignment: &Alignment,
        size: Size,
        new_names: &FxHashSet<u32>,
    ) -> Option<Self> {
        let is_edited = alignment.clone_type? == 3;
        let (similarity, vocabulary) = (alignment.similarity, alignment.shared_vocabulary);
        // The rows of a table all match each other.
        let is_own_row = std::ptr::eq(&*copy.function, original) && noise::is_table(&copy.function, alignment);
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
        let is_only_renamed = !is_edited
            && alignment.is_whole()
            && count_other_things(&copy.function, original, alignment, new_names) <= MAX_OTHER_THINGS;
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

/// The callees, fields, types and constants that the copy uses in place of others. One that the change declares, in
/// place of an older one, was renamed along with the copy.
fn count_other_things(
    copy: &Function,
    original: &Function,
    alignment: &Alignment,
    new_names: &FxHashSet<u32>,
) -> usize {
    let in_body = |name: u32| copy.body_tokens().iter().any(|token| token.text == name);
    let renames = alignment.names.renames.iter().map(|&(own, theirs)| (&copy.tokens[own], &original.tokens[theirs]));
    renames
        .filter(|(own, _)| !own.is_private() && in_body(own.text) && !copy.source.is(own, &copy.name))
        .filter(|(own, theirs)| !new_names.contains(&own.text) || new_names.contains(&theirs.text))
        .count()
}

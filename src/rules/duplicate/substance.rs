//! Whether a copy holds enough logic that a reviewer would ask for it to be shared. A short idiom is noise, however
//! exact, and so is code that a project plainly keeps in parallel. docs/rules/duplicate.md states the same for users.

use bstr::ByteSlice;
use itertools::Itertools;

use super::cause::Paste;
use super::matching::{self, Size};
use crate::align::Relation;
use crate::noise;
use crate::rules::Context;
use crate::snapshot::Located;
use crate::syntax::Kind;
use crate::words::Words;

const MIN_WORTH: f32 = 8.5;
/// An exact function or loop is worth a comment from this size on.
const MIN_PASTED_TOKENS: usize = 45;
const MAX_COUNTED_BRANCHES: usize = 6;

pub fn is_substantial(context: &Context, paste: &Paste) -> bool {
    let (copy, best) = (paste.subject.located, paste.best());
    let (function, original, alignment) = (&*copy.function, &*best.original.function, &best.alignment);
    // A rewrite shares few tokens, and has been weighed by its steps.
    if alignment.clone_type == Some(4) {
        return true;
    }
    // A short method that a type must have anyway would not get shorter by sharing.
    if alignment.is_whole() && Size::of(function, alignment.left.clone()).is_short() && noise::is_override(copy) {
        return false;
    }
    let pairs = || alignment.pairs.iter().filter(|pair| pair.left > 0);
    // A pasted block's variables need not be declared where it lands, which would change its wording.
    let unchanged = pairs().filter_map(|pair| {
        let (own, theirs) = (&function.statements[pair.left], &original.statements[pair.right]);
        (pair.relation == Relation::Same || own.wording == theirs.wording).then_some(own)
    });
    let tokens: usize = unchanged.unique_by(|own| own.wording).map(|own| own.token_count()).sum();
    let branches = pairs().filter(|pair| function.statements[pair.left].kind == Kind::If).count();

    let older = paste.matches.iter().filter(|found| matching::was_there(context, found));
    let older_files = older.map(|found| found.original_id.file).unique().count();
    // Nothing varies in an exact or renamed function, so it is no variant in a family.
    let may_be_a_variant = !alignment.is_whole() || alignment.clone_type == Some(3);
    let signs_of_intent = [
        (may_be_a_variant && older_files >= 2, 0.9),
        (may_be_a_variant && copy.path != best.original.path && are_named_alike(copy, &best.original), 0.7),
        (!matching::was_there(context, best), 0.6),
        (noise::is_example(&copy.path), 1.2),
    ];
    let has_loop = pairs().any(|pair| function.statements[pair.left].kind.is_loop());
    let is_plain_paste = alignment.clone_type == Some(1)
        && tokens >= MIN_PASTED_TOKENS
        && signs_of_intent.iter().all(|(holds, _)| !holds);
    // The weights are rounded from a logistic fit to judged findings, except that of examples, which were too few.
    let worth = 1.5 * (tokens as f32).ln_1p()
        + 0.5 * (branches.min(MAX_COUNTED_BRANCHES) as f32).ln_1p()
        + 1.6 * alignment.shared_vocabulary
        - signs_of_intent.iter().filter(|(holds, _)| *holds).map(|(_, weight)| weight).sum::<f32>();
    worth >= MIN_WORTH || (is_plain_paste && (alignment.is_whole() || has_loop))
}

/// Whether half of the words in the two files' names are the same, as in `render_gl.c` and `render_gles.c`.
fn are_named_alike(one: &Located, other: &Located) -> bool {
    let [one, other] = [one, other].map(|located| {
        let name = located.path.rsplit_str("/").next().unwrap_or_default();
        Words::of(&name.split_str(".").next().unwrap_or_default().to_str_lossy())
    });
    4 * one.iter().filter(|word| other.has_any(&[word])).count() >= one.iter().chain(other.iter()).count()
}

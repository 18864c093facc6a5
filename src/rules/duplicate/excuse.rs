//! Why a true copy may still be noise. docs/rules/duplicate.md states the same for users.

use itertools::Itertools;

use super::cause::Paste;
use super::matching::{self, Match};
use crate::finding::{HeldBack, Level};
use crate::noise;
use crate::rules::Context;
use crate::snapshot::Located;

/// Two files that have this many functions of the same names are kept parallel on purpose.
const MIN_NAMESAKES: usize = 4;
/// A table with more of the same words than this has the same rows too.
const MAX_TABLE_VOCABULARY: f32 = 0.9;

pub fn find(context: &Context, paste: &Paste) -> Option<HeldBack> {
    let (copy, best) = (paste.subject.located, paste.best());
    let all_originals = |are: &dyn Fn(&Located) -> bool| paste.matches.iter().all(|found| are(&found.original));
    if let Some(noise) = noise::of_function(copy, Some(context.attributes)) {
        Some(noise)
    } else if noise::is_table(&copy.function, &best.alignment)
        && best.alignment.shared_vocabulary < MAX_TABLE_VOCABULARY
    {
        Some(HeldBack::Table)
    } else if all_originals(&noise::is_deprecated) && !noise::is_deprecated(copy) {
        // The original stays only until its callers have followed.
        Some(HeldBack::Moved)
    } else if paste.level < Level::Error && all_originals(&|it| noise::is_test(&it.path, Some(context.attributes))) {
        Some(HeldBack::Test)
    } else {
        follows_a_family(context, paste).then_some(HeldBack::Family)
    }
}

/// An exact or only renamed copy is no variant, since nothing in it varies.
fn follows_a_family(context: &Context, paste: &Paste) -> bool {
    let copy = paste.subject.located;
    if paste.matches.iter().any(|found| found.alignment.clone_type < Some(3)) {
        return false;
    }
    let members = paste
        .matches
        .iter()
        .filter(|found| matching::was_there(context, found) && is_counterpart(copy, found))
        .collect_vec();
    let wordings =
        members.iter().map(|found| found.original.function.statements[1..].iter().map(|it| it.wording).collect_vec());
    wordings.unique().count() >= 2 || members.iter().any(|found| are_parallel_files(context, copy, &found.original))
}

/// Variants are alike as a whole, or do the same job under the same name.
fn is_counterpart(copy: &Located, found: &Match) -> bool {
    let is_same_function = copy.path == found.original.path && copy.ordinal == found.original.ordinal;
    !is_same_function && (found.alignment.is_whole() || copy.function.name == found.original.function.name)
}

/// Only the functions that the copy's file already had count, so a file that is pasted whole is not excused.
fn are_parallel_files(context: &Context, copy: &Located, original: &Located) -> bool {
    let file = context.snapshot.id_of(copy).file;
    let theirs: rustc_hash::FxHashSet<&String> = original.file.definitions.iter().map(|it| &it.name).collect();
    let ours =
        copy.file.definitions.iter().enumerate().filter(|&(at, _)| !context.is_added(file, at)).map(|(_, it)| &it.name);
    let (shared, others): (Vec<_>, Vec<_>) = ours.unique().partition(|name| theirs.contains(name));
    copy.path != original.path && shared.len() >= MIN_NAMESAKES.max(others.len())
}

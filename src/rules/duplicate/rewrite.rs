//! Type 4: a new function that does what another does, in other words.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::level::Verdict;
use super::matching::Match;
use crate::align::Alignment;
use crate::finding::Level;
use crate::noise;
use crate::rules::{Context, Subject};
use crate::similar::{Likeness, Relative};
use crate::snapshot::{FunctionId, Located};
use crate::syntax::{Function, Kind, Role, Token, TokenKind};
use crate::words::Words;

/// The matching terms that a rewrite needs: few if it has all the original's words, and more if not.
const MIN_SUBSTANCE: usize = 30;
const MIN_LOOSE_SUBSTANCE: usize = 45;
/// A share that counts as all.
const NEARLY_ALL: f32 = 0.95;
const MIN_LOOSE_CONFIDENCE: f32 = 0.8;

pub fn relative<'a>(subject: &'a Subject, id: FunctionId) -> Option<&'a Relative> {
    subject.relatives.iter().find(|relative| relative.id == id)
}

/// `tokens` aligns the two functions from end to end.
pub fn judge(subject: &Subject, relative: &Relative, tokens: Alignment) -> Option<Match> {
    let found = &relative.correspondence;
    let is_rewrite = relative.likeness.is_type_4(found, &tokens) && deserves_a_comment(relative);
    let confidence = confidence(relative);
    subject.floors.admits_likeness(Some(4), found.similarity).then(|| Match {
        original: found.right.root().clone(),
        original_id: relative.id,
        alignment: tokens.rewritten(found),
        verdict: Verdict {
            merit: if is_rewrite { Level::Warning } else { Level::Note },
            confidence,
            is_only_renamed: false,
        },
    })
}

/// The likeness of the steps, by that of all else: to the model, and in what the two call and name.
fn confidence(Relative { correspondence: found, score, .. }: &Relative) -> f32 {
    found.similarity * (score + found.shared_vocabulary) / 2.0
}

/// A comment helps where one function could be called in place of the other. An override, an example, a function for
/// other types and one of a mirrored module are variants on purpose. So is one that is named after its original, if it
/// calls other things or stands in the same file.
fn deserves_a_comment(relative: &Relative) -> bool {
    let found = &relative.correspondence;
    let (copy, original) = (found.left.root(), found.right.root());
    let is_named_alike = Words::of(&copy.function.name).overlaps(&Words::of(&original.function.name));
    let has_its_words = found.shared_vocabulary >= NEARLY_ALL;
    let is_variant = noise::is_override(copy)
        || noise::is_example(&copy.path)
        || takes(&copy.function) != takes(&original.function)
        || are_in_mirrored_modules(copy, original)
        || (copy.path == original.path && (is_named_alike || !has_its_words || found.similarity < NEARLY_ALL));
    let is_sure = match has_its_words {
        true => found.substance >= MIN_SUBSTANCE,
        false => {
            !is_named_alike && found.substance >= MIN_LOOSE_SUBSTANCE && confidence(relative) >= MIN_LOOSE_CONFIDENCE
        }
    };
    relative.likeness == Likeness::Rewrite && is_sure && !is_variant
}

/// As two back ends are: in two folders, with several functions of the same names, or two if the files are namesakes too.
fn are_in_mirrored_modules(copy: &Located, original: &Located) -> bool {
    let [ours, theirs] =
        [copy, original].map(|it| it.file.definitions.iter().map(|function| &function.name).collect::<FxHashSet<_>>());
    let least = if copy.file_name() == original.file_name() { 2 } else { 4 };
    copy.folder() != original.folder() && ours.intersection(&theirs).count() >= least
}

/// The named types of each parameter, in any order. All numbers are alike.
fn takes(function: &Function) -> Vec<Vec<u32>> {
    let is_named_type = |token: &&Token| {
        token.role == Role::Type && token.kind == TokenKind::Name && !is_integer(function.source.text(token))
    };
    let types = |node: usize| {
        function.tokens[function.nodes[node].tokens()].iter().filter(is_named_type).map(|it| it.text).collect()
    };
    let parameters = function.children(Function::HEADER).filter(|&child| function.nodes[child].kind == Kind::Parameter);
    parameters.map(types).sorted().collect()
}

/// `size_t`, `uint8_t` and the like.
fn is_integer(name: &[u8]) -> bool {
    name.ends_with(b"_t") && [&b"size"[..], b"ssize", b"int", b"uint"].iter().any(|start| name.starts_with(start))
}

/// Whether the subject is a helper of a new function that is, with it, a rewrite of the same original. That is one
/// cause, and is reported at the caller.
pub fn is_part_of_one(context: &Context, subject: &Subject, found: &Match) -> bool {
    let callers = context.subjects.iter().filter(|other| other.id != subject.id);
    let mut rewrites =
        callers.filter_map(|caller| relative(caller, found.original_id)).filter(|it| deserves_a_comment(it));
    found.verdict.merit < Level::Error && rewrites.any(|it| it.correspondence.left.position(subject.located).is_some())
}

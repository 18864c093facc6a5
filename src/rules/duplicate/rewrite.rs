//! Type 4: a new function that does what another does, in other words.

use itertools::Itertools;

use super::level::Verdict;
use super::matching::Match;
use crate::align::Alignment;
use crate::finding::Level;
use crate::noise;
use crate::rules::{Context, Subject};
use crate::similar::{Likeness, Relative};
use crate::snapshot::{FunctionId, Located};
use crate::syntax::{Function, Kind, Language, Role, Token, TokenKind};
use crate::words::Words;

/// The matching terms that a rewrite needs: few if it is close, and more if it is not.
const MIN_SUBSTANCE: usize = 30;
const MIN_LOOSE_SUBSTANCE: usize = 45;
const CLOSE_SIMILARITY: f32 = 0.9;
const SAME_FILE_SIMILARITY: f32 = 0.95;
const MIN_CONFIDENCE: f32 = 0.8;
const CLOSE_KINSHIP: f32 = 0.9;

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

fn confidence(relative: &Relative) -> f32 {
    relative.correspondence.similarity * kinship(relative)
}

/// How alike the two are apart from their steps: to the model, and in what they call and name.
fn kinship(relative: &Relative) -> f32 {
    (relative.score + relative.correspondence.shared_vocabulary) / 2.0
}

/// A comment helps where one function could be called in place of the other. An override, an example, a function
/// for other types, and one that is named after its neighbour in the file are variants on purpose.
fn deserves_a_comment(relative: &Relative) -> bool {
    let found = &relative.correspondence;
    let (copy, original) = (found.left.root(), found.right.root());
    let is_named_alike = || Words::of(&copy.function.name).overlaps(&Words::of(&original.function.name));
    let is_close = found.similarity.min(found.shared_vocabulary) >= SAME_FILE_SIMILARITY;
    let is_variant = noise::is_override(copy)
        || noise::is_example(&copy.path)
        || takes(&copy.function) != takes(&original.function)
        || (copy.path == original.path && (!is_close || is_named_alike()));
    let least = if found.similarity >= CLOSE_SIMILARITY { MIN_SUBSTANCE } else { MIN_LOOSE_SUBSTANCE };
    let is_sure = confidence(relative) >= MIN_CONFIDENCE || kinship(relative) >= CLOSE_KINSHIP;
    let is_at_hand = copy.folder() == original.folder() || is_open_to_all(original);
    relative.likeness == Likeness::Rewrite && is_at_hand && is_sure && !is_variant && found.substance >= least
}

/// Whether any other module could call it. One that keeps it to itself would have to be coupled first.
fn is_open_to_all(Located { function, path, .. }: &Located) -> bool {
    let says = |word| function.tokens_of(0).any(|token| function.source.is(token, word));
    match function.language {
        Language::Java => says("public") && says("static"),
        Language::C => !says("static") || path.ends_with(b".h"),
    }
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

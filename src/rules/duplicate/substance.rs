//! Whether a copy holds enough logic of its own that a reviewer would ask for it to be shared. The project's idioms are
//! noise, however exact, and so is code that it plainly keeps in parallel. docs/rules/duplicate.md states the same for users.

use anyhow::Result;
use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::cause::Paste;
use super::matching::Size;
use crate::align::{Pair, Relation};
use crate::index::Index;
use crate::index::fingerprint::{self, Fingerprint};
use crate::noise;
use crate::rules::Context;
use crate::snapshot::Located;
use crate::syntax::{Kind, Role, Statement, TokenKind};
use crate::words::Words;

const MIN_WORTH: f32 = 6.2;
/// For a long function that matches its original from end to end.
const MIN_WORTH_OF_TWIN: f32 = 5.5;
/// With fewer unchanged tokens nothing is worth a comment, and with as many an exact function or loop is.
const MIN_TOKENS: usize = 45;
const MAX_COUNTED_BRANCHES: usize = 6;
/// A statement that so many functions have is an idiom.
const MIN_USERS_OF_IDIOM: usize = 4;

/// How many functions have each of the pastes' statements. Those of the change do not count, since to paste a block
/// ten times makes no idiom of it.
pub struct Usage(FxHashMap<Fingerprint, usize>);

impl Usage {
    pub fn of<'a>(pastes: impl Iterator<Item = &'a Paste<'a>>, context: &Context, index: &Index) -> Result<Self> {
        let variants = pastes.filter(|paste| !paste.best().verdict.is_only_renamed);
        let holders = index.holders(variants.flat_map(unchanged).filter_map(fingerprint::of_wording))?;
        let older = |all: Vec<_>| all.into_iter().filter(|&id| context.subject(id).is_none()).count();
        Ok(Self(holders.into_iter().map(|(print, all)| (print, older(all))).collect()))
    }

    /// At least the original. A statement without a fingerprint only computes with its own variables, and is no idiom.
    fn users(&self, statement: &Statement) -> usize {
        fingerprint::of_wording(statement).and_then(|print| self.0.get(&print)).map_or(1, |&count| count.max(1))
    }
}

pub fn is_substantial(context: &Context, paste: &Paste, usage: &Usage) -> bool {
    let (copy, alignment) = (paste.subject.located, &paste.best().alignment);
    let function = &*copy.function;
    // A rewrite shares few tokens, and has been weighed by its steps.
    if alignment.clone_type == Some(4) {
        return true;
    }
    let is_short = Size::of(function, alignment.left.clone()).is_short();
    // A short method that a type must have anyway would not get shorter by sharing.
    if alignment.is_whole() && is_short && noise::is_override(copy) {
        return false;
    }
    let kept = unchanged(paste).collect_vec();
    let tokens: usize = kept.iter().map(|own| own.token_count()).sum();
    let branches = kept.iter().filter(|own| own.kind == Kind::If).count().min(MAX_COUNTED_BRANCHES);
    let users = |own: &Statement| if paste.best().verdict.is_only_renamed { 1 } else { usage.users(own) };
    let telling = kept.iter().filter(|own| own.token_count() >= fingerprint::MIN_WORDING_TOKENS);
    let rare_statements: f32 = telling.map(|own| (users(own) as f32).sqrt().recip()).sum();
    let idioms = kept.iter().filter(|own| users(own) >= MIN_USERS_OF_IDIOM);
    let idiom_share = idioms.map(|own| own.token_count()).sum::<usize>() as f32 / tokens.max(1) as f32;
    let intent = signs_of_intent(context, paste);

    let has_loop = alignment.pairs.iter().any(|pair| function.statements[pair.left].kind.is_loop());
    let is_plain_paste =
        alignment.clone_type == Some(1) && (alignment.is_whole() || has_loop) && idiom_share < 0.5 && intent == 0.0;
    // These weights, and those of the signs, are rounded from a logistic fit to judged findings.
    let worth = 0.5 * (tokens as f32).ln_1p()
        + 0.45 * (longest_run(paste) as f32).ln_1p()
        + 0.8 * rare_statements.ln_1p()
        + 0.35 * (branches as f32).ln_1p()
        - idiom_share
        - intent;
    let is_long_twin = alignment.is_whole() && alignment.clone_type < Some(3) && !is_short;
    tokens >= MIN_TOKENS && (worth >= if is_long_twin { MIN_WORTH_OF_TWIN } else { MIN_WORTH } || is_plain_paste)
}

/// The copy's statements that have the original's words, each wording once.
fn unchanged<'a>(paste: &'a Paste) -> impl Iterator<Item = &'a Statement> {
    let statements = &paste.subject.located.function.statements;
    unchanged_pairs(paste).map(|pair| &statements[pair.left]).unique_by(|own| own.wording)
}

fn unchanged_pairs<'a>(paste: &'a Paste) -> impl Iterator<Item = &'a Pair> {
    let (own, theirs) = (&paste.subject.located.function.statements, &paste.best().original.function.statements);
    // A pasted block's variables need not be declared where it lands, which would change its wording.
    let is_kept =
        |pair: &&Pair| pair.relation == Relation::Same || own[pair.left].wording == theirs[pair.right].wording;
    paste.best().alignment.pairs.iter().filter(|pair| pair.left > 0).filter(is_kept)
}

/// The tokens of the longest stretch that could be lifted out as it is.
fn longest_run(paste: &Paste) -> usize {
    let (statements, pairs) = (&paste.subject.located.function.statements, unchanged_pairs(paste).collect_vec());
    let runs = pairs.chunk_by(|a, b| (a.left + 1, a.right + 1) == (b.left, b.right));
    runs.map(|run| run.iter().map(|pair| statements[pair.left].token_count()).sum()).max().unwrap_or_default()
}

/// The weight of all that says the two are kept apart on purpose.
fn signs_of_intent(context: &Context, paste: &Paste) -> f32 {
    let (copy, best) = (paste.subject.located, paste.best());
    let (function, original, alignment) = (&*copy.function, &best.original, &best.alignment);
    let (is_in_same_file, is_namesake) = (copy.path == original.path, function.name == original.function.name);
    // Nothing varies in an exact or renamed function, so it is no variant in a family, however large that is.
    let may_be_a_variant = !best.verdict.is_only_renamed;
    let is_type =
        |at: usize| function.tokens[at].role == Role::Type || function.tokens[at].kind == TokenKind::Primitive;
    let signs = [
        (may_be_a_variant && !is_in_same_file && copy.file_name() == original.file_name(), 2.0),
        (may_be_a_variant && !is_in_same_file && are_named_alike(copy, original), 0.4),
        (may_be_a_variant && Words::of(&function.name).differs_in_one(&Words::of(&original.function.name)), 0.5),
        (is_in_same_file && is_namesake && copy.ordinal != original.ordinal, 1.0),
        (alignment.names.renames.iter().any(|&(own, _)| is_type(own)), 0.6),
        (may_be_a_variant && is_in_new_module(context, paste), 0.8),
        (noise::is_example(&copy.path), 1.5),
    ];
    signs.iter().filter(|(holds, _)| *holds).map(|(_, weight)| weight).sum()
}

/// A file of several functions, all of them new, is often modelled on another.
fn is_in_new_module(context: &Context, paste: &Paste) -> bool {
    let count = paste.subject.located.file.definitions.len();
    count >= 3 && (0..count).all(|ordinal| context.is_added(paste.subject.id.file, ordinal))
}

/// Whether half of the words in the two files' names are the same, as in `render_gl.c` and `render_gles.c`.
fn are_named_alike(one: &Located, other: &Located) -> bool {
    let [one, other] = [one, other]
        .map(|located| Words::of(&located.file_name().split_str(".").next().unwrap_or_default().to_str_lossy()));
    4 * one.iter().filter(|word| other.has_any(&[word])).count() >= one.iter().chain(other.iter()).count()
}

//! Looks through two parallel pieces of code for the one name that did not follow the others.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::parallel::Parallel;

use crate::rules::Subject;
use crate::rules::words::{Substitution, Words};
use crate::snapshot::Located;
use crate::syntax::{Function, Role, Token, TokenKind, hash_text};

const MIN_SIMILARITY: f32 = 0.9;
/// How many statements on either side count as near the slip.
const NEAR: usize = 3;
/// With one renaming to go by, this many tokens near it must run parallel.
const MIN_TOKENS_FOR_ONE_FOLLOWER: usize = 18;

pub struct Slip {
    pub statement: usize,
    /// The name left behind, and the same name in the source.
    pub token: usize,
    pub source_token: usize,
    pub source_statement: usize,
    pub should_be: String,
    /// One renaming that shows the pattern: a token of the subject, and the source's.
    pub example: (usize, usize),
    /// How many names follow the pattern.
    pub followers: usize,
}

/// The names that a file uses, by their words.
pub struct Spellings(FxHashMap<Words, Vec<String>>);

impl Spellings {
    pub fn of(located: &Located) -> Self {
        let names =
            located.file.tokens.iter().filter(|token| token.kind == TokenKind::Name).unique_by(|token| token.text);
        let names = names.map(|token| located.file.source.display(token).into_owned());
        Self(names.map(|name| (Words::of(&name), name)).into_group_map().into_iter().collect())
    }

    /// The one written in the style of `like`.
    fn find(&self, words: &Words, like: &str) -> Option<&String> {
        let style =
            |name: &str| (name.starts_with(char::is_uppercase), name.len() > 1 && !name.contains(char::is_lowercase));
        self.0.get(words)?.iter().find(|name| style(name) == style(like))
    }
}

struct NamePair {
    statement: (usize, usize),
    token: (usize, usize),
    is_renamed: bool,
}

pub fn slips<'a>(subject: &Subject, parallel: &Parallel, spellings: impl Fn() -> &'a Spellings) -> Vec<Slip> {
    let (function, source) = (&*subject.located.function, &*parallel.source.function);
    let mut pairs = Vec::new();
    for pair in &parallel.alignment.pairs {
        let names = pair
            .token_pairs(function, source)
            .filter(|&(a, b)| function.tokens[a].kind == TokenKind::Name && source.tokens[b].kind == TokenKind::Name);
        pairs.extend(names.map(|(a, b)| NamePair {
            statement: (pair.left, pair.right),
            token: (a, b),
            is_renamed: function.tokens[a].text != source.tokens[b].text,
        }));
    }
    let (renamed, unchanged): (Vec<_>, Vec<_>) = pairs.iter().partition(|pair| pair.is_renamed);
    let is_open = |pair: &&NamePair| {
        let (own, other) = pair.statement;
        parallel.focus.contains(&own)
            && subject.change.is_novel[own]
            && function.statements[own].shape == source.statements[other].shape
    };
    if parallel.alignment.similarity < MIN_SIMILARITY || renamed.is_empty() || !unchanged.iter().any(is_open) {
        return Vec::new();
    }
    let words = |function: &Function, at: usize| Words::of(&function.source.display(&function.tokens[at]));
    let patterns = renamed.iter().filter_map(|pair| {
        Some((Substitution::between(&words(source, pair.token.1), &words(function, pair.token.0))?, *pair))
    });
    let patterns = patterns.into_group_map();
    let unchanged = unchanged.into_iter().map(|pair| (pair, words(function, pair.token.0))).collect_vec();

    let mut slips = Vec::new();
    for (pattern, followers) in patterns.iter().sorted_by_key(|(_, followers)| followers[0].token) {
        let left_behind = unchanged.iter().filter_map(|(pair, name)| {
            let spelling = function.source.display(&function.tokens[pair.token.0]);
            let words = pattern.apply(name)?;
            Some((*pair, spellings().find(&words, &spelling)?))
        });
        let Ok((pair, should_be)) = left_behind.exactly_one() else { continue };

        if !is_open(&pair) || !may_replace(subject.located, pair.token.0, should_be) {
            continue;
        }
        let distance =
            |other: &NamePair| if other.statement.0 == 0 { 1 } else { other.statement.0.abs_diff(pair.statement.0) };
        let nearest = followers.iter().min_by_key(|other| distance(other)).expect("a pattern comes from a renaming");
        let distractions = patterns
            .iter()
            .filter(|(other, pairs)| *other != pattern && pairs.iter().any(|pair| distance(pair) <= NEAR))
            .count();
        let near = parallel
            .alignment
            .pairs
            .iter()
            .filter(|other| other.left > 0 && other.left.abs_diff(pair.statement.0) <= NEAR);
        let is_whole_copy = !parallel.is_same_function && function.shape() == source.shape();
        let is_same_name = |other: &&NamePair| source.tokens[other.token.1].text == source.tokens[pair.token.1].text;
        // The old name of a variable now means something outside the function.
        let has_escaped = source.tokens[pair.token.1].is_private() && !function.tokens[pair.token.0].is_private();
        let is_convincing = match followers[..] {
            // In a copy of a whole function, other renamings distract from nothing.
            _ if is_whole_copy
                && followers.iter().copied().filter(is_same_name).count() >= if has_escaped { 1 } else { 3 } =>
            {
                true
            }
            // The function's own name says what it is for.
            [only] if only.statement.0 == 0 => {
                function.tokens[only.token.0].role == Role::Callee && is_whole_copy && distractions == 0
            }
            [_] => {
                near.map(|other| function.statements[other.left].token_count()).sum::<usize>()
                    >= MIN_TOKENS_FOR_ONE_FOLLOWER
                    && distance(nearest) <= 2
                    && distractions <= 1
                    && words(function, pair.token.0).overlaps(&Words::of(should_be))
            }
            _ => distractions <= 3 && (distance(nearest) <= 2 || followers.len() > 2),
        };
        // Where the source uses both names, they play two parts, and neither stands for the other.
        let source_has_both = parallel
            .alignment
            .right
            .clone()
            .flat_map(|at| source.tokens_of(at))
            .any(|token| source.source.is(token, should_be));
        // Rows that go through every combination are no slips of one another.
        let repeats_a_row =
            followers.len() == 1 && would_repeat_a_row(function, pair.statement.0, pair.token.0, should_be);
        let is_terse = should_be.len() == 1 && followers.len() < 3;
        if is_convincing && !source_has_both && !repeats_a_row && !is_terse {
            slips.push(Slip {
                statement: pair.statement.0,
                source_statement: pair.statement.1,
                token: pair.token.0,
                source_token: pair.token.1,
                should_be: should_be.clone(),
                example: nearest.token,
                followers: followers.len(),
            });
        }
    }
    slips
}

/// Whether a name of the file could stand where this token does.
fn may_replace(located: &Located, at: usize, name: &str) -> bool {
    let (function, file) = (&located.function, &located.file);
    let wrong = &function.tokens[at];
    let is_member = |tokens: &[Token], at: usize| at > 0 && tokens[at - 1].kind == TokenKind::Dot;
    let is_called =
        |tokens: &[Token], at: usize| tokens.get(at + 1).is_some_and(|next| next.kind == TokenKind::OpenParen);
    let is_local = function.tokens[..at].iter().any(|token| token.is_private() && function.source.is(token, name));
    match wrong.role {
        Role::Type | Role::None => false,
        Role::Local(declared) if declared as usize == at => false,
        Role::Local(_) | Role::Label => is_local,
        // A function that calls its sibling is no slip for not calling itself.
        Role::Callee if name == function.name && !is_member(&function.tokens, at) => false,
        Role::Global if is_local => true,
        _ => (0..file.tokens.len()).any(|other| {
            file.source.is(&file.tokens[other], name)
                && is_called(&file.tokens, other) == is_called(&function.tokens, at)
                && !(wrong.role == Role::Field && is_local && !is_member(&file.tokens, other))
        }),
    }
}

fn would_repeat_a_row(function: &Function, statement: usize, wrong: usize, name: &str) -> bool {
    let corrected =
        |&at: &u32| if at as usize == wrong { hash_text(name.as_bytes()) } else { function.tokens[at as usize].text };
    let corrected = function.token_indices(statement).iter().map(corrected).collect_vec();
    (1..function.statements.len())
        .any(|other| function.tokens_of(other).map(|token| token.text).eq(corrected.iter().copied()))
}

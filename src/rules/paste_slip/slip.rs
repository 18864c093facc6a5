//! Looks through two parallel pieces of code for the one name that did not follow the others.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::correction;
use super::parallel::Parallel;
use crate::rules::Subject;
use crate::snapshot::Located;
use crate::syntax::TokenKind;
use crate::words::{Substitution, Words};

const MIN_SIMILARITY: f32 = 0.9;
/// How many statements on either side count as near the slip.
pub const NEAR: usize = 3;

/// Two names in the same place of the subject and of its source.
#[derive(Clone, Copy)]
pub struct NamePair {
    pub statement: usize,
    pub token: usize,
    pub source_statement: usize,
    pub source_token: usize,
}

pub struct Slip {
    pub left_behind: NamePair,
    pub should_be: String,
    /// The names that do follow the pattern, the nearest first.
    pub followers: Vec<NamePair>,
    /// The strings that follow it, the nearest first. One of the two lists may be empty.
    pub labels: Vec<NamePair>,
}

impl Slip {
    /// The nearest change that the name should have followed.
    pub fn example(&self) -> NamePair {
        *self.followers.first().or(self.labels.first()).expect("a pattern has an example")
    }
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

pub fn slips<'a>(subject: &Subject, parallel: &Parallel, spellings: impl Fn() -> &'a Spellings) -> Vec<Slip> {
    if parallel.alignment.similarity < MIN_SIMILARITY {
        return Vec::new();
    }
    let (function, source) = (&*subject.located.function, &*parallel.source.function);
    let pairs = parallel.alignment.pairs.iter().flat_map(|pair| {
        let (statement, source_statement) = (pair.left, pair.right);
        pair.token_pairs(function, source).map(move |(token, source_token)| NamePair {
            statement,
            token,
            source_statement,
            source_token,
        })
    });
    let are = |kind, pair: &NamePair| {
        function.tokens[pair.token].kind == kind && source.tokens[pair.source_token].kind == kind
    };
    let is_kept = |pair: &NamePair| function.tokens[pair.token].text == source.tokens[pair.source_token].text;
    // A string that changes may spell the name that should have changed with it.
    let telling = pairs.filter(|pair| are(TokenKind::Name, pair) || (are(TokenKind::String, pair) && !is_kept(pair)));
    let (unchanged, renamed): (Vec<_>, Vec<_>) = telling.partition(is_kept);
    let is_open = |pair: &NamePair| {
        parallel.focus.contains(&pair.statement)
            && subject.change.is_novel[pair.statement]
            && function.statements[pair.statement].shape == source.statements[pair.source_statement].shape
    };
    if renamed.is_empty() || !unchanged.iter().any(is_open) {
        return Vec::new();
    }

    let pattern_of = |pair: &NamePair| {
        Substitution::between(&Words::at(source, pair.source_token), &Words::at(function, pair.token))
    };
    let patterns = renamed.into_iter().filter_map(|pair| Some((pattern_of(&pair)?, pair))).into_group_map();
    let unchanged = unchanged.into_iter().map(|pair| (pair, Words::at(function, pair.token))).collect_vec();
    let slip_of = |(pattern, examples): (&Substitution, &Vec<NamePair>)| {
        let left_behind = unchanged.iter().filter_map(|(pair, name)| {
            let wanted = pattern.apply(name)?;
            Some((*pair, spellings().find(&wanted, &function.source.display(&function.tokens[pair.token]))?))
        });
        let (left_behind, should_be) = left_behind.exactly_one().ok().filter(|(pair, _)| is_open(pair))?;
        let nearest = examples.iter().copied().sorted_by_key(|other| other.distance_to(left_behind));
        let (followers, labels) = nearest.partition(|pair| are(TokenKind::Name, pair));
        let slip = Slip { left_behind, should_be: should_be.clone(), followers, labels };
        let is_near = |pairs: &[NamePair]| {
            pairs.iter().any(|pair| are(TokenKind::Name, pair) && pair.distance_to(left_behind) <= NEAR)
        };
        let distractions = patterns.iter().filter(|(other, pairs)| *other != pattern && is_near(pairs)).count();
        (slip.is_a_mistake(function, parallel, distractions)
            && correction::fits(subject.located, &slip, &parallel.source))
        .then_some(slip)
    };
    patterns.iter().sorted_by_key(|(_, examples)| examples[0].token).filter_map(slip_of).collect()
}

impl NamePair {
    /// In statements. The header speaks for the whole function, so it is near everything.
    pub fn distance_to(self, other: Self) -> usize {
        if self.statement == 0 { 1 } else { self.statement.abs_diff(other.statement) }
    }
}

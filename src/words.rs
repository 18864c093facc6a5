//! Names as sequences of words, so that `minX` to `maxX` also says what becomes of `MIN_WIDTH`.

use heck::{ToLowerCamelCase, ToSnakeCase, ToUpperCamelCase};
use itertools::Itertools;

use crate::syntax::{Function, Token, TokenKind};

/// Words for which code is written side by side.
const COUNTERPARTS: [&str; 14] = [
    "x y z",
    "width height depth",
    "row col column",
    "left right top bottom",
    "min max",
    "low high",
    "lo hi",
    "first last",
    "start begin end",
    "in out",
    "src dst dest",
    "read write",
    "rx tx",
    "send recv",
];

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Words(Vec<String>);

/// The words by which two names differ.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Substitution {
    from: Words,
    to: Words,
}

impl Words {
    pub fn of(name: &str) -> Self {
        let snake = name.to_snake_case();
        let runs =
            snake.split('_').flat_map(|word| word.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()));
        Self(runs.map(|run| String::from_utf8_lossy(run).into_owned()).collect())
    }

    /// The words of one of a function's tokens.
    pub fn at(function: &Function, token: usize) -> Self {
        Self::of(&function.source.display(&function.tokens[token]))
    }

    /// The words of the names among a function's tokens.
    pub fn among<'a>(function: &Function, tokens: impl IntoIterator<Item = &'a Token>) -> Self {
        let names = tokens.into_iter().filter(|token| token.kind == TokenKind::Name).unique_by(|token| token.text);
        Self::of(&names.map(|token| function.source.display(token)).join(" "))
    }

    /// As `read_byte` and `read_short` do. Two names with nothing in common do not.
    pub fn differs_in_one(&self, other: &Self) -> bool {
        let has_one_more = |a: &Self, b: &Self| a.0.iter().filter(|word| !b.0.contains(word)).count() == 1;
        self.overlaps(other) && has_one_more(self, other) && has_one_more(other, self)
    }

    /// As `RX_LIMIT` is of `TX_LIMIT`.
    pub fn is_counterpart_of(&self, other: &Self) -> bool {
        Substitution::between(self, other).is_some_and(|Substitution { from, to }| {
            let are_both_in =
                |set: &&str| from.iter().chain(to.iter()).all(|word| set.split(' ').contains(word.as_str()));
            COUNTERPARTS.iter().any(are_both_in)
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = &String> {
        self.0.iter()
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.0.iter().any(|word| other.0.contains(word))
    }

    pub fn has_any(&self, list: &[&str]) -> bool {
        self.0.iter().any(|word| list.contains(&word.as_str()))
    }
}

impl Substitution {
    /// Where one name only adds words to the other, the substitution is of the whole name.
    pub fn between(from: &Words, to: &Words) -> Option<Self> {
        let (a, b) = (&from.0, &to.0);
        let prefix = a.iter().zip(b).take_while(|(a, b)| a == b).count();
        let suffix = a[prefix..].iter().rev().zip(b[prefix..].iter().rev()).take_while(|(a, b)| a == b).count();
        match (&a[prefix..a.len() - suffix], &b[prefix..b.len() - suffix]) {
            _ if a == b || a.is_empty() => None,
            ([], _) | (_, []) => Some(Self { from: from.clone(), to: to.clone() }),
            (from, to) => Some(Self { from: Words(from.into()), to: Words(to.into()) }),
        }
    }

    /// The ways in which the name might be spelled afterwards. Parts of words change too, as in `smtps`.
    pub fn respell(&self, name: &str) -> impl Iterator<Item = String> {
        let styles = |words: &Words| {
            let snake = words.0.iter().fold(String::new(), |text, word| {
                match text.is_empty() || word.starts_with(|c: char| c.is_ascii_digit()) {
                    true => text + word,
                    false => text + "_" + word,
                }
            });
            [snake.to_lower_camel_case(), snake.to_upper_camel_case(), snake.to_uppercase(), snake]
        };
        let pairs = styles(&self.from).into_iter().zip(styles(&self.to));
        pairs
            .filter(move |(from, _)| from.len() > 1 && name.contains(from))
            .map(move |(from, to)| name.replacen(&from, &to, 1))
    }

    /// What the name becomes, if it has the words that change, and not yet those that they change to.
    pub fn apply(&self, name: &Words) -> Option<Words> {
        let find = |part: &Words| name.0.windows(part.0.len().max(1)).position(|window| window == part.0);
        let at = find(&self.from).filter(|_| find(&self.to).is_none() || self.to.0.len() < self.from.0.len())?;
        Some(Words([&name.0[..at], &self.to.0, &name.0[at + self.from.0.len()..]].concat()))
    }
}

#[test]
fn a_substitution_carries_over_to_other_names_in_any_style() {
    let apply = |from, to, name| Substitution::between(&Words::of(from), &Words::of(to))?.apply(&Words::of(name));
    assert_eq!(apply("minX", "maxX", "MIN_WIDTH"), Some(Words::of("max_width")));
    assert_eq!(apply("SSLv2", "SSLv3", "USE_SSL_V2"), Some(Words::of("use_ssl_v3")));
    assert_eq!(apply("slice", "retainedSlice", "slice"), Some(Words::of("retainedSlice")));
    assert_eq!(apply("minX", "maxX", "minute"), None);
    assert_eq!(apply("minX", "maxX", "min_of_max"), None);
}

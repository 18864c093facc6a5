//! How well one statement matches another, before any map of names is known.

use itertools::Either;

use super::path::{best_gain, equal_ends, whole_path};
use crate::syntax::{Function, Kind, Token};

/// What one token is worth where it matches. Weights are whole numbers, so sums are exact.
pub const TOKEN: i32 = 10;
const RENAMED_LOCAL: i32 = 9;
const OTHER_WORD: i32 = 3;

/// Two huge statements, such as tables, are compared only at their ends.
const MAX_TOKEN_CELLS: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub left: &'a Function,
    pub right: &'a Function,
}

impl Sides<'_> {
    /// The weight of the tokens that match, if the two could be versions of one statement.
    pub fn matched_weight(self, left: usize, right: usize) -> Option<i32> {
        let (a, b) = (&self.left.statements[left], &self.right.statements[right]);
        let (shorter, longer) = (a.token_count().min(b.token_count()), a.token_count().max(b.token_count()));
        if a.shape != b.shape {
            let is_unrelated = a.vocabulary & b.vocabulary == 0 && a.vocabulary != 0 && b.vocabulary != 0;
            if family(a.kind) != family(b.kind) || is_unrelated || longer > 3 * shorter {
                return None;
            }
        }
        let (own, other) = (self.left.tokens_of(left).map(Word::of), self.right.tokens_of(right).map(Word::of));
        let matched = if a.shape == b.shape {
            own.zip(other).map(|(a, b)| a.weight(b)).sum()
        } else {
            let (own, other) = (self.left.token_indices(left), self.right.token_indices(right));
            let (a, b) = (|at: &u32| &self.left.tokens[*at as usize], |at: &u32| &self.right.tokens[*at as usize]);
            let (prefix, suffix) = equal_ends((own.len(), other.len()), |i, j| a(&own[i]).text == b(&other[j]).text);
            let (own, other) = (&own[prefix..own.len() - suffix], &other[prefix..other.len() - suffix]);
            let middle = || best_gain(own.iter().map(a).map(Word::of), other.iter().map(b).map(Word::of), Word::weight);
            TOKEN * (prefix + suffix) as i32 + if own.len() * other.len() <= MAX_TOKEN_CELLS { middle() } else { 0 }
        };
        (a.shape == b.shape || 4 * matched >= TOKEN * (shorter + longer) as i32).then_some(matched)
    }

    /// The indices of the tokens that stand for each other in two statements.
    pub fn token_pairs(self, left: usize, right: usize) -> impl Iterator<Item = (usize, usize)> {
        let (a, b) = (self.left.token_indices(left), self.right.token_indices(right));
        let positions = if self.left.statements[left].shape == self.right.statements[right].shape {
            Either::Left((0..a.len().min(b.len())).map(|at| (at, at)))
        } else {
            let weight =
                |i: usize, j: usize| weight(&self.left.tokens[a[i] as usize], &self.right.tokens[b[j] as usize]);
            let is_equal = |i, j| weight(i, j) == Some(TOKEN);
            Either::Right(whole_path((a.len(), b.len()), MAX_TOKEN_CELLS, is_equal, weight).into_iter())
        };
        positions.map(|(i, j)| (a[i] as usize, b[j] as usize))
    }

    pub fn have_same_text(self, left: usize, right: usize) -> bool {
        self.left.tokens_of(left).map(|token| token.text).eq(self.right.tokens_of(right).map(|token| token.text))
    }
}

fn weight(a: &Token, b: &Token) -> Option<i32> {
    Some(Word::of(a).weight(Word::of(b))).filter(|&weight| weight > 0)
}

/// What matching needs of a token.
#[derive(Clone, Copy)]
struct Word {
    text: u32,
    /// The most that it is worth beside another text.
    if_changed: i32,
}

impl Word {
    fn of(token: &Token) -> Self {
        let if_changed = match token.shape() {
            0 if token.is_private() => RENAMED_LOCAL,
            0 => OTHER_WORD,
            _ => 0,
        };
        Self { text: token.text, if_changed }
    }

    fn weight(self, other: Self) -> i32 {
        if self.text == other.text { TOKEN } else { self.if_changed.min(other.if_changed) }
    }
}

/// Kinds of statement that a small edit turns into one another.
fn family(kind: Kind) -> Kind {
    match kind {
        Kind::Declaration | Kind::Return | Kind::Yield | Kind::Unparsed => Kind::Expression,
        Kind::While | Kind::DoWhile => Kind::If,
        other => other,
    }
}

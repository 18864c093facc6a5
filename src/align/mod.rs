//! The aligner that every rule shares: which statements and names of two functions stand for each other.
//! Fingerprints and vectors only propose a pair. This decides, and explains.

mod correspondence;
mod names;
mod narrow;
mod path;
mod statement;
mod tokens;

use std::ops::Range;

use serde::Serialize;

use crate::syntax::{Function, Kind, Token};
pub use correspondence::{Correspondence, Link};
pub use names::NameMap;
use path::{best_path, whole_path};
use statement::{Sides, TOKEN};

/// Below this, two pieces of code are not called clones.
pub const MIN_SIMILARITY: f32 = 0.7;

/// In a block, what a token costs that differs within a statement, or whose statement is skipped. One
/// that matches gains 1.
const MISMATCH_COST: i32 = 3;
const SKIP_COST: i32 = 2;
/// A long inserted statement is still one edit.
const MAX_SKIPPED_TOKENS: usize = 12;

#[derive(Clone)]
pub struct Alignment {
    /// The statements covered on each side.
    pub left: Range<usize>,
    pub right: Range<usize>,
    pub pairs: Vec<Pair>,
    pub names: NameMap,
    /// The share of all tokens that match under the map of names.
    pub similarity: f32,
    /// The share of the callees, fields, types and literals that are the same word on both sides. Code
    /// that only has the same shape by chance has little of this.
    pub shared_vocabulary: f32,
    /// 1 for an exact copy, 2 for a renamed one, 3 for an edited one. A [`Correspondence`] can make it 4.
    pub clone_type: Option<u8>,
}

#[derive(Clone, Copy, Debug)]
pub struct Pair {
    pub left: usize,
    pub right: usize,
    pub relation: Relation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Relation {
    Same,
    Renamed,
    /// The same in the canonical form. Only a [`Correspondence`] finds this.
    Rewritten,
    Edited,
}

/// How a statement may take part in a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Eligibility {
    Counts,
    /// It may stand inside a block, but adds nothing to it.
    Neutral,
    Barred,
}

/// The share of a statement's tokens that its best match in another function has. It is far cheaper
/// than an alignment.
pub fn best_match(left: &Function, statement: usize, right: &Function) -> f32 {
    let weights =
        (1..right.statements.len()).filter_map(|other| Sides { left, right }.matched_weight(statement, other));
    weights.max().unwrap_or(0) as f32 / (TOKEN as usize * left.statements[statement].token_count().max(1)) as f32
}

impl Pair {
    /// The indices of the two statements' tokens that stand for each other.
    pub fn token_pairs<'a>(self, left: &'a Function, right: &'a Function) -> impl Iterator<Item = (usize, usize)> {
        Sides { left, right }.token_pairs(self.left, self.right)
    }
}

impl Alignment {
    /// Aligns two functions from end to end.
    pub fn whole(left: &Function, right: &Function) -> Self {
        let sides = Sides { left, right };
        let sizes = (left.statements.len(), right.statements.len());
        let body = if left.shape() == right.shape() && sizes.0 == sizes.1 {
            (1..sizes.0).map(|at| (at, at)).collect()
        } else {
            let align = |(rows, columns): narrow::Area| {
                let (top, side) = (rows.start, columns.start);
                let is_equal = |a: usize, b: usize| sides.have_same_text(top + a, side + b);
                let gain = |a, b| sides.matched_weight(top + a, side + b);
                let pairs = whole_path((rows.len(), columns.len()), usize::MAX, is_equal, gain);
                pairs.into_iter().map(move |(a, b)| (top + a, side + b))
            };
            narrow::parts(sides, (1..sizes.0, 1..sizes.1)).into_iter().flat_map(align).collect::<Vec<_>>()
        };
        Self::judge(sides, 0..sizes.0, 0..sizes.1, [(0, 0)].into_iter().chain(body).collect())
    }

    /// The best-matching block of `left`'s statements in `within`, if its gain is `min_tokens` or more.
    /// When both sides are one function, the block and its match do not overlap.
    pub fn block(
        left: &Function,
        right: &Function,
        within: Range<usize>,
        min_tokens: usize,
        eligibility: impl Fn(usize, usize) -> Eligibility,
    ) -> Option<Self> {
        let sides = Sides { left, right };
        let area = (within.start.max(1)..within.end, 1..right.statements.len());
        let (rows, columns) = narrow::window(sides, area, |a, b| eligibility(a, b) == Eligibility::Counts);
        let (first, sizes) = ((rows.start, columns.start), (rows.len(), columns.len()));
        let gain = |row: usize, column: usize| {
            let (a, b) = (first.0 + row, first.1 + column);
            let eligibility = Some(eligibility(a, b)).filter(|&eligibility| eligibility != Eligibility::Barred)?;
            let matched = 2 * sides.matched_weight(a, b)?;
            let total = TOKEN * (left.statements[a].token_count() + right.statements[b].token_count()) as i32;
            let gain = matched - MISMATCH_COST * (total - matched);
            Some(if eligibility == Eligibility::Neutral { gain.min(0) } else { gain })
        };
        let skip = |function: &Function, at: usize| {
            SKIP_COST * TOKEN * function.statements[at].token_count().min(MAX_SKIPPED_TOKENS) as i32
        };
        let (score, pairs) =
            best_path(sizes, gain, |row| skip(left, first.0 + row), |column| skip(right, first.1 + column));
        let mut pairs: Vec<_> = pairs.into_iter().map(|(row, column)| (first.0 + row, first.1 + column)).collect();
        let start = *pairs.first().filter(|_| score >= 2 * TOKEN * min_tokens as i32)?;
        if std::ptr::eq(left, right) {
            pairs.retain(|&(a, b)| if start.0 < start.1 { a < start.1 } else { b < start.0 });
        }
        let end = *pairs.last()?;
        Some(Self::judge(sides, start.0..end.0 + 1, start.1..end.1 + 1, pairs))
    }

    /// Pairs two given statements, and aligns what stands within `reach` statements of them.
    pub fn around(left: &Function, right: &Function, (a, b): (usize, usize), reach: usize) -> Self {
        // The cost is the square of the reach.
        const MAX_REACH: usize = 256;
        let (sides, reach) = (Sides { left, right }, reach.min(MAX_REACH));
        // Walking outwards, with a small cost for each skip, pairs the nearest of equal statements.
        let side = |room: (usize, usize), at: &dyn Fn(usize, usize) -> (usize, usize)| {
            let gain = |i: usize, j: usize| {
                let (a, b) = at(i + 1, j + 1);
                Some(sides.matched_weight(a, b)? - TOKEN * i.abs_diff(j) as i32).filter(|&gain| gain > 0)
            };
            let (_, pairs) = best_path((room.0.min(reach), room.1.min(reach + 2)), gain, |_| 0, |_| 0);
            pairs.into_iter().map(|(i, j)| at(i + 1, j + 1)).collect::<Vec<_>>()
        };
        let before = side((a - 1, b - 1), &|i, j| (a - i, b - j));
        let after = side((left.statements.len() - a - 1, right.statements.len() - b - 1), &|i, j| (a + i, b + j));
        let pairs: Vec<_> = before.into_iter().rev().chain([(a, b)]).chain(after).collect();
        let (first, last) = (pairs[0], pairs[pairs.len() - 1]);
        Self::judge(sides, first.0..last.0 + 1, first.1..last.1 + 1, pairs)
    }

    /// Two parallel rows of one function: the given twins, and the twins that run on unbroken from them,
    /// within the statements that enclose them. The rows never overlap.
    pub fn rows_through(function: &Function, at: usize, twin: usize) -> Self {
        const REACH: usize = 8;
        let (sides, statements) = (Sides { left: function, right: function }, &function.statements);
        let reach = REACH.min(at.abs_diff(twin) - 1);
        let is_parallel = |&(a, b): &(usize, usize)| {
            a.min(b) > 0
                && a.max(b) < statements.len()
                && statements[a].depth + statements[twin].depth == statements[b].depth + statements[at].depth
                && sides.matched_weight(a, b).is_some()
        };
        let before = (1..=reach.min(at.min(twin))).map(|step| (at - step, twin - step)).take_while(is_parallel).count();
        let after = (1..=reach).map(|step| (at + step, twin + step)).take_while(is_parallel).count();
        // Of the rows that could be cut out, the most alike is taken, then the one that begins shallowest.
        let length = (before + 1 + after).min(reach + 1);
        let starts = (length - 1).saturating_sub(after)..=before.min(length - 1);
        let unlike = |back: usize| {
            (0..length)
                .filter(|step| statements[at - back + step].shape != statements[twin - back + step].shape)
                .count()
        };
        let back = starts.min_by_key(|&back| {
            (
                unlike(back),
                statements[at - back].depth,
                statements[at - back].kind != Kind::Case,
                back.abs_diff(length / 2),
            )
        });
        let first = (at - back.unwrap_or(0), twin - back.unwrap_or(0));
        let pairs = (0..length).map(|step| (first.0 + step, first.1 + step)).collect();
        Self::judge(sides, first.0..first.0 + length, first.1..first.1 + length, pairs)
    }

    /// The same pairs, with the verdict of the two functions' canonical forms.
    pub fn rewritten(self, forms: &Correspondence) -> Self {
        Self { clone_type: Some(4), similarity: forms.similarity, shared_vocabulary: forms.shared_vocabulary, ..self }
    }

    /// The pair that a statement of the left side is in.
    pub fn pair_of(&self, left: usize) -> Option<Pair> {
        self.pairs.binary_search_by_key(&left, |pair| pair.left).ok().map(|at| self.pairs[at])
    }

    pub fn is_whole(&self) -> bool {
        self.left.start == 0
    }

    /// The statements in order: each pair, and each statement that only one side has.
    pub fn rows(&self) -> Vec<(Option<usize>, Option<usize>, Option<Relation>)> {
        let (mut rows, mut next) = (Vec::new(), (self.left.start, self.right.start));
        let ends = self.pairs.iter().map(|pair| (pair.left, pair.right, Some(pair.relation)));
        for (left, right, relation) in ends.chain([(self.left.end, self.right.end, None)]) {
            rows.extend((next.0..left).map(|only| (Some(only), None, None)));
            rows.extend((next.1..right).map(|only| (None, Some(only), None)));
            rows.extend(relation.map(|relation| (Some(left), Some(right), Some(relation))));
            next = (left + 1, right + 1);
        }
        rows
    }

    fn judge(sides: Sides, left: Range<usize>, right: Range<usize>, statements: Vec<(usize, usize)>) -> Self {
        let token_pairs: Vec<Vec<_>> = statements.iter().map(|&(a, b)| sides.token_pairs(a, b).collect()).collect();
        let names = NameMap::elect(sides, &token_pairs.concat());
        let (mut matched, mut same_words, mut pairs) = (0, 0, Vec::new());
        for (&(a, b), token_pairs) in statements.iter().zip(&token_pairs) {
            let tokens = || token_pairs.iter().map(|&(a, b)| (&sides.left.tokens[a], &sides.right.tokens[b]));
            let explained = tokens().filter(|(a, b)| names.explains(a, b)).count();
            let longer = sides.left.statements[a].token_count().max(sides.right.statements[b].token_count());
            let relation = match explained == longer {
                true if sides.have_same_text(a, b) => Relation::Same,
                true => Relation::Renamed,
                false => Relation::Edited,
            };
            pairs.push(Pair { left: a, right: b, relation });
            // A copy's header differs anyway, by its name and its modifiers.
            if a > 0 {
                matched += 2 * explained;
                let same = tokens().filter(|(a, b)| a.text == b.text);
                same_words += same.flat_map(|(a, b)| [a, b]).filter(|token| token.is_vocabulary()).count();
            }
        }

        let count = |counted: fn(&Token) -> bool| {
            let on_side = |function: &Function, statements: &Range<usize>| {
                (statements.start.max(1)..statements.end)
                    .flat_map(|at| function.tokens_of(at))
                    .filter(|t| counted(t))
                    .count()
            };
            on_side(sides.left, &left) + on_side(sides.right, &right)
        };
        let share = |part: usize, total: usize| if total == 0 { 1.0 } else { part as f32 / total as f32 };
        let total = count(|_| true);
        let (similarity, shared_vocabulary) = (share(matched, total), share(same_words, count(Token::is_vocabulary)));
        let clone_type = if matched == total && same_structure(sides, &left, &right) {
            let is_exact = |pair: &Pair| {
                pair.relation == Relation::Same || (pair.left == 0 && sides.left.name == sides.right.name)
            };
            Some(if pairs.iter().all(is_exact) { 1 } else { 2 })
        } else {
            (similarity >= MIN_SIMILARITY).then_some(3)
        };
        Self { left, right, pairs, names, similarity, shared_vocabulary, clone_type }
    }
}

/// Whether equal statements are also nested and branched alike. A brace style makes no difference.
fn same_structure(sides: Sides, left: &Range<usize>, right: &Range<usize>) -> bool {
    let structure = |function: &Function, statements: &Range<usize>| {
        let tokens = &function.tokens[function.token_span(statements.clone())];
        let branches = tokens.iter().filter(|token| function.source.is(token, "else")).count();
        let statements = &function.statements[statements.clone()];
        (branches, statements.iter().map(|s| s.depth.wrapping_sub(statements[0].depth)).collect::<Vec<_>>())
    };
    structure(sides.left, left) == structure(sides.right, right)
}

#[cfg(test)]
mod tests;

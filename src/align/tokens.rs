//! An alignment, token by token. Patches need the braces too, which belong to no statement.

use super::Alignment;
use super::path::{Pairs, whole_path};
use super::statement::Sides;
use crate::syntax::{Function, Token, TokenKind};

const MAX_GAP_CELLS: usize = 1 << 16;

impl Alignment {
    /// The tokens that stand for each other and that `keeps` accepts, in order on both sides.
    pub fn token_pairs(&self, left: &Function, right: &Function, keeps: impl Fn(usize, usize) -> bool) -> Pairs {
        let sides = Sides { left, right };
        let mut anchors: Pairs = self.pairs.iter().flat_map(|pair| sides.token_pairs(pair.left, pair.right)).collect();
        anchors.retain(|&(a, b)| keeps(a, b));
        // A statement's tokens can surround others, as the end of `do ... while` does.
        anchors.sort_unstable();
        let mut limit = usize::MAX;
        let in_order = anchors.into_iter().rev().filter(|&(_, b)| b < limit && std::mem::replace(&mut limit, b) > b);
        let mut anchors: Pairs = in_order.collect();
        anchors.reverse();

        let is_structure = |token: &Token| {
            matches!(token.kind, TokenKind::OpenBrace | TokenKind::CloseBrace) || left.source.is(token, "else")
        };
        let mut pairs = Vec::new();
        let mut next = if self.is_whole() { Some((0, 0)) } else { None };
        let end = (left.tokens.len(), right.tokens.len());
        for (a, b) in anchors.into_iter().chain([end]) {
            let from = next.unwrap_or((a, b));
            let is_same = |i: usize, j: usize| {
                let token = &left.tokens[from.0 + i];
                token.text == right.tokens[from.1 + j].text && is_structure(token)
            };
            let gap = whole_path((a - from.0, b - from.1), MAX_GAP_CELLS, is_same, |i, j| is_same(i, j).then_some(1));
            pairs.extend(gap.into_iter().map(|(i, j)| (from.0 + i, from.1 + j)));
            pairs.extend(((a, b) != end).then_some((a, b)));
            next = Some((a + 1, b + 1));
        }
        pairs
    }
}

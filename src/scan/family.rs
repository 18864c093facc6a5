//! What a scan finds, and what counts as a copy.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use crate::align::{Alignment, Relation};
use crate::finding::HeldBack;
use crate::noise;
use crate::snapshot::FunctionId;
use crate::syntax::{Function, Token};

/// With this share of common callees, fields, types and literals, two pieces are about the same thing.
const MIN_VOCABULARY: f32 = 0.6;
/// Functions with less may be alike by chance, unless they are long, or have this many forms of statement.
const MIN_FORMS: usize = 5;
const LONG_TOKENS: usize = 100;
/// An edited one needs a few words and tokens more.
const EDITED_VOCABULARY: f32 = 0.2;
const EDITED_TOKENS: usize = 70;

#[derive(Clone, Copy)]
pub struct Floors {
    pub tokens: usize,
    pub lines: u32,
    pub similarity: f32,
}

/// A parsed function of the tree.
pub struct Member {
    pub id: FunctionId,
    pub function: Arc<Function>,
    pub held_back: Option<HeldBack>,
}

/// A whole function, or a block of one.
#[derive(Clone)]
pub struct Piece {
    pub member: Arc<Member>,
    pub statements: Range<usize>,
}

/// Pieces that could be merged into one of them, the reference.
pub struct Family {
    pub reference: Piece,
    pub copies: Vec<Copy>,
}

pub struct Copy {
    pub piece: Piece,
    /// The copy is its left side, and the reference its right.
    pub alignment: Alignment,
    /// The lines that merging would remove. It is 0 where a larger family has counted them.
    pub saved_lines: u32,
}

impl Piece {
    pub fn whole(member: &Arc<Member>) -> Self {
        Self { statements: 0..member.function.statements.len(), member: Arc::clone(member) }
    }

    pub fn function(&self) -> &Function {
        &self.member.function
    }

    pub fn is_whole(&self) -> bool {
        self.statements.start == 0
    }

    pub fn tokens(&self) -> &[Token] {
        &self.function().tokens[self.function().token_span(self.statements.clone())]
    }

    pub fn lines(&self) -> std::ops::RangeInclusive<u32> {
        let tokens = self.tokens();
        tokens[0].line..=tokens[tokens.len() - 1].line
    }

    /// The lines with code on them.
    pub fn code_lines(&self) -> impl Iterator<Item = u32> {
        self.tokens().iter().map(|token| token.line).dedup()
    }

    /// How many statements the two have in common.
    pub fn overlap(&self, other: &Self) -> usize {
        let (a, b) = (&self.statements, &other.statements);
        if self.member.id == other.member.id { a.end.min(b.end).saturating_sub(a.start.max(b.start)) } else { 0 }
    }
}

impl Copy {
    /// `None` unless the alignment's left side, in `member`, is close enough to be merged with its right.
    pub fn judge(member: &Arc<Member>, alignment: Alignment, floors: Floors) -> Option<Self> {
        let piece = Piece { member: Arc::clone(member), statements: alignment.left.clone() };
        let (function, tokens) = (piece.function(), piece.tokens().len());
        let is_large = tokens >= floors.tokens && piece.lines().count() as u32 >= floors.lines;
        if !is_large || alignment.similarity < floors.similarity || may_be_chance(&piece, &alignment) {
            return None;
        }
        // What differs has to stay, and so has a call.
        let differing = alignment.rows().into_iter().filter(|row| row.2.is_none_or(|is| is == Relation::Edited));
        let differing = differing.filter_map(|row| row.0).filter(|&statement| statement > 0);
        let kept = differing.flat_map(|at| function.tokens_of(at)).map(|token| token.line).unique().count() + 1;
        let saved_lines = piece.code_lines().count().saturating_sub(kept) as u32;
        Some(Self { piece, alignment, saved_lines })
    }

    /// 1 for an exact copy, 2 for a renamed one, 3 for one that has drifted from the reference.
    pub fn clone_type(&self) -> u8 {
        self.alignment.clone_type.unwrap_or(3)
    }
}

fn may_be_chance(piece: &Piece, alignment: &Alignment) -> bool {
    let (tokens, vocabulary) = (piece.tokens().len(), alignment.shared_vocabulary);
    let forms = alignment.pairs.iter().map(|pair| piece.function().statements[pair.left].shape).unique();
    let is_telling = || match alignment.clone_type {
        Some(1 | 2) => tokens >= LONG_TOKENS || forms.count() >= MIN_FORMS,
        _ => tokens >= EDITED_TOKENS && vocabulary >= EDITED_VOCABULARY && forms.count() >= MIN_FORMS,
    };
    vocabulary < MIN_VOCABULARY && !(piece.is_whole() && is_telling())
}

impl Family {
    /// The reference first.
    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        [&self.reference].into_iter().chain(self.copies.iter().map(|copy| &copy.piece))
    }

    pub fn saved_lines(&self) -> u32 {
        self.copies.iter().map(|copy| copy.saved_lines).sum()
    }

    pub fn drifted(&self) -> usize {
        self.copies.iter().filter(|copy| copy.clone_type() == 3).count()
    }

    pub fn clone_type(&self) -> u8 {
        self.copies.iter().map(Copy::clone_type).max().unwrap_or(1)
    }

    /// Why it is not listed unasked: at most one of its pieces is code that someone would merge.
    pub fn held_back(&self) -> Option<HeldBack> {
        let of_copy = |copy: &Copy| {
            let is_table = || noise::is_table(copy.piece.function(), &copy.alignment).then_some(HeldBack::Table);
            copy.piece.member.held_back.or_else(is_table)
        };
        let reasons = self.copies.iter().filter_map(of_copy).chain(self.reference.member.held_back).collect_vec();
        (reasons.len() >= self.copies.len()).then(|| reasons.into_iter().min()).flatten()
    }
}

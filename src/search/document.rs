//! A function as search sees it: its terms, by where they stand.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::comments;
use super::terms::{Term, push_terms, terms};
use crate::flow::DependenceGraph;
use crate::syntax::{Function, Kind, Role, SourceFile, Token, TokenKind};

/// Raise this with any change to the terms or the fields. The weights then need training again.
pub const VERSION: u32 = 1;

/// The first terms of a long comment say what the function is for.
const MOST_COMMENT_TERMS: usize = 64;

/// The fields that the ranker reads, and how many distinct terms of each.
pub const OUTLINE_TERMS: [usize; 5] = [6, 4, 3, 8, 32];

/// How often a term occurs in the name, scope, return type, parameters, body and comments, up to 15 each.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Counts(u32);

impl Counts {
    pub const FIELDS: usize = 6;

    pub fn fields(self) -> [f32; Self::FIELDS] {
        std::array::from_fn(|field| (self.0 >> (4 * field) & 15) as f32)
    }

    pub fn without_comments(self) -> Option<Self> {
        Some(Self(self.0 & 0xf_ffff)).filter(|counts| counts.0 != 0)
    }

    fn add(&mut self, field: usize) {
        self.0 += u32::from(self.0 >> (4 * field) & 15 < 15) << (4 * field);
    }
}

/// The first terms of each field but the comments, and how many each has in all.
#[derive(Serialize, Deserialize)]
pub struct Outline {
    /// The function's position in its file.
    pub ordinal: u32,
    pub terms: [Vec<Term>; 5],
    pub lengths: [u16; 5],
}

#[derive(Serialize)]
pub struct Document {
    #[serde(skip)]
    ordinal: u32,
    pub name: Vec<Term>,
    /// The class, in Java.
    pub scope: Vec<Term>,
    pub returns: Vec<Term>,
    pub parameters: Vec<Term>,
    pub body: Vec<Term>,
    /// The distinct terms of the forward slice, in order.
    pub slice: Vec<Term>,
    pub comments: Vec<Term>,
}

impl Document {
    pub fn of(file: &SourceFile, function: &Function, ordinal: u32) -> Self {
        let of_tokens = |tokens: &mut dyn Iterator<Item = &Token>| {
            let mut terms = Vec::new();
            tokens.for_each(|token| push_token_terms(function, token, &mut terms));
            terms
        };
        let header = &function.tokens[function.nodes[Function::HEADER].tokens()];
        let before_name = header.iter().take_while(|token| token.role != Role::Callee);
        let parameters =
            function.children(Function::HEADER).filter(|&node| function.nodes[node].kind == Kind::Parameter);
        let parameters = parameters.flat_map(|node| &function.tokens[function.nodes[node].tokens()]);
        let slice = DependenceGraph::of(function).forward_slice();

        let text = |span| &function.source.bytes()[span];
        let mut comments = comments::above(file, function).map(|span| terms(text(span))).unwrap_or_default();
        comments.truncate(MOST_COMMENT_TERMS);
        comments::inside(function).for_each(|span| push_terms(text(span), &mut comments));
        Self {
            ordinal,
            name: terms(function.name.as_bytes()),
            scope: terms(function.scope.as_bytes()),
            returns: of_tokens(&mut before_name.filter(|token| token.is_name())),
            parameters: of_tokens(&mut parameters.filter(|token| token.is_name())),
            body: of_tokens(&mut function.body_tokens().iter()),
            slice: of_tokens(&mut slice.iter().flat_map(|&at| function.tokens_of(at))).into_iter().unique().collect(),
            comments,
        }
    }

    pub fn counts(&self) -> Vec<(Term, Counts)> {
        let mut counts: FxHashMap<Term, Counts> = FxHashMap::default();
        for (field, terms) in self.code().into_iter().chain([&self.comments]).enumerate() {
            terms.iter().for_each(|&term| counts.entry(term).or_default().add(field));
        }
        counts.into_iter().collect()
    }

    pub fn outline(&self) -> Outline {
        let first = |field: usize| self.code()[field].iter().copied().unique().take(OUTLINE_TERMS[field]).collect();
        let lengths = self.code().map(|terms| terms.len().min(u16::MAX.into()) as u16);
        Outline { ordinal: self.ordinal, terms: std::array::from_fn(first), lengths }
    }

    fn code(&self) -> [&Vec<Term>; 5] {
        [&self.name, &self.scope, &self.returns, &self.parameters, &self.body]
    }
}

pub fn push_token_terms(function: &Function, token: &Token, terms: &mut Vec<Term>) {
    let text = function.source.text(token);
    match token.kind {
        // The letter of an escape or a format is no part of the next word.
        TokenKind::String => {
            for (at, part) in text.split(|byte| b"\\%".contains(byte)).enumerate() {
                push_terms(part.get(at.min(1)..).unwrap_or_default(), terms);
            }
        }
        TokenKind::Name | TokenKind::Primitive | TokenKind::Keyword | TokenKind::Constant | TokenKind::Number => {
            push_terms(text, terms)
        }
        _ => {}
    }
}

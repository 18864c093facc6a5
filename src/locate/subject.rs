//! The function under suspicion, within the tokens of its file.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::syntax::{Function, Token, TokenKind};
use crate::words::Words;

/// How many of the file's tokens on either side are looked at.
const REACH: usize = 20_000;

pub struct Subject<'a> {
    pub function: &'a Function,
    /// The file's tokens, which have no roles.
    pub tokens: &'a [Token],
    /// The function's among them.
    pub span: Range<usize>,
    /// The words of each name, by the hash of its text.
    pub names: FxHashMap<u32, Words>,
}

impl<'a> Subject<'a> {
    pub fn new(function: &'a Function, file: &'a [Token]) -> Self {
        let start = file.partition_point(|token| token.start < function.tokens[0].start);
        let first = start.saturating_sub(REACH);
        let tokens = &file[first..file.len().min(start + function.tokens.len() + REACH)];
        let names = tokens.iter().filter(|token| token.kind == TokenKind::Name).unique_by(|token| token.text);
        let names = names.map(|token| (token.text, Words::of(&function.source.display(token)))).collect();
        Self { function, tokens, span: start - first..start - first + function.tokens.len(), names }
    }

    /// Only for a name.
    pub fn words(&self, token: &Token) -> &Words {
        &self.names[&token.text]
    }

    /// Whether the file has more than a class's header around the function.
    pub fn has_neighbours(&self) -> bool {
        self.tokens.len() > self.span.len() + 16
    }

    /// The function's own name.
    pub fn name(&self) -> Option<&Token> {
        let header = &self.function.tokens[self.function.nodes[Function::HEADER].tokens()];
        header.iter().find(|token| token.kind == TokenKind::Name && token.role == crate::syntax::Role::Callee)
    }
}

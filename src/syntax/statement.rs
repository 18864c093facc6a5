//! Cuts a function's tree into a sequence of statement trees. A compound statement keeps its header,
//! and the statements of its body follow it.

use std::ops::Range;

use super::{Function, Kind, NodeId, Slot, Token, TokenKind, hash_of};

#[derive(Clone, Debug)]
pub struct Statement {
    pub node: NodeId,
    pub kind: Kind,
    /// How many statements it is nested in, the header included.
    pub depth: u32,
    /// A hash of its tokens' [`Token::shape`].
    pub shape: u64,
    /// A hash of its tokens' [`Token::wording`].
    pub wording: u64,
    /// One bit for each word of its vocabulary, to rule out unrelated statements quickly.
    pub vocabulary: u64,
    pub(super) tokens: Range<usize>,
}

impl Statement {
    pub fn token_count(&self) -> usize {
        self.tokens.len()
    }
}

pub(super) fn cut(function: &mut Function) {
    let mut cutter = Cutter { owners: Vec::with_capacity(function.tokens.len()), function };
    cutter.visit(Function::HEADER, Kind::Block, 0, 0);
    cutter.visit(cutter.function.body(), Kind::Header, 0, 1);

    let Cutter { mut owners, function } = cutter;
    owners.sort_by_key(|&(statement, _)| statement);
    function.owned_tokens = owners.iter().map(|&(_, token)| token).collect();
    let mut start = 0;
    for own in owners.chunk_by(|a, b| a.0 == b.0) {
        let tokens = || own.iter().map(|&(_, at)| &function.tokens[at as usize]);
        let statement = &mut function.statements[own[0].0 as usize];
        statement.tokens = start..start + own.len();
        statement.shape = hash_of(tokens().map(Token::shape));
        statement.wording = hash_of(tokens().map(Token::wording));
        statement.vocabulary = tokens().filter(|t| t.is_vocabulary()).fold(0, |bits, t| bits | 1 << (t.text % 64));
        start += own.len();
    }
}

struct Cutter<'a> {
    function: &'a mut Function,
    /// Pairs of a statement and one of its own tokens.
    owners: Vec<(u32, u32)>,
}

impl Cutter<'_> {
    fn visit(&mut self, id: NodeId, parent: Kind, mut owner: u32, mut depth: u32) {
        let node = self.function.nodes[id].clone();
        // A `for` loop's declaration and a `try`'s resources are part of their header.
        let stands_alone = node.kind.is_statement() && node.slot != Slot::Init;
        if stands_alone || (parent.is_group() && !node.kind.is_group()) {
            owner = self.function.statements.len() as u32;
            let statement =
                Statement { node: id, kind: node.kind, depth, shape: 0, wording: 0, vocabulary: 0, tokens: 0..0 };
            self.function.statements.push(statement);
            // C's grammar nests a case's statements in it, and Java's does not.
            depth += u32::from(node.kind != Kind::Case);
        }
        self.function.nodes[id].statement = owner;
        let (mut child, mut next_token) = (id + 1, node.tokens.start);
        while child < node.end as usize {
            let tokens = self.function.nodes[child].tokens.clone();
            self.claim(next_token..tokens.start, node.kind, owner);
            self.visit(child, node.kind, owner, depth);
            (child, next_token) = (self.function.nodes[child].end as usize, tokens.end);
        }
        self.claim(next_token..node.tokens.end, node.kind, owner);
    }

    /// Braces and `else` belong to no statement, so that adding a branch does not change its `if`.
    fn claim(&mut self, tokens: Range<u32>, holder: Kind, owner: u32) {
        for at in tokens {
            let token = &self.function.tokens[at as usize];
            if !holder.is_group() {
                if holder != Kind::If || !self.function.source.is(token, "else") {
                    self.owners.push((owner, at));
                }
            } else if !matches!(token.kind, TokenKind::OpenBrace | TokenKind::CloseBrace | TokenKind::Semicolon) {
                self.owners.push((self.function.statements.len() as u32 - 1, at));
            }
        }
    }
}

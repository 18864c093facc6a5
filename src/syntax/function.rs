//! A parsed function, as every later layer sees it.

use std::ops::Range;
use std::sync::Arc;

use super::{Kind, Language, Node, NodeId, Role, Slot, Source, Statement, Token, TokenKind};

pub struct Function {
    pub name: String,
    pub scope: String,
    pub language: Language,
    pub source: Arc<Source>,
    pub tokens: Vec<Token>,
    /// The header's tree, then the body's.
    pub nodes: Vec<Node>,
    /// In preorder, the header first.
    pub statements: Vec<Statement>,
    /// How many places the parser could not make sense of.
    pub parse_errors: usize,
    pub(super) shape: u64,
    /// The statements' tokens, statement by statement.
    pub(super) owned_tokens: Vec<u32>,
    pub(super) alternatives: Vec<super::preprocess::Alternatives>,
}

impl Function {
    pub const HEADER: NodeId = 0;

    pub fn body(&self) -> NodeId {
        self.nodes[Self::HEADER].end as usize
    }

    pub fn body_tokens(&self) -> &[Token] {
        &self.tokens[self.nodes[self.body()].tokens()]
    }

    /// A hash of the body with every name and literal made the same.
    pub fn shape(&self) -> u64 {
        self.shape
    }

    pub fn start_line(&self) -> u32 {
        self.tokens[0].line
    }

    pub fn end_line(&self) -> u32 {
        self.tokens[self.tokens.len() - 1].line
    }

    pub fn children(&self, parent: NodeId) -> impl Iterator<Item = NodeId> + use<'_> {
        let within = move |child: NodeId| (child < self.nodes[parent].end as usize).then_some(child);
        std::iter::successors(within(parent + 1), move |&child| within(self.nodes[child].end as usize))
    }

    pub fn children_in(&self, parent: NodeId, slot: Slot) -> impl Iterator<Item = NodeId> + use<'_> {
        self.children(parent).filter(move |&child| self.nodes[child].slot == slot)
    }

    /// The children that are part of the same statement tree as their parent.
    pub fn tree_children(&self, parent: NodeId) -> impl Iterator<Item = NodeId> + use<'_> {
        self.children(parent).filter(|&child| !self.nodes[child].kind.is_group() && !self.is_statement(child))
    }

    /// If these sibling statements begin with the branches of an `#if`, those branches. Only one of them is built.
    pub fn alternatives<'a>(&self, siblings: &'a [NodeId]) -> Option<Vec<&'a [NodeId]>> {
        let start = self.nodes[*siblings.first()?].tokens().start;
        let split = |bounds: &[usize]| {
            let ends = bounds[1..].iter().map(|&bound| {
                siblings.binary_search_by_key(&bound, |&node| self.nodes[node].tokens().end).ok().map(|last| last + 1)
            });
            let cuts: Vec<usize> = [Some(0)].into_iter().chain(ends).collect::<Option<_>>()?;
            Some(cuts.windows(2).map(|cut| &siblings[cut[0]..cut[1]]).collect())
        };
        let later = &self.alternatives[self.alternatives.partition_point(|bounds| bounds[0] < start)..];
        later.iter().take_while(|bounds| bounds[0] == start).find_map(|bounds| split(bounds))
    }

    pub fn is_statement(&self, node: NodeId) -> bool {
        self.statements[self.nodes[node].statement as usize].node == node
    }

    pub fn first_token(&self, node: NodeId) -> &Token {
        &self.tokens[self.nodes[node].tokens.start as usize]
    }

    pub fn operator(&self, node: NodeId) -> Option<&[u8]> {
        self.nodes[node].operator.map(|at| self.source.text(&self.tokens[at as usize]))
    }

    /// The indices of a statement's own tokens, without those of the statements nested in it.
    pub fn token_indices(&self, statement: usize) -> &[u32] {
        &self.owned_tokens[self.statements[statement].tokens.clone()]
    }

    pub fn tokens_of(&self, statement: usize) -> impl ExactSizeIterator<Item = &Token> + Clone {
        self.token_indices(statement).iter().map(|&at| &self.tokens[at as usize])
    }

    /// For each token, its statement. Braces and `else` have none.
    pub fn token_owners(&self) -> Vec<Option<usize>> {
        let mut owners = vec![None; self.tokens.len()];
        for statement in 0..self.statements.len() {
            self.token_indices(statement).iter().for_each(|&at| owners[at as usize] = Some(statement));
        }
        owners
    }

    /// Whether it has a token whose text has this hash.
    pub fn mentions(&self, text: u32) -> bool {
        self.tokens.iter().any(|token| token.text == text)
    }

    pub fn is_parameter(&self, token: &Token) -> bool {
        matches!(token.role, Role::Local(declaration) if (declaration as usize) < self.nodes[Self::HEADER].tokens().end)
    }

    /// The hash of the last type name before a variable's declaration.
    pub fn declared_type(&self, variable: &Token) -> Option<u32> {
        let Role::Local(declared) = variable.role else { return None };
        let before = self.tokens.get(..declared as usize)?.iter().rev();
        let mut statement = before.take_while(|it| !matches!(it.kind, TokenKind::Semicolon | TokenKind::OpenBrace));
        statement.find(|token| token.role == Role::Type).map(|token| token.text)
    }

    pub fn line_of(&self, statement: usize) -> u32 {
        self.first_token(self.statements[statement].node).line
    }

    /// The tokens from the first of these statements to the last, with the braces that they open closed.
    pub fn token_span(&self, statements: Range<usize>) -> Range<usize> {
        let start = self.nodes[self.statements[statements.start].node].tokens().start;
        let limit = match self.statements.get(statements.end) {
            Some(next) => self.nodes[next.node].tokens().start,
            None => self.tokens.len(),
        };
        if statements.start == 0 {
            return start..limit;
        }
        let ends = self.statements[statements].iter().map(|statement| self.nodes[statement.node].tokens().end);
        start..ends.max().unwrap_or(limit).min(limit).max(start + 1)
    }

    /// The parameters' types, which tell overloads apart.
    pub fn parameter_types(&self) -> String {
        let parameters = self.children(Self::HEADER).filter(|&child| self.nodes[child].kind == Kind::Parameter);
        let types = parameters.map(|parameter| {
            let tokens = self.tokens[self.nodes[parameter].tokens()].iter();
            itertools::join(
                tokens.filter(|token| token.role == Role::Type).map(|token| self.source.display(token)),
                " ",
            )
        });
        itertools::join(types, ",")
    }

    /// The tokens on one line, spaced as the source spaces them, with `…` where some are left out.
    pub fn display(&self, indices: impl IntoIterator<Item = usize>) -> String {
        let mut text = String::new();
        let mut previous: Option<usize> = None;
        for at in indices {
            match previous {
                Some(previous) if previous + 1 != at => text.push_str(" … "),
                Some(previous) if self.tokens[previous].end != self.tokens[at].start => text.push(' '),
                _ => {}
            }
            text.push_str(&self.source.display(&self.tokens[at]));
            previous = Some(at);
        }
        text
    }

    pub fn display_statement(&self, statement: usize) -> String {
        self.display(self.token_indices(statement).iter().map(|&at| at as usize))
    }
}

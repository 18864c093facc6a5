//! Operation paths: each token that may be wrong, and the syntax path from the function's root to it.

use super::subject::Subject;
use super::symbols::{Symbols, rough};
use crate::syntax::{Function, Kind, NodeId, Role, Slot, Token, TokenKind, hash_text};

const LONGEST_PATH: usize = 15;
/// The steps nearest to the token are told with their distance from it.
const NEAR_STEPS: usize = 3;

/// Names, literals, keywords and operators may be suspects. Punctuation is not.
pub fn is_candidate(function: &Function, at: usize) -> bool {
    let token = &function.tokens[at];
    match token.kind {
        TokenKind::Operator => !matches!(function.source.text(token), b"[" | b"]" | b":" | b"@"),
        kind => kind == TokenKind::Keyword || token.is_name() || token.is_literal(),
    }
}

/// A token's kind and role, as one number.
pub fn class(token: &Token) -> u32 {
    let role = match token.role {
        Role::None => 0,
        Role::Local(_) => 1,
        Role::Global => 2,
        Role::Field => 3,
        Role::Callee => 4,
        Role::Type => 5,
        Role::Label => 6,
    };
    token.kind as u32 * 8 + role
}

/// What carries over from one project to another: the text of all but names and strings.
pub fn outline(token: &Token) -> u32 {
    if matches!(token.kind, TokenKind::Name | TokenKind::String) { class(token) } else { token.text }
}

/// The syntax tree, as it is climbed from a token.
pub struct Paths<'a> {
    function: &'a Function,
    /// For each token, the innermost node that holds it.
    holders: Vec<NodeId>,
    /// For each node, its parent and its position there.
    parents: Vec<Option<(NodeId, usize)>>,
}

impl<'a> Paths<'a> {
    pub fn of(function: &'a Function) -> Self {
        let (mut holders, mut parents) =
            (vec![Function::HEADER; function.tokens.len()], vec![None; function.nodes.len()]);
        for (id, node) in function.nodes.iter().enumerate() {
            holders[node.tokens()].fill(id);
            function.children(id).enumerate().for_each(|(position, child)| parents[child] = Some((id, position)));
        }
        Self { function, holders, parents }
    }

    pub fn holder(&self, token: usize) -> NodeId {
        self.holders[token]
    }

    /// From the token up to the root.
    pub fn ancestors(&self, token: usize) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(self.holders[token]), |&node| Some(self.parents[node]?.0)).take(LONGEST_PATH)
    }

    pub fn describe_token(&self, subject: &Subject, at: usize, symbols: &mut Symbols) {
        let (f, token) = (self.function, &self.function.tokens[at]);
        let text = f.source.text(token);
        let neighbour = |at: usize| f.tokens.get(at).map_or(0, outline);
        symbols.add("class", [class(token), f.language as u32, u32::from(subject.has_neighbours())]);
        symbols.add("text", [token.text]);
        symbols.add("before", [outline(token), neighbour(at.wrapping_sub(1))]);
        symbols.add("after", [outline(token), neighbour(at + 1), neighbour(at + 2)]);
        match token.kind {
            TokenKind::Name => {
                let words = subject.words(token);
                let is_constant = text.len() > 1 && !text.iter().any(u8::is_ascii_lowercase);
                let style = u32::from(text[0].is_ascii_uppercase()) + u32::from(is_constant);
                symbols.add("style", [class(token), style, rough(words.iter().count())]);
                words.iter().take(4).for_each(|word| symbols.add("word", [hash_text(word.as_bytes())]));
            }
            TokenKind::String => {
                let has = |byte| u32::from(text.contains(&byte));
                symbols.add("string", [rough(text.len()), has(b'%'), has(b' '), has(b'\\')]);
            }
            TokenKind::Number => symbols.add("number", [rough(text.len())]),
            _ => {}
        }
        symbols.add("place", [(8 * at / f.tokens.len()) as u32]);
    }

    pub fn describe_near_path(&self, at: usize, symbols: &mut Symbols) {
        let (f, token) = (self.function, &self.function.tokens[at]);
        let mut so_far = outline(token);
        for (node, distance) in
            self.ancestors(at).filter(|&node| !f.nodes[node].kind.is_leaf()).zip(0..NEAR_STEPS as u32)
        {
            let child = self.ancestors(at).take_while(|&inner| inner != node).last();
            let position = child.and_then(|child| self.parents[child]).map_or(9, |(_, position)| position.min(3));
            let step = [distance, self.label(node), position as u32];
            symbols.add("step", step);
            if distance < 2 {
                so_far = crate::syntax::hash_of(step.into_iter().chain([so_far])) as u32;
                symbols.add("steps", [so_far]);
            }
        }
        let statement = f.nodes[self.holders[at]].statement as usize;
        let is_first = f.token_indices(statement).first() == Some(&(at as u32));
        let (own, previous) = (&f.statements[statement], &f.statements[statement.saturating_sub(1)]);
        symbols.add("statement", [own.kind as u32, class(token), u32::from(is_first)]);
        symbols.add("statement size", [own.kind as u32, rough(own.token_count())]);
        if is_first {
            symbols
                .add("follows", [own.kind as u32, previous.kind as u32, (own.depth.cmp(&previous.depth) as i8) as u32]);
        }
        if let Some(arguments) = self.ancestors(at).find(|&node| f.nodes[node].kind == Kind::Arguments) {
            symbols.add("argument of", [f.tokens[f.nodes[arguments].tokens().start - 1].text]);
        }
    }

    pub fn describe_far_path(&self, at: usize, symbols: &mut Symbols) {
        let nodes = &self.function.nodes;
        let inner = self.ancestors(at).filter(|&node| !nodes[node].kind.is_leaf());
        for node in
            inner.skip(NEAR_STEPS).filter(|&node| nodes[node].kind != Kind::Block || nodes[node].slot == Slot::Else)
        {
            symbols.add("within", [self.label(node)]);
        }
    }

    fn label(&self, node: NodeId) -> u32 {
        let node = &self.function.nodes[node];
        let operator = node.operator.map_or(0, |at| self.function.tokens[at as usize].text);
        operator ^ (node.kind as u32 * 16 + node.slot as u32)
    }
}

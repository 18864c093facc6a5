//! The tree of a function's header, read from its tokens. No grammar could parse the macros that real
//! C has there, and only the name and the parameters matter.

use std::ops::Range;

use super::{Kind, Node, Role, Slot, Source, Token, TokenKind};

/// `tokens` is the header alone. Its names get their roles.
pub(super) fn lower(source: &Source, tokens: &mut [Token], name: usize, parameters: Range<usize>) -> Vec<Node> {
    for token in tokens.iter_mut().filter(|token| token.is_name()) {
        token.role = Role::Type;
    }
    if let Some(name) = tokens.get_mut(name) {
        name.role = Role::Callee;
    }
    let mut nodes = vec![Node::new(Kind::Header, Slot::None, 0..tokens.len())];
    push_names(&mut nodes, tokens, 0..parameters.start);
    for span in split_parameters(source, tokens, parameters) {
        if let Some(declared) = declared_name(source, tokens, span.clone()) {
            tokens[declared].role = Role::Local(declared as u32);
        }
        let parameter = nodes.len();
        nodes.push(Node::new(Kind::Parameter, Slot::None, span.clone()));
        push_names(&mut nodes, tokens, span);
        nodes[parameter].end = nodes.len() as u32;
    }
    nodes[0].end = nodes.len() as u32;
    nodes
}

fn push_names(nodes: &mut Vec<Node>, tokens: &[Token], span: Range<usize>) {
    for at in span {
        let (kind, slot) = match tokens[at].role {
            Role::None => continue,
            Role::Type => (Kind::Type, Slot::None),
            Role::Local(_) => (Kind::Name, Slot::Declared),
            _ => (Kind::Name, Slot::None),
        };
        nodes.push(Node { end: nodes.len() as u32 + 1, ..Node::new(kind, slot, at..at + 1) });
    }
}

fn split_parameters(source: &Source, tokens: &[Token], list: Range<usize>) -> Vec<Range<usize>> {
    let (mut spans, mut start, mut depth) = (Vec::new(), list.start, 0);
    for at in list.clone() {
        match source.text(&tokens[at]) {
            b"(" | b"<" => depth += 1,
            closing @ (b")" | b">" | b">>" | b">>>") => depth -= closing.len() as i32,
            b"," if depth <= 0 => spans.push(std::mem::replace(&mut start, at + 1)..at),
            _ => {}
        }
    }
    spans.push(start..list.end);
    spans.retain(|span| !span.is_empty());
    spans
}

fn declared_name(source: &Source, tokens: &[Token], span: Range<usize>) -> Option<usize> {
    let is = |at: usize, text| tokens.get(at).is_some_and(|token| source.is(token, text));
    let names = || span.clone().filter(|&at| tokens[at].kind == TokenKind::Name && !is(at.wrapping_sub(1), "["));
    let function_pointer = names().find(|&at| at >= 2 && is(at - 2, "(") && is(at - 1, "*"));
    // A macro such as `UNUSED` or `__user` may follow the name.
    let is_macro = |at: usize| {
        let text = source.text(&tokens[at]);
        text.starts_with(b"__") || (text.len() > 2 && !text.iter().any(u8::is_ascii_lowercase))
    };
    let plain = names().rfind(|&at| at > span.start && !is_macro(at));
    function_pointer.or(plain).or_else(|| names().next_back())
}

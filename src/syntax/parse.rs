//! Runs tree-sitter on one function's body.
//!
//! The parser reads the tokens, not the file. Its error recovery weighs bytes and lines, so this is what
//! keeps comments, layout and encodings from ever changing a tree.

use std::cell::RefCell;
use std::ops::Range;

use bstr::ByteSlice;

use super::language::Grammar;
use super::token::bracket_partners;
use super::{Source, Token, TokenKind};

pub(super) struct ParsedBody {
    pub tree: tree_sitter::Tree,
    /// Where the body stands in the parsed text.
    pub span: Range<usize>,
    /// For each byte offset in the parsed text, how many of the body's tokens start before it.
    tokens_before: Vec<u32>,
}

impl ParsedBody {
    pub fn errors(&self) -> usize {
        let (mut count, mut pending) = (0, vec![self.tree.root_node()]);
        while let Some(node) = pending.pop() {
            if node.has_error() {
                count += usize::from(node.is_error() || node.is_missing());
                pending.extend(node.children(&mut node.walk()));
            }
        }
        count
    }

    /// The body's tokens that start inside a node.
    pub fn tokens_of(&self, node: tree_sitter::Node) -> Range<usize> {
        self.tokens_before[node.start_byte()] as usize..self.tokens_before[node.end_byte()] as usize
    }
}

pub(super) fn parse_body(grammar: &Grammar, source: &Source, tokens: &[Token]) -> ParsedBody {
    thread_local!(static PARSER: RefCell<tree_sitter::Parser> = RefCell::default());

    let (prefix, suffix) = grammar.table.wrapper;
    let mut insertions = if grammar.table.has_macros { statement_macros(source, tokens) } else { Vec::new() };
    let mut text = prefix.as_bytes().to_vec();
    let mut tokens_before = Vec::with_capacity(tokens.len() * 5);
    for (at, token) in tokens.iter().enumerate() {
        while let Some((_, inserted)) = insertions.pop_if(|(before, _)| *before == at) {
            text.extend(inserted.as_bytes());
        }
        tokens_before.resize(text.len() + 1, at as u32);
        text.extend(match (token.kind, source.text(token)) {
            (TokenKind::String, _) => b"\"\"",
            (TokenKind::Number | TokenKind::Character, _) => b"0".as_slice(),
            (TokenKind::Name, name) if !name.is_ascii() || name.contains(&b'\\') => b"a",
            (_, spelling) => spelling,
        });
        text.push(b' ');
    }
    let span = prefix.len()..text.len() - 1;
    text.extend(suffix.as_bytes());
    tokens_before.resize(text.len() + 1, tokens.len() as u32);

    let tree = PARSER.with_borrow_mut(|parser| {
        parser.set_language(&grammar.parser).expect("the grammars are built with the parser");
        parser.parse(&text, None).expect("a parse without a time limit gives a tree")
    });
    ParsedBody { tree, span, tokens_before }
}

/// Text that turns `for_each(a, b) { ... }` into `while (for_each(a, b)) { ... }`, and that ends a macro
/// call written without its semicolon. Each piece goes before the token given; the last comes first.
fn statement_macros(source: &Source, tokens: &[Token]) -> Vec<(usize, &'static str)> {
    let partners = bracket_partners(tokens);
    let after_partner = |at: usize| partners.get(at).copied().flatten().map(|partner| partner as usize + 1);
    let is_any =
        |at: usize, texts: &[&str]| tokens.get(at).is_some_and(|t| texts.iter().any(|text| source.is(t, text)));
    let mut insertions = Vec::new();
    for at in 1..tokens.len().saturating_sub(1) {
        let is_call = tokens[at].kind == TokenKind::Name && tokens[at + 1].kind == TokenKind::OpenParen;
        if !is_call || !is_any(at - 1, &[";", "{", "}", ")", ":", "else", "do"]) {
            continue;
        }
        let Some(next) = after_partner(at + 1).filter(|&next| next < tokens.len()) else { continue };
        let name = || source.text(&tokens[at]).to_ascii_lowercase();
        let keyword = match tokens[next].kind {
            TokenKind::OpenBrace if name() == b"__except" => continue,
            TokenKind::OpenBrace if after_partner(next).is_some_and(|end| is_any(end, &["else"])) => "if(",
            TokenKind::OpenBrace => "while(",
            TokenKind::Name | TokenKind::Keyword if name().contains_str("each") => "while(",
            TokenKind::Keyword | TokenKind::CloseBrace if !is_any(next, &["const", "volatile"]) => {
                insertions.push((next, ";"));
                continue;
            }
            _ => continue,
        };
        insertions.extend([(at, keyword), (next, ")")]);
    }
    insertions.sort_by_key(|&(before, _)| before);
    insertions.reverse();
    insertions
}

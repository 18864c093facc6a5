//! Runs tree-sitter on one function's body.
//!
//! The parser reads the tokens, not the file. Its error recovery weighs bytes and lines, so this is what
//! keeps comments, layout and encodings from ever changing a tree.

use std::cell::RefCell;
use std::ops::{ControlFlow, Range};

use super::language::Grammar;
use super::respell::{Body, Respelling};
use super::{Refusal, Source, Token, TokenKind};

/// The parser reports progress every hundred steps or so. Real code takes under ten steps for a token.
const TOKENS_PER_REPORT: usize = 2;
const SPARE_REPORTS: usize = 1_000;

pub(super) struct ParsedBody {
    pub tree: tree_sitter::Tree,
    /// Where the body stands in the parsed text.
    pub span: Range<usize>,
    /// How many places the parser could not make sense of.
    pub errors: usize,
    /// For each byte offset in the parsed text, how many of the body's tokens start before it.
    tokens_before: Vec<u32>,
}

impl ParsedBody {
    /// The body's tokens that start inside a node.
    pub fn tokens_of(&self, node: tree_sitter::Node) -> Range<usize> {
        self.tokens_before[node.start_byte()] as usize..self.tokens_before[node.end_byte()] as usize
    }
}

/// Repairs are guesses, so they are tried only after an error, and kept only if they help.
pub(super) fn parse_body(grammar: &Grammar, source: &Source, tokens: &[Token]) -> Result<ParsedBody, Refusal> {
    let (body, mut respelling) = (Body::new(source, tokens), Respelling::default());
    (grammar.table.respell)(&body, &mut respelling);
    let parsed = parse(grammar, &body, &respelling);
    let mut repaired = respelling.clone();
    if parsed.as_ref().is_none_or(|parsed| parsed.errors > 0) {
        (grammar.table.repair)(&body, &mut repaired);
    }
    let again = (repaired != respelling).then(|| parse(grammar, &body, &repaired)).flatten();
    parsed.into_iter().chain(again).min_by_key(|parsed| parsed.errors).ok_or(Refusal::TooTangled)
}

/// `None` if recovering from errors takes too many steps. A time limit would make the answer depend on the machine.
fn parse(grammar: &Grammar, body: &Body, respelling: &Respelling) -> Option<ParsedBody> {
    thread_local!(static PARSER: RefCell<tree_sitter::Parser> = RefCell::default());

    let ((prefix, suffix), tokens) = (grammar.table.wrapper, body.tokens);
    let mut text = prefix.as_bytes().to_vec();
    let mut tokens_before = Vec::with_capacity(tokens.len() * 5);
    for (at, token) in tokens.iter().enumerate() {
        text.extend(respelling.inserted.get(&at).map_or("", String::as_str).as_bytes());
        tokens_before.resize(text.len() + 1, at as u32);
        let replaced = respelling.replaced.get(&at).map(|text| text.as_bytes());
        text.extend(replaced.unwrap_or(match (token.kind, body.text(at)) {
            (TokenKind::String, _) => b"\"\"",
            (TokenKind::Number | TokenKind::Character, _) => b"0".as_slice(),
            (TokenKind::Name, name) if !name.is_ascii() || name.contains(&b'\\') => b"a",
            (_, spelling) => spelling,
        }));
        text.push(b' ');
    }
    let span = prefix.len()..text.len() - 1;
    text.extend(suffix.as_bytes());
    tokens_before.resize(text.len() + 1, tokens.len() as u32);

    let mut reports = 0..SPARE_REPORTS + tokens.len() / TOKENS_PER_REPORT;
    let mut report = |_: &_| reports.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()));
    let tree = PARSER.with_borrow_mut(|parser| {
        // This also drops what is left of a parse that was given up.
        parser.set_language(&grammar.parser).expect("the grammars are built with the parser");
        let options = tree_sitter::ParseOptions::new().progress_callback(&mut report);
        parser.parse_with_options(&mut |at, _| text.get(at..).unwrap_or_default(), None, Some(options))
    })?;
    Some(ParsedBody { errors: count_errors(&tree), tree, span, tokens_before })
}

fn count_errors(tree: &tree_sitter::Tree) -> usize {
    let (mut count, mut pending) = (0, vec![tree.root_node()]);
    while let Some(node) = pending.pop() {
        if node.has_error() {
            count += usize::from(node.is_error() || node.is_missing());
            pending.extend(node.children(&mut node.walk()));
        }
    }
    count
}

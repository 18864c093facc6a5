//! Finds a file's functions from its tokens. Functions never nest: a lambda or a local class belongs to
//! the function around it.

use std::ops::Range;

use super::token::bracket_partners;
use super::{Language, MAX_DEPTH, MAX_FUNCTIONS, Refusal, Source, Token, TokenKind};

/// Where one function stands in its file.
#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    /// The named types around it, outermost first, joined by dots.
    pub scope: String,
    pub start_line: u32,
    pub end_line: u32,
    pub(super) tokens: Range<usize>,
    pub(super) header: Header,
    /// The index of the body's opening brace.
    pub(super) body: usize,
}

/// What a language recognises before an opening brace. All fields are token indices.
#[derive(Clone, Debug)]
pub(super) struct Header {
    pub start: usize,
    pub name: usize,
    pub parameters: Range<usize>,
}

pub(super) enum Opening {
    Function(Header),
    /// The body of a named type, with the index of its name.
    Type(usize),
    /// Anything else, such as an initialiser or `extern "C"`. Functions may still stand inside.
    Other,
}

/// What a language may look at to classify an opening brace.
pub(super) struct Outliner<'a> {
    pub source: &'a Source,
    pub tokens: &'a [Token],
    /// The name of the innermost named type.
    pub enclosing_type: Option<usize>,
    /// Nothing before this token can belong to the next header.
    pub floor: usize,
    partners: Vec<Option<u32>>,
}

impl Outliner<'_> {
    pub fn kind(&self, at: usize) -> Option<TokenKind> {
        self.tokens.get(at).map(|token| token.kind)
    }

    pub fn is(&self, at: usize, text: &str) -> bool {
        self.tokens.get(at).is_some_and(|token| self.source.is(token, text))
    }

    pub fn is_any(&self, at: usize, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(at, text))
    }

    pub fn partner(&self, at: usize) -> Option<usize> {
        self.partners.get(at).copied().flatten().map(|partner| partner as usize)
    }

    /// The first token after the last `;`, `{` or `}` before `end`.
    pub fn declaration_start(&self, end: usize) -> usize {
        use TokenKind::{CloseBrace, OpenBrace, Semicolon};
        self.run_start(end, |at| !matches!(self.tokens[at].kind, Semicolon | OpenBrace | CloseBrace))
    }

    /// Where a function's modifiers and type begin: after any annotation or macro call.
    pub fn header_start(&self, name: usize) -> usize {
        let floor = self.declaration_start(name);
        self.run_start(name, |at| at >= floor && !self.is_any(at, &[")", ":"]) && !self.is(at.wrapping_sub(1), "@"))
    }

    /// The start of the run of tokens before `end` that all belong.
    pub fn run_start(&self, end: usize, belongs: impl Fn(usize) -> bool) -> usize {
        (self.floor..end).rev().take_while(|&at| belongs(at)).last().unwrap_or(end)
    }

    /// Braces that hold statements are a function, even if its header is a macro or has a form that is not known.
    fn unknown_header(&self, open: usize) -> Option<Header> {
        let close = self.partner(open)?;
        let inside = std::iter::successors(Some(open + 1), |&at| Some(self.partner(at).unwrap_or(at).max(at) + 1));
        let mut keywords = inside.take_while(|&at| at < close).filter(|&at| self.tokens[at].kind == TokenKind::Keyword);
        keywords.find(|&at| self.is_any(at, &["return", "if", "for", "while", "goto"]))?;
        let start = self.declaration_start(open);
        let name = (start..open).find(|&at| self.tokens[at].kind == TokenKind::Name).unwrap_or(open);
        Some(Header { start, name, parameters: open..open })
    }

    /// One macro may write the headers of many functions, so the argument that names each is part of its name. That is
    /// the first, or the second after a type or a suite: `START_TEST(adds)`, `METHOD(list_t, clear)`, `TEST(List, clears)`.
    fn name(&self, header: &Header, open: usize) -> String {
        let text = |at: usize| self.source.display(&self.tokens[at]);
        let is_lone_name = |at: usize| {
            at < open
                && self.tokens[at].kind == TokenKind::Name
                && self.is_any(at + 1, &[",", ")"])
                && !self.is(at, "VOID")
        };
        let (name, first, second) = (text(header.name), header.parameters.start, header.parameters.start + 2);
        if name.contains(char::is_lowercase) || header.parameters.end + 1 != open || !is_lone_name(first) {
            name.into_owned()
        } else if is_lone_name(second) && (header.parameters.end == second + 1 || text(first).ends_with("_t")) {
            format!("{name}({}, {})", text(first), text(second))
        } else {
            format!("{name}({})", text(first))
        }
    }

    /// Where braces do not balance, layout is the better witness of where a function ends.
    fn end_by_indentation(&self, header: &Header, open: usize) -> usize {
        let depth = |at: usize| self.source.indentation(&self.tokens[at]).len();
        if let Some(close) = self.partner(open).filter(|&close| self.tokens[close].line == self.tokens[open].line) {
            return close;
        }
        let limit = depth(header.start);
        let closes = |&at: &usize| {
            self.tokens[at].kind == TokenKind::CloseBrace
                && self.tokens[at - 1].line < self.tokens[at].line
                && depth(at) <= limit
        };
        (open + 1..self.tokens.len()).find(closes).unwrap_or(self.tokens.len() - 1)
    }
}

pub(super) fn definitions(source: &Source, tokens: &[Token], language: Language) -> Result<Vec<Definition>, Refusal> {
    let partners = bracket_partners(tokens);
    let is_brace = |token: &Token| matches!(token.kind, TokenKind::OpenBrace | TokenKind::CloseBrace);
    let balanced = tokens.iter().zip(&partners).all(|(token, partner)| !is_brace(token) || partner.is_some());
    let mut outliner = Outliner { source, tokens, enclosing_type: None, floor: 0, partners };
    // Each open type's name, and the index of its closing brace.
    let mut types: Vec<(usize, Option<usize>)> = Vec::new();
    let mut definitions = Vec::new();
    let mut at = 0;
    while at < tokens.len() {
        types.pop_if(|(_, close)| close.is_some_and(|close| close < at));
        if tokens[at].kind == TokenKind::OpenBrace {
            outliner.enclosing_type = types.last().map(|&(name, _)| name);
            let opening = match (language.grammar().table.classify_brace)(&outliner, at) {
                Opening::Other if balanced => outliner.unknown_header(at).map_or(Opening::Other, Opening::Function),
                opening => opening,
            };
            match opening {
                Opening::Type(name) => types.push((name, outliner.partner(at))),
                Opening::Other => {}
                Opening::Function(header) => {
                    let close = outliner.partner(at).filter(|_| balanced);
                    let close = close.unwrap_or_else(|| outliner.end_by_indentation(&header, at));
                    definitions.push(Definition {
                        name: outliner.name(&header, at),
                        scope: itertools::join(types.iter().map(|&(name, _)| source.display(&tokens[name])), "."),
                        start_line: tokens[header.start].line,
                        end_line: tokens[close].line,
                        tokens: header.start..close + 1,
                        header,
                        body: at,
                    });
                    at = close;
                    outliner.floor = close + 1;
                }
            }
        }
        if definitions.len() > MAX_FUNCTIONS {
            return Err(Refusal::TooManyFunctions);
        }
        if types.len() > MAX_DEPTH {
            return Err(Refusal::TooDeep);
        }
        at += 1;
    }
    Ok(definitions)
}

//! One lexer for both languages. It works on bytes, so any ASCII-compatible encoding will do.

use std::ops::Range;

use bstr::ByteSlice;
use logos::{Lexer, Logos};
use xxhash_rust::xxh3::xxh3_64;

use super::{Language, MAX_FILE_TOKENS, Refusal, Source, mask};

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub start: u32,
    pub end: u32,
    pub line: u32,
    /// A hash of the token's text.
    pub text: u32,
    pub kind: TokenKind,
    pub role: Role,
}

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(utf8 = false, extras = JoinsLines)]
#[logos(skip br"[ \t\r\n\x0b\x0c\x1a]+|\\[ \t\r]*\n")]
#[logos(skip(br"//", callback = skip_line_comment))]
#[logos(skip(br"/\*", callback = skip_block_comment))]
pub enum TokenKind {
    #[regex(br"([A-Za-z_$\x80-\xff]|\\[uU])([A-Za-z0-9_$\x80-\xff]|\\[uU])*")]
    Name,
    Keyword,
    /// A built-in type, such as `int`. A renamed copy may change it like any name.
    Primitive,
    /// `true`, `null` and the like.
    Constant,
    #[regex(br"\.?[0-9]([0-9A-Za-z_.]|[eEpP][+-]|'[0-9A-Fa-f])*")]
    Number,
    #[regex(br#"(L|u8|u|U)?"([^"\\\n]|\\[^\r\n]|\\\r?\n)*""#)]
    #[regex(br#""""[ \t]*\r?\n"#, finish_text_block)]
    #[regex(br#"(L|u8|u|U)?R"[A-Za-z0-9_]*\("#, finish_raw_string, priority = 20)]
    String,
    #[regex(br"(L|u8|u|U)?'([^'\\\n]|\\[^\n])+'")]
    Character,
    #[token(b"{")]
    OpenBrace,
    #[token(b"}")]
    CloseBrace,
    #[token(b"(")]
    OpenParen,
    #[token(b")")]
    CloseParen,
    #[token(b";")]
    Semicolon,
    #[token(b",")]
    Comma,
    /// What selects a member: `.`, `::`, and `->` in C.
    #[regex(br"\.|::")]
    Dot,
    #[token(b"->")]
    Arrow,
    #[regex(br"[-+*/%&|^!=<>]=?|<<=?|>>>?=?|&&|\|\||\+\+|--|\.\.\.|[~?:@\[\]]")]
    Operator,
    /// A whole preprocessor line. None is left once the branches have been selected.
    #[token(b"#", finish_directive)]
    Directive,
    /// A stray quote, or any other byte that no token takes.
    #[regex(br#"["'\\`\x00-\x08\x0e-\x19\x1b-\x1f\x7f]"#)]
    Unknown,
}

pub struct JoinsLines(bool);

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The token is no name.
    None,
    /// A parameter or local variable, with the index of the token that declares it.
    Local(u32),
    /// A variable or constant declared outside the function.
    Global,
    Field,
    Callee,
    Type,
    Label,
}

impl Token {
    pub fn span(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn is_name(&self) -> bool {
        matches!(self.kind, TokenKind::Name | TokenKind::Primitive)
    }

    pub fn is_literal(&self) -> bool {
        matches!(self.kind, TokenKind::Constant | TokenKind::Number | TokenKind::String | TokenKind::Character)
    }

    /// Whether the name means nothing outside its function.
    pub fn is_private(&self) -> bool {
        matches!(self.role, Role::Local(_) | Role::Label)
    }

    /// Whether it says what the code is about: a literal, or a name that is shared with other functions.
    pub fn is_vocabulary(&self) -> bool {
        (self.kind == TokenKind::Name && !self.is_private()) || self.is_literal()
    }

    /// The token with every name and literal made the same.
    pub fn shape(&self) -> u32 {
        if self.is_name() || self.is_literal() { 0 } else { self.text }
    }

    /// The token with only the function's private names made the same.
    pub fn wording(&self) -> u32 {
        if self.is_private() { 0 } else { self.text }
    }
}

/// Combines small hashes, in order. Finding ids and trained vocabularies depend on it, so it is fixed.
pub fn hash_of(parts: impl IntoIterator<Item = impl Into<u64>>) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    parts.into_iter().fold(GOLDEN_RATIO, |hash, part| {
        let mixed = (hash ^ part.into()).wrapping_mul(GOLDEN_RATIO);
        mixed ^ (mixed >> 32)
    })
}

pub fn hash_text(text: &[u8]) -> u32 {
    xxh3_64(text) as u32
}

pub(super) fn lex(source: &Source, language: Language) -> Result<Vec<Token>, Refusal> {
    let grammar = language.grammar();
    let bytes = source.bytes();
    let masked = mask::for_lexer(bytes);
    let mut lexer = TokenKind::lexer_with_extras(&masked, JoinsLines(grammar.table.joins_lines));
    lexer.bump(source.start());
    let mut tokens = Vec::with_capacity(bytes.len() / 12);
    let (mut line, mut counted) = (1, 0);
    for (kind, span) in lexer.spanned() {
        let spelling = &bytes[span.clone()];
        let mut text = hash_text(spelling);
        let kind = match kind.unwrap_or(TokenKind::Unknown) {
            TokenKind::Name => grammar.reserved(text, spelling).unwrap_or(TokenKind::Name),
            TokenKind::Arrow if grammar.table.has_pointers => TokenKind::Dot,
            TokenKind::Unknown if spelling.contains(&0) => return Err(Refusal::NotText),
            TokenKind::String if spelling.contains(&b'\n') => {
                // Line ends and indentation are layout, even in a text block.
                text = hash_of(spelling.lines().map(|line| hash_text(line.trim_ascii()))) as u32;
                TokenKind::String
            }
            kind => kind,
        };
        line += bytes[counted..span.start].iter().map(|&byte| u32::from(byte == b'\n')).sum::<u32>();
        counted = span.start;
        if tokens.len() == tokens.capacity() {
            // Doubling would take several times the room of a huge table, so the rest is judged by the part so far.
            let expected = tokens.len() as u64 * bytes.len() as u64 / span.end as u64 * 9 / 8;
            tokens.reserve_exact((expected as usize).min(MAX_FILE_TOKENS) + 1 - tokens.len());
        }
        tokens.push(Token { start: span.start as u32, end: span.end as u32, line, text, kind, role: Role::None });
        if tokens.len() > MAX_FILE_TOKENS {
            return Err(Refusal::TooManyTokens);
        }
    }
    if loses_code(&masked[tokens.last().map_or(source.start(), |token| token.span().end)..]) {
        return Err(Refusal::UnclosedComment);
    }
    Ok(tokens)
}

/// Whether the comments after the last token include one that never ends, and has swallowed a body.
fn loses_code(tail: &[u8]) -> bool {
    let unclosed = tail.rsplit_once_str("*/").map_or(tail, |(_, rest)| rest);
    unclosed.lines().skip_while(|line| !line.trim_ascii_start().starts_with(b"/*")).any(|line| line.contains(&b'{'))
}

/// For each opening brace or parenthesis the index of its closing one, and the other way round.
pub(super) fn bracket_partners(tokens: &[Token]) -> Vec<Option<u32>> {
    let mut partners = vec![None; tokens.len()];
    let (mut braces, mut parens) = (Vec::new(), Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        let mut close = |open: &mut Vec<usize>| {
            if let Some(start) = open.pop() {
                (partners[start], partners[at]) = (Some(at as u32), Some(start as u32));
            }
        };
        match token.kind {
            TokenKind::OpenBrace => braces.push(at),
            TokenKind::OpenParen => parens.push(at),
            TokenKind::CloseBrace => close(&mut braces),
            TokenKind::CloseParen => close(&mut parens),
            _ => {}
        }
    }
    partners
}

fn line_length(rest: &[u8]) -> usize {
    rest.find_byteset("\r\n").unwrap_or(rest.len())
}

fn block_comment_length(rest: &[u8]) -> usize {
    rest.find("*/").map_or(rest.len(), |at| at + 2)
}

fn skip_line_comment(lexer: &mut Lexer<TokenKind>) {
    loop {
        let (line, rest) = lexer.remainder().split_at(line_length(lexer.remainder()));
        // After a byte that is not ASCII, the backslash may be half of a character.
        let is_joined = lexer.extras.0 && matches!(line, [b'\\'] | [.., 0..0x80, b'\\']) && !rest.is_empty();
        lexer.bump(line.len() + if is_joined { 1 + usize::from(rest.starts_with(b"\r\n")) } else { 0 });
        if !is_joined {
            return;
        }
    }
}

/// C++'s `R"mark(...)mark"`. Like a comment, one that is never closed takes the rest of the file.
fn finish_raw_string(lexer: &mut Lexer<TokenKind>) {
    let (opening, rest) = (lexer.slice(), lexer.remainder());
    let mark = &opening[opening.find_byte(b'"').unwrap_or(0) + 1..opening.len() - 1];
    let closing = [b")", mark, b"\""].concat();
    lexer.bump(rest.find(&closing).map_or(rest.len(), |at| at + closing.len()));
}

fn skip_block_comment(lexer: &mut Lexer<TokenKind>) {
    lexer.bump(block_comment_length(lexer.remainder()));
}

fn finish_text_block(lexer: &mut Lexer<TokenKind>) {
    let rest = lexer.remainder();
    let mut at = 0;
    while at < rest.len() && !rest[at..].starts_with(b"\"\"\"") {
        at += if rest[at] == b'\\' { 2 } else { 1 };
    }
    lexer.bump((at + 3).min(rest.len()));
}

/// A directive runs to the end of its line, which a backslash or a comment may continue.
fn finish_directive(lexer: &mut Lexer<TokenKind>) {
    let rest = lexer.remainder();
    let (mut at, mut quote) = (0, None);
    while at < rest.len() {
        at += match (&rest[at..], quote) {
            ([b'\n', ..], _) => break,
            // Compilers join the lines even with spaces after the backslash.
            ([b'\\', tail @ ..], _) => {
                2 + tail.find_not_byteset(" \t\r").filter(|&end| tail[end] == b'\n').unwrap_or(0)
            }
            ([b'/', b'*', tail @ ..], None) => 2 + block_comment_length(tail),
            ([b'/', b'/', tail @ ..], None) => 2 + line_length(tail),
            ([mark @ (b'"' | b'\''), ..], _) if quote.is_none_or(|open| open == *mark) => {
                quote = quote.xor(Some(*mark));
                1
            }
            _ => 1,
        };
    }
    lexer.bump(at.min(rest.len()));
}

//! What the parser is told in place of code that its grammar lacks: macros, extensions and newer syntax. The
//! function keeps its own tokens, and only its tree gains by this.

use std::collections::BTreeMap;
use std::ops::Range;

use super::token::bracket_partners;
use super::{Source, Token, TokenKind};

/// A function's body, as a language looks at it.
pub(super) struct Body<'a> {
    source: &'a Source,
    pub tokens: &'a [Token],
    partners: Vec<Option<u32>>,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Respelling {
    /// Text that goes before a token.
    pub inserted: BTreeMap<usize, String>,
    /// Text that takes a token's place.
    pub replaced: BTreeMap<usize, &'static str>,
}

impl<'a> Body<'a> {
    pub fn new(source: &'a Source, tokens: &'a [Token]) -> Self {
        Self { source, tokens, partners: bracket_partners(tokens) }
    }

    pub fn kind(&self, at: usize) -> Option<TokenKind> {
        self.tokens.get(at).map(|token| token.kind)
    }

    /// Empty outside the body.
    pub fn text(&self, at: usize) -> &'a [u8] {
        self.tokens.get(at).map_or(b"", |token| self.source.text(token))
    }

    /// `words` are separated by spaces.
    pub fn is_any(&self, at: usize, words: &str) -> bool {
        let text = self.text(at);
        words.split(' ').any(|word| word.as_bytes() == text)
    }

    /// The bracket that closes the one at `at`.
    pub fn close(&self, at: usize) -> Option<usize> {
        self.partners.get(at).copied().flatten().map(|partner| partner as usize).filter(|&partner| partner > at)
    }

    /// The tokens of a span that are in no bracket within it, the opening brackets included.
    pub fn outermost(&self, span: Range<usize>) -> impl Iterator<Item = usize> {
        let all = std::iter::successors(Some(span.start), |&at| Some(self.close(at).unwrap_or(at) + 1));
        all.take_while(move |&at| at < span.end)
    }
}

impl Respelling {
    pub fn insert(&mut self, before: usize, text: &str) {
        self.inserted.entry(before).or_default().push_str(text);
    }

    pub fn replace(&mut self, at: usize, text: &'static str) {
        self.replaced.insert(at, text);
    }

    pub fn omit(&mut self, tokens: Range<usize>) {
        tokens.for_each(|at| self.replace(at, ""));
    }
}

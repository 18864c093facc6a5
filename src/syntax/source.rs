//! A file's text, as bytes.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;
use encoding_rs::{Encoding, UTF_8};

use super::Token;

/// Offsets into this are offsets into the stored file, unless that is UTF-16.
pub struct Source {
    bytes: Vec<u8>,
    /// Where the text begins, after any byte-order mark.
    start: usize,
    is_as_stored: bool,
}

impl Source {
    pub(super) fn decode(stored: Vec<u8>) -> Self {
        let is_transcoded = Encoding::for_bom(&stored).is_some_and(|(encoding, _)| encoding != UTF_8);
        let (mut bytes, start) = match Encoding::for_bom(&stored) {
            None => (stored, 0),
            Some((encoding, mark)) if encoding == UTF_8 => (stored, mark),
            Some((encoding, _)) => (encoding.decode(&stored).0.into_owned().into_bytes(), 0),
        };
        // Git and the forges count only line feeds, so a carriage return ends a line only in a file that has none.
        let has_returns_only =
            bytes.trim_ascii_end().find_byte(b'\n').is_none() && bytes.trim_ascii_end().contains(&b'\r');
        if has_returns_only {
            bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        Self { bytes, start, is_as_stored: !is_transcoded && !has_returns_only }
    }

    /// Whether these are the stored file's own bytes, so that a patch of them applies to it.
    pub fn is_as_stored(&self) -> bool {
        self.is_as_stored
    }

    pub(super) fn start(&self) -> usize {
        self.start
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn text(&self, token: &Token) -> &[u8] {
        &self.bytes[token.span()]
    }

    pub fn is(&self, token: &Token, text: &str) -> bool {
        self.text(token) == text.as_bytes()
    }

    pub fn display(&self, token: &Token) -> Cow<'_, str> {
        self.text(token).to_str_lossy()
    }

    /// The whole lines that a span of bytes touches, for display.
    pub fn lines(&self, span: Range<usize>) -> impl Iterator<Item = Cow<'_, str>> {
        let end = self.bytes[span.end..].find_byte(b'\n').map_or(self.bytes.len(), |at| span.end + at + 1);
        self.bytes[self.line_start(span.start)..end].lines().map(ByteSlice::to_str_lossy)
    }

    /// The white space that opens the line on which the token starts.
    pub fn indentation(&self, token: &Token) -> &[u8] {
        let line = &self.bytes[self.line_start(token.start as usize)..];
        &line[..line.find_not_byteset(" \t").unwrap_or(line.len())]
    }

    pub fn line_start(&self, offset: usize) -> usize {
        self.bytes[..offset].rfind_byte(b'\n').map_or(self.start, |at| at + 1)
    }
}

//! A file's text, as bytes.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;
use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use super::Token;

/// Offsets into this are offsets into the stored file, unless that is UTF-16.
pub struct Source {
    bytes: Vec<u8>,
    /// Where the text begins, after any byte-order mark.
    start: usize,
    storage: Storage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Storage {
    AsRead,
    Utf16 {
        is_big_endian: bool,
    },
    /// The stored bytes cannot be had back from the text, or git takes them for one line.
    Unpatchable,
}

impl Source {
    pub(super) fn decode(stored: Vec<u8>) -> Self {
        let (mut bytes, start, mut storage) = match Encoding::for_bom(&stored) {
            None => (stored, 0, Storage::AsRead),
            Some((encoding, mark)) if encoding == UTF_8 => (stored, mark, Storage::AsRead),
            Some((encoding, _)) => {
                let (text, _, is_malformed) = encoding.decode(&stored);
                let utf16 = Storage::Utf16 { is_big_endian: encoding == UTF_16BE };
                (text.into_owned().into_bytes(), 0, if is_malformed { Storage::Unpatchable } else { utf16 })
            }
        };
        // Git and the forges count only line feeds, so a carriage return ends a line only in a file that has none.
        if bytes.trim_ascii_end().find_byte(b'\n').is_none() && bytes.trim_ascii_end().contains(&b'\r') {
            bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
            storage = Storage::Unpatchable;
        }
        Self { bytes, start, storage }
    }

    /// Whether `bytes` gives the stored file's own bytes.
    pub fn is_as_stored(&self) -> bool {
        self.storage == Storage::AsRead
    }

    /// This text, or an edited version of it, in the form in which the file is stored.
    pub fn to_stored<'a>(&self, text: &'a [u8]) -> Option<Cow<'a, [u8]>> {
        match self.storage {
            Storage::AsRead => Some(text.into()),
            Storage::Utf16 { is_big_endian } => {
                let units = "\u{feff}".encode_utf16().chain(text.to_str().ok()?.encode_utf16());
                Some(units.flat_map(if is_big_endian { u16::to_be_bytes } else { u16::to_le_bytes }).collect())
            }
            Storage::Unpatchable => None,
        }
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

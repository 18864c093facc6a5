//! The comments that belong to a function. They are no tokens, so they are read from the gaps between those.

use bstr::ByteSlice;

use super::{SourceFile, TokenKind};

impl SourceFile {
    /// The comments above a function and its annotations, inside it, and after it on its last line.
    pub fn comments_of(&self, ordinal: usize) -> impl Iterator<Item = &[u8]> {
        let (first, end) = (self.first_token_with_annotations(ordinal), self.definitions[ordinal].tokens.end);
        (first..=end).flat_map(move |at| {
            let start = at.checked_sub(1).map_or(0, |before| self.tokens[before].end as usize);
            let stop = self.tokens.get(at).map_or(self.source.bytes().len(), |token| token.start as usize);
            let gap = &self.source.bytes()[start..stop];
            // What follows a token on its line is that token's.
            comments_in(match gap.split_once_str("\n") {
                Some((_, below)) if at == first && at > 0 => below,
                Some((beside, _)) if at == end => beside,
                _ => gap,
            })
        })
    }

    fn first_token_with_annotations(&self, ordinal: usize) -> usize {
        let floor = ordinal.checked_sub(1).map_or(0, |before| self.definitions[before].tokens.end);
        let (start, mut parens) = (self.definitions[ordinal].tokens.start, 0);
        let belongs = |&at: &usize| {
            match self.tokens[at].kind {
                TokenKind::CloseParen => parens += 1,
                TokenKind::OpenParen => parens -= 1,
                TokenKind::Semicolon | TokenKind::OpenBrace | TokenKind::CloseBrace if parens <= 0 => return false,
                _ => {}
            }
            true
        };
        (floor..start).rev().take_while(belongs).last().unwrap_or(start)
    }
}

fn comments_in(mut gap: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let start = gap.windows(2).position(|pair| pair == b"//" || pair == b"/*")?;
        let (end, rest) = (if gap[start + 1] == b'/' { "\n" } else { "*/" }, &gap[start + 2..]);
        let comment;
        (comment, gap) = rest.split_once_str(end).unwrap_or((rest, b""));
        Some(comment)
    })
}

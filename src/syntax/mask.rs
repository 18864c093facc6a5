//! Hides from the lexer the bytes that would mislead it. It reads a masked copy for the bounds of tokens only, so
//! every offset and every spelling is still the stored file's.

use std::borrow::Cow;

use bstr::ByteSlice;

/// The lexer takes this for a letter.
const LETTER: u8 = 0x80;

pub(super) fn for_lexer(text: &[u8]) -> Cow<'_, [u8]> {
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    let mut masked = text.to_vec();
    for line in masked.split_mut(|&byte| byte == b'\n').filter(|line| !line.is_ascii()) {
        match str::from_utf8(line) {
            Ok(text) => {
                let is_space = |it: char| !it.is_ascii() && (it.is_whitespace() || "\u{200b}\u{feff}".contains(it));
                let spaces: Vec<_> = text.match_indices(is_space).map(|(at, space)| at..at + space.len()).collect();
                spaces.into_iter().for_each(|space| line[space].fill(b' '));
            }
            Err(_) => mask_legacy(line),
        }
    }
    Cow::Owned(masked)
}

/// In Shift JIS the second byte of a character may be `\`, `{` or `}`, while in Latin-1 those are always
/// themselves. The encoding is never known, so a line gets the reading that closes its quotes. If both do, its
/// bytes are pairs only if it has one that is no letter in Latin-1.
fn mask_legacy(line: &mut [u8]) {
    let (mut paired, mut at) = (line.to_vec(), 0);
    while at < paired.len() {
        match &mut paired[at..] {
            [lead @ 0x81, trail @ 0x40, ..] => (*lead, *trail, at) = (b' ', b' ', at + 2),
            [0x81..=0x9f | 0xe0..=0xfe, trail @ 0x40..=0xfe, ..] => (*trail, at) = (LETTER, at + 2),
            // In Shift JIS this is a character by itself, which a backslash seldom follows. In Big5 and GBK it is not.
            [0xa1..=0xdf, trail @ b'\\', ..] => (*trail, at) = (LETTER, at + 2),
            _ => at += 1,
        }
    }
    let is_paired = match (closes_quotes(line), closes_quotes(&paired)) {
        (alone, in_pairs) if alone != in_pairs => in_pairs,
        _ => line.iter().any(|byte| (0x81..=0x9f).contains(byte)),
    };
    if is_paired {
        line.copy_from_slice(&paired);
    } else {
        line.iter_mut().filter(|byte| **byte == 0xa0).for_each(|no_break_space| *no_break_space = b' ');
    }
}

fn closes_quotes(line: &[u8]) -> bool {
    let (mut rest, mut open) = (line, None);
    while let Some(at) = rest.find_byteset("\\\"'/") {
        let (byte, is_comment) = (rest[at], matches!(rest[at..], [b'/', b'/' | b'*', ..]));
        match byte {
            b'/' if is_comment && open.is_none() => break,
            b'"' | b'\'' if open.is_none_or(|quote| quote == byte) => open = open.xor(Some(byte)),
            _ => {}
        }
        rest = rest.get(at + 1 + usize::from(byte == b'\\')..).unwrap_or_default();
    }
    open.is_none()
}

//! Single lines of source, for output that points at places in them.

use std::ops::Range;

use bstr::ByteSlice;

use super::plain;
use crate::syntax::Source;

/// A line may be a whole minified file, so this many bytes on either side of a place are shown.
const REACH: usize = 120;

/// The line on which a span starts, made safe, as its parts before, in and after the span.
pub(super) fn split_line(source: &Source, span: Range<usize>) -> [String; 3] {
    let bytes = source.bytes();
    let start = source.line_start(span.start);
    let end = bytes[span.start..].find_byte(b'\n').map_or(bytes.len(), |at| span.start + at);
    let end = span.start + bytes[span.start..end].trim_ascii_end().len();
    // A cut never falls inside a character.
    let boundary = |at: usize| (at..end).take(4).find(|&at| bytes[at] & 0xc0 != 0x80).unwrap_or(end.min(at));
    let first = boundary(start.max(span.start.saturating_sub(REACH))).min(span.start);
    let middle = boundary(span.end.min(end).min(span.start + REACH));
    let last = boundary(end.min(middle + REACH));
    let text = |part: Range<usize>| plain(&bytes[part].to_str_lossy());
    let ellipsis = |is_cut| if is_cut { "…" } else { "" };
    // Made safe as a whole too, since the parts are printed side by side.
    let mut parts = [
        ellipsis(first > start).to_owned() + &text(first..span.start),
        text(span.start..middle),
        text(middle..last) + ellipsis(last < end),
    ];
    for at in 1..parts.len() {
        let before = parts[..at].concat();
        parts[at] = plain(&(before.clone() + &parts[at]))[before.len()..].to_owned();
    }
    parts
}

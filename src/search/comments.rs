//! The lexer drops comments, so they are read from the gaps between tokens.

use std::ops::Range;

use bstr::ByteSlice;

use crate::syntax::{Function, SourceFile, TokenKind};

/// Annotations and macros may stand between a function and its comment.
const MOST_TOKENS_BEFORE: usize = 64;

/// The bytes of the comment that stands right above the function.
pub fn above(file: &SourceFile, function: &Function) -> Option<Range<usize>> {
    let (bytes, tokens) = (file.source.bytes(), &file.tokens);
    let first = tokens.partition_point(|token| token.start < function.tokens[0].start);
    let mut depth = 0;
    for at in (0..=first).rev().take(MOST_TOKENS_BEFORE) {
        let previous = at.checked_sub(1).map(|previous| &tokens[previous]);
        let gap = previous.map_or(0, |token| token.end as usize)..tokens[at].start as usize;
        if let Some(last) = in_gap(bytes, gap.clone()).pop() {
            let is_own_line = bytes[file.source.line_start(gap.end).min(last.start)..last.start].trim().is_empty()
                && (previous.is_none() || bytes[gap.start..last.start].contains(&b'\n'));
            let between = &bytes[last.end..gap.end];
            if is_own_line && between.trim().is_empty() && between.find_iter("\n").count() <= 2 {
                return Some(last);
            }
        }
        match previous?.kind {
            TokenKind::CloseParen => depth += 1,
            TokenKind::OpenParen => depth -= 1,
            TokenKind::Semicolon | TokenKind::OpenBrace | TokenKind::CloseBrace if depth <= 0 => break,
            _ => {}
        }
    }
    None
}

pub fn inside(function: &Function) -> impl Iterator<Item = Range<usize>> {
    let gaps = function.tokens.windows(2).map(|pair| pair[0].end as usize..pair[1].start as usize);
    gaps.filter(|gap| gap.len() > 3).flat_map(|gap| in_gap(function.source.bytes(), gap))
}

/// Line comments that follow one another are one comment.
fn in_gap(bytes: &[u8], gap: Range<usize>) -> Vec<Range<usize>> {
    let (mut comments, mut at): (Vec<Range<usize>>, _) = (Vec::new(), gap.start);
    while let Some(start) = bytes[at..gap.end].find_byte(b'/').map(|slash| at + slash) {
        let end_at =
            |mark: &str, past| bytes[start + 2..gap.end].find(mark).map_or(gap.end, |end| start + 2 + end + past);
        at = match &bytes[start..gap.end] {
            [b'/', b'*', ..] => end_at("*/", 2),
            [b'/', b'/', ..] => end_at("\n", 0),
            _ => {
                at = start + 1;
                continue;
            }
        };
        let continues = |last: &&mut Range<usize>| {
            let is_line = |start: usize| bytes[start + 1] == b'/';
            is_line(last.start) && is_line(start) && bytes[last.end + 1..start].iter().all(|byte| b" \t".contains(byte))
        };
        match comments.last_mut().filter(continues) {
            Some(last) => last.end = at,
            None => comments.push(start..at),
        }
    }
    comments
}

#[test]
fn a_comment_belongs_to_the_function_that_it_stands_right_above() {
    let code = "/* Licence */ class A {\n/** One. */\n@Tag({1, 2})\nvoid a() { x(); // in\n }\n int b; // trailing\n\
                void c() {}\n// Two\n// lines\nvoid d() {}\n/* Far */\n\n\nvoid e() {} }";
    let file = SourceFile::new(crate::syntax::Language::Java, code.into()).unwrap();
    let functions: Vec<_> = file.definitions.iter().map(|definition| file.function(definition).unwrap()).collect();
    let found: Vec<_> = functions.iter().map(|function| above(&file, function).map(|span| &code[span])).collect();
    assert_eq!(found, [Some("/** One. */"), None, Some("// Two\n// lines"), None]);
    assert_eq!(inside(&functions[0]).map(|span| &code[span]).collect::<Vec<_>>(), ["// in"]);
}

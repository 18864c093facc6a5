//! Removes preprocessor lines, and chooses between conditional branches without evaluating them.

use bstr::ByteSlice;

use super::{Source, Token, TokenKind};

/// How much has been kept so far, and how many brackets it leaves open.
#[derive(Clone, Copy, Default)]
struct Mark {
    length: usize,
    open: (i32, i32),
}

struct Conditional {
    branch: Mark,
    /// Whether the current branch is `#if 0`, or follows one that is kept alone.
    dropped: bool,
    settled: bool,
    /// Where it begins, and where each of its branches so far ends.
    bounds: Vec<usize>,
}

/// The branches of one conditional, as the tokens where each begins and where the last ends.
pub(super) type Alternatives = Vec<usize>;

/// Every branch is kept, since each is code that someone builds. There are two exceptions: what `#if 0`
/// and `#if 1` rule out, and the alternatives to a branch that opens or closes a bracket, which would do so twice.
pub(super) fn select_branches(source: &Source, mut tokens: Vec<Token>) -> (Vec<Token>, Vec<Alternatives>) {
    let mut kept = Mark::default();
    let mut alternatives: Vec<Alternatives> = Vec::new();
    let mut conditionals: Vec<Conditional> = Vec::new();
    for at in 0..tokens.len() {
        let token = tokens[at];
        if token.kind != TokenKind::Directive {
            match token.kind {
                TokenKind::OpenBrace => kept.open.0 += 1,
                TokenKind::CloseBrace => kept.open.0 -= 1,
                TokenKind::OpenParen => kept.open.1 += 1,
                TokenKind::CloseParen => kept.open.1 -= 1,
                _ => {}
            }
            tokens[kept.length] = token;
            kept.length += 1;
            continue;
        }
        let (name, condition) = split_directive(source.text(&token));
        let never = matches!(name, b"if" | b"elif") && constant(condition) == Some(false);
        let always = matches!(name, b"if" | b"elif") && constant(condition) == Some(true);
        if name.starts_with(b"if") {
            conditionals.push(Conditional { branch: kept, dropped: never, settled: always, bounds: vec![kept.length] });
        } else if (name.starts_with(b"el") || name == b"endif")
            && let Some(mut ended) = conditionals.pop()
        {
            if ended.dropped {
                kept = ended.branch;
                while alternatives.pop_if(|inner| inner[inner.len() - 1] > kept.length).is_some() {}
            }
            if ended.bounds.last() != Some(&kept.length) {
                ended.bounds.push(kept.length);
            }
            let settled = ended.settled || kept.open != ended.branch.open;
            if name != b"endif" {
                conditionals.push(Conditional {
                    branch: kept,
                    dropped: never || settled,
                    settled: settled || always,
                    ..ended
                });
            } else if ended.bounds.len() > 2 {
                alternatives.push(ended.bounds);
            }
        }
    }
    tokens.truncate(kept.length);
    alternatives.sort_by_key(|bounds| (bounds[0], std::cmp::Reverse(bounds[bounds.len() - 1])));
    (tokens, alternatives)
}

fn split_directive(line: &[u8]) -> (&[u8], &[u8]) {
    let line = line[1..].trim_ascii_start();
    line.split_at(line.iter().take_while(|byte| byte.is_ascii_alphabetic()).count())
}

fn constant(condition: &[u8]) -> Option<bool> {
    let before_comment = &condition[..condition.find_byte(b'/').unwrap_or(condition.len())];
    let first = before_comment.split_str("&&").next().filter(|_| !before_comment.contains_str("||"))?;
    match (first.trim_ascii(), before_comment.trim_ascii()) {
        (b"0" | b"(0)", _) => Some(false),
        (_, b"1" | b"(1)") => Some(true),
        _ => None,
    }
}

//! Makes C with macros and extensions parse, without knowing what any macro stands for.

use std::ops::Range;

use bstr::ByteSlice;
use itertools::Itertools;

use crate::syntax::TokenKind::{self, CloseBrace, Comma, Keyword, Name, OpenBrace, OpenParen, Primitive, Semicolon};
use crate::syntax::respell::{Body, Respelling};

const STATEMENT_KEYWORDS: &str = "break case continue default do for goto if return switch while";
const TAGS: &str = "struct union enum";
const QUALIFIERS: &str = "const volatile static extern register restrict";

/// Turns `for_each(a, b) { ... }` into `while (for_each(a, b)) { ... }`, and ends a macro that is written without
/// its semicolon. The grammar would take several of these for declarations, and see no error.
pub fn respell_statements(body: &Body, respelling: &mut Respelling) {
    for at in (1..body.tokens.len()).filter(|&at| body.kind(at) == Some(Name)) {
        let is_call = body.kind(at + 1) == Some(OpenParen);
        let next = if is_call { body.close(at + 1).map(|close| close + 1) } else { Some(at + 1) };
        let Some((next, kind)) = next.and_then(|next| Some((next, body.kind(next)?))) else { continue };
        let may_follow = matches!(kind, OpenBrace | CloseBrace | Keyword)
            || is_call && (kind == Name || body.is_any(next, "* ++ --"));
        if !may_follow || !body.is_any(at - 1, "; { } ) : else do") || body.is_any(at, "__try __except __finally") {
            continue;
        }
        let stands_first = body.is_any(at - 1, "; { } else do");
        let keyword = match (kind, control_of(body.text(at))) {
            (OpenBrace, _) if body.close(next).is_some_and(|end| body.is_any(end + 1, "else")) => "if(",
            (OpenBrace, control) if is_call || stands_first => control.unwrap_or("while("),
            (Name | Keyword, Some(control)) if is_call => control,
            (TokenKind::Operator, Some(control)) if stands_first => control,
            (Keyword | CloseBrace, _) if is_call && !body.is_any(next, "const volatile") => ";",
            (Keyword, _) if stands_first && body.is_any(next, STATEMENT_KEYWORDS) => ";",
            _ => continue,
        };
        if keyword == ";" {
            respelling.insert(next, ";");
        } else {
            respelling.insert(at, keyword);
            respelling.insert(next, ")");
        }
    }
}

/// The statement that a macro's name says it stands for.
fn control_of(name: &[u8]) -> Option<&'static str> {
    let name = name.to_ascii_lowercase();
    let has_word = |words: &str| name.split_str("_").any(|own| words.split(' ').any(|word| word.as_bytes() == own));
    if name.contains_str("each") || has_word("for forall loop while repeat iterate") {
        Some("while(")
    } else {
        has_word("if unless when").then_some("if(")
    }
}

/// For a body that does not parse as it is.
pub fn repair(body: &Body, respelling: &mut Respelling) {
    let mut at = 1;
    while at < body.tokens.len() {
        at = match body.text(at) {
            b"typeof" | b"__typeof" | b"__typeof__" if body.close(at + 1).is_some() => {
                let end = body.close(at + 1).unwrap_or(at) + 1;
                respelling.omit(at + 1..end);
                end
            }
            b"[" if body.is_any(at + 1, "[") && body.is_any(at + 3, "]") && body.is_any(at + 5, ";") => {
                [at, at + 1].into_iter().for_each(|open| respelling.replace(open, "("));
                [at + 3, at + 4].into_iter().for_each(|close| respelling.replace(close, ")"));
                at + 5
            }
            b"::" if body.kind(at - 1) == Some(Name) => omit(at..at + 2, respelling),
            b"..." if body.is_any(at + 2, ":") => omit(at..at + 2, respelling),
            b"*" if body.is_any(at - 1, "goto") => omit(at..at + 1, respelling),
            b"(" if body.kind(at - 1) == Some(Name) && is_part_of_string(body, at) => {
                omit(at - 1..body.close(at).unwrap_or(at) + 1, respelling)
            }
            b"(" if body.kind(at - 1) == Some(Name) => {
                repair_arguments(body, at, respelling);
                at + 1
            }
            _ if is_word(body, at) => {
                let run = at..(at..)
                    .find(|&end| !is_word(body, end) || end > at && body.text(end).contains_str("typeof"))
                    .unwrap_or(at);
                let start = at + usize::from(end_bare_statement(body, at, respelling));
                omit_annotations(body, start..run.end, respelling);
                run.end
            }
            _ => at + 1,
        };
    }
}

fn omit(tokens: Range<usize>, respelling: &mut Respelling) -> usize {
    respelling.omit(tokens.clone());
    tokens.end
}

/// The call in `CODE(7) "text"`.
fn is_part_of_string(body: &Body, open: usize) -> bool {
    let is_string = |at: usize| body.kind(at) == Some(TokenKind::String);
    body.close(open).is_some_and(|close| is_string(close + 1) || is_string(open.wrapping_sub(2)))
}

fn is_word(body: &Body, at: usize) -> bool {
    match body.kind(at) {
        Some(Keyword) => body.is_any(at, TAGS) || body.is_any(at, QUALIFIERS),
        kind => matches!(kind, Some(Name | Primitive)),
    }
}

fn is_upper_case(name: &[u8]) -> bool {
    name.len() > 1 && !name.iter().any(u8::is_ascii_lowercase)
}

/// `BEGIN f(x);`, `LOG(("x")) y->z = 1;` and `END }`. Tells whether the name alone was the statement.
fn end_bare_statement(body: &Body, at: usize, respelling: &mut Respelling) -> bool {
    let next = body.close(at + 1).filter(|_| body.kind(at + 1) == Some(OpenParen)).unwrap_or(at) + 1;
    let is_use = body.kind(next) == Some(Name) && body.is_any(next + 1, "( . -> ++ -- += -= |= &=");
    let is_assignment = body.kind(next) == Some(Name) && body.is_any(next + 1, "=") && next > at + 4;
    let ends_block = body.kind(next) == Some(CloseBrace) && !body.is_any(at - 1, "{");
    let is_statement = body.kind(at) == Some(Name)
        && (body.is_any(at - 1, "; { }") || respelling.inserted.get(&at).is_some_and(|text| text == ";"))
        && (next > at + 1 || is_upper_case(body.text(at)))
        && (is_use || is_assignment || ends_block)
        && !respelling.inserted.contains_key(&next);
    if is_statement {
        respelling.insert(next, ";");
    }
    is_statement && next == at + 1
}

/// A run of words has room for one type and one declared name. Any more are macros, such as `__user` or `UNUSED`.
fn omit_annotations(body: &Body, run: Range<usize>, respelling: &mut Respelling) {
    if run.len() < 2 {
        return;
    }
    let names = run.clone().filter(|&at| body.kind(at) == Some(Name) && !body.is_any(at - 1, TAGS)).collect_vec();
    let has_type = body.is_any(run.start - 1, "*")
        || run.clone().any(|at| body.kind(at) == Some(Primitive) || body.is_any(at, TAGS));
    let is_bracketed = body.is_any(run.start - 1, "( ,") && body.is_any(run.end, ") ,");
    let declares = !body.is_any(run.end, "*") && !is_bracketed;
    let spare = names.len().saturating_sub(usize::from(!has_type) + usize::from(declares));
    let doubt = |&at: &usize| (!body.text(at).starts_with(b"__"), !is_upper_case(body.text(at)));
    for at in names.into_iter().sorted_by_key(doubt).take(spare) {
        // A statement must begin with a token that the parser sees.
        respelling.replace(at, if at == run.start && body.is_any(at - 1, "; { }") { "const" } else { "" });
    }
}

/// A macro's argument may be a type, an operator, a statement, or nothing.
fn repair_arguments(body: &Body, open: usize, respelling: &mut Respelling) {
    let is_prototype = open >= 2 && is_word(body, open - 2);
    let Some(close) = body.close(open).filter(|&close| close > open + 1 && !is_prototype) else { return };
    if body.is_any(open - 1, "offsetof") {
        respelling.replace(open - 1, "a");
    }
    let commas = body.outermost(open + 1..close).filter(|&at| body.kind(at) == Some(Comma));
    for (before, end) in [open].into_iter().chain(commas).chain([close]).tuple_windows() {
        let argument = before + 1..end;
        let is_type = argument.len() > 1
            && is_word(body, argument.start)
            && argument.clone().skip_while(|&at| is_word(body, at)).all(|at| body.is_any(at, "* const"))
            && argument.clone().any(|at| body.kind(at) != Some(Name));
        if is_type {
            respelling.insert(argument.start, "(");
            respelling.insert(end, ")0");
        } else if argument.is_empty() {
            respelling.insert(end, "0");
        } else if argument.len() == 1 && body.kind(argument.start) == Some(TokenKind::Operator) {
            respelling.replace(argument.start, "0");
        } else {
            for at in body.outermost(argument).filter(|&at| body.kind(at) == Some(Semicolon)) {
                respelling.replace(at, if at + 1 == end { "" } else { "," });
            }
        }
    }
}

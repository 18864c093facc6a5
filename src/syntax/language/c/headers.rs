//! Tells the brace of a function from any other, in C and in the C++ that a `.h` file may hold.

use std::ops::Range;

use crate::syntax::TokenKind;
use crate::syntax::outline::{Header, Opening, Outliner};

const TYPES: &[&str] = &["struct", "union", "enum", "class", "namespace"];

pub fn classify_brace(file: &Outliner, brace: usize) -> Opening {
    if file.kind(brace.wrapping_sub(1)) == Some(TokenKind::Semicolon) {
        return old_style_header(file, brace).map_or(Opening::Other, Opening::Function);
    }
    if is_member_initializer(file, brace) {
        return Opening::Other;
    }
    let span = declaration_before(file, brace);
    let named_type = || {
        let keyword = outermost(file, span.clone()).filter(|&at| file.is_any(at, TYPES)).last()?;
        let names = outermost(file, keyword..span.end).take_while(|&at| !file.is(at, ":"));
        names.filter(|&at| is_plain_name(file, at) && !file.is(at, "final")).last()
    };
    let function = prototype(file, span.clone()).map(Opening::Function);
    function.or_else(|| named_type().map(Opening::Type)).unwrap_or(Opening::Other)
}

/// The `{` of `A() : member{1} {`.
fn is_member_initializer(file: &Outliner, brace: usize) -> bool {
    let follows_list = file.is(brace.wrapping_sub(2), ",") || file.is(brace.wrapping_sub(2), ":");
    follows_list && file.kind(brace - 1) == Some(TokenKind::Name) && file.is_any(brace.wrapping_sub(3), &[")", "}"])
}

/// Without a template's parameters before it, or a constructor's initialisers after it.
fn declaration_before(file: &Outliner, brace: usize) -> Range<usize> {
    let mut start = file.declaration_start(brace);
    while let Some(open) = file.partner(start.wrapping_sub(1)).filter(|&open| (file.floor..start - 1).contains(&open))
        && is_member_initializer(file, open)
    {
        start = file.declaration_start(open);
    }
    if let Some(template) = (start..brace).find(|&at| file.is(at, "template") && file.is(at + 1, "<")) {
        let mut depth = 0;
        let closes = |&at: &usize| {
            depth += i32::from(file.is(at, "<")) - i32::from(file.is(at, ">")) - 2 * i32::from(file.is(at, ">>"));
            depth <= 0
        };
        start = (template + 1..brace).find(closes).map_or(start, |close| close + 1);
    }
    let follows_parameters = |at: usize| file.is_any(at.wrapping_sub(1), &[")", "noexcept"]);
    start..outermost(file, start..brace).find(|&at| file.is(at, ":") && follows_parameters(at)).unwrap_or(brace)
}

/// The tokens of a span that are in no parentheses within it.
fn outermost(file: &Outliner, span: Range<usize>) -> impl Iterator<Item = usize> {
    let all = std::iter::successors(Some(span.start), |&at| Some(file.partner(at).unwrap_or(at).max(at) + 1));
    all.take_while(move |&at| at < span.end)
}

fn is_plain_name(file: &Outliner, at: usize) -> bool {
    file.kind(at) == Some(TokenKind::Name) && !file.is(at + 1, "(") && !file.is_any(at, TYPES)
}

/// Macro calls may stand before and after the real `name(parameters)`, so the last call whose
/// arguments read as declarations wins.
fn prototype(file: &Outliner, span: Range<usize>) -> Option<Header> {
    let header = calls(file, span.clone()).max_by_key(|call| declares_parameters(file, &call.parameters))?;
    let (before, after) =
        (|| outermost(file, span.start..header.name), outermost(file, header.parameters.end..span.end));
    // In `struct ALIGNED(8) point {`, the keyword has no tag before the call.
    let keyword = before().filter(|&at| file.is_any(at, TYPES)).last();
    let is_attribute = keyword.is_some_and(|at| !outermost(file, at..header.name).any(|at| is_plain_name(file, at)))
        && !declares_parameters(file, &header.parameters);
    let is_data = before().any(|at| file.is(at, "="))
        || after
            .take_while(|&at| !file.is(at, "->"))
            .any(|at| file.is_any(at, &["=", ",", ":"]) || file.is_any(at, TYPES));
    (!is_data && !is_attribute).then(|| Header { start: file.header_start(header.name), ..header })
}

/// K&R: `name(a, b) int a; char *b; {`.
fn old_style_header(file: &Outliner, brace: usize) -> Option<Header> {
    let start = file.run_start(brace, |at| !file.is_any(at, &["{", "}"]));
    let lists_names = |call: &Header| {
        call.parameters.clone().all(|at| matches!(file.kind(at), Some(TokenKind::Name | TokenKind::Comma)))
            && matches!(
                file.kind(call.parameters.end + 1),
                Some(TokenKind::Name | TokenKind::Primitive | TokenKind::Keyword)
            )
    };
    let header = calls(file, start..brace).filter(lists_names).last()?;
    Some(Header { start: file.header_start(header.name), ..header })
}

/// Each outermost `name(...)` in the span.
fn calls(file: &Outliner, span: Range<usize>) -> impl Iterator<Item = Header> {
    let mut at = span.start;
    std::iter::from_fn(move || {
        while at + 1 < span.end {
            let name = at;
            at += 1;
            if file.is(name, "operator") {
                let is_symbol =
                    |at| matches!(file.kind(at), Some(TokenKind::Operator | TokenKind::Dot | TokenKind::Primitive));
                let is_call = file.is(at, "(") && file.is(at + 1, ")") && file.is(at + 2, "(");
                let open = if is_call { at + 2 } else { (at..).find(|&at| !is_symbol(at))? };
                at = if file.is(open, "(") { open } else { at };
            }
            let close = file.partner(at).filter(|&close| at < close && close < span.end);
            // `type (*name(...))(...)` returns a function pointer, and its name is further in.
            if let Some(close) = close.filter(|_| !file.is(at + 1, "*")) {
                let parameters = at + 1..close;
                if file.kind(name) == Some(TokenKind::Name) {
                    at = close;
                    // `name OF((int a))` drops the parameters for compilers that know no prototypes.
                    let inner = parameters.start + 1..close - 1;
                    let is_doubled = file.partner(parameters.start) == Some(inner.end) && !inner.is_empty();
                    if is_doubled
                        && name > span.start
                        && is_plain_name(file, name - 1)
                        && declares_parameters(file, &inner)
                    {
                        return Some(Header { start: name - 1, name: name - 1, parameters: inner });
                    }
                    return Some(Header { start: name, name, parameters });
                } else if file.kind(name) == Some(TokenKind::Keyword) {
                    at = close;
                } else if parameters.len() == 1 && file.kind(close + 1) == Some(TokenKind::OpenParen) {
                    // `type (name)(...)` keeps a macro of the same name from expanding.
                    at = file.partner(close + 1).filter(|&end| end < span.end)?;
                    return Some(Header { start: name, name: close - 1, parameters: close + 2..at });
                }
            }
        }
        None
    })
}

fn declares_parameters(file: &Outliner, parameters: &Range<usize>) -> bool {
    let declares = |at: usize| match file.kind(at) {
        Some(TokenKind::Primitive) => true,
        Some(TokenKind::Name) => file.kind(at + 1) == Some(TokenKind::Name) || file.is(at + 1, "*"),
        _ => false,
    };
    parameters.is_empty() || parameters.clone().any(declares)
}

use std::ops::Range;

use super::Table;
use crate::syntax::outline::{Header, Opening, Outliner};
use crate::syntax::{Kind, Slot, TokenKind};

pub static TABLE: Table = Table {
    parser: || tree_sitter_c::LANGUAGE.into(),
    wrapper: ("void f()", ""),
    keywords: "auto break case const continue default do else enum extern for goto if inline register restrict \
               return sizeof static struct switch typedef union volatile while __attribute__ __declspec",
    primitives: "_Bool bool char double float int long short signed unsigned void",
    constants: "NULL nullptr true false TRUE FALSE",
    has_pointers: true,
    has_macros: true,
    classify_brace,
    kinds: &[
        (Kind::Block, "compound_statement"),
        (Kind::Declaration, "declaration type_definition"),
        (Kind::Expression, "expression_statement"),
        (Kind::If, "if_statement"),
        (Kind::While, "while_statement"),
        (Kind::DoWhile, "do_statement"),
        (Kind::For, "for_statement"),
        (Kind::Switch, "switch_statement"),
        (Kind::Case, "case_statement"),
        (Kind::Try, "seh_try_statement"),
        (Kind::Catch, "seh_except_clause"),
        (Kind::Finally, "seh_finally_clause"),
        (Kind::Leave, "seh_leave_statement"),
        (Kind::Labeled, "labeled_statement"),
        (Kind::Goto, "goto_statement"),
        (Kind::Break, "break_statement"),
        (Kind::Continue, "continue_statement"),
        (Kind::Return, "return_statement"),
        (Kind::Method, "function_definition"),
        (Kind::Declarator, "init_declarator"),
        (Kind::Parameter, "parameter_declaration field_declaration"),
        (Kind::Assign, "assignment_expression"),
        (Kind::Update, "update_expression"),
        (Kind::Binary, "binary_expression"),
        (Kind::Unary, "unary_expression pointer_expression sizeof_expression alignof_expression"),
        (Kind::Conditional, "conditional_expression"),
        (Kind::Sequence, "comma_expression"),
        (Kind::Call, "call_expression offsetof_expression gnu_asm_expression generic_expression"),
        (Kind::Arguments, "argument_list"),
        (Kind::Member, "field_expression"),
        (Kind::Index, "subscript_expression"),
        (Kind::Cast, "cast_expression compound_literal_expression"),
        (Kind::Initializer, "initializer_list"),
        (Kind::Type, "primitive_type sized_type_specifier type_identifier"),
        (Kind::Label, "statement_identifier"),
        (Kind::Name, "identifier field_identifier"),
        (Kind::Literal, "number_literal string_literal char_literal true false null"),
    ],
    slots: &[
        (Slot::Condition, "condition"),
        (Slot::Body, "body consequence"),
        (Slot::Else, "alternative"),
        (Slot::Init, "initializer"),
        (Slot::Update, "update"),
        (Slot::Declared, "declarator"),
        (Slot::Value, "value size parameters"),
    ],
};

fn classify_brace(file: &Outliner, brace: usize) -> Opening {
    let header = if file.kind(brace.wrapping_sub(1)) == Some(TokenKind::Semicolon) {
        old_style_header(file, brace)
    } else {
        prototype(file, file.declaration_start(brace)..brace)
    };
    header.map_or(Opening::Other, Opening::Function)
}

/// Macro calls may stand before and after the real `name(parameters)`, so the last call whose
/// arguments read as declarations wins.
fn prototype(file: &Outliner, span: Range<usize>) -> Option<Header> {
    let header = calls(file, span.clone()).max_by_key(|call| declares_parameters(file, &call.parameters))?;
    let opens_data = |at| file.is_any(at, &["=", ",", "struct", "union", "enum", "class", "namespace"]);
    let is_data =
        (header.parameters.end..span.end).any(opens_data) || (span.start..header.name).any(|at| file.is(at, "="));
    (!is_data).then(|| Header { start: file.header_start(header.name), ..header })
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
            let close = file.partner(at).filter(|&close| at < close && close < span.end);
            // `type (*name(...))(...)` returns a function pointer, and its name is further in.
            if let Some(close) = close.filter(|_| !file.is(at + 1, "*")) {
                let parameters = at + 1..close;
                if file.kind(name) == Some(TokenKind::Name) {
                    at = close;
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

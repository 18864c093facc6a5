use std::ops::Range;

use super::Table;
use crate::syntax::outline::{Header, Opening, Outliner};
use crate::syntax::respell::{Body, Respelling};
use crate::syntax::{Kind, Slot, TokenKind};

pub static TABLE: Table = Table {
    parser: || tree_sitter_java::LANGUAGE.into(),
    // A constructor's body may hold all that a method's may, and `super(...)` too.
    wrapper: ("class A{A()", "}"),
    keywords: "abstract assert break case catch class continue default do else enum extends final finally for if \
               implements import instanceof interface native new package private protected public return static \
               strictfp super switch synchronized this throw throws transient try volatile while",
    primitives: "boolean byte char double float int long short void",
    constants: "null true false",
    has_pointers: false,
    joins_lines: false,
    classify_brace,
    respell: |_, _| {},
    repair,
    kinds: &[
        (Kind::Block, "block constructor_body switch_block"),
        (Kind::Declaration, "local_variable_declaration field_declaration constant_declaration resource"),
        (Kind::Expression, "expression_statement explicit_constructor_invocation"),
        (Kind::If, "if_statement"),
        (Kind::While, "while_statement"),
        (Kind::DoWhile, "do_statement"),
        (Kind::For, "for_statement"),
        (Kind::ForEach, "enhanced_for_statement"),
        (Kind::Switch, "switch_expression"),
        (Kind::Case, "switch_label"),
        (Kind::Arm, "switch_rule"),
        (Kind::Try, "try_statement try_with_resources_statement"),
        (Kind::Catch, "catch_clause"),
        (Kind::Finally, "finally_clause"),
        (Kind::Synchronized, "synchronized_statement"),
        (Kind::Labeled, "labeled_statement"),
        (Kind::Break, "break_statement"),
        (Kind::Continue, "continue_statement"),
        (Kind::Return, "return_statement"),
        (Kind::Throw, "throw_statement"),
        (Kind::Yield, "yield_statement"),
        (Kind::Assert, "assert_statement"),
        (Kind::Class, "class_declaration record_declaration enum_declaration interface_declaration"),
        (Kind::Members, "class_body enum_body interface_body"),
        (Kind::Method, "method_declaration constructor_declaration compact_constructor_declaration"),
        (Kind::Lambda, "lambda_expression"),
        (Kind::Declarator, "variable_declarator"),
        (Kind::Parameter, "formal_parameter catch_formal_parameter type_pattern record_pattern_component"),
        (Kind::Assign, "assignment_expression"),
        (Kind::Update, "update_expression"),
        (Kind::Binary, "binary_expression"),
        (Kind::InstanceOf, "instanceof_expression"),
        (Kind::Unary, "unary_expression"),
        (Kind::Conditional, "ternary_expression"),
        (Kind::Call, "method_invocation"),
        (Kind::New, "object_creation_expression array_creation_expression"),
        (Kind::Arguments, "argument_list"),
        (Kind::Member, "field_access method_reference class_literal"),
        (Kind::Index, "array_access"),
        (Kind::Cast, "cast_expression"),
        (Kind::Initializer, "array_initializer"),
        (Kind::Type, "type_identifier integral_type floating_point_type boolean_type void_type"),
        (Kind::Name, "identifier this super"),
        (Kind::Literal, "decimal_integer_literal string_literal character_literal true false null_literal"),
    ],
    slots: &[
        (Slot::Condition, "condition"),
        (Slot::Body, "body consequence"),
        (Slot::Else, "alternative"),
        (Slot::Init, "init resources"),
        (Slot::Update, "update"),
        (Slot::Declared, "name parameters"),
        (Slot::Value, "value"),
    ],
};

/// What Java has gained since the grammar was written.
fn repair(body: &Body, respelling: &mut Respelling) {
    let mut label_end = 0;
    for at in 1..body.tokens.len() {
        match body.text(at) {
            // A constructor may have statements before it calls another.
            b"super" | b"this" if body.is_any(at + 1, "(") && body.is_any(at - 1, "; }") => respelling.replace(at, "a"),
            b"case" if at > label_end => {
                let ends = |&end: &usize| body.is_any(end, "-> : when ; {");
                label_end = body.outermost(at..body.tokens.len()).find(ends).unwrap_or(body.tokens.len());
                repair_patterns(body, at + 1..label_end, respelling);
            }
            _ => {}
        }
    }
}

/// `case final A a`, `case A.B(int c)` and `case A _, B _`.
fn repair_patterns(body: &Body, label: Range<usize>, respelling: &mut Respelling) {
    let is_pattern = label.clone().any(|at| body.is_any(at, "_"));
    let second = body.outermost(label.clone()).find(|&at| is_pattern && body.is_any(at, ","));
    respelling.omit(second.unwrap_or(label.end)..label.end);
    let mut name_start = label.start;
    for at in label {
        match body.kind(at) {
            Some(TokenKind::Name | TokenKind::Dot) => continue,
            Some(TokenKind::OpenParen) => respelling.omit(name_start..at.saturating_sub(1)),
            _ if body.is_any(at, "final") => respelling.omit(at..at + 1),
            _ => {}
        }
        name_start = at + 1;
    }
}

fn classify_brace(file: &Outliner, brace: usize) -> Opening {
    let start = file.declaration_start(brace);
    if let Some(name) = (start + 1..brace).find(|&at| names_a_type(file, at)) {
        return Opening::Type(name);
    }
    let header = method(file, brace).or_else(|| lambda(file, start, brace)).or_else(|| initializer(file, start, brace));
    header.map_or(Opening::Other, Opening::Function)
}

fn names_a_type(file: &Outliner, at: usize) -> bool {
    // `record` is no keyword, and may name a variable or a method.
    let is_record = file.is(at - 1, "record") && file.is_any(at + 1, &["(", "<"]);
    file.kind(at) == Some(TokenKind::Name) && (is_record || file.is_any(at - 1, &["class", "interface", "enum"]))
}

fn names_a_constructor(file: &Outliner, at: usize) -> bool {
    file.enclosing_type.is_some_and(|name| file.tokens[name].text == file.tokens[at].text)
        && !file.is_any(at.wrapping_sub(1), &["new", "."])
}

fn method(file: &Outliner, brace: usize) -> Option<Header> {
    let in_tail = |at| file.kind(at) == Some(TokenKind::Name) || file.is_any(at, &["throws", ",", ".", "@", "[", "]"]);
    let list_before = |end| file.run_start(end, in_tail).checked_sub(1).filter(|&at| file.is(at, ")"));
    let mut close = list_before(brace)?;
    // A thrown type may have an annotation with arguments.
    while let Some(annotation) = file.partner(close)?.checked_sub(2).filter(|&at| at >= file.floor && file.is(at, "@"))
    {
        close = list_before(annotation)?;
    }
    let open = file.partner(close)?;
    let name = open.checked_sub(1).filter(|&at| at >= file.floor && file.kind(at) == Some(TokenKind::Name))?;
    // With no sign of a declaration, it is an anonymous class or an enum constant with a body.
    let before = name.wrapping_sub(1);
    let has_type = file.tokens.get(before).is_some_and(|token| token.is_name())
        && !file.is(before.wrapping_sub(1), "@")
        || file.is_any(before, &[">", ">>", ">>>", "]"]);
    let is_word = |at: usize| file.tokens[at].is_name() || file.is_any(at, &[">", "]", "..."]);
    let declares_parameters = close >= open + 3
        && is_word(close - 2)
        && file.kind(close - 1) == Some(TokenKind::Name)
        && !file.is_any(before, &["new", "."]);
    let has_modifier = file.is_any(before, &["public", "protected", "private"]);
    (has_type || has_modifier || declares_parameters || names_a_constructor(file, name)).then(|| Header {
        start: file.header_start(name),
        name,
        parameters: open + 1..close,
    })
}

/// A lambda outside any method takes the name of the field or enum constant that holds it.
fn lambda(file: &Outliner, start: usize, brace: usize) -> Option<Header> {
    let arrow = brace.checked_sub(1).filter(|&at| at > start && file.kind(at) == Some(TokenKind::Arrow))?;
    let parameters = file.partner(arrow - 1).filter(|&open| start <= open && open < arrow);
    let parameters = parameters.map_or(arrow - 1..arrow, |open| open + 1..arrow - 1);
    let names = || (start..arrow).filter(|&at| file.kind(at) == Some(TokenKind::Name));
    let name = names().find(|&at| file.is(at + 1, "=")).or_else(|| names().next()).unwrap_or(arrow);
    Some(Header { start: name.min(parameters.start), name, parameters })
}

/// `static {`, an instance initialiser, or a record's compact constructor.
fn initializer(file: &Outliner, start: usize, brace: usize) -> Option<Header> {
    let last = brace.checked_sub(1)?;
    let name = if start < brace {
        (file.is(last, "static") || names_a_constructor(file, last)).then_some(last)?
    } else {
        // The rows of a nested array initialiser follow a brace too, but hold no statements.
        (file.is_any(last, &[";", "}"]) || file.is(file.partner(brace)? - 1, ";")).then_some(brace)?
    };
    Some(Header { start: file.header_start(name), name, parameters: brace..brace })
}

//! Tells what sort of edit this is, from its tokens alone.

use itertools::Itertools;

use super::Edit;
use crate::rules::words::Words;
use crate::syntax::{Function, Kind, Role, Token, TokenKind};

/// A larger edit is a rewrite, whatever it does.
const MAX_TOKENS: usize = 120;

const RELEASING: [&str; 22] = [
    "free",
    "safefree",
    "release",
    "close",
    "unlock",
    "lock",
    "destroy",
    "dispose",
    "cancel",
    "cleanup",
    "clear",
    "reset",
    "retain",
    "unref",
    "put",
    "delete",
    "memset",
    "recycle",
    "unsubscribe",
    "flush",
    "init",
    "remove",
];
const REPORTING: [&str; 16] = [
    "log",
    "logger",
    "debug",
    "debugf",
    "debugassert",
    "trace",
    "trc",
    "info",
    "infof",
    "warn",
    "warning",
    "println",
    "fprintf",
    "printk",
    "dbg",
    "assert",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditKind {
    /// Braces, qualifiers, declarations and the like: the behaviour is the same.
    Cosmetic,
    /// Only a message, a log line or an assertion.
    Reporting,
    /// A new test, which leaves early or protects old statements.
    Guard,
    /// A test gains, loses or changes a part.
    Condition,
    /// Only a literal, outside any test.
    Value,
    /// Only operators and numbers.
    Arithmetic,
    /// One variable or constant in place of another.
    Operand,
    /// A new statement that frees, closes or resets something.
    Release,
    /// Any other new statement.
    Addition,
    Removal,
    /// Another function is called.
    Callee,
    /// A cast, or a variable's type.
    Typing,
    /// Any other small change within statements.
    Expression,
    Rewrite,
}

impl EditKind {
    /// Ends a sentence about a copy.
    pub fn what_is_lacking(self) -> &'static str {
        match self {
            Self::Guard => "still lacks the check that you added",
            Self::Condition => "still has the condition that you changed",
            Self::Release | Self::Addition => "still lacks the code that you added",
            Self::Removal => "still has the code that you removed",
            Self::Callee => "still makes the call that you replaced",
            _ => "still has the code that you changed",
        }
    }

    pub(super) fn of(edit: &Edit, before: &Function, after: &Function) -> Self {
        let (removed, added) = (significant(edit.removed(before), before), significant(edit.added(after), after));
        let changed = || removed.iter().chain(&added);
        let new_kinds = || edit.new.iter().map(|&at| after.statements[at].kind);
        let old_kinds = || before.statements[edit.old.clone()].iter().map(|statement| statement.kind);
        let texts = |tokens: &[&Token]| tokens.iter().map(|token| token.text).collect_vec();
        let touched = || edit.old.clone().map(|at| (before, at)).chain(edit.new.iter().map(|&at| (after, at)));
        let is_test = |kind| matches!(kind, Kind::If | Kind::While | Kind::DoWhile | Kind::For);

        if edit.size() > MAX_TOKENS {
            Self::Rewrite
        } else if texts(&removed) == texts(&added)
            || (removed.len() == added.len() && removed.iter().zip(&added).all(|(a, b)| a.role == Role::Field && before.source.text(a).eq_ignore_ascii_case(after.source.text(b))))
            || (touched().all(|(function, at)| only_declares(function, at)) && removed.len() != added.len())
            || (removed.is_empty() && added.iter().map(|token| after.source.text(token)).eq([b"<", b">"]))
// Dropping a dead initial value, or a qualifier.
            || (added.is_empty() && !edit.new.is_empty() && edit.new.iter().all(|&at| only_declares(after, at)) && old_kinds().count() == edit.new.len())
            || (added.is_empty() && edit.hunks.iter().all(|hunk| is_qualifier(before, &hunk.old)))
        {
            Self::Cosmetic
        } else if changed().all(|token| token.kind == TokenKind::String)
            || touched().all(|(function, at)| only_reports(function, at))
        {
            Self::Reporting
        } else if new_kinds().filter(|&kind| kind == Kind::If).count()
            > old_kinds().filter(|&kind| kind == Kind::If).count()
        {
            if removed.len() <= 6 { Self::Guard } else { Self::Rewrite }
        } else if edit.old.is_empty() {
            let releases = |token: &&Token| {
                token.role == Role::Callee && Words::of(&after.source.display(token)).has_any(&RELEASING)
            };
            let resets = added.last().is_some_and(|token| token.is_literal())
                && added.iter().any(|token| after.source.is(token, "="));
            let leaves =
                new_kinds().all(|kind| matches!(kind, Kind::Break | Kind::Return | Kind::Continue | Kind::Goto));
            if added.iter().any(releases) || resets || leaves { Self::Release } else { Self::Addition }
        } else if edit.new.is_empty() {
            Self::Removal
        } else if changed().all(|token| token.role == Role::Type || matches!(token.kind, TokenKind::Keyword)) {
            Self::Typing
        } else if changed().all(|token| token.is_literal()) && !new_kinds().any(is_test) {
            Self::Value
        } else if changed().all(|token| token.is_literal() || token.kind == TokenKind::Operator) {
            Self::Arithmetic
        } else if removed.len() == added.len() && changed().all(|token| token.role == Role::Callee) {
            Self::Callee
        } else if removed.len() + added.len() <= 6
            && !removed.is_empty()
            && !added.is_empty()
            && changed().all(|token| token.role != Role::Callee && token.shape() == 0 || token.kind == TokenKind::Dot)
        {
            Self::Operand
        } else if old_kinds().all(is_test) && new_kinds().all(is_test) {
            Self::Condition
        } else if removed.len() + added.len() <= 24 {
            Self::Expression
        } else {
            Self::Rewrite
        }
    }
}

/// Without the tokens that come and go in a clean-up.
fn significant<'a>(tokens: impl Iterator<Item = &'a Token>, function: &Function) -> Vec<&'a Token> {
    use TokenKind::{CloseBrace, CloseParen, Dot, OpenBrace, OpenParen, Semicolon};
    let is_noise = |token: &&Token| {
        matches!(token.kind, OpenBrace | CloseBrace | OpenParen | CloseParen | Semicolon | Dot)
            || matches!(function.source.text(token), b"final" | b"const" | b"register" | b"this" | b"void")
    };
    tokens.filter(|token| !is_noise(token)).collect()
}

/// A class's name and a dot.
fn is_qualifier(function: &Function, tokens: &std::ops::Range<usize>) -> bool {
    matches!(&function.tokens[tokens.clone()], [name, dot] if dot.kind == TokenKind::Dot && function.source.text(name)[0].is_ascii_uppercase())
}

fn only_declares(function: &Function, statement: usize) -> bool {
    function.statements[statement].kind == Kind::Declaration
        && !function.tokens_of(statement).any(|token| function.source.is(token, "="))
}

fn only_reports(function: &Function, statement: usize) -> bool {
    let first = function.first_token(function.statements[statement].node);
    Words::of(&function.source.display(first)).has_any(&REPORTING)
        && !function.tokens_of(statement).any(|token| function.source.is(token, "="))
}

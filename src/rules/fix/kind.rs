//! Tells what sort of edit this is, from its tokens alone.

use bstr::ByteSlice;

use super::Edit;
use crate::flow::meaning;
use crate::syntax::{Function, Kind, Language, Role, Token, TokenKind};
use crate::words::Words;

/// A larger edit is a rewrite, whatever it does.
const MAX_TOKENS: usize = 120;
/// Longer new code does more than release, even if it ends so.
const MAX_RELEASE_TOKENS: usize = 24;

const RELEASING: [&str; 21] = [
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
    "delete",
    "memset",
    "recycle",
    "unsubscribe",
    "flush",
    "init",
    "remove",
];
const REPORTING: &[&str] = &[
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
    "printf",
    "puts",
    "fputs",
    "perror",
    "syslog",
    "warnx",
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
    /// A `switch` learns of one more value, which is a feature.
    NewCase,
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
        let view = View { edit, before, after, removed, added };
        if edit.size() > MAX_TOKENS {
            Self::Rewrite
        } else if view.keeps_behaviour() {
            Self::Cosmetic
        } else if view.only_reports() {
            Self::Reporting
        } else if edit.old.is_empty() && view.new_kinds().next() == Some(Kind::Case) {
            Self::NewCase
        } else if view.adds_a_guard() {
            if view.removed.len() <= 6 { Self::Guard } else { Self::Rewrite }
        } else if edit.old.is_empty() {
            if view.releases() { Self::Release } else { Self::Addition }
        } else if edit.new.is_empty() {
            Self::Removal
        } else {
            view.within_statements()
        }
    }
}

/// An edit, with the tokens of it that are more than layout.
struct View<'a> {
    edit: &'a Edit,
    before: &'a Function,
    after: &'a Function,
    removed: Vec<&'a Token>,
    added: Vec<&'a Token>,
}

impl View<'_> {
    fn changed(&self) -> impl Iterator<Item = &&Token> {
        self.removed.iter().chain(&self.added)
    }

    fn old_kinds(&self) -> impl Iterator<Item = Kind> {
        self.edit.old.clone().map(|at| self.before.statements[at].kind)
    }

    fn new_kinds(&self) -> impl Iterator<Item = Kind> {
        self.edit.new.iter().map(|&at| self.after.statements[at].kind)
    }

    fn touched(&self) -> impl Iterator<Item = (&Function, usize)> {
        self.edit.old.clone().map(|at| (self.before, at)).chain(self.edit.new.iter().map(|&at| (self.after, at)))
    }

    fn keeps_behaviour(&self) -> bool {
        let Self { edit, before, after, removed, added } = self;
        let is_same_word = |(a, b): (&&Token, &&Token)| {
            let (old, new) = (before.source.text(a), after.source.text(b));
            a.text == b.text
                || (a.role == Role::Field && old.eq_ignore_ascii_case(new))
                || (a.is_literal() && is_defined_as(after, new, old))
        };
        let is_one_for_one = !edit.new.is_empty() && edit.old.len() == edit.new.len();
        let is_type_argument = |token: &&Token| token.role == Role::Type || token.kind == TokenKind::Comma;
        let spells_a_type = |function: &Function, tokens: &[&Token]| {
            tokens.iter().all(|token| {
                is_type_argument(token) || matches!(function.source.text(token), b"<" | b">" | b">>" | b"?")
            })
        };
        let is_inferred =
            |function: &Function, tokens: &[&Token]| tokens.iter().all(|token| function.source.is(token, "var"));
        let has_class = |function: &Function, tokens: &[&Token]| {
            tokens.iter().all(|token| token.kind != TokenKind::Primitive)
                && spells_a_type(function, tokens)
                && tokens.iter().any(|token| token.role == Role::Type)
        };

        (removed.len() == added.len() && removed.iter().zip(added).all(is_same_word))
            || (is_one_for_one && edit.old.clone().zip(&edit.new).all(|(old, &new)| meaning(before, old) == meaning(after, new)))
            || (removed.len() != added.len() && self.touched().all(|(function, at)| only_declares(function, at)))
            // A dead initial value or a qualifier goes.
            || (added.is_empty() && is_one_for_one && edit.new.iter().all(|&at| only_declares(after, at)))
            || (added.is_empty() && edit.hunks.iter().all(|hunk| is_qualifier(before, &hunk.old)))
            // A type is inferred, or spelled out.
            || (before.language == Language::Java && is_one_for_one && (
                (is_inferred(after, added) && has_class(before, removed))
                || (is_inferred(before, removed) && has_class(after, added))
                || (added.iter().all(|token| after.source.is(token, ">")) && edit.hunks.iter().all(|hunk| are_type_arguments(before, &hunk.old)))
                || (removed.is_empty() && added.iter().map(|token| after.source.text(token)).eq([b"<", b">"]))))
    }

    fn only_reports(&self) -> bool {
        let is_new_test =
            |&(function, at): &(&Function, usize)| self.edit.old.is_empty() && function.statements[at].kind == Kind::If;
        let mut actions = self.touched().filter(|touched| !is_new_test(touched)).peekable();
        self.changed().all(|token| token.kind == TokenKind::String)
            || (actions.peek().is_some() && actions.all(|(function, at)| reports(function, at)))
    }

    /// A new `if` guards if it leaves, corrects a value, or stands over old statements. One that only does
    /// something more is an addition.
    fn adds_a_guard(&self) -> bool {
        let statements = &self.after.statements;
        let guards = |&test: &usize| {
            let mut under =
                (test + 1..statements.len()).take_while(|&at| statements[at].depth > statements[test].depth);
            let assigns = |at: usize| {
                self.after
                    .tree_children(statements[at].node)
                    .any(|child| matches!(self.after.nodes[child].kind, Kind::Assign | Kind::Update))
            };
            statements[test].kind == Kind::If
                && under.any(|at| {
                    is_jump(statements[at].kind)
                        || assigns(at)
                        || !self.edit.new.contains(&at)
                        || !self.edit.old.is_empty()
                })
        };
        self.new_kinds().filter(|&kind| kind == Kind::If).count()
            > self.old_kinds().filter(|&kind| kind == Kind::If).count()
            && self.edit.new.iter().any(guards)
    }

    fn releases(&self) -> bool {
        let source = &self.after.source;
        let releases = |token: &&Token| {
            let words = Words::of(&source.display(token));
            // C drops a reference with `put`, and Java stores a value.
            token.role == Role::Callee
                && (words.has_any(&RELEASING) || (self.after.language == Language::C && words.has_any(&["put"])))
        };
        let resets = self.new_kinds().all(|kind| kind != Kind::Declaration)
            && matches!(self.added[..], [.., sign, value] if source.is(sign, "=") && value.is_literal() && value.kind != TokenKind::String);
        (self.added.len() <= MAX_RELEASE_TOKENS && (self.added.iter().any(releases) || resets))
            || self.new_kinds().all(is_jump)
    }

    fn within_statements(&self) -> EditKind {
        let is_test = |kind| matches!(kind, Kind::If | Kind::While | Kind::DoWhile | Kind::For);
        let all = |test: fn(&Token) -> bool| self.changed().all(|token| test(token));
        let (removed, added) = (self.removed.len(), self.added.len());
        if all(|token| token.role == Role::Type || token.kind == TokenKind::Keyword) {
            EditKind::Typing
        } else if all(Token::is_literal) && !self.new_kinds().any(is_test) {
            EditKind::Value
        } else if all(|token| token.is_literal() || token.kind == TokenKind::Operator) {
            EditKind::Arithmetic
        } else if removed == added && all(|token| token.role == Role::Callee) {
            EditKind::Callee
        } else if removed + added <= 6
            && removed.min(added) > 0
            && all(|token| token.role != Role::Callee && token.shape() == 0)
        {
            EditKind::Operand
        } else if self.old_kinds().chain(self.new_kinds()).all(is_test) {
            EditKind::Condition
        } else if removed + added <= 24 {
            EditKind::Expression
        } else {
            EditKind::Rewrite
        }
    }
}

fn is_jump(kind: Kind) -> bool {
    matches!(kind, Kind::Break | Kind::Return | Kind::Continue | Kind::Goto | Kind::Throw)
}

/// Whether the function's file gives this name that value, as a constant or a macro.
fn is_defined_as(function: &Function, name: &[u8], value: &[u8]) -> bool {
    let bytes = function.source.bytes();
    bytes.find_iter(name).any(|at| {
        let words = bytes[at + name.len()..].splitn(8, |byte| b" \t=();\r\n".contains(byte));
        words.filter(|word| !word.is_empty()).take(1).eq([value])
    })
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

/// What a diamond leaves out. The lexer takes `>>` for one token, so the closing bracket may go with them.
fn are_type_arguments(function: &Function, tokens: &std::ops::Range<usize>) -> bool {
    let is_part = |token: &Token| {
        token.is_name()
            || matches!(
                function.source.text(token),
                b"<" | b">" | b">>" | b">>>" | b"," | b"." | b"?" | b"[" | b"]" | b"extends" | b"super"
            )
    };
    let is_created = matches!(&function.tokens[..tokens.start], [.., name, open] if name.role == Role::Type && function.source.is(open, "<"));
    is_created && function.tokens[tokens.clone()].iter().all(is_part)
}

/// A class's name and a dot.
fn is_qualifier(function: &Function, tokens: &std::ops::Range<usize>) -> bool {
    matches!(&function.tokens[tokens.clone()], [name, dot] if dot.kind == TokenKind::Dot && function.source.text(name)[0].is_ascii_uppercase())
}

fn only_declares(function: &Function, statement: usize) -> bool {
    function.statements[statement].kind == Kind::Declaration
        && !function.tokens_of(statement).any(|token| function.source.is(token, "="))
}

fn reports(function: &Function, statement: usize) -> bool {
    let before_arguments = function
        .tokens_of(statement)
        .take_while(|token| token.kind != TokenKind::OpenParen)
        .filter(|token| token.is_vocabulary() || token.kind == TokenKind::Keyword);
    let call = itertools::join(before_arguments.map(|token| function.source.display(token)), " ");
    !is_jump(function.statements[statement].kind)
        && Words::of(&call).has_any(REPORTING)
        && !function.tokens_of(statement).any(|token| function.source.is(token, "="))
}

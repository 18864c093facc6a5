//! Whether a name could stand in place of another. With no compiler to ask, the file must show it used in that way.

use super::slip::{NamePair, Slip};
use crate::snapshot::Located;
use crate::syntax::{Function, Language, Role, SourceFile, Token, TokenKind, hash_text};

/// `source` is what the function was pasted from.
pub fn fits(located: &Located, slip: &Slip, source: &Located) -> bool {
    let (at, name) = (slip.left_behind.token, &slip.should_be);
    is_in_reach(located, at, name)
        && has_its_type(located, at, name)
        && takes_its_arguments(located, at, name)
        && (belongs_to_its_receiver(located, slip) || hands_its_own_call_on(located, at, name, source))
}

fn is_in_reach(located: &Located, at: usize, name: &str) -> bool {
    let (function, file) = (&located.function, &located.file);
    let (wrong, right) = (&function.tokens[at], hash_text(name.as_bytes()));
    let is_member = |tokens: &[Token], at: usize| at > 0 && tokens[at - 1].kind == TokenKind::Dot;
    let is_called =
        |tokens: &[Token], at: usize| tokens.get(at + 1).is_some_and(|next| next.kind == TokenKind::OpenParen);
    let is_local = function.tokens[..at].iter().any(|token| token.is_private() && function.source.is(token, name));
    match wrong.role {
        // Error paths jump to one label after another on purpose.
        Role::Type | Role::Label | Role::None => false,
        Role::Local(declared) if declared as usize == at => false,
        Role::Local(_) => is_local,
        // A function that calls its sibling is no slip for not calling itself.
        Role::Callee if name == function.name && !is_member(&function.tokens, at) => false,
        Role::Global if is_local => true,
        // Where a class declares the one, it would declare its sibling too.
        Role::Global if function.language == Language::Java && declares(file, wrong.text) && !declares(file, right) => {
            false
        }
        Role::Field if is_local => {
            declares(file, right)
                || (0..file.tokens.len()).any(|other| {
                    file.tokens[other].text == right
                        && is_member(&file.tokens, other)
                        && !is_called(&file.tokens, other)
                })
        }
        _ => (0..file.tokens.len()).any(|other| {
            file.source.is(&file.tokens[other], name)
                && is_called(&file.tokens, other) == is_called(&function.tokens, at)
        }),
    }
}

/// Two variables are declared alike, or the file uses the same member of both. C converts between its numbers.
fn has_its_type(Located { function, file, .. }: &Located, at: usize, name: &str) -> bool {
    let (wrong, right) = (&function.tokens[at], hash_text(name.as_bytes()));
    let local = function.tokens[..at].iter().rfind(|token| token.text == right && token.is_private());
    let is_number = |variable: &Token| {
        let is_pointer = |declared: usize| function.source.is(&function.tokens[declared.saturating_sub(1)], "*");
        let has_members =
            function.tokens.windows(2).any(|it| it[0].text == variable.text && it[1].kind == TokenKind::Dot);
        (function.language == Language::C && !has_members)
            && matches!(variable.role, Role::Local(at) if !is_pointer(at as usize))
    };
    let type_of_field = |name: u32| file.tokens.windows(2).find(|it| it[1].text == name && it[0].is_name());
    let types = function.declared_type(wrong).zip(local.and_then(|local| function.declared_type(local)));
    match (types, &function.tokens[at + 1..]) {
        (Some((one, other)), _) => one == other || (is_number(wrong) && local.is_some_and(is_number)),
        (None, [dot, member, ..]) if dot.kind == TokenKind::Dot && wrong.role != Role::Field => {
            type_of_field(wrong.text).zip(type_of_field(right)).is_some_and(|(one, other)| one[0].text == other[0].text)
                || has_member(&file.tokens, right, member.text)
        }
        _ => true,
    }
}

fn takes_its_arguments(Located { function, file, .. }: &Located, at: usize, name: &str) -> bool {
    let (wanted, right) = (count_arguments(&function.tokens[at + 1..]), hash_text(name.as_bytes()));
    let mut uses = (0..file.tokens.len()).filter(|&other| file.tokens[other].text == right);
    wanted.is_none() || uses.any(|other| count_arguments(&file.tokens[other + 1..]) == wanted)
}

/// A method must be called on that receiver somewhere. The slip may have removed the only such use of a field, so
/// there it is enough that the file declares it, or that the statement uses it of an object of the same type.
fn belongs_to_its_receiver(Located { function, file, .. }: &Located, slip: &Slip) -> bool {
    let (at, right) = (slip.left_behind.token, hash_text(slip.should_be.as_bytes()));
    let [.., receiver, Token { kind: TokenKind::Dot, .. }] = &function.tokens[..at] else { return true };
    let is_of_its_type = |follower: &NamePair| match &function.tokens[..=follower.token] {
        [.., other, Token { kind: TokenKind::Dot, .. }, member] if member.text == right => {
            function.source.is(other, "this") || function.declared_type(other) == function.declared_type(receiver)
        }
        _ => false,
    };
    function.source.is(receiver, "this")
        || has_member(&file.tokens, receiver.text, right)
        || (function.tokens[at].role == Role::Field
            && (slip.followers.iter().any(is_of_its_type) || declares(file, right)))
}

fn declares(file: &SourceFile, name: u32) -> bool {
    file.declared_names().any(|declared| declared == name)
}

/// As its sibling does: `buffer.slice()` in `slice`, and so `buffer.retainedSlice()` in `retainedSlice`.
fn hands_its_own_call_on(located: &Located, at: usize, name: &str, source: &Located) -> bool {
    let function = &*located.function;
    let words = |function: &Function| function.body_tokens().iter().map(Token::wording).collect::<Vec<_>>();
    let receiver = &function.tokens[at - 2];
    let is_on_a_class = receiver.role == Role::Global && function.source.text(receiver)[0].is_ascii_uppercase();
    function.tokens[at].role == Role::Callee
        && function.tokens[at..].iter().skip(1).all(|later| later.role != Role::Callee)
        && (function.name == name && !is_on_a_class)
        && (function.scope == source.function.scope && located.path == source.path)
        && words(function) == words(&source.function)
}

fn has_member(tokens: &[Token], receiver: u32, member: u32) -> bool {
    tokens.windows(3).any(|it| it[0].text == receiver && it[1].kind == TokenKind::Dot && it[2].text == member)
}

/// Of the list that the tokens begin with, if they do.
fn count_arguments(tokens: &[Token]) -> Option<usize> {
    let (mut depth, mut commas) = (0, 0);
    for (at, token) in tokens.iter().enumerate() {
        match token.kind {
            TokenKind::OpenParen => depth += 1,
            _ if at == 0 => return None,
            TokenKind::CloseParen if at == 2 && tokens[1].text == hash_text(b"void") => return Some(0),
            TokenKind::CloseParen if depth == 1 => return Some(commas + usize::from(at > 1)),
            TokenKind::CloseParen => depth -= 1,
            TokenKind::Comma if depth == 1 => commas += 1,
            _ => {}
        }
    }
    None
}

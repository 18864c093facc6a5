//! The words of names and strings, and the signature.

use super::{Bag, Family, mix};
use crate::flow::Functionality;
use crate::syntax::{Function, Kind, Role, TokenKind, hash_text};

/// Words that begin alike this far count as one, which is a cheap way to ignore their endings.
const STEM_LETTERS: usize = 6;
const MAX_WORDS: usize = 12;

pub(super) fn add_own_name(bag: &mut Bag, function: &Function) {
    for word in words(function.name.as_bytes()) {
        bag.add(Family::Word, [word]);
        bag.add(Family::OwnNameWord, [word]);
    }
}

pub(super) fn add_all(bag: &mut Bag, functionality: &Functionality) {
    let own_name = hash_text(functionality.function(0).name.as_bytes());
    for function in functionality.members.iter().map(|member| &member.function) {
        for (token, at) in function.tokens.iter().zip(0..).filter(|(token, _)| token.text != own_name) {
            let text = function.source.text(token);
            match (token.kind, token.role) {
                (TokenKind::String, _) => add_text(bag, text),
                (_, Role::Local(declaration)) if declaration != at => {}
                (TokenKind::Name, role) => {
                    if matches!(role, Role::Local(_) | Role::Global) {
                        bag.add(Family::LocalName, [token.text]);
                    } else if role == Role::Type {
                        bag.add(Family::Name, [token.text]);
                    }
                    words(text).for_each(|word| bag.add(Family::Word, [word]));
                }
                (TokenKind::Primitive, _) => bag.add(Family::Name, [token.text]),
                _ => {}
            }
        }
    }
    add_signature(bag, functionality.function(0));
}

/// Its words, and each conversion, escape and mark on its own.
fn add_text(bag: &mut Bag, quoted: &[u8]) {
    let mut rest = quoted.get(1..quoted.len() - 1).unwrap_or_default();
    for _ in 0..2 * MAX_WORDS {
        let length = match rest {
            [] => break,
            [b'%', tail @ ..] => {
                tail.iter().position(|&byte| byte.is_ascii_alphabetic() && byte != b'l').map_or(1, |at| at + 2)
            }
            [b'\\', _, ..] => 2,
            _ => rest.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count().max(1),
        };
        let piece;
        (piece, rest) = rest.split_at(length);
        bag.add(Family::TextWord, [mix(piece.iter().map(|byte| byte.to_ascii_lowercase().into()))]);
    }
}

fn add_signature(bag: &mut Bag, function: &Function) {
    let type_of = |span: std::ops::Range<usize>| {
        let is_part = |token: &&crate::syntax::Token| {
            token.role == Role::Type || matches!(function.source.text(token), b"[" | b"*")
        };
        mix(function.tokens[span].iter().filter(is_part).map(|token| token.text))
    };
    let name = function.tokens.iter().position(|token| token.role == Role::Callee).unwrap_or(0);
    let result = type_of(0..name.min(function.nodes[Function::HEADER].tokens().end));
    let mut all = 0_u32;
    for parameter in function.children(Function::HEADER).filter(|&child| function.nodes[child].kind == Kind::Parameter)
    {
        let own = type_of(function.nodes[parameter].tokens());
        all = all.wrapping_add(own);
        bag.add(Family::Signature, [0, own]);
    }
    bag.add(Family::Signature, [1, result]);
    bag.add(Family::Signature, [2, all]);
    bag.add(Family::Signature, [3, result, all]);
}

/// The hashes of a name's words. It runs on every name of every function, so it allocates nothing.
fn words(name: &[u8]) -> impl Iterator<Item = u32> {
    let runs = name.chunk_by(|a, b| {
        a.is_ascii_alphabetic() && b.is_ascii_alphabetic() && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
    });
    let words = runs.flat_map(|run| {
        // The last capital of `URLDecoder` opens the next word.
        let capitals = run.iter().take_while(|byte| byte.is_ascii_uppercase()).count();
        <[&[u8]; 2]>::from(run.split_at(if capitals < run.len() { capitals.saturating_sub(1) } else { 0 }))
    });
    words.filter(|word| word.len() > 1).take(MAX_WORDS).map(|word| {
        let singular = word.strip_suffix(b"s").filter(|stem| stem.len() > 2).unwrap_or(word);
        mix(singular.iter().take(STEM_LETTERS).map(|byte| byte.to_ascii_lowercase().into()))
    })
}

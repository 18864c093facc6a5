//! Names that are one word away from a token's, and whether one of them would suit its place better.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::locate::paths::{Paths, class};
use crate::locate::subject::Subject;
use crate::locate::symbols::{Symbols, rough};
use crate::syntax::{Kind, Token, TokenKind, hash_of, hash_text};
use crate::words::Words;

const MOST_KIN: usize = 24;
/// A token's statement is read this far on either side.
const NEAR: usize = 16;

pub fn describe(subject: &Subject, paths: &Paths, symbols: &mut [Symbols]) {
    let f = subject.function;
    let mut families: FxHashMap<u64, Vec<u32>> = FxHashMap::default();
    for (&name, words) in subject.names.iter().sorted_by_key(|&(name, _)| name) {
        family_keys(words).for_each(|key| families.entry(key).or_default().push(name));
    }
    let uses = f.tokens.iter().map(|token| token.text).counts();
    let (own_name, owners) = (subject.name().map(|name| subject.words(name)), f.token_owners());
    let mut known_kin: FxHashMap<u32, Vec<u32>> = FxHashMap::default();

    for (at, token) in f.tokens.iter().enumerate() {
        let near = at.saturating_sub(NEAR)..f.tokens.len().min(at + NEAR + 1);
        let near = near.filter(|&other| other != at && owners[other] == owners[at]).map(|other| &f.tokens[other]);
        let repeats = near.clone().filter(|other| other.text == token.text).count();
        symbols[at].add("repeats", [class(token), rough(repeats).min(3), rough(uses[&token.text])]);
        if token.kind != TokenKind::Name {
            continue;
        }
        let words = subject.words(token);
        let kin = known_kin.entry(token.text).or_insert_with(|| {
            let all = family_keys(words).flat_map(|key| families[&key].iter().copied());
            let others = all.filter(|&name| name != token.text).unique();
            others.k_smallest_by_key(MOST_KIN, |name| (!uses.contains_key(name), *name)).collect()
        });
        let rarest = kin.iter().filter_map(|name| uses.get(name)).min();
        let imbalance = rarest.map_or(9, |&other| (uses[&token.text] as i32 - other as i32).clamp(-3, 3));
        symbols[at].add("kin", [class(token), rough(kin.len()).min(4), imbalance as u32]);

        let mut compare = |with: &str, context: Vec<&Words>| {
            let fit =
                |name: &Words| name.iter().filter(|word| context.iter().any(|other| other.has_any(&[word]))).count();
            let misfit = |name: &Words| name.iter().count() - fit(name);
            let gain = |name: &Words| u32::from(fit(name) > fit(words)) * 2 + u32::from(misfit(name) < misfit(words));
            let best = kin.iter().map(|name| gain(&subject.names[name])).max().unwrap_or(0);
            if !context.is_empty() {
                symbols[at].add(with, [class(token), rough(fit(words)).min(2), u32::from(misfit(words) == 0), best]);
            }
        };
        let names = |tokens: &mut dyn Iterator<Item = &Token>| {
            tokens.filter(|other| other.kind == TokenKind::Name).map(|other| subject.words(other)).collect_vec()
        };
        compare("fits function", own_name.into_iter().collect());
        compare("fits statement", names(&mut near.filter(|other| other.text != token.text)));
        compare("fits receiver", names(&mut receiver(subject, paths, at).into_iter()));
    }
}

/// Two names are kin if they share a key: all their words, or all but one.
fn family_keys(words: &Words) -> impl Iterator<Item = u64> {
    let count = words.iter().count();
    let without = move |left_out| {
        let kept = words.iter().enumerate().filter(move |&(at, _)| at != left_out);
        hash_of(kept.map(|(_, word)| hash_text(word.as_bytes())))
    };
    (if (2..=8).contains(&count) { 0 } else { count }..=count).map(without)
}

/// The name that takes the token's value: what it is assigned to, or the function that it is passed to.
fn receiver<'a>(subject: &Subject<'a>, paths: &Paths, at: usize) -> Option<&'a Token> {
    let f = subject.function;
    let end = paths.ancestors(at).find_map(|node| match f.nodes[node].kind {
        Kind::Arguments => Some(f.nodes[node].tokens().start),
        Kind::Assign | Kind::Declarator => {
            Some(f.nodes[f.children(node).next()?].tokens().end).filter(|&end| end <= at)
        }
        _ => None,
    })?;
    f.tokens[..end].iter().rev().take(4).find(|token| token.kind == TokenKind::Name)
}

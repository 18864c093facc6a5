//! Code and queries alike become terms: the stems of their words.

use std::cell::RefCell;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;

use crate::syntax::hash_text;
use crate::words::Words;

/// The hash of a word's stem. It is never 0.
pub type Term = u32;

/// The words of a name or a sentence. Scripts that have no spaces give each character as a word.
pub fn words(text: &str) -> Vec<String> {
    let is_unspaced = |character: char| matches!(character, '\u{e00}'..='\u{eff}' | '\u{2e80}'..='\u{d7af}');
    let mut words = Vec::new();
    for word in Words::of(text).iter() {
        for piece in word.split_inclusive(is_unspaced) {
            let last = piece.rfind(is_unspaced).unwrap_or(0);
            words
                .extend([&piece[..last], &piece[last..]].into_iter().filter(|part| !part.is_empty()).map(String::from));
        }
    }
    words
}

pub fn term(word: &str) -> Term {
    hash_text(Stemmer::create(Algorithm::English).stem(word).as_bytes()).max(1)
}

/// Appends the terms of a name, a string or a comment.
pub fn push_terms(text: &[u8], terms: &mut Vec<Term>) {
    type TermsByText = FxHashMap<Box<[u8]>, Box<[Term]>>;
    const MOST_REMEMBERED: usize = 1 << 16;
    thread_local! {
        /// A project repeats its names, and splitting and stemming them is most of the work.
        static KNOWN: RefCell<TermsByText> = RefCell::default();
    }
    KNOWN.with_borrow_mut(|known| {
        if known.len() > MOST_REMEMBERED {
            known.clear();
        }
        for run in text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric()).filter(|run| !run.is_empty()) {
            match known.get(run) {
                Some(found) => terms.extend(found),
                None => {
                    let found: Box<[Term]> =
                        words(&String::from_utf8_lossy(run)).iter().map(|word| term(word)).collect();
                    terms.extend(&found);
                    known.insert(run.into(), found);
                }
            }
        }
    });
}

pub fn terms(text: &[u8]) -> Vec<Term> {
    let mut terms = Vec::new();
    push_terms(text, &mut terms);
    terms
}

#[test]
fn names_and_sentences_meet_in_their_stems() {
    assert_eq!(terms(b"parseHTTPHeaders"), terms(b"Parsing: http_header?!"));
    assert_eq!(words("读取utf8文件 größe"), ["读", "取", "utf", "8", "文", "件", "größe"]);
    assert_eq!(terms(b"(*&^ \xff"), [0; 0]);
}

//! What the lexer alone can tell of a function. Most functions have no copy, and this spares parsing them.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::snapshot::FunctionId;
use crate::syntax::{Definition, SourceFile, Token, TokenKind, hash_of};

/// A run of clauses this long is rare by chance, and still fits between the edits of a small function.
const RUN_TOKENS: usize = 22;
const MIN_WORDING_TOKENS: usize = 4;
/// A long inserted clause is still one edit.
const MAX_GAP_COST: i32 = 12;

pub struct Sketch {
    pub id: FunctionId,
    /// A hash of the body with every name and literal made the same.
    pub shape: u32,
    /// The tokens of the header, and of the body.
    pub header: u32,
    pub body: u32,
    /// Every hash of the clauses, and the shape, sorted.
    pub prints: Box<[u32]>,
    clauses: Box<[Clause]>,
}

/// The tokens up to a `;` or a brace. A hash of 0 is no hash.
struct Clause {
    tokens: u32,
    /// Its callees, members and literals in their places, which survive edits all around it.
    wording: u32,
    /// The shape of the run that starts here, which survives any renaming, and the clauses in that run.
    run: u32,
    run_length: u8,
}

/// How much of one function another seems to have.
pub struct Overlap {
    /// The tokens of the clauses that the other has in either way.
    pub tokens: u32,
    /// Stretches of tokens that the other has nearly all of, with much of their wording.
    pub blocks: Vec<Range<usize>>,
}

impl Sketch {
    pub fn of(id: FunctionId, file: &SourceFile, definition: &Definition) -> Self {
        let body = file.body_of(definition);
        let hash = |parts: &mut dyn Iterator<Item = u32>| hash_of(parts.chain([file.language as u32])) as u32;
        let is_end =
            |token: &Token| matches!(token.kind, TokenKind::Semicolon | TokenKind::OpenBrace | TokenKind::CloseBrace);
        let parts: Vec<&[Token]> = body.split_inclusive(is_end).collect();
        // Braces come and go with style, so a clause is hashed without its end.
        let inner = |part: &[Token]| part.len() - 1;
        let shapes: Vec<u32> =
            parts.iter().map(|part| hash(&mut part[..inner(part)].iter().map(Token::shape))).collect();
        let clause = |(at, part): (usize, &&[Token])| {
            let mut tokens = 0;
            let last = parts[at..].iter().position(|next| {
                tokens += next.len();
                tokens >= RUN_TOKENS
            });
            let last = last.filter(|_| inner(part) > 0);
            let run = last.map(|last| hash(&mut (at..=at + last).filter(|&i| inner(parts[i]) > 0).map(|i| shapes[i])));
            let words = || (0..inner(part)).map(|at| if is_word(part, at) { part[at].text } else { part[at].shape() });
            let has_wording = inner(part) >= MIN_WORDING_TOKENS && (0..inner(part)).any(|at| is_word(part, at));
            Clause {
                tokens: part.len() as u32,
                wording: if has_wording { hash(&mut words()) } else { 0 },
                run: run.unwrap_or(0),
                run_length: last.map_or(0, |last| last as u8 + 1),
            }
        };
        let clauses: Box<[Clause]> = parts.iter().enumerate().map(clause).collect();
        let shape = hash(&mut body.iter().map(Token::shape));
        let prints = clauses.iter().flat_map(|clause| [clause.wording, clause.run]).chain([shape]);
        let mut prints: Vec<u32> = prints.filter(|&print| print != 0).collect();
        prints.sort_unstable();
        prints.dedup();
        let header = (file.tokens_of(definition).len() - body.len()) as u32;
        Self { id, shape, header, body: body.len() as u32, prints: prints.into(), clauses }
    }

    pub fn overlap_with(&self, other: &Self, min_block: usize) -> Overlap {
        self.overlap(|print| other.prints.binary_search(&print).is_ok(), min_block)
    }

    /// What the function has a second time.
    pub fn overlap_with_itself(&self, min_block: usize) -> Overlap {
        let mut seen = FxHashSet::default();
        self.overlap(|print| !seen.insert(print), min_block)
    }

    fn overlap(&self, mut is_shared: impl FnMut(u32) -> bool, min_block: usize) -> Overlap {
        let mut overlap = Overlap { tokens: 0, blocks: Vec::new() };
        let (mut at, mut in_run, mut was_shared) = (self.header as usize, 0, true);
        let mut stretch = Stretch::default();
        for clause in &self.clauses {
            if clause.run != 0 && is_shared(clause.run) {
                in_run = clause.run_length.max(in_run);
            }
            let has_wording = clause.wording != 0 && is_shared(clause.wording);
            // `}` and `break;` say nothing, so they go with what comes before them.
            was_shared = has_wording || in_run > 0 || (was_shared && clause.tokens as usize <= MIN_WORDING_TOKENS);
            in_run = in_run.saturating_sub(1);
            let tokens = at..at + clause.tokens as usize;
            at = tokens.end;
            if was_shared {
                overlap.tokens += clause.tokens;
                stretch.extend(tokens, has_wording);
            } else {
                stretch.gain -= (2 * clause.tokens as i32).min(2 * MAX_GAP_COST);
                if stretch.gain <= 0.max(stretch.best - 4 * MAX_GAP_COST) {
                    overlap.blocks.extend(std::mem::take(&mut stretch).into_block(min_block));
                }
            }
        }
        overlap.blocks.extend(stretch.into_block(min_block));
        overlap
    }
}

/// Shared clauses, less the gaps between them.
#[derive(Default)]
struct Stretch {
    tokens: Range<usize>,
    gain: i32,
    best: i32,
    with_wording: usize,
}

impl Stretch {
    fn extend(&mut self, tokens: Range<usize>, has_wording: bool) {
        self.gain += tokens.len() as i32;
        self.best = self.best.max(self.gain);
        self.with_wording += if has_wording { tokens.len() } else { 0 };
        self.tokens = if self.tokens.is_empty() { tokens } else { self.tokens.start..tokens.end };
    }

    fn into_block(self, min_block: usize) -> Option<Range<usize>> {
        // The clauses at a block's ends may be edited, so a little less than a block will do.
        (5 * self.best as usize >= 4 * min_block && 3 * self.with_wording >= min_block).then_some(self.tokens)
    }
}

/// Whether the token says what the code is about. Without a parse, any other name may be a local variable.
fn is_word(tokens: &[Token], at: usize) -> bool {
    let is = |at: usize, kind| tokens.get(at).is_some_and(|token| token.kind == kind);
    tokens[at].is_literal()
        || (is(at, TokenKind::Name) && (is(at + 1, TokenKind::OpenParen) || is(at.wrapping_sub(1), TokenKind::Dot)))
}

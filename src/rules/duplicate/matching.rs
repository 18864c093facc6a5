//! Finds what the new code of one function shares with another function.

use std::ops::Range;

use itertools::Itertools;

use super::level::Verdict;
use super::rewrite;
use crate::align::{Alignment, Eligibility};
use crate::change::span_of;
use crate::finding::Level;
use crate::rules::{Context, Subject};
use crate::snapshot::{FunctionId, Located};
use crate::syntax::Function;

/// What a block must gain to be looked at. Braces, renamings and edits leave it well below its size.
const MIN_BLOCK_GAIN: usize = 18;
const MAX_BLOCKS_PER_PAIR: usize = 8;
const SHORT_LINES: u32 = 20;
/// The share of a copy that the change must have written.
const MIN_NOVEL_SHARE: f32 = 0.6;

/// The subject's side of the alignment is the left one.
pub struct Match {
    pub original: Located,
    pub original_id: FunctionId,
    pub alignment: Alignment,
    pub verdict: Verdict,
}

#[derive(Clone, Copy)]
pub struct Size {
    pub tokens: usize,
    pub lines: u32,
}

impl Size {
    pub fn of(function: &Function, statements: Range<usize>) -> Self {
        let tokens = &function.tokens[function.token_span(statements)];
        Self { tokens: tokens.len(), lines: tokens[tokens.len() - 1].line - tokens[0].line + 1 }
    }

    pub fn is_short(self) -> bool {
        self.lines < SHORT_LINES
    }

    fn reaches_floor(self, subject: &Subject) -> bool {
        subject.floors.admits_size(self.tokens, self.lines)
    }
}

/// Whether the change wrote enough of this function for a copy to be among it.
pub fn may_hold_a_copy(subject: &Subject) -> bool {
    let function = &subject.located.function;
    let all = 0..function.statements.len();
    Size::of(function, all.clone()).reaches_floor(subject)
        && (subject.novel_tokens(all.clone()).0 >= MIN_BLOCK_GAIN || is_mostly_novel(subject, all))
}

/// Whether the function as a whole is new and large enough. Its helpers do not count, or every wrapper would.
pub fn may_be_a_rewrite(subject: &Subject) -> bool {
    may_hold_a_copy(subject) && is_mostly_novel(subject, 0..subject.located.function.statements.len())
}

/// Whether the change wrote most of these statements.
pub fn is_mostly_novel(subject: &Subject, statements: Range<usize>) -> bool {
    let (novel, all) = subject.novel_tokens(statements);
    novel > 0 && novel as f32 >= MIN_NOVEL_SHARE * all as f32
}

/// Whether the original is older than the change.
pub fn was_there(context: &Context, found: &Match) -> bool {
    context.subject(found.original_id).is_none_or(|subject| !is_mostly_novel(subject, found.alignment.right.clone()))
}

pub fn matches(subject: &Subject, original: &Located, original_id: FunctionId) -> Vec<Match> {
    let (function, other) = (&*subject.located.function, &*original.function);
    let judge = |alignment: Alignment| {
        let size = Size::of(function, alignment.left.clone());
        let is_new = size.reaches_floor(subject)
            && subject.floors.admits_likeness(alignment.clone_type, alignment.similarity)
            && is_mostly_novel(subject, alignment.left.clone());
        let verdict = Verdict::of(subject.located, &alignment, size, original_id == subject.id).filter(|_| is_new)?;
        Some(Match { original: original.clone(), original_id, alignment, verdict })
    };
    let may_be_whole = original_id != subject.id && is_mostly_novel(subject, 0..function.statements.len());
    let tokens = may_be_whole.then(|| Alignment::whole(function, other));
    let relative = rewrite::relative(subject, original_id).zip(tokens.as_ref());
    let rewritten = relative.and_then(|(relative, tokens)| rewrite::judge(subject, relative, tokens.clone()));
    let whole = tokens.and_then(judge);
    let is_posted = |found: &Option<Match>| found.as_ref().is_some_and(|found| found.verdict.merit > Level::Note);
    // A close copy is told as such, unless it is so short that a few edits make it a rewrite.
    let is_plain_copy = is_posted(&whole)
        && whole.as_ref().is_some_and(|it| {
            it.alignment.clone_type < Some(3) || !Size::of(function, it.alignment.left.clone()).is_short()
        });
    if is_posted(&rewritten) && !is_plain_copy {
        return rewritten.into_iter().collect();
    } else if is_posted(&whole) {
        return whole.into_iter().collect();
    }
    // Two functions that are only loosely alike may still share one block to the letter.
    let blocks = blocks(subject, other).filter_map(judge).collect_vec();
    match whole.or(rewritten.filter(|_| blocks.is_empty())) {
        Some(whole) if blocks.iter().all(|block| block.verdict.merit == Level::Note) => vec![whole],
        _ => blocks,
    }
}

/// The best block, then the best of what is left, and so on.
fn blocks<'a>(subject: &'a Subject, other: &'a Function) -> impl Iterator<Item = Alignment> {
    let (function, is_novel) = (&*subject.located.function, &subject.change.is_novel);
    let mut is_open = is_novel.clone();
    let mut is_used = vec![false; is_novel.len()];
    let is_own = std::ptr::eq(function, other);
    let next = move || {
        let block = Alignment::block(function, other, span_of(&is_open), MIN_BLOCK_GAIN, |at, other_at| {
            // Of two new blocks in one function, the later is the copy.
            if is_used[at] || (is_own && other_at >= at && (other_at == at || is_novel[other_at] && is_novel[at])) {
                Eligibility::Barred
            } else if is_novel[at] {
                Eligibility::Counts
            } else {
                Eligibility::Neutral
            }
        })?;
        is_open[block.left.clone()].fill(false);
        is_used[block.left.clone()].fill(true);
        Some(block)
    };
    std::iter::from_fn(next).take(MAX_BLOCKS_PER_PAIR)
}

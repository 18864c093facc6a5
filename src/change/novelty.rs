//! Tells the statements that a change wrote from those that it kept, edited or moved.

use std::ops::Range;

use rayon::prelude::*;

use super::FunctionChange;
use super::pairing::Donors;
use crate::align::{Alignment, Eligibility};
use crate::index::fingerprint;

/// A shorter run may recur by chance, and so is no sign of a move.
const MIN_MOVED_TOKENS: usize = 15;

pub(super) fn mark(functions: &mut [FunctionChange]) {
    let mut removed: Vec<Vec<bool>> = functions.par_iter_mut().map(compare_versions).collect();
    let donors = Donors::new(functions.iter().enumerate().filter_map(|(at, change)| {
        Some((at, fingerprint::of_statements(&change.old.as_ref()?.function, |statement| removed[at][statement])))
    }));
    // A removed statement accounts for one new one, so code that is moved and also copied is still new.
    for at in 0..functions.len() {
        let Some(new) = functions[at].new.clone() else { continue };
        let mut is_novel = std::mem::take(&mut functions[at].is_novel);
        let prints = fingerprint::of_statements(&new.function, |statement| is_novel[statement]);
        for donor in donors.likeliest(&prints, |donor| removed[donor].iter().skip(1).any(|&is| is)) {
            let (Some(old), is_removed) = (&functions[donor].old, &mut removed[donor]) else { continue };
            while let Some(moved) =
                Alignment::block(&new.function, &old.function, span_of(&is_novel), MIN_MOVED_TOKENS, |a, b| {
                    if is_novel[a] && is_removed[b] { Eligibility::Counts } else { Eligibility::Neutral }
                })
            {
                for pair in moved.pairs {
                    if is_novel[pair.left] && is_removed[pair.right] {
                        (is_novel[pair.left], is_removed[pair.right]) = (false, false);
                    }
                }
            }
        }
        functions[at].is_novel = is_novel;
    }
}

/// Marks the statements that the old version lacks, and returns those that the new one lacks.
fn compare_versions(change: &mut FunctionChange) -> Vec<bool> {
    let all =
        |side: &Option<crate::snapshot::Located>| vec![true; side.as_ref().map_or(0, |s| s.function.statements.len())];
    let mut is_removed = all(&change.old);
    change.is_novel = all(&change.new);
    if let Some((new, old)) = change.new.as_ref().zip(change.old.as_ref()) {
        for pair in Alignment::whole(&new.function, &old.function).pairs {
            (change.is_novel[pair.left], is_removed[pair.right]) = (false, false);
        }
    }
    is_removed
}

/// From the first marked statement to the last.
pub fn span_of(marked: &[bool]) -> Range<usize> {
    let (first, last) = (marked.iter().position(|&is| is), marked.iter().rposition(|&is| is));
    first.zip(last).map_or(0..0, |(first, last)| first..last + 1)
}

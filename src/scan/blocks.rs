//! Families of blocks, in the functions that would be left once the families of functions were merged.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::family::{Copy, Family, Floors, Member, Piece};
use super::stars::{Link, stars};
use super::{Survey, candidates};
use crate::align::{Alignment, Eligibility};
use crate::noise::is_table;
use crate::snapshot::FunctionId;
use crate::syntax::Function;

/// What a block must gain to be looked at. Braces, renamings and edits leave it well below its size.
const MIN_GAIN: usize = 18;
const MAX_BLOCKS_PER_STRETCH: usize = 64;

pub fn families(survey: &Survey, of_functions: &[Family]) -> Result<Vec<Family>> {
    let (sketches, floors) = (&survey.sketches, survey.floors);
    let merged: FxHashSet<FunctionId> =
        of_functions.iter().flat_map(|family| &family.copies).map(|copy| copy.piece.member.id).collect();
    let left = (0..sketches.len()).filter(|&at| !merged.contains(&sketches[at].id)).collect_vec();
    let mut pairs = candidates::pairs(sketches, &left);
    pairs.extend(left.iter().map(|&at| (at, at)));
    let stretches = |(a, b): (usize, usize)| {
        let overlap = match a == b {
            true => sketches[a].overlap_with_itself(floors.tokens),
            false => sketches[a].overlap_with(&sketches[b], floors.tokens),
        };
        overlap.blocks.into_iter().map(move |tokens| (a, b, tokens))
    };
    let stretches: Vec<_> = pairs.into_par_iter().flat_map_iter(stretches).collect();
    let members = survey.parse(stretches.iter().flat_map(|&(a, b, _)| [a, b]))?;
    let found = stretches.into_par_iter().flat_map_iter(|(a, b, tokens)| match (members.get(&a), members.get(&b)) {
        (Some(a), Some(b)) => shared_blocks(a, b, tokens, floors),
        _ => Vec::new(),
    });
    let (pieces, links) = unite(&found.collect::<Vec<_>>());

    let compare = |copy: usize, reference: usize| {
        let (copy, reference) = (&pieces[copy], &pieces[reference]);
        survey
            .tree
            .may_merge(copy.member.id.file, reference.member.id.file)
            .then(|| compare(copy, reference, floors))?
    };
    let priority = |at: usize| usize::from(pieces[at].member.held_back.is_none());
    let families = stars(pieces.len(), &links, priority, compare).into_iter().map(|star| {
        let mut copies: Vec<Copy> = Vec::new();
        for (_, copy) in star.members {
            let is_apart = |other: &Piece| other.overlap(&copy.piece) == 0;
            // The members come function by function, so only the last few can be in the same one.
            let mut before = copies.iter().rev().take_while(|other| other.piece.member.id == copy.piece.member.id);
            if before.all(|other| is_apart(&other.piece)) {
                copies.push(copy);
            }
        }
        copies.sort_by_key(|copy| (copy.piece.member.id, copy.piece.statements.start));
        let ends = copies.iter().flat_map(|copy| [copy.alignment.right.start, copy.alignment.right.end]);
        let (start, end) = ends.minmax().into_option().expect("a star has a member");
        Family { reference: Piece { statements: start..end, ..pieces[star.centre].clone() }, copies }
    });
    Ok(count_each_line_once(families.collect()))
}

/// The best block of `left` around these tokens, then the best of what is left on either side of it, and so on.
fn shared_blocks(left: &Arc<Member>, right: &Arc<Member>, tokens: Range<usize>, floors: Floors) -> Vec<[Piece; 2]> {
    let (function, is_own) = (&left.function, left.id == right.id);
    let from = |token: usize| {
        function.statements.partition_point(|statement| function.nodes[statement.node].tokens().start < token)
    };
    let around = from(tokens.start).saturating_sub(2)..(from(tokens.end) + 2).min(function.statements.len());
    let (mut found, mut open) = (Vec::new(), vec![around]);
    for _ in 0..MAX_BLOCKS_PER_STRETCH {
        let Some(within) = open.pop() else { break };
        let eligibility = |at, other| if is_own && other >= at { Eligibility::Barred } else { Eligibility::Counts };
        let Some(block) = nested_block(function, &right.function, within.clone(), eligibility) else { continue };
        let rest = [within.start..block.left.start, block.left.end..within.end];
        let tokens_in =
            |rest: &Range<usize>| rest.clone().map(|at| function.statements[at].token_count()).sum::<usize>();
        let other = Piece { member: Arc::clone(right), statements: block.right.clone() };
        if !is_table(function, &block) {
            open.extend(rest.into_iter().filter(|rest| 5 * tokens_in(rest) >= 4 * floors.tokens));
            found.extend(Copy::judge(left, block, floors).map(|copy| [copy.piece, other]));
        }
    }
    found
}

/// The best block, cut to what could be moved into a function: it never leaves the statement that it starts in, and
/// does not end between a header and its body.
fn nested_block(
    left: &Function,
    right: &Function,
    within: Range<usize>,
    eligibility: impl Fn(usize, usize) -> Eligibility,
) -> Option<Alignment> {
    let block = Alignment::block(left, right, within, MIN_GAIN, &eligibility)?;
    let depth = |at: usize| left.statements.get(at).map_or(0, |statement| statement.depth);
    let from = |start: usize| {
        let end = (start..block.left.end).find(|&at| depth(at) < depth(start)).unwrap_or(block.left.end);
        start..(start..end).rfind(|&at| depth(at + 1) <= depth(at)).map_or(start, |last| last + 1)
    };
    let shallower = |&start: &usize| (start..block.left.end).find(|&at| depth(at) < depth(start));
    let nested = std::iter::successors(Some(block.left.start), shallower).map(from).max_by_key(Range::len)?;
    if nested == block.left { Some(block) } else { Alignment::block(left, right, nested, MIN_GAIN, eligibility) }
}

/// Takes blocks of a function that are mostly the same statements for one, the longest of them.
fn unite(found: &[[Piece; 2]]) -> (Vec<Piece>, Vec<Link>) {
    let ends = found.as_flattened();
    let (mut pieces, mut united): (Vec<Piece>, _) = (Vec::new(), vec![0; ends.len()]);
    for at in (0..ends.len())
        .sorted_by_key(|&at| (ends[at].member.id, Reverse(ends[at].statements.len()), ends[at].statements.start))
    {
        let own = pieces.iter().enumerate().rev().take_while(|(_, piece)| piece.member.id == ends[at].member.id);
        let same = own.filter(|(_, piece)| 3 * piece.overlap(&ends[at]) >= 2 * piece.statements.len()).last();
        united[at] = same.map_or(pieces.len(), |(same, _)| same);
        pieces.extend((united[at] == pieces.len()).then(|| ends[at].clone()));
    }
    let links = united.chunks(2).zip(found).map(|(pair, [piece, _])| (pair[0], pair[1], piece.statements.len() as u32));
    (pieces, links.filter(|link| link.0 != link.1).collect())
}

fn compare(copy: &Piece, reference: &Piece, floors: Floors) -> Option<Copy> {
    let eligibility = |_, at| match reference.statements.contains(&at) {
        true => Eligibility::Counts,
        false => Eligibility::Barred,
    };
    let block = nested_block(copy.function(), reference.function(), copy.statements.clone(), eligibility)?;
    let is_most = 2 * block.right.len() > reference.statements.len();
    Copy::judge(&copy.member, block, floors).filter(|copy| is_most && copy.piece.overlap(reference) == 0)
}

/// Blocks of different families overlap. The family that saves more keeps the lines, and one that is left with
/// nothing to save is dropped.
fn count_each_line_once(mut families: Vec<Family>) -> Vec<Family> {
    families.sort_by_cached_key(|family| Reverse(family.saved_lines()));
    let mut removed: FxHashMap<FunctionId, FxHashSet<usize>> = FxHashMap::default();
    families.retain_mut(|family| {
        let gone = |piece: &Piece| {
            let removed = removed.get(&piece.member.id);
            removed.map_or(0, |removed| piece.statements.clone().filter(|at| removed.contains(at)).count())
        };
        let is_gone = |piece: &Piece| 3 * gone(piece) >= piece.statements.len();
        let mut needs_keeper = is_gone(&family.reference);
        for copy in &mut family.copies {
            let length = copy.piece.statements.len();
            copy.saved_lines = match is_gone(&copy.piece) || std::mem::take(&mut needs_keeper) {
                true => 0,
                false => (copy.saved_lines as usize * (length - gone(&copy.piece)) / length) as u32,
            };
        }
        for piece in family.copies.iter().filter(|copy| copy.saved_lines > 0).map(|copy| &copy.piece) {
            removed.entry(piece.member.id).or_default().extend(piece.statements.clone());
        }
        family.saved_lines() > 0
    });
    families
}

//! Alignment costs the product of two lengths, so for huge functions it is narrowed to where their hashes agree.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::statement::Sides;
use crate::syntax::{Function, hash_of};

/// Two functions of 256 statements each are still aligned in full.
const MAX_CELLS: usize = 1 << 16;
const MAX_PART_CELLS: usize = 1 << 12;
const WINDOW_ROWS: usize = 192;
/// Of the statements that one equals, how many are looked at, and how many get its vote.
const LOOKS: usize = 64;
const VOTES: usize = 4;

/// Statements of the left side, and of the right.
pub type Area = (Range<usize>, Range<usize>);

/// Cuts an area into parts that are aligned one after the other: at the statements that each side has once,
/// and evenly where there are none.
pub fn parts(sides: Sides, area: Area) -> Vec<Area> {
    if area.0.len() * area.1.len() <= MAX_CELLS {
        return vec![area];
    }
    let unique = |function: &Function, span: Range<usize>| {
        let mut places = span.map(|at| (function.statements[at].wording, at)).into_group_map();
        places.retain(|_, places| places.len() == 1);
        places
    };
    let (left, right) = (unique(sides.left, area.0.clone()), unique(sides.right, area.1.clone()));
    let shared = left.iter().filter_map(|(wording, at)| Some((at[0], right.get(wording)?[0]))).sorted();
    let anchors = longest_rising(shared.collect()).into_iter().flat_map(|(a, b)| [(a, b), (a + 1, b + 1)]);
    let corners = [(area.0.start, area.1.start)].into_iter().chain(anchors).chain([(area.0.end, area.1.end)]);
    let cut_evenly = |(from, to): ((usize, usize), (usize, usize))| {
        let (rows, columns) = (to.0 - from.0, to.1 - from.1);
        let count = (rows * columns / MAX_PART_CELLS).isqrt().max(1);
        let corner = move |nth: usize| (from.0 + rows * nth / count, from.1 + columns * nth / count);
        (0..=count).map(corner).tuple_windows().map(|(from, to)| (from.0..to.0, from.1..to.1))
    };
    corners.tuple_windows().flat_map(cut_evenly).collect()
}

/// The part of an area in which to look for a block: where most statements that may pair agree on one offset.
/// A longer block is found in pieces.
pub fn window(sides: Sides, area: Area, may_pair: impl Fn(usize, usize) -> bool) -> Area {
    if area.0.len() * area.1.len() <= MAX_CELLS {
        return area;
    }
    // A renamed copy keeps only the shapes, and one shape alone says little.
    let keys = |function: &Function, at: usize| {
        let run = function.statements[at..].iter().take(3);
        [function.statements[at].wording, hash_of(run.map(|statement| statement.shape))]
    };
    let places = area.1.clone().flat_map(|at| keys(sides.right, at).map(|key| (key, at))).into_group_map();
    let mut votes: FxHashMap<(usize, isize), (usize, usize)> = FxHashMap::default();
    for row in area.0.clone() {
        for columns in keys(sides.left, row).iter().filter_map(|key| places.get(key)) {
            for &column in columns.iter().take(LOOKS).filter(|&&column| may_pair(row, column)).take(VOTES) {
                let (weight, _) = votes.entry((row / WINDOW_ROWS, column as isize - row as isize)).or_insert((0, row));
                *weight += (LOOKS * sides.left.statements[row].token_count()).div_ceil(columns.len());
            }
        }
    }
    let best = votes.into_iter().max_by_key(|&((_, offset), (weight, row))| (weight, std::cmp::Reverse((row, offset))));
    let Some(((_, offset), (_, row))) = best else { return (area.0.start..area.0.start, area.1) };
    let around = |centre: usize, length: usize, within: &Range<usize>| {
        let start = centre.saturating_sub(length / 2).min(within.end.saturating_sub(length)).max(within.start);
        start..(start + length).min(within.end)
    };
    let rows = around(row + WINDOW_ROWS / 3, WINDOW_ROWS, &area.0);
    let columns = around(rows.start.midpoint(rows.end).saturating_add_signed(offset), MAX_CELLS / rows.len(), &area.1);
    (rows, columns)
}

/// The longest chain of these pairs that rises on the right as they do on the left.
fn longest_rising(pairs: Vec<(usize, usize)>) -> Vec<(usize, usize)> {
    // For each length the pair that ends such a chain lowest, and for each pair the one before it.
    let (mut ends, mut before): (Vec<usize>, Vec<Option<usize>>) = Default::default();
    for (at, pair) in pairs.iter().enumerate() {
        let length = ends.partition_point(|&end| pairs[end].1 < pair.1);
        before.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        ends.splice(length..ends.len().min(length + 1), [at]);
    }
    let mut chain = std::iter::successors(ends.last().copied(), |&at| before[at]).map(|at| pairs[at]).collect_vec();
    chain.reverse();
    chain
}

#[test]
fn huge_functions_are_aligned_and_their_blocks_found() {
    use super::{Alignment, Eligibility};
    let rows = |span: Range<usize>| span.map(|row| format!("v[{row}] = g(a{});", " + 1".repeat(row % 3))).join("");
    let parse = |body: String| {
        crate::syntax::parse_functions(crate::syntax::Language::C, &format!("f() {{ {body} }}")).remove(0)
    };
    let original = parse(rows(0..3_000));
    let edited = parse([rows(9_000..9_400), rows(0..1_000), rows(1_100..3_000), rows(9_400..9_401)].concat());
    let whole = Alignment::whole(&edited, &original);
    assert_eq!(whole.pairs.iter().filter(|pair| pair.relation == super::Relation::Same).count(), 2_901);

    let pasted = parse(format!("{}{}", "if (x) return;".repeat(400), rows(2_000..2_030)));
    let block = Alignment::block(&pasted, &original, 0..831, 18, |_, _| Eligibility::Counts).unwrap();
    assert_eq!((block.left, block.right), (801..831, 2_001..2_031));
}

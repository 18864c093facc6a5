//! The best order-preserving pairing of two sequences. Statements and tokens are both aligned with it.

/// Pairs of positions, increasing on both sides.
pub type Pairs = Vec<(usize, usize)>;

#[derive(Clone, Copy, PartialEq)]
enum Move {
    Start,
    Pair,
    SkipLeft,
    SkipRight,
}

/// Finds the stretch whose pairs gain the most, less the cost of what it skips (Smith and Waterman).
/// Where skipping is free, that is the best pairing of the whole sequences.
pub fn best_path(
    (rows, columns): (usize, usize),
    gain: impl Fn(usize, usize) -> Option<i32>,
    skip_left: impl Fn(usize) -> i32,
    skip_right: impl Fn(usize) -> i32,
) -> (i32, Pairs) {
    let mut moves = vec![Move::Start; rows * columns];
    let mut scores = vec![0; columns + 1];
    let (mut best, mut end) = (0, (0, 0));
    for row in 0..rows {
        let (mut diagonal, skip_row) = (0, skip_left(row));
        for column in 0..columns {
            let mut choice = (0, Move::Start);
            let paired = gain(row, column).map_or(0, |gain| diagonal + gain);
            diagonal = scores[column + 1];
            let options = [
                (diagonal - skip_row, Move::SkipLeft),
                (scores[column] - skip_right(column), Move::SkipRight),
                (paired, Move::Pair),
            ];
            for option in options {
                if option.0 > choice.0 {
                    choice = option;
                }
            }
            (scores[column + 1], moves[row * columns + column]) = choice;
            if choice.0 > best {
                (best, end) = (choice.0, (row + 1, column + 1));
            }
        }
    }
    let mut pairs = Vec::new();
    while let (row @ 1.., column @ 1..) = end {
        end = match moves[(row - 1) * columns + column - 1] {
            Move::Start => break,
            Move::SkipLeft => (row - 1, column),
            Move::SkipRight => (row, column - 1),
            Move::Pair => {
                pairs.push((row - 1, column - 1));
                (row - 1, column - 1)
            }
        };
    }
    pairs.reverse();
    (best, pairs)
}

/// The best pairing of two whole sequences. Equal ends are paired at once, so that a small edit of a
/// long sequence is cheap. A middle of more than `max_cells` is left unpaired.
pub fn whole_path(
    (rows, columns): (usize, usize),
    max_cells: usize,
    is_equal: impl Fn(usize, usize) -> bool,
    gain: impl Fn(usize, usize) -> Option<i32>,
) -> Pairs {
    let (prefix, suffix) = equal_ends((rows, columns), is_equal);
    let middle = (rows - prefix - suffix, columns - prefix - suffix);
    let mut pairs: Pairs = (0..prefix).map(|at| (at, at)).collect();
    if middle.0 * middle.1 <= max_cells {
        let (_, found) = best_path(middle, |row, column| gain(prefix + row, prefix + column), |_| 0, |_| 0);
        pairs.extend(found.into_iter().map(|(row, column)| (prefix + row, prefix + column)));
    }
    pairs.extend((1..=suffix).rev().map(|back| (rows - back, columns - back)));
    pairs
}

/// How many items at the start of two sequences are equal, and how many of the rest at the end.
pub fn equal_ends((rows, columns): (usize, usize), is_equal: impl Fn(usize, usize) -> bool) -> (usize, usize) {
    let shorter = rows.min(columns);
    let prefix = (0..shorter).take_while(|&at| is_equal(at, at)).count();
    (prefix, (1..=shorter - prefix).take_while(|&back| is_equal(rows - back, columns - back)).count())
}

/// What the best pairing of two sequences gains. It is several times cheaper than finding that pairing.
pub fn best_gain<T: Copy>(
    left: impl Iterator<Item = T>,
    right: impl Iterator<Item = T>,
    gain: impl Fn(T, T) -> i32,
) -> i32 {
    let mut columns: Vec<(T, i32)> = right.map(|item| (item, 0)).collect();
    for item in left {
        let (mut diagonal, mut best) = (0, 0);
        for (other, score) in &mut columns {
            best = best.max((*score).max(diagonal + gain(item, *other)));
            diagonal = std::mem::replace(score, best);
        }
    }
    columns.last().map_or(0, |&(_, score)| score)
}

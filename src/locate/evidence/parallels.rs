//! Code that runs parallel to a token: other rows, blocks and operands of its function, and clones in its file.
//! They are found by their tokens' shapes, so no other function is parsed.

use std::cmp::Reverse;
use std::ops::Range;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::locate::paths::class;
use crate::locate::subject::Subject;
use crate::locate::symbols::{Symbols, rough};
use crate::syntax::{Token, TokenKind, hash_of};
use crate::words::{Substitution, Words};

/// So many tokens of one shape make a parallel.
const SEED: usize = 5;
/// Of the places with a seed's shape, this many on either side are tried, and as many with its very text.
const NEAREST: usize = 3;
/// In a table everything runs parallel to everything, so a token that lies in this many starts no more.
const MOST_OVERLAPS: usize = 64;
const PARALLELS_PER_TOKEN: usize = 4;
/// The tokens on either side that say how alike a parallel is, and those that are searched for a renaming.
const NEAR: usize = 12;
const FAR: usize = 60;

/// A stretch of the file's tokens, and how far away its likeness stands.
struct Parallel {
    span: Range<usize>,
    offset: isize,
    /// The names in it that differ from their counterparts, each with its entry in [`Renamings::patterns`].
    renamed: Vec<(usize, usize)>,
}

#[derive(Default)]
struct Renamings {
    patterns: Vec<Substitution>,
    numbers: FxHashMap<Substitution, usize>,
    by_names: FxHashMap<(u32, u32), Option<usize>>,
}

/// A renaming that a parallel's other names follow, and that would change this one too.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct LeftBehind {
    /// 2 if the new name is in the function, and 1 if it is in the file.
    is_known: u32,
    /// How many names are left behind with it.
    company: Reverse<u32>,
    followers: u32,
    distance: Reverse<u32>,
    other_renamings: Reverse<u32>,
    is_later: bool,
    is_same_name: bool,
}

struct Evidence<'a> {
    subject: &'a Subject<'a>,
    renamings: Renamings,
    in_function: FxHashSet<&'a Words>,
    in_file: FxHashSet<&'a Words>,
}

pub fn describe<'a>(subject: &Subject<'a>, symbols: &mut [Symbols]) -> Vec<Option<&'a Token>> {
    let mut renamings = Renamings::default();
    let parallels =
        find(subject).into_iter().map(|(span, offset)| Parallel::new(subject, span, offset, &mut renamings));
    let parallels = parallels.collect_vec();
    let mut best = vec![Vec::new(); symbols.len()];
    for parallel in &parallels {
        for at in parallel.span.clone() {
            let best: &mut Vec<(Reverse<usize>, usize, &Parallel)> = &mut best[at - subject.span.start];
            best.push((Reverse(parallel.likeness(subject, at)), parallel.offset.unsigned_abs(), parallel));
            best.sort_by_key(|&(likeness, distance, _)| (likeness, distance));
            best.truncate(PARALLELS_PER_TOKEN);
        }
    }
    let in_function = subject.function.tokens.iter().filter_map(|token| subject.names.get(&token.text)).collect();
    let evidence = Evidence { subject, renamings, in_function, in_file: subject.names.values().collect() };
    let describe = |((at, best), symbols): ((usize, Vec<(_, _, &Parallel)>), &mut Symbols)| {
        let best = best.into_iter().map(|(.., parallel)| parallel).collect_vec();
        evidence.describe(at, &best, symbols);
        Some(&subject.tokens[best.first()?.across(at)]).filter(|other| other.text != subject.tokens[at].text)
    };
    subject.span.clone().zip(best).zip(symbols).map(describe).collect()
}

/// Operators are alike too, since a row may have the wrong one.
fn shape(subject: &Subject, at: usize) -> u32 {
    let token = &subject.tokens[at];
    let is_operator = token.kind == TokenKind::Operator;
    if is_operator && !matches!(subject.function.source.text(token), b"[" | b"]" | b"=") { 1 } else { token.shape() }
}

/// The stretches of the function that have the same shape as another of the file, each with the offset to that.
fn find(subject: &Subject) -> Vec<(Range<usize>, isize)> {
    let shapes = (0..subject.tokens.len()).map(|at| shape(subject, at)).collect_vec();
    let seeds = |at: usize| {
        let texts = subject.tokens[at..at + SEED].iter().map(|token| token.text);
        [hash_of(shapes[at..at + SEED].iter().copied()), !hash_of(texts)]
    };
    let starts = subject.span.start..(subject.span.end + 1).saturating_sub(SEED);
    let mut places: FxHashMap<u64, Vec<usize>> =
        starts.clone().flat_map(seeds).map(|seed| (seed, Vec::new())).collect();
    for at in 0..(shapes.len() + 1).saturating_sub(SEED) {
        for seed in seeds(at) {
            places.get_mut(&seed).into_iter().for_each(|places| places.push(at));
        }
    }

    let (mut found, mut ends) = (Vec::new(), FxHashMap::default());
    let mut overlaps = vec![0; shapes.len()];
    for at in starts {
        for places in seeds(at).map(|seed| &places[&seed]) {
            let own = places.partition_point(|&other| other < at);
            for &other in &places[own.saturating_sub(NEAREST)..places.len().min(own + NEAREST + 1)] {
                let offset = other as isize - at as isize;
                let covered: &mut usize = ends.entry(offset).or_default();
                if offset.unsigned_abs() < 3 || at < *covered || overlaps[at] >= MOST_OVERLAPS {
                    continue;
                }
                let is_alike = |&at: &usize| shapes.get(at.wrapping_add_signed(offset)) == Some(&shapes[at]);
                let back = (subject.span.start.max(*covered)..at).rev().take(FAR).take_while(is_alike).count();
                *covered = at + (at..subject.span.end).take(8 * FAR).take_while(is_alike).count();
                overlaps[at..*covered].iter_mut().for_each(|count| *count += 1);
                found.push((at - back..*covered, offset));
            }
        }
    }
    found
}

impl Parallel {
    fn new(subject: &Subject, span: Range<usize>, offset: isize, renamings: &mut Renamings) -> Self {
        let mut parallel = Self { span, offset, renamed: Vec::new() };
        let renamed = parallel.span.clone().filter(|&at| parallel.differs(subject, at)).filter_map(|at| {
            Some((at, renamings.between(subject, &subject.tokens[parallel.across(at)], &subject.tokens[at])?))
        });
        parallel.renamed = renamed.collect();
        parallel
    }

    fn across(&self, at: usize) -> usize {
        at.wrapping_add_signed(self.offset)
    }

    fn differs(&self, subject: &Subject, at: usize) -> bool {
        subject.tokens[at].text != subject.tokens[self.across(at)].text
    }

    /// Rows that repeat are each renamed in their own way, so one row is all that is read.
    fn around(&self, at: usize, reach: usize) -> Range<usize> {
        let reach = reach.min(self.offset.unsigned_abs());
        at.saturating_sub(reach).max(self.span.start)..(at + reach + 1).min(self.span.end)
    }

    fn renamed_in(&self, span: Range<usize>) -> &[(usize, usize)] {
        let position = |token: usize| self.renamed.partition_point(|&(at, _)| at < token);
        &self.renamed[position(span.start)..position(span.end)]
    }

    /// For a renamed name, how many others are renamed in the same way.
    fn followers(&self, at: usize) -> Option<usize> {
        let &(_, own) = self.renamed_in(at..at + 1).first()?;
        Some(self.renamed_in(self.around(at, FAR)).iter().filter(|&&(_, number)| number == own).count() - 1)
    }

    /// The token itself does not count, so that a wrong one still finds its parallel.
    fn likeness(&self, subject: &Subject, at: usize) -> usize {
        let near = at.saturating_sub(NEAR).max(self.span.start)..(at + NEAR + 1).min(self.span.end);
        let worth = |other: usize| match self.differs(subject, other) {
            true => 0,
            false if subject.tokens[other].kind == TokenKind::Name => 3,
            false => 1,
        };
        near.filter(|&other| other != at).map(worth).sum::<usize>() + self.span.len().min(FAR) / 8
    }
}

impl Renamings {
    fn between(&mut self, subject: &Subject, from: &Token, to: &Token) -> Option<usize> {
        *self.by_names.entry((from.text, to.text)).or_insert_with(|| {
            let pattern = Substitution::between(subject.names.get(&from.text)?, subject.names.get(&to.text)?)?;
            Some(*self.numbers.entry(pattern).or_insert_with_key(|pattern| {
                self.patterns.push(pattern.clone());
                self.patterns.len() - 1
            }))
        })
    }
}

impl Evidence<'_> {
    fn describe(&self, at: usize, parallels: &[&Parallel], symbols: &mut Symbols) {
        let Some(best) = parallels.first() else { return };
        let subject = self.subject;
        let token = &subject.function.tokens[at - subject.span.start];
        let differs = u32::from(best.differs(subject, at));
        let others =
            |reach| best.around(at, reach).filter(|&other| other != at && best.differs(subject, other)).count();
        let is_inside = u32::from(subject.span.contains(&best.across(at)));
        let likeness = (best.likeness(subject, at) / 6) as u32;
        symbols.add("parallel", [differs, likeness, rough(others(NEAR)).min(4), is_inside]);
        symbols.add(
            "parallel's reach",
            [differs, rough(best.span.len()), rough(others(FAR)).min(5), u32::from(best.offset < 0)],
        );

        let counterparts = parallels.iter().map(|parallel| subject.tokens[parallel.across(at)].text).collect_vec();
        let agreeing = counterparts.iter().filter(|&&text| text == token.text).count();
        let rivals = counterparts.iter().filter(|&&text| text != token.text).unique().count();
        symbols.add("votes", [agreeing as u32, (counterparts.len() - agreeing) as u32, rivals as u32, likeness / 2]);
        symbols.add("parallel class", [class(token), differs, likeness / 2, rough(others(NEAR)).min(2)]);

        if let Some(followers) = best.followers(at) {
            symbols.add("renamed", [rough(followers).min(4), likeness / 2, class(token)]);
        }
        let slips =
            parallels.iter().filter_map(|parallel| Some((self.left_behind(at, parallel)?, parallel))).collect_vec();
        if let Some((slip, parallel)) = slips.iter().max_by_key(|(slip, _)| slip) {
            let (Reverse(company), likeness) = (slip.company, (parallel.likeness(subject, at) / 8) as u32);
            symbols.add("left behind", [slip.is_known, company, slip.followers, slip.is_same_name.into()]);
            symbols.add("left near", [slip.is_known, slip.distance.0, slip.other_renamings.0]);
            symbols.add("left in", [slip.is_known, company, likeness, slip.is_later.into()]);
            symbols.add("left by", [slip.is_known, slips.len() as u32, class(token)]);
        }
    }

    fn left_behind(&self, at: usize, parallel: &Parallel) -> Option<LeftBehind> {
        let subject = self.subject;
        let unchanged =
            |at: usize| subject.names.get(&subject.tokens[at].text).filter(|_| !parallel.differs(subject, at));
        let (name, around) = (unchanged(at)?, parallel.around(at, FAR));
        let renamed = parallel.renamed_in(around.clone());
        let numbers = renamed.iter().map(|&(_, number)| number).sorted_unstable().dedup().collect_vec();
        let by = |&number: &usize| {
            let pattern = &self.renamings.patterns[number];
            let wanted = pattern.apply(name)?;
            let followers = renamed.iter().filter(|follower| follower.1 == number).map(|follower| follower.0);
            let company = around.clone().filter_map(unchanged).filter(|name| pattern.apply(name).is_some()).count();
            Some(LeftBehind {
                is_known: u32::from(self.in_file.contains(&wanted)) + u32::from(self.in_function.contains(&wanted)),
                company: Reverse(rough(company).min(3)),
                followers: rough(followers.clone().count()).min(4),
                distance: Reverse(rough(followers.clone().map(|other| other.abs_diff(at)).min()?)),
                other_renamings: Reverse(rough(numbers.len() - 1).min(4)),
                is_later: parallel.offset < 0,
                is_same_name: followers
                    .map(|other| parallel.across(other))
                    .any(|other| subject.tokens[other].text == subject.tokens[at].text),
            })
        };
        numbers.iter().filter_map(by).max()
    }
}

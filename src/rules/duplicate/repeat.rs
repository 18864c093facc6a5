//! One comment for many pastes: those of the same code, those of one file, and those of one package.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cause::Paste;
use crate::snapshot::{FunctionId, Located};

const MIN_PASTES_OF_A_FILE: usize = 3;
const MIN_FILES_OF_A_PACKAGE: usize = 2;

/// Each paste that is reported with another, and that other. Notes are left alone.
pub fn find(pastes: &[Paste]) -> BTreeMap<usize, usize> {
    let mut repeats = BTreeMap::from_iter(of_same_code(pastes));
    for grouping in [copied_packages, copied_files] {
        let free = (0..pastes.len()).filter(|at| pastes[*at].is_posted() && !repeats.contains_key(at)).collect();
        // The gravest and largest paste speaks for all.
        let size = |&at: &usize| (pastes[at].level, pastes[at].best().alignment.pairs.len(), Reverse(at));
        let with_largest = |group: Vec<usize>| {
            let largest = group.iter().copied().max_by_key(size).expect("a group is never empty");
            group.into_iter().filter(move |&at| at != largest).map(move |at| (at, largest))
        };
        let further: BTreeMap<_, _> = grouping(pastes, free).into_iter().flat_map(with_largest).collect();
        repeats.values_mut().for_each(|first| *first = *further.get(first).unwrap_or(first));
        repeats.extend(further);
    }
    repeats
}

/// A file that takes several functions from one other file, or from several of one name, such as its versions.
fn copied_files(pastes: &[Paste], free: Vec<usize>) -> Vec<Vec<usize>> {
    let from_elsewhere =
        free.into_iter().filter(|&at| pastes[at].subject.id.file != pastes[at].best().original_id.file);
    let files =
        from_elsewhere.into_group_map_by(|&at| (pastes[at].subject.id.file, pastes[at].best().original.file_name()));
    files.into_values().filter(|all| all.len() >= MIN_PASTES_OF_A_FILE).collect()
}

/// All that a folder takes from others, if several files keep their names on the way. A package that has been copied
/// before has several sources, and which of them matches best is chance.
fn copied_packages(pastes: &[Paste], free: Vec<usize>) -> Vec<Vec<usize>> {
    let sides = |at: usize| (pastes[at].subject.located, &pastes[at].best().original);
    let (source, target) =
        (|at: usize| own_folder(sides(at).1, sides(at).0), |at: usize| own_folder(sides(at).0, sides(at).1));
    let keeps_its_name = |&at: &usize| {
        let (copy, original) = sides(at);
        copy.path != original.path && copy.file_name() == original.file_name()
    };
    let package = |all: Vec<usize>| {
        let namesakes = all.iter().copied().filter(keeps_its_name);
        let sources: FxHashSet<_> = namesakes.clone().map(source).collect();
        let is_package = namesakes.unique_by(|&at| pastes[at].subject.id.file).count() >= MIN_FILES_OF_A_PACKAGE;
        is_package.then(|| all.into_iter().filter(|&at| sources.contains(&source(at))).collect())
    };
    free.into_iter().into_group_map_by(|&at| target(at)).into_values().filter_map(package).collect()
}

/// The widest folder that holds the one and not the other.
fn own_folder<'a>(one: &'a Located, other: &Located) -> Option<&'a [u8]> {
    let mut folders = one.path.find_iter("/").map(|slash| &one.path.as_bytes()[..=slash]);
    folders.find(|folder| !other.path.starts_with(folder))
}

/// Each paste whose code an earlier one already reports, with that earlier one.
fn of_same_code(pastes: &[Paste]) -> Vec<(usize, usize)> {
    let mut reported: FxHashMap<FunctionId, Vec<(Range<usize>, usize)>> = FxHashMap::default();
    let mut repeats = Vec::new();
    for (at, paste) in pastes.iter().enumerate().filter(|(_, paste)| paste.is_posted()) {
        let best = paste.best();
        let own = (paste.subject.id, &best.alignment.left);
        let same_code = paste.matches.iter().filter(|found| is_same_code(&found.alignment.left, own.1));
        let places = same_code.map(|found| (found.original_id, &found.alignment.right)).chain([own]).collect_vec();
        let first = places.iter().find_map(|(function, statements)| {
            let (_, first) = reported.get(function)?.iter().find(|(other, _)| is_same_code(statements, other))?;
            Some(*first)
        });
        repeats.extend(first.map(|first| (at, first)));
        for (function, statements) in places {
            let known = reported.entry(function).or_default();
            if known.iter().all(|(other, _)| other != statements) {
                known.push((statements.clone(), first.unwrap_or(at)));
            }
        }
    }
    repeats
}

/// Whether the two share most of the longer one.
fn is_same_code(a: &Range<usize>, b: &Range<usize>) -> bool {
    3 * a.end.min(b.end).saturating_sub(a.start.max(b.start)) >= 2 * a.len().max(b.len())
}

//! A scan as text and as JSON. docs/scan.md describes both.

use std::time::Duration;

use itertools::Itertools;
use serde_json::{Value, json};

use super::text::{BOLD, DIFFERENT, DIM};
use super::{counted, plain};
use crate::finding::Share;
use crate::scan::{Copy, Family, Piece, Scan};

const VERSION: u32 = 1;
const COPIES_IN_TEXT: usize = 8;

/// `top` is 0 for all.
pub fn text(scan: &Scan, top: usize, show_held_back: bool) -> String {
    let listed = scan.families.iter().filter(|family| show_held_back || family.held_back().is_none()).collect_vec();
    let shown = if top == 0 { listed.len() } else { top.min(listed.len()) };
    let mut lines =
        listed[..shown].iter().zip(1..).flat_map(|(family, rank)| family_lines(scan, family, rank)).collect_vec();
    lines.extend(
        scan.skipped.iter().map(|skipped| format!("skipped {}: {}", plain(&skipped.path), plain(&skipped.reason))),
    );
    if shown < listed.len() {
        lines.push(format!("{} more are listed with --top 0, or in --report html=FILE.", listed.len() - shown));
    }
    let reasons = scan.families.iter().filter_map(Family::held_back).sorted().dedup_with_count();
    let held_back = reasons.map(|(count, reason)| format!("{} ({count})", reason.description())).join(", ");
    if !held_back.is_empty() && !show_held_back {
        lines.push(format!("Held back, and shown with --notes: {held_back}."));
    }
    let (files, (functions, code_lines)) = (counted(scan.files.len() as u64, "file"), totals(scan));
    let saved: u64 = listed.iter().map(|family| u64::from(family.saved_lines())).sum();
    let verdict = match listed.len() {
        0 => format!("{BOLD}No clone families.{BOLD:#}"),
        count => format!(
            "{BOLD}{count} {}, {} with drifted copies.{BOLD:#} Merging would save {saved} of {code_lines} lines ({:.1}%).",
            if count == 1 { "family" } else { "families" },
            listed.iter().filter(|family| family.drifted() > 0).count(),
            100.0 * saved as f64 / code_lines as f64
        ),
    };
    lines.push(format!("{verdict} Scanned {} in {files}.\n", counted(functions as u64, "function")));
    lines.join("\n")
}

/// The functions, and their lines of code.
fn totals(scan: &Scan) -> (usize, usize) {
    (scan.files.iter().map(|file| file.functions).sum(), scan.files.iter().map(|file| file.lines).sum())
}

/// "3 copies of a function", counting the reference.
pub(super) fn describe(family: &Family) -> String {
    let kind = if family.reference.is_whole() { "function" } else { "block" };
    format!("{} copies of a {kind}", family.copies.len() + 1)
}

pub(super) fn relation(copy: &Copy) -> String {
    match copy.clone_type() {
        1 => "exact".into(),
        2 => "renamed".into(),
        _ => format!("drifted {}", Share(copy.alignment.similarity)),
    }
}

fn family_lines(scan: &Scan, family: &Family, rank: usize) -> Vec<String> {
    let place = |piece: &Piece| {
        let lines = piece.lines();
        plain(&format!("{}:{}-{} ({})", scan.path_of(piece), lines.start(), lines.end(), piece.function().name))
    };
    let mut heading =
        format!("{BOLD}{rank}. {} to save{BOLD:#}: {}", counted(family.saved_lines(), "line"), describe(family));
    heading.extend((family.drifted() > 0).then(|| format!(", {} drifted", family.drifted())));
    heading.extend(family.held_back().map(|reason| format!(" (held back: {})", reason.description())));
    let mut lines = vec![heading, format!("   {DIM}{:11}{DIM:#}  {}", "reference", place(&family.reference))];
    // Where not all fit, the drifted ones are those to look at.
    for copy in family.copies.iter().sorted_by_key(|copy| copy.clone_type() != 3).take(COPIES_IN_TEXT) {
        let style = if copy.clone_type() == 3 { DIFFERENT } else { DIM };
        lines.push(format!("   {style}{:11}{style:#}  {}", relation(copy), place(&copy.piece)));
    }
    let rest = family.copies.len().saturating_sub(COPIES_IN_TEXT);
    lines.extend((rest > 0).then(|| format!("   and {rest} more")));
    lines.push(String::new());
    lines
}

pub fn json(scan: &Scan, took: Duration) -> String {
    let place = |piece: &Piece, copy: Option<&Copy>| {
        let (function, lines) = (piece.function(), piece.lines());
        json!({
            "path": scan.path_of(piece),
            "function": function.name,
            "start_line": function.start_line(),
            "end_line": function.end_line(),
            "line": lines.start(),
            "region": lines,
            "is_reference": copy.is_none(),
            "clone_type": copy.map(Copy::clone_type),
            "similarity": copy.map(|copy| Share(copy.alignment.similarity)),
            "drifted": copy.is_some_and(|copy| copy.clone_type() == 3),
            "saved_lines": copy.map_or(0, |copy| copy.saved_lines),
        })
    };
    let family = |family: &Family| {
        let copies = family.copies.iter().map(|copy| place(&copy.piece, Some(copy)));
        json!({
            "kind": if family.reference.is_whole() { "function" } else { "block" },
            "saved_lines": family.saved_lines(),
            "clone_type": family.clone_type(),
            "drifted": family.drifted() > 0,
            "held_back": family.held_back(),
            "copies": std::iter::once(place(&family.reference, None)).chain(copies).collect::<Value>(),
        })
    };
    let (functions, lines) = totals(scan);
    super::json::to_string(&json!({
        "version": VERSION,
        "families": scan.families.iter().map(family).collect::<Value>(),
        "skipped": scan.skipped,
        "stats": {
            "clonegate": env!("CARGO_PKG_VERSION"),
            "files": scan.files.len(),
            "functions": functions,
            "lines": lines,
            "milliseconds": took.as_millis() as u64,
        },
    }))
}

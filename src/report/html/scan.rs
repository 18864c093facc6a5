//! The page of a scan.

use bstr::ByteSlice;
use itertools::Itertools;

use super::{Code, Filter, Group, Line, Mark, Page, Place, Stretch, side_by_side};
use crate::report::counted;
use crate::report::scan::{describe, relation};
use crate::scan::{Copy, Family, Piece, Scan};

pub fn render(scan: &Scan, folder: &str, show_held_back: bool) -> String {
    let listed = || scan.families.iter().filter(|family| family.held_back().is_none());
    let lines: usize = scan.files.iter().map(|file| file.lines).sum();
    let saved: u64 = listed().map(|family| u64::from(family.saved_lines())).sum();
    let figures = [
        (listed().count().to_string(), "families".into()),
        (listed().filter(|family| family.drifted() > 0).count().to_string(), "with drifted copies".into()),
        (saved.to_string(), "lines to save".into()),
        (format!("{:.1}%", 100.0 * saved as f64 / lines.max(1) as f64), "of all lines in functions".into()),
        (scan.files.len().to_string(), "files scanned".into()),
    ];
    let filter = |label, options: &[_], chosen| Filter { label, options: options.into(), chosen };
    let likeness = [("", "Any"), ("drifted", "Drifted"), ("renamed", "Only renamed"), ("exact", "Exact")];
    let listing = [("listed", "Hide"), ("", "Show"), ("held-back", "Only those")];
    let page = Page {
        title: format!("Clones in {folder}"),
        figures: figures.into(),
        nouns: ["family", "families"],
        files: scan.files.iter().map(|file| (file.path.to_string(), file.lines)).collect(),
        filters: vec![
            filter("Likeness", &likeness, ""),
            filter("Kind", &[("", "Any"), ("function", "Functions"), ("block", "Blocks")], ""),
            filter("Spread", &[("", "Any"), ("files", "Across files"), ("file", "Within a file")], ""),
            filter("Tests, generated…", &listing, if show_held_back { "" } else { "listed" }),
        ],
        groups: scan.families.iter().map(group).collect(),
        skipped: scan.skipped.clone(),
    };
    super::render(page, |at| {
        let family = &scan.families[at];
        Code { pairs: family.copies.iter().map(|copy| pair(&family.reference, copy)).collect(), patch: None }
    })
}

fn class(clone_type: u8) -> &'static str {
    ["exact", "renamed", "drifted"][usize::from(clone_type) - 1]
}

fn group(family: &Family) -> Group {
    let place = |piece: &Piece, badge, saved| Place {
        file: piece.member.id.file as usize,
        function: piece.function().name.clone(),
        lines: piece.lines().into_inner(),
        badge,
        size: piece.code_lines().count(),
        saved,
    };
    let copies = family
        .copies
        .iter()
        .map(|copy| place(&copy.piece, (relation(copy), class(copy.clone_type())), copy.saved_lines));
    let likeness = class(family.clone_type());
    let badge = if family.drifted() > 0 { format!("{} drifted", family.drifted()) } else { likeness.into() };
    let held_back = family.held_back().map(|reason| (reason.description().into(), "quiet"));
    Group {
        lead: family.saved_lines().to_string(),
        heading: format!("{}. Merging would save {}.", describe(family), counted(family.saved_lines(), "line")),
        tags: vec![
            likeness,
            if family.reference.is_whole() { "function" } else { "block" },
            if family.pieces().map(|piece| piece.member.id.file).all_equal() { "file" } else { "files" },
            if held_back.is_some() { "held-back" } else { "listed" },
        ],
        badges: [(badge, likeness)].into_iter().chain(held_back).collect(),
        places: [place(&family.reference, ("reference".into(), "quiet"), 0)].into_iter().chain(copies).collect(),
    }
}

fn pair(reference: &Piece, copy: &Copy) -> Vec<[Option<Line>; 2]> {
    // A block's copies may each have another part of it.
    let reference = &Piece { statements: copy.alignment.right.clone(), ..reference.clone() };
    let (left, right, alignment) = (reference.function(), copy.piece.function(), &copy.alignment);
    // Braces belong to no statement, and stay unmarked.
    let unpaired = |piece: &Piece| {
        let is_shown = |owner: Option<usize>| owner.filter(|owner| piece.statements.contains(owner));
        piece.function().token_owners().into_iter().map(|owner| is_shown(owner).map(|_| Mark::Edited)).collect_vec()
    };
    let (mut left_marks, mut right_marks) = (unpaired(reference), unpaired(&copy.piece));
    for (in_copy, at) in alignment.pairs.iter().flat_map(|pair| pair.token_pairs(right, left)) {
        let (own, other) = (&right.tokens[in_copy], &left.tokens[at]);
        let mark = if alignment.names.explains(own, other) { Mark::Renamed } else { Mark::Edited };
        left_marks[at] = (own.text != other.text).then_some(mark);
        right_marks[in_copy] = left_marks[at];
    }
    let anchors = alignment.token_pairs(right, left, |_, _| true).into_iter();
    let anchors = anchors.map(|(in_copy, at)| (left.tokens[at].line, right.tokens[in_copy].line));
    let is_shown =
        |anchor: &(u32, u32)| reference.lines().contains(&anchor.0) && copy.piece.lines().contains(&anchor.1);
    side_by_side(lines(reference, &left_marks), lines(&copy.piece, &right_marks), anchors.filter(is_shown))
}

/// The piece's own text, with the marks that its function's tokens have.
fn lines(piece: &Piece, marks: &[Option<Mark>]) -> Vec<Line> {
    let (function, tokens) = (piece.function(), piece.tokens());
    let (bytes, marks) = (function.source.bytes(), &marks[function.token_span(piece.statements.clone())]);
    let mut stretches: Vec<(Option<Mark>, std::ops::Range<usize>)> = Vec::new();
    let mut next = tokens[0].span().start;
    for (token, &mark) in tokens.iter().zip(marks).filter(|(_, mark)| mark.is_some()) {
        let (gap, span) = (next..token.span().start, token.span());
        next = span.end;
        match stretches.last_mut() {
            Some((last, joined)) if *last == mark && bytes[gap.clone()].iter().all(|&byte| byte == b' ') => {
                joined.end = span.end;
            }
            _ => stretches.extend([(None, gap), (mark, span)]),
        }
    }
    stretches.push((None, next..tokens[tokens.len() - 1].span().end));

    let indentation = function.source.indentation(&tokens[0]).to_str_lossy();
    let mut lines = vec![Line(tokens[0].line, vec![Stretch::new(None, &indentation)])];
    for (mark, span) in stretches {
        for (count, text) in bytes[span].split_str("\n").enumerate() {
            lines.extend((count > 0).then(|| Line(tokens[0].line + lines.len() as u32, Vec::new())));
            let text = text.strip_suffix(b"\r").unwrap_or(text).to_str_lossy();
            let last = lines.len() - 1;
            lines[last].1.extend((!text.is_empty()).then(|| Stretch::new(mark, &text)));
        }
    }
    lines
}

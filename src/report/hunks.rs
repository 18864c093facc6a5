//! Reads a unified diff: a finding's patch, or a forge's view of one file.

/// One `@@` section.
pub struct Hunk<'a> {
    /// Empty where the diff has no file headers.
    pub path: String,
    pub lines: Vec<Line<'a>>,
}

pub struct Line<'a> {
    pub sign: char,
    /// Its number on each side or, on a side that lacks it, the number of the line after it.
    pub old: u32,
    pub new: u32,
    /// With its line break, unless it ends a file that has none.
    pub text: &'a str,
}

pub fn parse(diff: &str) -> Vec<Hunk<'_>> {
    let (mut hunks, mut path) = (Vec::new(), String::new());
    let mut rows = diff.split_inclusive('\n').peekable();
    while let Some(row) = rows.next() {
        if let Some(name) = row.strip_prefix("+++ ") {
            path = header_path(name);
        }
        let Some((mut old, mut new)) = ranges(row) else { continue };
        let mut lines = Vec::new();
        while let Some(row) = rows.next_if(|_| !old.is_empty() || !new.is_empty()) {
            let (sign, text) = (row.chars().next().unwrap_or(' '), row.get(1..).unwrap_or(""));
            let is_unended = rows.next_if(|next| next.starts_with('\\')).is_some();
            let text = text.strip_suffix('\n').filter(|_| is_unended).unwrap_or(text);
            lines.push(Line { sign, old: old.start, new: new.start, text });
            old.start += u32::from(sign != '+');
            new.start += u32::from(sign != '-');
        }
        hunks.push(Hunk { path: path.clone(), lines });
    }
    hunks
}

/// `@@ -3,2 +3 @@`. An empty range is written as the line before it.
fn ranges(header: &str) -> Option<(std::ops::Range<u32>, std::ops::Range<u32>)> {
    let range = |text: &str| {
        let (start, count) = text.split_once(',').unwrap_or((text, "1"));
        let (start, count) = (start.parse::<u32>().ok()?, count.parse::<u32>().ok()?);
        let start = start.checked_add(u32::from(count == 0))?;
        Some(start..start.checked_add(count)?)
    };
    let (old, new) = header.strip_prefix("@@ -")?.split_once(" @@")?.0.split_once(" +")?;
    range(old).zip(range(new))
}

/// Git quotes an unusual path as C would, and ends one that has a space with a tab.
fn header_path(name: &str) -> String {
    let name = name.trim_end_matches(['\n', '\t']);
    let Some(quoted) = name.strip_prefix("\"b/").and_then(|name| name.strip_suffix('"')) else {
        return name.strip_prefix("b/").unwrap_or(name).into();
    };
    let (mut bytes, mut path) = (quoted.bytes(), Vec::new());
    while let Some(byte) = bytes.next() {
        path.push(match (byte == b'\\').then(|| bytes.next()).flatten() {
            Some(first @ b'0'..=b'3') => bytes.by_ref().take(2).fold(first & 7, |sum, digit| sum << 3 | digit & 7),
            Some(letter) => b"abtnvfr".iter().zip(7..).find(|(known, _)| **known == letter).map_or(letter, |(_, c)| c),
            None => byte,
        });
    }
    String::from_utf8_lossy(&path).into()
}

#[test]
fn lines_are_numbered_and_one_that_looks_like_a_header_is_none() {
    let diff = "+++ \"b/\\303\\251\\t\\\".c\"\n@@ -4,2 +4,2 @@ f\n a\n-b\n+++ c\n\\ No newline\n+++ b/x y.c\t\n@@ -0,0 +1 @@\n+d\n";
    let hunks = parse(diff);
    let lines = |at: usize| hunks[at].lines.iter().map(|l| (l.sign, l.old, l.new, l.text)).collect::<Vec<_>>();
    assert_eq!((hunks.len(), &*hunks[0].path, &*hunks[1].path), (2, "é\t\".c", "x y.c"));
    assert_eq!(lines(0), [(' ', 4, 4, "a\n"), ('-', 5, 5, "b\n"), ('+', 6, 5, "++ c")]);
    assert_eq!(lines(1), [('+', 1, 1, "d\n")]);
}

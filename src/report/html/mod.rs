//! One page that works offline, for a scan or a check. Users' text reaches it only as compressed data, which
//! the script puts into text nodes, and the page's policy lets nothing else run or load.

pub mod check;
pub mod scan;

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::is_unprintable;
use crate::snapshot::Skipped;

const TEMPLATE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = concat!(
    "'use strict';\n",
    include_str!("dom.js"),
    include_str!("map.js"),
    include_str!("detail.js"),
    include_str!("page.js")
);

/// Code is unpacked only when it is shown, this many groups at a time.
const GROUPS_PER_CHUNK: usize = 64;

/// All that the page needs before it shows any code.
#[derive(Serialize)]
struct Page {
    title: String,
    /// Numbers for the top of the page, each with its caption.
    figures: Vec<(String, String)>,
    /// What a group is called, once and in the plural.
    nouns: [&'static str; 2],
    /// Each path, and its lines. Without any lines there is no map.
    files: Vec<(String, usize)>,
    filters: Vec<Filter>,
    groups: Vec<Group>,
    skipped: Vec<Skipped>,
}

/// A choice among groups: each option is a tag that they must have, or none, and its label.
#[derive(Serialize)]
struct Filter {
    label: &'static str,
    options: Vec<(&'static str, &'static str)>,
    chosen: &'static str,
}

/// A family or a finding.
#[derive(Serialize)]
struct Group {
    /// What stands before it in the list.
    lead: String,
    heading: String,
    tags: Vec<&'static str>,
    /// Those of its labels that are shown, each with a class of the style sheet.
    badges: Vec<(String, &'static str)>,
    /// Each of the others is shown beside the first.
    places: Vec<Place>,
}

#[derive(Serialize)]
struct Place {
    file: usize,
    function: String,
    lines: (u32, u32),
    badge: (String, &'static str),
    /// Its lines of code, and how many of them merging would save.
    size: usize,
    saved: u32,
}

#[derive(Serialize)]
struct Code {
    /// For each place but the first, its lines beside the first one's.
    pairs: Vec<Vec<[Option<Line>; 2]>>,
    patch: Option<String>,
}

/// A number, and stretches of text.
#[derive(Serialize)]
struct Line(u32, Vec<Stretch>);

#[derive(Serialize)]
#[serde(untagged)]
enum Stretch {
    Plain(String),
    Marked(Mark, String),
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Mark {
    Renamed,
    Edited,
}

impl Stretch {
    fn new(mark: Option<Mark>, text: &str) -> Self {
        mark.map_or_else(|| Self::Plain(visible(text)), |mark| Self::Marked(mark, visible(text)))
    }
}

/// Spells out what a browser would hide or obey, such as a change of writing direction.
fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match is_unprintable(character) && character != '\t' {
            true => shown.extend(character.escape_default()),
            false => shown.push(character),
        }
    }
    shown
}

/// Puts the two lines of each anchor in one row, unless an earlier anchor has passed either of them.
fn side_by_side(
    left: Vec<Line>,
    right: Vec<Line>,
    anchors: impl Iterator<Item = (u32, u32)>,
) -> Vec<[Option<Line>; 2]> {
    let (mut left, mut right, mut rows) = (left.into_iter().peekable(), right.into_iter().peekable(), Vec::new());
    let mut passed = (0, 0);
    for anchor in anchors.chain([(u32::MAX, u32::MAX)]) {
        if anchor.0 <= passed.0 || anchor.1 <= passed.1 {
            continue;
        }
        passed = anchor;
        for end in [(anchor.0 - 1, anchor.1 - 1), anchor] {
            let row = || Some([left.next_if(|line| line.0 <= end.0), right.next_if(|line| line.0 <= end.1)]);
            rows.extend(std::iter::from_fn(row).take_while(|row| row.iter().any(Option::is_some)));
        }
    }
    rows
}

/// `code` gives that of a group, by its position.
fn render(mut page: Page, code: impl Fn(usize) -> Code + Sync) -> String {
    let places = page.groups.iter_mut().flat_map(|group| &mut group.places).map(|place| &mut place.function);
    let skipped = page.skipped.iter_mut().flat_map(|skipped| [&mut skipped.path, &mut skipped.reason]);
    let paths = page.files.iter_mut().map(|file| &mut file.0);
    places.chain(skipped).chain(paths).chain([&mut page.title]).for_each(|text| *text = visible(text));

    let groups = (0..page.groups.len()).collect_vec();
    let chunks =
        groups.par_chunks(GROUPS_PER_CHUNK).map(|chunk| packed(&chunk.iter().map(|&at| code(at)).collect_vec()));
    let data = [packed(&page)].into_iter().chain(chunks.collect::<Vec<_>>());
    let digest = |text: &str| BASE64_STANDARD.encode(Sha256::digest(text));
    // A browser hashes the text with its line ends made LF, and a checkout on Windows may have CRLF.
    let (style, script) = (STYLE.replace('\r', ""), SCRIPT.replace('\r', ""));
    let policy =
        format!("default-src 'none'; style-src 'sha256-{}'; script-src 'sha256-{}'", digest(&style), digest(&script));
    TEMPLATE
        .replace("{policy}", &policy)
        .replace("{chunk}", &GROUPS_PER_CHUNK.to_string())
        .replace("{style}", &style)
        .replace("{script}", &script)
        .replace("{data}", &data.map(|data| format!("<script type=\"application/gzip\">{data}</script>")).join("\n"))
}

fn packed(value: &impl Serialize) -> String {
    let json = serde_json::to_vec(value).expect("pages have only strings for keys");
    let mut packer = GzEncoder::new(Vec::new(), Compression::new(4));
    BASE64_STANDARD.encode(packer.write_all(&json).and_then(|()| packer.finish()).expect("it is written to memory"))
}

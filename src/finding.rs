//! What the rules say, in the one form that every report and forge reads.

use std::ops::{Range, RangeInclusive};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::align::Alignment;
use crate::repair::Repair;
use crate::snapshot::Located;
use crate::syntax::Function;

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub id: String,
    pub rule: Rule,
    pub level: Level,
    /// Why it is only a note, where it would otherwise have been posted.
    pub held_back: Option<HeldBack>,
    pub confidence: Share,
    pub clone_type: Option<u8>,
    pub similarity: Share,
    pub message: Message,
    pub location: Place,
    pub related: Vec<Place>,
    /// Further places in the change with the same cause. Each has a note of its own.
    pub repeats: Vec<Place>,
    /// The ids of those notes.
    #[serde(skip)]
    pub repeat_ids: Vec<String>,
    /// The id of an earlier finding with the same cause, which the gate reports it with.
    pub repeat_of: Option<String>,
    /// How the names of the first related place appear at the location.
    pub renames: Vec<Rename>,
    /// JSON has its patch in the files' own bytes, if those are UTF-8.
    #[serde(rename = "patch", serialize_with = "patch_if_utf8")]
    pub repair: Repair,
    /// The repair as whole lines, where it changes one run of lines at the location.
    #[serde(skip)]
    pub suggestion: Option<Suggestion>,
    pub fix_commit: Option<String>,
    /// Whether a diff shows the location's line as added, so that a comment can be put there.
    #[serde(skip)]
    pub is_on_added_line: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    Duplicate,
    MissedFix,
    CopiedBug,
    PasteSlip,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Note,
    Warning,
    Error,
}

/// A kind of likeness that reviewers do not want to hear of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum HeldBack {
    Generated,
    Vendored,
    Boilerplate,
    Table,
    Delegation,
    Family,
    Test,
    Moved,
}

impl HeldBack {
    pub fn description(self) -> &'static str {
        match self {
            Self::Generated => "generated code",
            Self::Vendored => "vendored code",
            Self::Boilerplate => "boilerplate",
            Self::Table => "tables",
            Self::Delegation => "delegation",
            Self::Family => "variants of a family",
            Self::Test => "tests",
            Self::Moved => "moved code",
        }
    }
}

impl Rule {
    pub fn name(self) -> &'static str {
        match self {
            Self::Duplicate => "duplicate",
            Self::MissedFix => "missed-fix",
            Self::CopiedBug => "copied-bug",
            Self::PasteSlip => "paste-slip",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Duplicate => "This code already exists",
            Self::MissedFix => "This fix is missing from a copy",
            Self::CopiedBug => "This copy brings back a fixed bug",
            Self::PasteSlip => "One name was left behind in this paste",
        }
    }
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Place {
    pub path: String,
    pub function: String,
    pub start_line: u32,
    pub end_line: u32,
    /// The line to look at.
    pub line: u32,
    /// The lines that the finding is about: the function's, or a block's.
    pub region: RangeInclusive<u32>,
    #[serde(skip)]
    pub excerpt: Vec<ExcerptLine>,
    /// Where a bug stands: the hashes of the tokens there, by which a later revision shows if it still does.
    #[serde(skip)]
    pub bug: Vec<u32>,
}

#[derive(Clone, Debug)]
pub struct ExcerptLine {
    pub number: u32,
    pub text: String,
    /// Whether it differs from the other place by more than its names.
    pub differs: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Rename {
    pub from: String,
    pub to: String,
}

#[derive(Clone, Debug)]
pub struct Suggestion {
    pub lines: RangeInclusive<u32>,
    /// What replaces those lines, with `\n` after each line.
    pub text: String,
}

/// Sentences whose parts stay apart, so that each format can quote users' text in its own way.
#[derive(Clone, Debug, Default)]
pub struct Message(pub Vec<Part>);

#[derive(Clone, Debug)]
pub enum Part {
    /// Our own words.
    Words(String),
    /// Users' text.
    Code(String),
    /// `path:line`, which a forge can link.
    Place(Place),
    Commit(String),
}

impl Message {
    pub fn words(self, words: impl Into<String>) -> Self {
        self.with(Part::Words(words.into()))
    }

    pub fn code(self, code: impl Into<String>) -> Self {
        self.with(Part::Code(code.into()))
    }

    /// "`function` in `path:line`".
    pub fn function(self, place: &Place) -> Self {
        self.code(&place.function).words(" in ").with(Part::Place(Place { excerpt: Vec::new(), ..place.clone() }))
    }

    pub fn with(mut self, part: Part) -> Self {
        self.0.push(part);
        self
    }
}

impl std::fmt::Display for Message {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            Part::Words(words) => f.write_str(words),
            Part::Code(code) => write!(f, "`{code}`"),
            Part::Place(place) => write!(f, "`{}:{}`", place.path, place.line),
            Part::Commit(commit) => write!(f, "{commit:.10}"),
        })
    }
}

impl Serialize for Message {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

fn patch_if_utf8<S: serde::Serializer>(repair: &Repair, serializer: S) -> Result<S::Ok, S::Error> {
    let text = repair.to_patch().and_then(|bytes| String::from_utf8(bytes).ok());
    text.filter(|text| !text.contains('\0')).serialize(serializer)
}

impl Finding {
    pub fn new(
        id: String,
        rule: Rule,
        (level, confidence): (Level, f32),
        message: Message,
        location: Place,
        related: Vec<Place>,
    ) -> Self {
        Self {
            id,
            rule,
            level,
            held_back: None,
            confidence: Share(confidence),
            clone_type: None,
            similarity: Share(0.0),
            message,
            location,
            related,
            repeats: Vec::new(),
            repeat_ids: Vec::new(),
            repeat_of: None,
            renames: Vec::new(),
            suggestion: None,
            repair: Repair::default(),
            fix_commit: None,
            is_on_added_line: false,
        }
    }

    /// The places that have the bug.
    pub fn bugs(&self) -> &[Place] {
        match self.rule {
            Rule::Duplicate => &[],
            Rule::MissedFix => &self.related,
            Rule::CopiedBug | Rule::PasteSlip => std::slice::from_ref(&self.location),
        }
    }

    /// Lowers it to a note, if there is a reason to. What is a note anyway does not count as held back.
    pub fn hold_back(self, reason: Option<HeldBack>) -> Self {
        if reason.is_none() || self.level == Level::Note {
            return self;
        }
        Self { level: Level::Note, held_back: reason, ..self }
    }
}

impl Rename {
    pub fn reversed(self) -> Self {
        Self { from: self.to, to: self.from }
    }

    /// How the names on the alignment's right side appear on its left.
    pub fn all(alignment: &Alignment, left: &Function, right: &Function) -> Vec<Self> {
        let name = |function: &Function, at: usize| function.source.display(&function.tokens[at]).into_owned();
        alignment
            .names
            .renames
            .iter()
            .map(|&(to, from)| Self { from: name(right, from), to: name(left, to) })
            .unique()
            .collect()
    }
}

impl Place {
    /// The whole function, without an excerpt.
    pub fn of(located: &Located) -> Self {
        let (start_line, end_line) = (located.function.start_line(), located.function.end_line());
        let (path, function) = (located.path.to_string(), located.function.name.clone());
        Self {
            path,
            function,
            start_line,
            end_line,
            line: start_line,
            region: start_line..=end_line,
            excerpt: Vec::new(),
            bug: Vec::new(),
        }
    }

    /// Marked statements with one on either side, and the line in them to look at.
    pub fn of_bug(located: &Located, statements: Range<usize>, line: u32) -> Self {
        let function = &located.function;
        let around = statements.start.saturating_sub(1)..(statements.end + 1).min(function.statements.len());
        let tokens = &function.tokens[function.token_span(around.clone())];
        let shown = Self::showing(located, around, statements.clone());
        let own = &function.tokens[function.token_span(statements)];
        let region = own[0].line.min(line)..=own[own.len() - 1].line.max(line);
        Self { line, region, bug: tokens.iter().map(|token| token.text).collect(), ..shown }
    }

    /// Moves on to the first line of the region that a diff shows as added, and says if there is one.
    pub fn move_to_added_line(&mut self, added: &[Range<u32>]) -> bool {
        let first_from = |from: u32| {
            added
                .iter()
                .filter_map(|lines| (lines.start.max(from)..lines.end).next())
                .find(|line| self.region.contains(line))
        };
        let line = first_from(self.line).or_else(|| first_from(*self.region.start()));
        self.line = line.unwrap_or(self.line);
        line.is_some()
    }

    /// Some statements of a function, with their text. Those in `differing` are marked.
    pub fn showing(located: &Located, statements: Range<usize>, differing: impl Iterator<Item = usize>) -> Self {
        let function = &located.function;
        let tokens = &function.tokens[function.token_span(statements)];
        let (first, last) = (tokens[0], tokens[tokens.len() - 1]);
        let marked: std::collections::BTreeSet<u32> =
            differing.flat_map(|at| function.tokens_of(at)).map(|t| t.line).collect();
        let lines = function.source.lines(first.span().start..last.span().end).zip(first.line..);
        let excerpt =
            lines.map(|(text, number)| ExcerptLine { number, text: text.into(), differs: marked.contains(&number) });
        Self { line: first.line, region: first.line..=last.line, excerpt: excerpt.collect(), ..Self::of(located) }
    }
}

/// Hands out ids, and never one twice.
#[derive(Default)]
pub struct Ids(rustc_hash::FxHashSet<String>);

impl Ids {
    pub fn next(&mut self, rule: Rule, place: &Located, landmark: Option<u64>, first_ordinal: usize) -> String {
        let mut ids = (first_ordinal..).map(|ordinal| id(rule, place, landmark, ordinal));
        ids.find(|id| self.0.insert(id.clone())).expect("the ordinals do not run out")
    }
}

/// People store ids, so this algorithm never changes: the first 6 bytes, in hex, of the SHA-256 of the
/// parts, each followed by a NUL. It takes no line number, no statement's text and no other copy.
///
/// `landmark` tells apart several findings in one function, and `ordinal` those that are otherwise equal.
fn id(rule: Rule, place: &Located, landmark: Option<u64>, ordinal: usize) -> String {
    let function = &place.function;
    let landmark = landmark.map(|landmark| format!("{landmark:016x}")).unwrap_or_default();
    let words = [&function.scope, &function.name, &function.parameter_types(), &landmark, &ordinal.to_string()];
    short_digest([rule.name().as_bytes(), &place.path].into_iter().chain(words.map(|word| word.as_bytes())))
}

/// The id by which people accept that a file is past a limit.
pub fn unchecked_id(path: &str) -> String {
    short_digest([b"unchecked", path.as_bytes()])
}

pub fn short_digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update(part);
        hasher.update([0]);
    }
    hasher.finalize()[..6].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A share of 1. It is shown to the percent, and only what is complete is called 100%.
#[derive(Clone, Copy, Debug)]
pub struct Share(pub f32);

impl Share {
    fn percent(self) -> i32 {
        ((self.0 * 100.0).round() as i32).min(if self.0 < 1.0 - 1e-6 { 99 } else { 100 })
    }
}

impl std::fmt::Display for Share {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}%", self.percent())
    }
}

impl Serialize for Share {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(f64::from(self.percent()) / 100.0)
    }
}

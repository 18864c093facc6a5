//! One file for each format. This layer does not know how findings were made.

pub mod accepted;
pub mod annotations;
pub mod backtest;
pub mod codequality;
pub mod comparison;
mod excerpt;
pub mod html;
pub mod hunks;
pub mod inspection;
pub mod json;
pub mod locate;
pub mod markdown;
pub mod patch;
pub mod sarif;
pub mod scan;
pub mod search;
pub mod slice;
mod steered;
pub mod summary;
pub mod text;

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

use crate::change::Status;
use crate::finding::{ExcerptLine, Finding, Level, Message, Place, Share};
use crate::index::IndexStats;
use crate::model::Backend;
use crate::snapshot::Skipped;
pub use steered::{Excused, Exemption, ExemptionKind, Steered};

/// All that a check has to say.
#[derive(Serialize)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub functions: Vec<ChangedFunction>,
    pub skipped: Vec<Skipped>,
    /// The skipped code that is part of the change. With any, the check has no verdict.
    #[serde(skip)]
    pub unchecked: Vec<Skipped>,
    #[serde(flatten)]
    pub steered: Steered,
    /// For the log: what looked like a setting, and is none.
    #[serde(skip)]
    pub notices: Vec<String>,
    pub stats: Stats,
}

impl Report {
    /// What is said unasked: the errors, then the warnings.
    pub fn posted(&self) -> impl Iterator<Item = &Finding> {
        self.at(Level::Error).chain(self.at(Level::Warning))
    }

    pub fn count(&self, level: Level) -> usize {
        self.at(level).count()
    }

    /// Whether a pull request should get a summary.
    pub fn concerns_reviewer(&self) -> bool {
        self.posted().next().is_some() || !self.steered.exemptions_added.is_empty()
    }

    /// All that kept a finding from being posted, or from failing the gate.
    fn remarks(&self) -> Vec<Message> {
        let reasons = self.findings.iter().filter_map(|finding| finding.held_back).sorted().dedup_with_count();
        let counts = reasons.map(|(count, reason)| format!("{} ({count})", reason.description())).join(", ");
        let held_back = (!counts.is_empty()).then(|| Message::default().words(format!("Held back: {counts}.")));
        held_back.into_iter().chain(self.steered.remarks(self.posted().next().is_some())).collect()
    }

    fn at(&self, level: Level) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.level == level)
    }
}

#[derive(Serialize)]
pub struct ChangedFunction {
    pub status: Status,
    pub old: Option<Place>,
    pub new: Option<Place>,
    /// The model's score for the most alike function in the repository.
    pub nearest_score: Option<Share>,
}

#[derive(Serialize)]
pub struct Stats {
    pub clonegate: &'static str,
    pub model: String,
    pub engine: Backend,
    pub base: Option<String>,
    pub head: String,
    pub files_changed: usize,
    pub functions_scored: usize,
    /// How many ancestors a shallow clone had, if `copied-bug` wanted more of them.
    pub history_cut_after: Option<usize>,
    pub index: IndexStats,
    pub milliseconds: u64,
}

/// Makes users' text safe within one line of a terminal or a CI log: no escape sequence, line break or
/// change of writing direction, and no `##[`, which GitHub's runner obeys anywhere in a line. The runner
/// also obeys a leading `::`, so no line of output begins with users' text.
pub fn plain(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' => safe.push_str("    "),
            '[' if safe.ends_with("##") => safe.push_str("\\["),
            _ if is_unprintable(character) => safe.extend(character.escape_default()),
            _ => safe.push(character),
        }
    }
    safe
}

fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A path within a URL, with nothing left that Markdown would act on.
fn url_path(path: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    utf8_percent_encode(path, ESCAPED).to_string()
}

/// How to say that a finding is intended. It has none of the users' text.
fn way_out(Finding { id, rule, repeat_ids, .. }: &Finding) -> String {
    const MAX_IDS: usize = 40;
    let rule = rule.name();
    let what = match repeat_ids.len() < MAX_IDS {
        true => itertools::join([id].into_iter().chain(repeat_ids), " "),
        false => format!("--rule {rule}"),
    };
    format!(
        "Intended? Add `// clonegate: allow {rule} -- reason` above the function, or run `clonegate accept {what} --reason TEXT`."
    )
}

pub fn counted(count: impl Into<u64>, noun: &str) -> String {
    let count = count.into();
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The lines of an excerpt that are worth the room: its start, and those that differ. They lose their
/// common indentation and any great length, and `None` stands for a gap.
fn abridged(excerpt: &[ExcerptLine]) -> Vec<Option<ExcerptLine>> {
    const WHOLE: usize = 24;
    const START: usize = 10;
    const WIDTH: usize = 160;
    let is_shown = |at: &usize| excerpt.len() <= WHOLE || *at < START || excerpt[*at].differs;
    let shown: Vec<(usize, String)> =
        (0..excerpt.len()).filter(is_shown).take(WHOLE).map(|at| (at, plain(excerpt[at].text.trim_end()))).collect();
    let indents = shown.iter().filter_map(|(_, text)| text.find(|character| character != ' '));
    let indent = indents.min().unwrap_or(0);
    let (mut lines, mut next) = (Vec::new(), 0);
    for (at, text) in &shown {
        lines.extend((*at > next).then_some(None));
        let mut rest = text.chars().skip(indent);
        let text = rest.by_ref().take(WIDTH).collect::<String>() + rest.next().map_or("", |_| "…");
        lines.push(Some(ExcerptLine { text, number: excerpt[*at].number, differs: excerpt[*at].differs }));
        next = at + 1;
    }
    lines.extend((next < excerpt.len()).then_some(None));
    lines
}

/// The first few items, and a count of the rest.
fn some_of(items: impl ExactSizeIterator<Item = String>) -> String {
    const MOST: usize = 8;
    let rest = (items.len() > MOST).then(|| format!("and {} more", items.len() - MOST));
    itertools::join(items.take(MOST).chain(rest), ", ")
}

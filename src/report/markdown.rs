//! A finding as a review comment. Users' text appears only inside code spans and fences, where a forge
//! renders no markup and notifies nobody. No line begins with `/`, which GitLab would run as a quick action.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::{abridged, counted, hunks, is_unprintable, plain, some_of, url_path, way_out};
use crate::finding::{Finding, Message, Part, Place, Rule, Suggestion};
use crate::settings::{Job, Platform};

/// These keep a comment readable, and far below the 65,536 characters that GitHub takes.
const MAX_WIDTH: usize = 240;
const MAX_PATCH_LINES: usize = 80;
const MAX_SUGGESTION_BYTES: usize = 8_000;

/// Makes permalinks. Outside CI there is nothing to link to.
#[derive(Clone, Default)]
pub struct Links {
    project: Option<(Platform, String)>,
    head: String,
}

impl Links {
    pub fn new(job: Option<&Job>, head: &str) -> Self {
        let is_commit = head.bytes().all(|byte| byte.is_ascii_hexdigit());
        let project = job.filter(|_| is_commit).and_then(|job| Some((job.platform, job.project_url.clone()?)));
        Self { project, head: head.into() }
    }

    pub(super) fn place(&self, place: &Place) -> String {
        let (start, end) = (place.region.start(), place.region.end());
        let file = format!("blob/{}/{}#L{start}", self.head, url_path(&place.path));
        let label = code(&format!("{}:{}", place.path, place.line));
        self.link(label, &format!("{file}-L{end}"), &format!("{file}-{end}"))
    }

    pub fn commit(&self, id: &str) -> String {
        let route = format!("commit/{id}");
        self.link(code(&format!("{id:.10}")), &route, &route)
    }

    fn link(&self, label: String, on_github: &str, on_gitlab: &str) -> String {
        match &self.project {
            Some((Platform::GitHub, project)) => format!("[{label}]({project}/{on_github})"),
            Some((Platform::GitLab, project)) => format!("[{label}]({project}/-/{on_gitlab})"),
            None => label,
        }
    }
}

/// Where a comment stands, which decides whether its patch can be a one-click suggestion.
pub struct Position<'a> {
    pub platform: Platform,
    pub lines: &'a RangeInclusive<u32>,
}

pub fn comment(finding: &Finding, links: &Links, position: Option<Position>) -> String {
    let named = |place: &Place| sentences(&Message::default().function(place), links);
    let mut paragraphs = vec![heading(finding), sentences(&finding.message, links)];
    let renames = finding.renames.iter().map(|rename| format!("{} → {}", code(&rename.from), code(&rename.to)));
    let details = [
        ("Renamed", some_of(renames)),
        ("Also in", some_of(finding.related.iter().skip(1).map(named))),
        ("Further pastes", some_of(finding.repeats.iter().map(named))),
    ];
    paragraphs
        .extend(details.iter().filter(|(_, text)| !text.is_empty()).map(|(label, text)| format!("{label}: {text}.")));
    let one_click = finding.suggestion.as_ref().zip(position).and_then(|(change, at)| suggestion(change, &at));
    paragraphs.extend(one_click.or_else(|| patch(finding)).or_else(|| difference(finding)));
    paragraphs.push(way_out(finding));
    paragraphs.join("\n\n")
}

pub(super) fn heading(finding: &Finding) -> String {
    let title = match (finding.rule, finding.related.len()) {
        (Rule::MissedFix, copies @ 2..) => format!("This fix is missing from {copies} copies"),
        (rule, _) => rule.title().into(),
    };
    format!("**{title}** (`{}`, {})", finding.rule.name(), finding.level.name())
}

/// A suggestion is committed as it stands, so it cannot be escaped. One that would need to be is not made.
fn suggestion(Suggestion { lines, text }: &Suggestion, position: &Position) -> Option<String> {
    let is_altered = |character: char| is_unprintable(character) && !matches!(character, '\n' | '\t');
    if text.len() > MAX_SUGGESTION_BYTES || text.contains(is_altered) || text.contains(char::REPLACEMENT_CHARACTER) {
        return None;
    }
    let line = *position.lines.end();
    let language = match position.platform {
        Platform::GitHub if position.lines == lines => "suggestion".into(),
        Platform::GitLab if lines.contains(&line) && !text.lines().any(|line| line.starts_with('/')) => {
            format!("suggestion:-{}+{}", line - lines.start(), lines.end() - line)
        }
        _ => return None,
    };
    Some(fenced(&language, text))
}

fn patch(finding: &Finding) -> Option<String> {
    let patch = String::from_utf8_lossy(&finding.repair.to_readable_patch()?).into_owned();
    let mut lines = Vec::new();
    for hunk in hunks::parse(&patch) {
        lines.extend(hunk.lines.first().map(|first| format!("@@ {}:{} @@", hunk.path, first.old)));
        lines.extend(hunk.lines.iter().map(|line| format!("{}{}", line.sign, line.text.trim_end())));
    }
    let shown = diff_block(lines.iter().take(MAX_PATCH_LINES))?;
    Some(match lines.len().saturating_sub(MAX_PATCH_LINES) {
        0 => shown,
        rest => format!("{shown}\n\n`clonegate check --format patch` has {}.", counted(rest as u64, "more line")),
    })
}

fn difference(finding: &Finding) -> Option<String> {
    let original = finding.related.first().filter(|_| finding.rule == Rule::Duplicate)?;
    let differing = |place: &Place, sign: char| {
        let lines = abridged(&place.excerpt).into_iter().flatten().filter(|line| line.differs);
        lines.map(move |line| format!("{sign} {}", line.text))
    };
    let block = diff_block(differing(original, '-').chain(differing(&finding.location, '+')))?;
    Some(format!("What differs, from the original to this copy:\n\n{block}"))
}

fn diff_block(lines: impl Iterator<Item = impl AsRef<str>>) -> Option<String> {
    let shown = |line: &str| match one_line(line) {
        // A context line begins with users' text, and this report may be printed to a runner's log.
        line if line.trim_start().starts_with("::") => line.replacen("::", ":\\:", 1) + "\n",
        line => line + "\n",
    };
    let text: String = lines.map(|line| shown(line.as_ref())).collect();
    (!text.is_empty()).then(|| fenced("diff", &text))
}

fn fenced(language: &str, lines: &str) -> String {
    let fence = backticks_beyond(lines, 3);
    format!("{fence}{language}\n{lines}{fence}")
}

pub(super) fn sentences(message: &Message, links: &Links) -> String {
    let part = |part: &Part| match part {
        Part::Words(text) => text.clone(),
        Part::Code(text) => code(text),
        Part::Place(place) => links.place(place),
        Part::Commit(id) => links.commit(id),
    };
    message.0.iter().map(part).join("")
}

pub(super) fn code(text: &str) -> String {
    let text = one_line(text);
    let ticks = backticks_beyond(&text, 1);
    let space = if ticks.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{ticks}{space}{text}{space}{ticks}")
}

fn one_line(text: &str) -> String {
    let text = plain(text);
    text.char_indices().nth(MAX_WIDTH).map(|(end, _)| format!("{}…", &text[..end])).unwrap_or(text)
}

fn backticks_beyond(text: &str, at_least: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_cannot_be_left_from_inside() {
        assert_eq!(code("a``b` @all\n<b>"), "``` a``b` @all\\n<b> ```");
        assert_eq!(diff_block([" ```", " ::error::x"].iter()).unwrap(), "````diff\n ```\n :\\:error::x\n````");
    }

    #[test]
    fn a_suggestion_is_made_only_where_it_would_be_committed_unchanged() {
        let made = |platform, at: RangeInclusive<u32>, text: &str| {
            suggestion(&Suggestion { lines: 4..=6, text: text.into() }, &Position { platform, lines: &at })
        };
        assert_eq!(made(Platform::GitHub, 4..=6, "\ta(\"```\");\n").unwrap(), "````suggestion\n\ta(\"```\");\n````");
        assert_eq!(made(Platform::GitLab, 6..=6, "a;\n").unwrap(), "```suggestion:-2+0\na;\n```");
        assert_eq!(made(Platform::GitLab, 4..=4, "").unwrap(), "```suggestion:-0+2\n```");
        assert_eq!(made(Platform::GitHub, 5..=5, "a;\n"), None);
        assert_eq!(made(Platform::GitLab, 7..=7, "a;\n"), None);
        assert_eq!(made(Platform::GitLab, 5..=5, "a; /*\n/merge\n*/\n"), None);
        assert_eq!(made(Platform::GitLab, 5..=5, "a;\n\r/merge\n"), None);
        assert_eq!(made(Platform::GitHub, 4..=6, "a(\"\u{fffd}\");\n"), None);
    }
}

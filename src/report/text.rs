//! Text for a terminal or a log. It always has colour codes, which are stripped on the way to anything else.

use anstyle::{AnsiColor, Style};
use itertools::Itertools;

use super::{Report, abridged, counted, plain, some_of, way_out};
use crate::finding::{Finding, HeldBack, Level, Place, Rule};
use crate::index::IndexStats;
use crate::snapshot::Skipped;

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const DIFFERENT: Style = AnsiColor::Yellow.on_default();

pub fn render(report: &Report, show_notes: bool) -> String {
    let shown = report.findings.iter().filter(|finding| show_notes || finding.level > Level::Note);
    let mut lines = shown.flat_map(finding_lines).collect_vec();
    lines.extend(skipped_lines(&report.skipped));
    lines.extend(report.stats.history_cut_after.map(|seen| {
        format!(
            "This clone is shallow, so copied-bug saw only the last {} of the base.",
            counted(seen as u64, "commit")
        )
    }));

    let added = report.steered.exemption_lines();
    lines.extend((!added.is_empty()).then(|| "This change exempts code from the gate:".into()));
    lines.extend(added.iter().map(|line| format!("  - {}", plain(&line.to_string()))));
    lines.extend(report.remarks().iter().map(|remark| plain(&remark.to_string())));
    lines.extend(report.posted().next().map(|finding| format!("{DIM}{}{DIM:#}", way_out(finding))));

    let count = |level: Level| report.count(level) as u64;
    let levels = [Level::Error, Level::Warning].into_iter().filter(|&level| count(level) > 0);
    let mut verdict = levels.map(|level| counted(count(level), level.name())).join(", ");
    if verdict.is_empty() {
        verdict = "No errors or warnings".into();
    }
    let notes = match count(Level::Note) {
        0 => String::new(),
        notes => format!(" {}{}.", counted(notes, "note"), if show_notes { "" } else { " (shown with --notes)" }),
    };
    let (scored, index) = (counted(report.stats.functions_scored as u64, "changed function"), &report.stats.index);
    lines.push(format!(
        "{BOLD}{verdict}.{BOLD:#}{notes} Checked {scored} against {} in the repository.\n",
        index.functions
    ));
    lines.join("\n")
}

pub fn render_index(stats: &IndexStats, skipped: &[Skipped]) -> String {
    let (functions, files) = (counted(stats.functions, "function"), counted(stats.files as u64, "file"));
    let summary =
        format!("Indexed {functions} in {files}. The cache lacked {}.\n", counted(stats.blobs_parsed as u64, "blob"));
    skipped_lines(skipped).chain([summary]).join("\n")
}

pub(super) fn skipped_lines(skipped: &[Skipped]) -> impl Iterator<Item = String> {
    skipped.iter().map(|skipped| format!("skipped {}: {}", plain(&skipped.path), plain(&skipped.reason)))
}

pub(super) fn finding_lines(finding: &Finding) -> Vec<String> {
    let colour = match finding.level {
        Level::Error => AnsiColor::Red,
        Level::Warning => AnsiColor::Yellow,
        Level::Note => AnsiColor::Cyan,
    };
    let (style, level, rule) = (colour.on_default().bold(), finding.level.name(), finding.rule.name());
    let mut lines =
        vec![format!("{style}{level}[{rule}]{style:#}: {BOLD}{}{BOLD:#}", plain(&finding.message.to_string()))];
    let (own, other, further) = match finding.rule {
        Rule::MissedFix => ("the fix", "the copy", "also missing from"),
        Rule::CopiedBug => ("new code", "fixed original", "also like"),
        Rule::Duplicate | Rule::PasteSlip => ("new code", "original", "also like"),
    };
    lines.extend(place_lines(own, &finding.location));
    let (original, others) = finding.related.split_at(finding.related.len().min(1));
    lines.extend(original.iter().flat_map(|place| place_lines(other, place)));
    lines.extend(finding.repair.to_readable_patch().iter().flat_map(|patch| patch_lines(patch)));
    let details = [
        ("renamed", some_of(finding.renames.iter().map(|rename| plain(&format!("{} → {}", rename.from, rename.to))))),
        (further, some_of(others.iter().map(name))),
        ("further pastes", some_of(finding.repeats.iter().map(name))),
        ("held back", finding.held_back.map_or("", HeldBack::description).into()),
        ("id", finding.id.clone()),
    ];
    lines.extend(details.iter().filter(|(_, text)| !text.is_empty()).map(|(label, text)| format!("  {label}: {text}")));
    lines.push(String::new());
    lines
}

pub(super) fn name(place: &Place) -> String {
    plain(&format!("{}:{} ({})", place.path, place.line, place.function))
}

fn place_lines(label: &str, place: &Place) -> Vec<String> {
    let width = place.region.end().to_string().len() + 4;
    let lines = abridged(&place.excerpt).into_iter().map(|line| match line {
        Some(line) if line.differs => format!("{DIFFERENT}{:width$} ! {}{DIFFERENT:#}", line.number, line.text),
        Some(line) => format!("{DIM}{:width$} |{DIM:#} {}", line.number, line.text).trim_end().to_owned(),
        None => format!("{DIM}{:>width$} |{DIM:#}", "…"),
    });
    [format!("  {label}: {}", name(place))].into_iter().chain(lines).collect()
}

fn patch_lines(patch: &[u8]) -> Vec<String> {
    const MOST: usize = 30;
    let text = String::from_utf8_lossy(patch);
    let is_header =
        |line: &&str| ["diff --git ", "index ", "--- a/", "--- \"a/"].iter().any(|start| line.starts_with(start));
    let mut shown = text.lines().filter(|line| !is_header(line)).map(|line| {
        let style = match line.as_bytes().first() {
            Some(b'+') if !line.starts_with("+++ ") => AnsiColor::Green.on_default(),
            Some(b'-') => AnsiColor::Red.on_default(),
            _ => DIM,
        };
        format!("    | {style}{}{style:#}", plain(line.trim_end()))
    });
    let mut lines = vec!["  patch (--format patch | git apply):".to_owned()];
    lines.extend(shown.by_ref().take(MOST));
    lines.extend(shown.next().map(|_| "    | …".to_owned()));
    lines
}

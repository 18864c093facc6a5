//! A whole check as Markdown: the report, a job's summary, and the summary comment.

use itertools::Itertools;

use super::markdown::{self, Links, code};
use super::{Report, counted, some_of};
use crate::finding::{Finding, Level};

/// Room for the sentence that says what was left out.
const SPARE_BYTES: usize = 200;
const MAX_EXEMPTION_BYTES: usize = 10_000;

pub fn render(report: &Report, links: &Links) -> String {
    abridged(report, links, |_| false, usize::MAX)
}

/// A finding that has a comment of its own gets one line. So do the last ones, where the room runs out.
pub fn abridged(report: &Report, links: &Links, has_comment: impl Fn(&Finding) -> bool, max_bytes: usize) -> String {
    let findings = report.posted().collect_vec();
    let (head, foot) = (format!("### clonegate: {}\n\n", verdict(report)), exemptions(report) + &caveats(report));
    let at = |finding: &Finding| format!("{} in {}", code(&finding.location.function), links.place(&finding.location));
    let line = |finding: &Finding| format!("- {}: {}\n", markdown::heading(finding), at(finding));
    let section = |finding| format!("\n---\n\nAt {}:\n\n{}\n", at(finding), markdown::comment(finding, links, None));

    let mut room = max_bytes.saturating_sub(head.len() + foot.len() + SPARE_BYTES);
    let mut take = |bytes: usize| room.checked_sub(bytes).map(|left| room = left).is_some();
    let listed = findings.iter().map(|&finding| (finding, line(finding))).take_while(|(_, line)| take(line.len()));
    let (mut list, mut sections, listed) = (String::new(), String::new(), listed.collect_vec());
    for (finding, line) in &listed {
        match (!has_comment(finding)).then(|| section(finding)) {
            Some(section) if take(section.len().saturating_sub(line.len())) => sections += &section,
            _ => list += line,
        }
    }
    if listed.len() < findings.len() {
        list += &format!("- The job's log has {} more.\n", findings.len() - listed.len());
    }
    let body = if list.is_empty() { sections.trim_start_matches("\n---\n\n").into() } else { list + &sections };
    format!("{head}{body}{}{foot}\n", if body.is_empty() { "" } else { "\n---\n\n" })
}

fn verdict(report: &Report) -> String {
    let counts = [Level::Error, Level::Warning].map(|level| (report.count(level) as u64, level.name()));
    let mut parts =
        counts.iter().filter(|(count, _)| *count > 0).map(|&(count, name)| counted(count, name)).collect_vec();
    parts.extend(report.steered.waived_by.iter().filter(|_| counts[0].0 + counts[1].0 > 0).map(|_| "waived".into()));
    if !report.unchecked.is_empty() {
        parts.push("part of the change was not checked".into());
    }
    if parts.is_empty() { "no errors or warnings".into() } else { parts.join(", ") }
}

fn exemptions(report: &Report) -> String {
    let lines = report.steered.exemption_lines();
    let mut list = String::new();
    for (at, line) in lines.iter().enumerate() {
        if list.len() > MAX_EXEMPTION_BYTES {
            list += &format!("- The job's log has {} more.\n", lines.len() - at);
            break;
        }
        list += &format!("- {}\n", markdown::sentences(line, &Links::default()));
    }
    if list.is_empty() { list } else { format!("**This change exempts code from the gate:**\n\n{list}\n") }
}

fn caveats(report: &Report) -> String {
    let stats = &report.stats;
    let checked = counted(stats.functions_scored as u64, "changed function");
    let mut sentences = vec![format!("Checked {checked}.")];
    sentences.extend(report.remarks().iter().map(|remark| markdown::sentences(remark, &Links::default())));
    if !report.unchecked.is_empty() {
        let files = report.unchecked.iter().map(|file| format!("{} ({})", code(&file.path), code(&file.reason)));
        sentences.push(format!("Could not check {}.", some_of(files)));
    }
    let others = report.skipped.iter().filter(|file| !report.unchecked.contains(file)).map(|file| &file.path);
    if let count @ 1.. = others.dedup().count() {
        sentences
            .push(format!("Could not compare with all of {}, which the log lists.", counted(count as u64, "file")));
    }
    if let Some(commits) = stats.history_cut_after {
        sentences
            .push(format!("The clone is shallow, so `copied-bug` saw only {}.", counted(commits as u64, "commit")));
    }
    sentences.join(" ")
}

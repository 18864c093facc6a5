//! SARIF 2.1.0: <https://docs.oasis-open.org/sarif/sarif/v2.1.0/sarif-v2.1.0.html>.

use itertools::Itertools;
use serde_json::{Value, json};

use super::hunks::{self, Line};
use super::{Report, json, plain, url_path};
use crate::finding::{Finding, Part, Place};

/// GitHub refuses a result with more than 1,000 locations, and keeps 100.
const MAX_RELATED: usize = 100;

pub fn render(report: &Report) -> String {
    let rule =
        |finding: &Finding| json!({"id": finding.rule.name(), "shortDescription": {"text": finding.rule.title()}});
    let rules = report.posted().unique_by(|finding| finding.rule.name()).map(rule).collect_vec();
    let notifications = report.skipped.iter().map(|skipped| {
        json!({
            "level": if report.unchecked.contains(skipped) { "error" } else { "note" },
            "message": {"text": literal(&skipped.reason)},
            "locations": [{"physicalLocation": {"artifactLocation": artifact(&skipped.path)}}],
        })
    });
    json::to_string(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "clonegate", "semanticVersion": report.stats.clonegate, "rules": rules}},
            "invocations": [{
                "executionSuccessful": report.unchecked.is_empty(),
                "toolExecutionNotifications": notifications.collect_vec(),
            }],
            "columnKind": "unicodeCodePoints",
            "results": report.posted().map(result).collect_vec(),
        }],
    }))
}

fn result(finding: &Finding) -> Value {
    let related = finding.related.iter().chain(&finding.repeats).take(MAX_RELATED).collect_vec();
    let locations = related.iter().zip(1..).map(|(place, id)| {
        let physical = physical(place, *place.region.start(), *place.region.end());
        json!({"id": id, "physicalLocation": physical, "message": {"text": literal(&place.function)}})
    });
    let place = &finding.location;
    json!({
        "ruleId": finding.rule.name(),
        "level": finding.level.name(),
        "message": {"text": message(finding, &related)},
        "locations": [{
            // GitHub shows an alert on a pull request only if all its lines are in the diff.
            "physicalLocation": physical(place, place.line, place.line),
            "logicalLocations": [{"name": place.function, "kind": "function"}],
        }],
        "relatedLocations": locations.collect_vec(),
        // GitHub reads this one name, and no other.
        "partialFingerprints": {"primaryLocationLineHash": finding.id},
        "fixes": Vec::from_iter(fix(finding)),
    })
}

/// A place in the message links to its related location (section 3.11.6).
fn message(finding: &Finding, related: &[&Place]) -> String {
    let part = |part: &Part| match part {
        Part::Words(words) => literal(words),
        Part::Code(code) => literal(&format!("`{code}`")),
        Part::Commit(commit) => format!("{commit:.10}"),
        Part::Place(place) => {
            let label = literal(&format!("{}:{}", place.path, place.line));
            let at = related.iter().position(|other| (&other.path, other.line) == (&place.path, place.line));
            at.map(|at| format!("[{label}]({})", at + 1)).unwrap_or(label)
        }
    };
    finding.message.0.iter().map(part).collect()
}

/// Braces would be placeholders (section 3.11.5), and brackets a link.
fn literal(text: &str) -> String {
    let text = plain(text).replace('{', "{{").replace('}', "}}");
    text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")
}

fn physical(place: &Place, start: u32, end: u32) -> Value {
    json!({"artifactLocation": artifact(&place.path), "region": {"startLine": start, "endLine": end}})
}

fn artifact(path: &str) -> Value {
    json!({"uri": url_path(path), "uriBaseId": "%SRCROOT%"})
}

fn fix(finding: &Finding) -> Option<Value> {
    let patch = String::from_utf8(finding.repair.to_readable_patch()?).ok()?;
    let hunks = hunks::parse(&patch);
    let changes = hunks.chunk_by(|a, b| a.path == b.path).map(|file| {
        let runs = file.iter().flat_map(|hunk| hunk.lines.split(|line| line.sign == ' ')).filter(|run| !run.is_empty());
        json!({"artifactLocation": artifact(&file[0].path), "replacements": runs.map(replacement).collect_vec()})
    });
    let changes = changes.collect_vec();
    (!changes.is_empty()).then(|| json!({"description": {"text": "Apply the fix."}, "artifactChanges": changes}))
}

/// A region ends before its last column, so whole lines end at the start of the next one.
fn replacement(run: &[Line]) -> Value {
    let start = run[0].old;
    let (end_line, end_column) = match run.iter().rfind(|line| line.sign == '-') {
        Some(last) if last.text.ends_with('\n') => (last.old + 1, 1),
        Some(last) => (last.old, last.text.chars().count() + 1),
        None => (start, 1),
    };
    let inserted: String = run.iter().filter(|line| line.sign == '+').map(|line| line.text).collect();
    json!({
        "deletedRegion": {"startLine": start, "startColumn": 1, "endLine": end_line, "endColumn": end_column},
        "insertedContent": {"text": inserted},
    })
}

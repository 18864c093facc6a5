//! GitLab's Code Quality report: <https://docs.gitlab.com/ci/testing/code_quality/#code-quality-report-format>.

use itertools::Itertools;
use serde_json::json;

use super::{Report, json, plain};
use crate::finding::{Finding, Level};

pub fn render(report: &Report) -> String {
    let issue = |finding: &Finding| {
        json!({
            "description": plain(&finding.message.to_string()),
            "check_name": finding.rule.name(),
            "fingerprint": finding.id,
            "severity": if finding.level == Level::Error { "major" } else { "minor" },
            "location": {"path": finding.location.path, "lines": {"begin": finding.location.line}},
        })
    };
    json::to_string(&report.posted().map(issue).collect_vec())
}

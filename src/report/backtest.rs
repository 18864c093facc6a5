//! What `backtest` prints.

use itertools::Itertools;
use serde::Serialize;

use super::text::{BOLD, finding_lines, name};
use super::{counted, plain, some_of};
use crate::finding::{Finding, Place};

#[derive(Default, Serialize)]
pub struct Backtest {
    pub commits: usize,
    /// How many commits have a warning or an error, and how many an error.
    pub commented: usize,
    pub blocked: usize,
    /// The commits of which a part could not be read.
    pub not_checked: Vec<String>,
    /// Bugs that are still there, then other bugs, then duplicates, and the newest first in each.
    pub findings: Vec<PastFinding>,
}

#[derive(Serialize)]
pub struct PastFinding {
    pub commit: String,
    pub subject: String,
    /// Where its bug still stands today.
    pub at_head: Vec<Place>,
    /// Its places are those of the commit.
    pub finding: Finding,
}

impl Backtest {
    pub fn to_text(&self) -> String {
        let (present, past): (Vec<_>, Vec<_>) = self.findings.iter().partition(|past| !past.at_head.is_empty());
        let commit = |past: &PastFinding| format!("commit {:.10} {}", past.commit, plain(&past.subject));
        let mut lines = Vec::new();
        lines
            .extend((!present.is_empty()).then(|| format!("{BOLD}Likely bugs that are still there at HEAD{BOLD:#}\n")));
        for past in &present {
            lines.extend([
                format!("now at {}", some_of(past.at_head.iter().map(name))),
                format!("since {}", commit(past)),
            ]);
            lines.extend(finding_lines(&past.finding));
        }
        lines.extend(
            (!past.is_empty()).then(|| format!("{BOLD}Other comments that the gate would have made{BOLD:#}\n")),
        );
        for (heading, findings) in &past.iter().chunk_by(|past| commit(past)) {
            lines.push(heading);
            lines.extend(findings.map(|PastFinding { finding, .. }| {
                format!("  {}[{}]: {}", finding.level.name(), finding.rule.name(), plain(&finding.message.to_string()))
            }));
            lines.push(String::new());
        }
        lines.extend(self.not_checked.iter().map(|commit| format!("commit {commit:.10} could not be checked in full")));
        let share = |count: usize| format!("{count} ({:.1}%)", 100.0 * count as f32 / self.commits.max(1) as f32);
        lines.push(format!(
            "{BOLD}Of {}, the gate would have commented on {} and blocked {}.{BOLD:#} Likely bugs still at HEAD: {}.\n",
            counted(self.commits as u64, "commit"),
            share(self.commented),
            share(self.blocked),
            present.len()
        ));
        lines.join("\n")
    }
}

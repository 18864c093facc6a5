//! Workflow commands, which GitHub shows beside the diff without any token:
//! <https://docs.github.com/actions/reference/workflows-and-actions/workflow-commands>.

use super::plain;
use crate::finding::{Finding, Level};

/// The runner drops any more of one level in a step.
const MAX_PER_LEVEL: usize = 10;

pub fn render(findings: &[&Finding]) -> String {
    let of_level = |level| findings.iter().filter(move |finding| finding.level == level).take(MAX_PER_LEVEL);
    of_level(Level::Error).chain(of_level(Level::Warning)).map(|finding| command(finding)).collect()
}

fn command(finding: &Finding) -> String {
    let data = |text: &str| plain(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let (level, file, line) = (finding.level.name(), property(&finding.location.path), finding.location.line);
    let title = property(&format!("{} ({})", finding.rule.title(), finding.rule.name()));
    format!("::{level} file={file},line={line},title={title}::{}\n", data(&finding.message.to_string()))
}

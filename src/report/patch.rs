//! The repairs of all errors and warnings as one patch, in the files' own bytes.

use super::Report;
use crate::repair::Repair;

/// Where two repairs touch the same bytes, the graver finding's is kept.
pub fn render(report: &Report) -> Vec<u8> {
    let mut all = Repair::default();
    for finding in report.posted() {
        all.merge(&finding.repair);
    }
    all.to_patch().unwrap_or_default()
}

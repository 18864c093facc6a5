//! What `accept` prints.

use serde::Serialize;

use super::text::{BOLD, DIFFERENT};
use super::{Exemption, plain};

#[derive(Serialize)]
pub struct Entry {
    pub id: String,
    #[serde(flatten)]
    pub exemption: Exemption,
    /// Whether its file or its function is gone.
    pub stale: bool,
}

pub fn render(entries: &[Entry], verdict: &str) -> String {
    let line = |Entry { id, exemption: Exemption { subject, path, function, reason, .. }, stale }: &Entry| {
        let function = function.as_ref().map(|function| format!(" ({function})")).unwrap_or_default();
        let stale = if *stale { format!(" {DIFFERENT}[stale]{DIFFERENT:#}") } else { String::new() };
        format!("- {}{stale}\n", plain(&format!("{id} {subject} in {path}{function}: {reason}")))
    };
    format!("{}{BOLD}{verdict}{BOLD:#}\n", entries.iter().map(line).collect::<String>())
}

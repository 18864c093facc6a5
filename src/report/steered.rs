//! What the config, the acceptances, the suppressions and a label did to a check.

use itertools::Itertools;
use serde::Serialize;

use super::counted;
use crate::finding::{Level, Message, Place};
use crate::settings::{CONFIG_FILE, Mode};
use crate::snapshot::Skipped;

#[derive(Serialize)]
pub struct Steered {
    /// Where the config was read, if there is one.
    pub config: Option<String>,
    pub mode: Mode,
    /// The label that waives the gate, if the pull request has it.
    pub waived_by: Option<String>,
    pub excused: Vec<Excused>,
    /// What the change itself adds. It counts, so the reviewer has to be told.
    pub exemptions_added: Vec<Exemption>,
    /// The changed files that the config keeps from the gate.
    pub not_gated: Vec<Skipped>,
    /// Whether the change edits the config, and was judged by the old one.
    #[serde(skip)]
    pub has_pending_config: bool,
}

/// A finding that is not reported.
#[derive(Serialize)]
pub struct Excused {
    pub id: String,
    pub level: Level,
    pub location: Place,
    pub by: Exemption,
}

#[derive(Clone, Serialize)]
pub struct Exemption {
    pub kind: ExemptionKind,
    /// The rule, the attribute, or `unchecked code`.
    pub subject: &'static str,
    pub path: String,
    pub function: Option<String>,
    pub reason: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ExemptionKind {
    Acceptance,
    Suppression,
    Attribute,
}

impl Steered {
    /// What a reader must know to trust the verdict.
    pub(super) fn remarks(&self, has_findings: bool) -> Vec<Message> {
        let say = |words: &str| Message::default().words(words);
        let mut remarks =
            Vec::from_iter(self.waived_by.iter().map(|label| say("The label ").code(label).words(" waives the gate.")));
        remarks.extend(match self.mode {
            Mode::Observe if has_findings => {
                Some(say("The mode is ").code("observe").words(", so nothing is posted and the gate passes."))
            }
            Mode::Comment if has_findings => Some(say("The mode is ").code("comment").words(", so the gate passes.")),
            _ => None,
        });
        let kinds = self.excused.iter().filter(|excused| excused.level > Level::Note).map(|excused| excused.by.kind);
        for (kind, how) in [(ExemptionKind::Acceptance, "Accepted"), (ExemptionKind::Suppression, "Suppressed")] {
            let count = kinds.clone().filter(|&other| other == kind).count();
            remarks.extend((count > 0).then(|| say(&format!("{how}: {}.", counted(count as u64, "finding")))));
        }
        if let count @ 1.. = self.not_gated.len() {
            remarks.push(say(&format!("The config leaves out {}.", counted(count as u64, "changed file"))));
        }
        if self.has_pending_config {
            remarks.push(say("The edit of ").code(CONFIG_FILE).words(" is valid, and takes effect once it is merged."));
        }
        remarks
    }

    /// One line for each exemption that the change adds, and one for all those that share a kind and a reason.
    pub(super) fn exemption_lines(&self) -> Vec<Message> {
        const NAMED: usize = 5;
        let key = |it: &&Exemption| (it.kind as u8, it.subject, it.reason.clone());
        let groups = self.exemptions_added.iter().sorted_by_key(key).chunk_by(key);
        let line = |group: Vec<&Exemption>| {
            let Exemption { kind, subject, reason, .. } = group[0];
            let mut line = match kind {
                ExemptionKind::Acceptance => Message::default().words("Accepts ").code(*subject).words(" in "),
                ExemptionKind::Suppression => Message::default().words("Suppresses ").code(*subject).words(" in "),
                ExemptionKind::Attribute => Message::default().words("Sets ").code(*subject).words(" on "),
            };
            for (at, Exemption { path, function, .. }) in group.iter().take(NAMED).enumerate() {
                line = line.words(if at == 0 { "" } else { ", " });
                line = match function {
                    Some(function) => line.code(function).words(" (").code(path).words(")"),
                    None => line.code(path),
                };
            }
            if group.len() > NAMED {
                line = line.words(format!(" and {} more", group.len() - NAMED));
            }
            match kind {
                ExemptionKind::Attribute => line,
                _ if reason.is_empty() => line.words(", and gives no reason"),
                _ => line.words(": ").code(reason),
            }
        };
        groups.into_iter().map(|(_, group)| line(group.collect())).collect()
    }
}

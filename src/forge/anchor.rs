//! Where a comment may stand. The forge's own diff decides, since its hunks need not equal ours.

use std::ops::RangeInclusive;

use serde::Deserialize;

use crate::finding::Finding;
use crate::report::hunks::{self, Hunk};
use crate::settings::Platform;

/// GitHub's field names, and GitLab's.
#[derive(Deserialize)]
pub struct ChangedFile {
    #[serde(rename = "filename", alias = "new_path")]
    pub path: String,
    old_path: Option<String>,
    /// Absent or empty where the forge does not show the file's diff.
    #[serde(alias = "diff")]
    patch: Option<String>,
}

pub struct Anchor {
    pub path: String,
    pub old_path: String,
    /// Lines of the head, within one hunk.
    pub lines: RangeInclusive<u32>,
    /// The last line's number before the change, unless the change added it.
    pub old_line: Option<u32>,
}

impl ChangedFile {
    pub fn include_all(files: &[Self], paths: &[&str]) -> bool {
        paths.iter().all(|path| files.iter().any(|file| file.path == *path))
    }
}

impl Anchor {
    /// `None` if the diff does not show the finding's line.
    pub fn of(finding: &Finding, files: &[ChangedFile], platform: Platform) -> Option<Self> {
        let file = files.iter().find(|file| file.path == finding.location.path)?;
        let hunks = hunks::parse(file.patch.as_deref()?);
        let on = |lines: RangeInclusive<u32>| {
            let within = |hunk: &Hunk| {
                let find = |number: &u32| hunk.lines.iter().find(|line| line.sign != '-' && line.new == *number);
                find(lines.start()).and(find(lines.end())).map(|last| (last.sign == ' ').then_some(last.old))
            };
            let old_line = hunks.iter().find_map(within)?;
            let old_path = file.old_path.as_ref().unwrap_or(&file.path).clone();
            Some(Self { path: file.path.clone(), old_path, lines, old_line })
        };
        // On GitHub a suggestion replaces the lines of its comment. On GitLab it reaches out from one line.
        let suggested = finding.suggestion.as_ref().filter(|_| platform == Platform::GitHub);
        let line = finding.location.line;
        suggested.and_then(|suggestion| on(suggestion.lines.clone())).or_else(|| on(line..=line))
    }
}

//! The flags of `clonegate check`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::{ModelOptions, RepositoryOptions};
use crate::finding::Level;
use crate::settings::CommentOptions;

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub repository: RepositoryOptions,
    /// The branch or commit that the change goes into [default: the default branch, or HEAD with --staged]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// The commit to check [default: the work tree, untracked files included]
    #[arg(long, value_name = "REV")]
    pub head: Option<String>,
    /// Check the staged files instead of the work tree
    #[arg(long, conflicts_with = "head")]
    pub staged: bool,
    /// Take the config and the accepted findings from this commit [default: the target in CI, or else the head]
    #[arg(long, value_name = "REV")]
    pub trust: Option<String>,
    /// The lowest level that fails the gate
    #[arg(long, value_name = "LEVEL", default_value = "error")]
    pub fail_on: FailOn,
    /// Show notes in text output too (JSON always has them)
    #[arg(long)]
    pub notes: bool,
    /// The format of standard output
    #[arg(long, default_value = "text")]
    pub format: CheckFormat,
    /// Also write a report to a file; may be repeated
    #[arg(long = "report", value_name = "FORMAT=PATH", value_parser = parse_report::<CheckFormat>)]
    pub reports: Vec<(CheckFormat, PathBuf)>,
    #[command(flatten)]
    pub model: ModelOptions,
    #[command(flatten)]
    pub comments: CommentOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum CheckFormat {
    Text,
    Json,
    Markdown,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// GitLab's Code Quality report
    Codequality,
    /// The fixes, for `git apply`
    Patch,
    /// One page that works offline
    Html,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum FailOn {
    Error,
    Warning,
    Never,
}

impl FailOn {
    pub fn fails(self, level: Level) -> bool {
        match self {
            Self::Error => level >= Level::Error,
            Self::Warning => level >= Level::Warning,
            Self::Never => false,
        }
    }
}

pub(super) fn parse_report<F: ValueEnum>(value: &str) -> Result<(F, PathBuf), String> {
    let (format, path) = value.split_once('=').ok_or("write it as FORMAT=PATH, such as json=report.json")?;
    let known = F::value_variants().iter().filter_map(ValueEnum::to_possible_value).map(|v| v.get_name().to_owned());
    let format = F::from_str(format, false).map_err(|_| format!("the formats are {}", itertools::join(known, ", ")))?;
    Ok((format, path.into()))
}

//! `.clonegate.yml`. Its doc comments are the descriptions in the JSON Schema, which editors show.

mod error;
mod paths;
mod scalar;

use std::collections::BTreeMap;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::finding::{Level, Rule};
use crate::syntax::{Extensions, Language};
pub use error::{nearest, parse_yaml};
pub use paths::{Boundaries, Paths};
pub use scalar::{Extension, FormatVersion};

pub const CONFIG_FILE: &str = ".clonegate.yml";

/// The settings of clonegate for one repository. Every key is optional.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "keys such as `mode: block`")]
#[schemars(title = ".clonegate.yml")]
pub struct Config {
    /// The version of this format.
    version: FormatVersion,
    /// How far the gate goes.
    pub mode: Mode,
    /// If there are any, only these paths are read.
    include: Paths,
    /// These paths are never read.
    exclude: Paths,
    /// These paths are compared with, but changes to them are not checked.
    index_only: Paths,
    /// Each folder that one of these matches is closed: a copy of its code outside it is no duplicate.
    pub boundaries: Boundaries,
    /// The level of all that a rule would post.
    rules: Levels,
    /// Levels for some paths. The last entry that matches wins.
    overrides: Vec<Override>,
    /// What is too small or too unlike to be a duplicate.
    #[serde(rename = "duplicate")]
    pub floors: Floors,
    /// More endings of file names, each with its language.
    extensions: BTreeMap<Extension, Language>,
    /// How many threads a pull request may have open. The summary has the other findings.
    #[serde(deserialize_with = "scalar::whole::<_, 0, 100>")]
    #[schemars(range(max = 100))]
    pub max_comments: usize,
    /// A pull or merge request with this label passes the gate, and the summary says so.
    pub waiver_label: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Write only the log and the reports, and pass.
    Observe,
    /// Comment as well, and pass.
    Comment,
    /// Comment, and fail on errors.
    #[default]
    Block,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "keys such as `min-tokens: 80`")]
pub struct Floors {
    /// The fewest tokens in a copy.
    #[serde(deserialize_with = "scalar::whole::<_, 20, 100_000>")]
    #[schemars(range(min = 20, max = 100_000))]
    pub min_tokens: usize,
    /// The fewest lines in a copy.
    #[serde(deserialize_with = "scalar::whole::<_, 1, 100_000>")]
    #[schemars(range(min = 1, max = 100_000))]
    pub min_lines: usize,
    /// The lowest similarity, from 0 to 1. Exact and renamed copies always count.
    #[serde(deserialize_with = "scalar::share")]
    #[schemars(range(min = 0, max = 1))]
    pub min_similarity: f32,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "keys such as `duplicate: warning`")]
struct Levels {
    duplicate: Option<Setting>,
    missed_fix: Option<Setting>,
    copied_bug: Option<Setting>,
    paste_slip: Option<Setting>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Setting {
    /// Nothing is reported.
    Off,
    /// Shown only on request.
    Note,
    /// Posted, and passes.
    Warning,
    /// Posted, and fails the gate.
    Error,
    /// The rule chooses for each finding.
    Default,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "the keys `paths` and `rules`")]
struct Override {
    paths: Paths,
    rules: Levels,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            version: FormatVersion,
            mode: Mode::default(),
            include: Paths::default(),
            exclude: Paths::default(),
            index_only: Paths::default(),
            boundaries: Boundaries::default(),
            rules: Levels::default(),
            overrides: Vec::new(),
            floors: Floors::default(),
            extensions: BTreeMap::new(),
            // Pages stop loading at a few hundred comments, and readers stop long before.
            max_comments: 30,
            waiver_label: None,
        }
    }
}

impl Default for Floors {
    fn default() -> Self {
        Self { min_tokens: 50, min_lines: 6, min_similarity: 0.0 }
    }
}

impl Floors {
    pub fn admits_size(&self, tokens: usize, lines: u32) -> bool {
        tokens >= self.min_tokens && lines as usize >= self.min_lines
    }

    /// The similarity counts as it is shown, to the percent.
    pub fn admits_likeness(&self, clone_type: Option<u8>, similarity: f32) -> bool {
        matches!(clone_type, Some(1 | 2)) || similarity + 0.005 >= self.min_similarity && self.min_similarity < 1.0
    }
}

impl Config {
    /// `name` says where the text is from, for errors.
    pub fn parse(text: &[u8], name: &str) -> Result<Self> {
        parse_yaml(text, name)
    }

    pub fn schema() -> schemars::Schema {
        schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<Self>()
    }

    /// Whether a file is indexed, and compared with.
    pub fn reads(&self, path: &[u8]) -> bool {
        self.reader()(path)
    }

    /// The same for a whole tree, whose files should come in order.
    pub fn reader(&self) -> impl FnMut(&[u8]) -> bool {
        let (mut is_included, mut is_excluded) = (self.include.tester(), self.exclude.tester());
        move |path| (self.include.is_empty() || is_included(path)) && !is_excluded(path)
    }

    /// Whether a change to a file is checked.
    pub fn gates(&self, path: &[u8]) -> bool {
        self.reads(path) && !self.index_only.contains(path)
    }

    /// The level of a finding to which its rule gave `own`. `None` if the rule is off there.
    pub fn level(&self, rule: Rule, path: &[u8], own: Level) -> Option<Level> {
        let matching = self.overrides.iter().rev().filter(|entry| entry.paths.contains(path));
        let setting = matching.map(|entry| &entry.rules).chain([&self.rules]).find_map(|levels| levels.of(rule));
        match setting.unwrap_or(Setting::Default) {
            Setting::Off => None,
            Setting::Warning if own > Level::Note => Some(Level::Warning),
            Setting::Error if own > Level::Note => Some(Level::Error),
            Setting::Default => Some(own),
            _ => Some(Level::Note),
        }
    }

    pub fn extensions(&self) -> Extensions {
        Extensions::with(self.extensions.iter().map(|(extension, &language)| (extension.0.clone(), language)))
    }
}

impl Levels {
    fn of(&self, rule: Rule) -> Option<Setting> {
        match rule {
            Rule::Duplicate => self.duplicate,
            Rule::MissedFix => self.missed_fix,
            Rule::CopiedBug => self.copied_bug,
            Rule::PasteSlip => self.paste_slip,
        }
    }
}

#[cfg(test)]
mod tests;

//! Accepted findings. Each is a file of its own, so that no two branches and no two processes write the same
//! one: a forge's merge button knows no merge driver, and a shared file would conflict.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, anyhow};
use bstr::BString;
use serde::{Deserialize, Serialize};

use crate::finding::{Rule, short_digest};
use crate::git::Dotfiles;
use crate::report::{Exemption, ExemptionKind};
use crate::settings::{FormatVersion, parse_yaml};

pub const FOLDER: &str = ".clonegate/accepted";

/// People commit these, so a change to the fields needs a new version.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "the keys `version`, `id`, `path` and `reason`")]
pub struct Acceptance {
    pub version: FormatVersion,
    pub id: String,
    /// With no rule and no function, what is accepted is that the file is past a limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<Rule>,
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    pub reason: String,
}

impl Acceptance {
    /// The wanted files of the folder, each by its name.
    pub fn read_all(files: &Dotfiles, is_wanted: impl Fn(&[u8]) -> bool) -> Result<Vec<(BString, Result<Self>)>> {
        let stored = files.read_folder(FOLDER.as_bytes(), |name| name.ends_with(b".yml") && is_wanted(name))?;
        let parse = |(name, text): (BString, Vec<u8>)| {
            let entry = parse_yaml(&text, &format!("{FOLDER}/{name}"));
            (name, entry)
        };
        Ok(stored.into_iter().map(parse).collect())
    }

    /// The file appears whole or not at all. Its name has a hash of its text, so two branches that accept one
    /// finding in different words still merge.
    pub fn write(&self, work_tree: &Path) -> Result<()> {
        let (folder, text) = (work_tree.join(FOLDER), yaml_serde::to_string(self)?);
        let path = folder.join(format!("{}-{:.6}.yml", self.id, short_digest([text.as_bytes()])));
        let write = || {
            std::fs::create_dir_all(&folder)?;
            // `File::create` gives the usual permissions, where a temporary file's are private.
            let mut file = tempfile::Builder::new().make_in(&folder, |path| std::fs::File::create_new(path))?;
            file.write_all(text.as_bytes())?;
            file.as_file().sync_all()?;
            file.persist(&path).map(drop).map_err(|failure| failure.error)
        };
        write().map_err(|error| {
            anyhow!("cannot write {}: {error}\nMake room or allow writing there, and run this again.", path.display())
        })
    }
}

impl From<&Acceptance> for Exemption {
    fn from(acceptance: &Acceptance) -> Self {
        let Acceptance { rule, path, function, reason, .. } = acceptance.clone();
        Self {
            kind: ExemptionKind::Acceptance,
            subject: rule.map_or("unchecked code", Rule::name),
            path,
            function,
            reason,
        }
    }
}

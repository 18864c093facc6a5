//! Whose word the gate takes. A pull request must not be able to switch off its own gate, so in CI the config
//! and the acceptances are the target's. What a change adds to the latter counts, and is marked.

use std::path::Path;

use anyhow::{Result, anyhow};
use rustc_hash::{FxHashMap, FxHashSet};

use super::acceptance::{self, Acceptance};
use crate::git::{Attributes, Head, Oid, Repository};
use crate::settings::{CONFIG_FILE, Config};

/// The revisions of a check.
#[derive(Clone, Copy)]
pub struct Sides {
    /// Where the config comes from. `None` on a laptop, where the head is the user's own.
    pub trusted: Option<Oid>,
    /// The merge base, or `None` before the first commit.
    pub base: Option<Oid>,
    pub head: Head,
}

pub struct Steering {
    pub config: Config,
    /// Where the config was read, if there is one.
    pub source: Option<String>,
    /// Whether the change edits the config, and is judged by the old one.
    pub has_pending_config: bool,
    pub(super) accepted: FxHashMap<String, Acceptance>,
    /// The acceptances that the change adds.
    pub(super) added: Vec<Acceptance>,
    pub notices: Vec<String>,
}

impl Sides {
    /// For a command that looks at no change.
    pub fn only(head: Head) -> Self {
        Self { trusted: None, base: None, head }
    }

    pub(super) fn attributes(self, repository: &Repository) -> Result<Attributes<'_>> {
        let at = |commit: Option<Oid>| commit.map(|commit| repository.dotfiles(Head::Commit(commit))).transpose();
        Ok(Attributes::new(at(self.trusted)?, at(self.base)?, repository.dotfiles(self.head)?))
    }
}

impl Steering {
    /// `file` takes the place of the repository's config.
    pub fn load(repository: &Repository, file: Option<&Path>, sides: Sides) -> Result<Self> {
        let mut steering = Self::config_alone(repository, file, sides)?;
        steering.read_acceptances(repository, sides)?;
        Ok(steering)
    }

    pub fn config_alone(repository: &Repository, file: Option<&Path>, sides: Sides) -> Result<Self> {
        if let Some(file) = file {
            return Self::of_file(file);
        }
        let text = |at: Head| repository.dotfiles(at)?.read(CONFIG_FILE.as_bytes());
        let at = |head: Head| -> Result<Self> {
            let source = match head {
                Head::Commit(commit) => format!("{CONFIG_FILE} at {:.10}", commit.to_string()),
                Head::Staged => format!("the staged {CONFIG_FILE}"),
                Head::WorkTree => CONFIG_FILE.into(),
            };
            let Some(text) = text(head)? else {
                let mut steering = Self::new(Config::default(), None);
                if repository.dotfiles(head)?.read(b".clonegate.yaml").is_ok_and(|text| text.is_some()) {
                    steering.notices.push(format!(".clonegate.yaml is not read. Rename it to {CONFIG_FILE}."));
                }
                return Ok(steering);
            };
            Ok(Self::new(Config::parse(&text, &source)?, Some(source)))
        };
        let Some(trusted) = sides.trusted else { return at(sides.head) };

        let before = sides.base.map_or(Ok(None), |base| text(Head::Commit(base)));
        let is_edited =
            before.map_err(|error| error.to_string()) != text(sides.head).map_err(|error| error.to_string());
        let proposed = is_edited.then(|| at(sides.head)).transpose()?;
        match (at(Head::Commit(trusted)), proposed, sides.base.zip(sides.head.commit())) {
            (Ok(steering), ..) => Ok(Self { has_pending_config: is_edited, ..steering }),
            (Err(_), Some(repaired), Some((base, head))) if repository.differ_only_in(CONFIG_FILE, base, head)? => {
                Ok(repaired)
            }
            (Err(error), ..) => Err(anyhow!(
                "{error:#}\nThis is the target branch's config. Repair it in a change that touches no other file."
            )),
        }
    }

    pub fn of_file(file: &Path) -> Result<Self> {
        let name = file.display().to_string();
        let text = std::fs::read(file).map_err(|error| {
            anyhow!("cannot read the config {name}: {error}\nCheck the path, or write one with `clonegate init`.")
        })?;
        Ok(Self::new(Config::parse(&text, &name)?, Some(name)))
    }

    fn new(config: Config, source: Option<String>) -> Self {
        let (accepted, added, notices) = Default::default();
        Self { config, source, has_pending_config: false, accepted, added, notices }
    }

    /// A broken entry is an error in the change that adds it. Anywhere else it only accepts nothing.
    fn read_acceptances(&mut self, repository: &Repository, sides: Sides) -> Result<()> {
        let list = |base| repository.dotfiles(Head::Commit(base))?.list(acceptance::FOLDER.as_bytes());
        let before: FxHashSet<Vec<u8>> = sides.base.map_or(Ok(Vec::new()), list)?.into_iter().map(Into::into).collect();
        let head = repository.dotfiles(sides.head)?;
        let added = Acceptance::read_all(&head, |name| !before.contains(name));
        let standing = match sides.trusted {
            Some(trusted) => Acceptance::read_all(&repository.dotfiles(Head::Commit(trusted))?, |_| true),
            None => Acceptance::read_all(&head, |name| before.contains(name)),
        };
        for (_, entry) in standing? {
            match entry {
                Ok(entry) => drop(self.accepted.insert(entry.id.clone(), entry)),
                Err(error) => {
                    let cause = error.to_string();
                    self.notices
                        .push(format!("an acceptance is ignored: {}", cause.lines().next().unwrap_or_default()));
                }
            }
        }
        for (_, entry) in added? {
            let entry = entry?;
            if !self.accepted.contains_key(&entry.id) {
                self.accepted.insert(entry.id.clone(), entry.clone());
                self.added.push(entry);
            }
        }
        Ok(())
    }
}

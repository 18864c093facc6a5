//! How a command comes by its config, and `clonegate config`, which checks one.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{fetched, notify, open_repository, print};
use crate::gate::{Sides, Steering};
use crate::git::{Head, Repository};
use crate::report::{json, plain};
use crate::settings::{self, CONFIG_FILE, Config, GitAccess};
use crate::syntax::{Extensions, Language};

/// Each level of folders is a fetch, then the config, then the acceptances.
const MAX_FETCHES: usize = 6;

pub fn run(settings: &settings::CheckConfig) -> Result<()> {
    if settings.schema {
        return print(&json::to_string(&Config::schema()));
    }
    let source = match &settings.repository.config {
        Some(file) => Steering::of_file(file)?.source,
        None => {
            let (repository, _) = open_repository(&settings.repository)?;
            let steering = Steering::load(&repository, None, Sides::only(today(&repository)?))?;
            steering.notices.iter().for_each(|notice| notify(notice));
            steering.source
        }
    };
    print(&match source {
        Some(source) => format!("Valid: {}\n", plain(&source)),
        None => format!("There is no {CONFIG_FILE}, so the defaults apply. `clonegate init` writes one.\n"),
    })
}

/// The config of a revision, or the file that `--config` names. From here on the repository lists the files
/// with its extensions too.
pub(super) fn at(repository: &mut Repository, file: Option<&Path>, head: Head, access: &GitAccess) -> Result<Config> {
    let load = |repository: &Repository| Steering::config_alone(repository, file, Sides::only(head));
    Ok(adopt(repository, access, load)?.config)
}

/// The same for a change, with the acceptances.
pub(super) fn steering(
    repository: &mut Repository,
    file: Option<&Path>,
    sides: Sides,
    access: &GitAccess,
) -> Result<Steering> {
    adopt(repository, access, |repository| Steering::load(repository, file, sides))
}

/// The language of a file on disk. An unusual extension may be in the config of the repository around it.
pub(super) fn language_of(file: &Path) -> Result<Language> {
    let name = file.as_os_str().as_encoded_bytes();
    let configured = || {
        let repository = Repository::open(std::path::absolute(file).ok()?.parent()?, Vec::new()).ok()?;
        let steering = Steering::config_alone(&repository, None, Sides::only(Head::WorkTree)).ok()?;
        steering.config.extensions().language_of(name)
    };
    Extensions::default().language_of(name).or_else(configured).with_context(|| {
        format!(
            "{} is not Java or C\nIts name must end in one of .c, .h, .java, or the config's `extensions`.",
            file.display()
        )
    })
}

/// Many projects ignore every dotfile, and CI would then never see what was written.
pub(super) fn tell_if_ignored(repository: &Repository, path: &str) {
    if repository.is_ignored(path) {
        notify(&format!("git ignores {path}, so add it with `git add --force`"));
    }
}

/// The folder that `init` and `accept` write to.
pub(super) fn work_tree(repository: &Repository) -> Result<PathBuf> {
    repository
        .work_tree()
        .map(Path::to_owned)
        .context("a bare repository has no work tree to write to\nRun this in a clone.")
}

/// The work tree, or the head of a bare repository.
pub(super) fn today(repository: &Repository) -> Result<Head> {
    Ok(if repository.work_tree().is_some() { Head::WorkTree } else { Head::Commit(repository.commit("HEAD")?) })
}

fn adopt(
    repository: &mut Repository,
    access: &GitAccess,
    load: impl Fn(&Repository) -> Result<Steering>,
) -> Result<Steering> {
    let mut steering = load(repository);
    for _ in 0..MAX_FETCHES {
        if fetched(repository.fetch_missed(access)) != Some(true) {
            break;
        }
        steering = load(repository);
    }
    let steering = steering?;
    steering.notices.iter().for_each(|notice| notify(notice));
    repository.extensions = steering.config.extensions().names();
    Ok(steering)
}

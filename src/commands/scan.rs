//! `clonegate scan`: every family of clones in a tree.

use std::time::Instant;

use anyhow::{Result, anyhow, bail};
use bstr::BString;

use super::check::write_report;
use super::{config, print};
use crate::gate::Steering;
use crate::git::{Attributes, Head, Repository};
use crate::report::{self, html};
use crate::scan::{Floors, Scan, Tree, path_below};
use crate::settings::{self, CONFIG_FILE, Config, GitAccess, ScanFormat};

/// Below this, one more call or test would not merge two copies.
const MIN_SIMILARITY: f32 = 0.8;

pub fn run(settings: &settings::Scan) -> Result<()> {
    let (started, dir) = (Instant::now(), &settings.dir);
    let folder = std::fs::read_dir(dir).and_then(|_| dir.canonicalize());
    let folder = folder.map_err(|error| anyhow!("cannot list {}: {error}\nName a folder to scan.", dir.display()))?;
    let mut repository = match Repository::open(&folder, Vec::new()) {
        Err(error) if settings.rev.is_some() => return Err(error),
        opened => opened.ok().filter(|repository| settings.rev.is_some() || repository.work_tree().is_some()),
    };
    let commit = repository.as_ref().zip(settings.rev.as_ref()).map(|(opened, rev)| opened.commit(rev)).transpose()?;
    let head = commit.map_or(Head::WorkTree, Head::Commit);
    let own_config = Some(dir.join(CONFIG_FILE)).filter(|file| file.is_file());
    let config = match (&mut repository, settings.config.as_ref().or(own_config.as_ref())) {
        (Some(repository), _) => config::at(repository, settings.config.as_deref(), head, &GitAccess::default())?,
        (None, Some(file)) => Steering::of_file(file)?.config,
        (None, None) => Config::default(),
    };

    let top = repository.as_ref().and_then(|repository| repository.work_tree()?.canonicalize().ok());
    let mut prefix = top.map_or(BString::default(), |top| path_below(&top, &folder));
    if !prefix.is_empty() {
        prefix.push(b'/');
    }
    let tree = match repository.as_ref().zip(commit) {
        Some((repository, commit)) => Tree::of_commit(repository, commit, &prefix, &config)?,
        None => Tree::of_folder(&folder, &prefix, &config),
    };
    if tree.files.is_empty() && tree.unlisted.is_empty() {
        bail!(
            "{} has no Java or C files to scan\n\
             What git ignores or the config excludes is left out, and a bare repository needs --rev.",
            dir.display()
        );
    }
    let floors = Floors {
        tokens: settings.min_tokens.map_or(config.floors.min_tokens, |tokens| tokens as usize),
        lines: settings.min_lines.unwrap_or(config.floors.min_lines as u32),
        similarity: settings.min_similarity.unwrap_or(config.floors.min_similarity.max(MIN_SIMILARITY)),
    };
    let dotfiles = repository.as_ref().map(|repository| repository.dotfiles(head)).transpose()?;
    let scan = Scan::of(&tree, floors, dotfiles.map(|files| Attributes::new(None, None, files)).as_ref())?;

    let name = folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy();
    let render = |format| match format {
        ScanFormat::Text => report::scan::text(&scan, settings.top, settings.notes),
        ScanFormat::Json => report::scan::json(&scan, started.elapsed()),
        ScanFormat::Html => html::scan::render(&scan, &name, settings.notes),
    };
    print(&render(settings.format))?;
    for (format, path) in &settings.reports {
        write_report(path, anstream::adapter::strip_str(&render(*format)).to_string().as_bytes())?;
    }
    // Freeing every parsed function would take a tenth of the time, just before the process ends.
    std::mem::forget(scan);
    Ok(())
}

//! `clonegate scan`: every family of clones in a tree.

use std::time::Instant;

use anyhow::{Result, bail};

use super::check::write_report;
use super::{open_repository, print};
use crate::report::{self, html};
use crate::scan::{Floors, Scan, Tree};
use crate::settings::{self, RepositoryOptions, ScanFormat};
use crate::syntax::Language;

pub fn run(settings: &settings::Scan) -> Result<()> {
    let started = Instant::now();
    let repository;
    let tree = match &settings.rev {
        None => Tree::of_folder(&settings.dir, Language::of_path)?,
        Some(revision) => {
            (repository, _) = open_repository(&RepositoryOptions { repo: settings.dir.clone(), cache_dir: None })?;
            Tree::of_commit(&repository, repository.commit(revision)?, Language::of_path)?
        }
    };
    if tree.files.is_empty() && tree.unlisted.is_empty() {
        bail!(
            "{} has no Java or C files\nName another folder. What git ignores is left out, and a bare repository needs --rev.",
            settings.dir.display()
        );
    }
    let floors =
        Floors { tokens: settings.min_tokens as usize, lines: settings.min_lines, similarity: settings.min_similarity };
    let scan = Scan::of(&tree, floors, &|_| None)?;

    let folder = settings.dir.canonicalize().unwrap_or_else(|_| settings.dir.clone());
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

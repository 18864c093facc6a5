//! `clonegate accept`: records findings as accepted, lists the entries, and removes the stale ones.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use bstr::{BString, ByteSlice};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{check, config, load_model, notify, open_repository, print};
use crate::finding::{Finding, Level, unchecked_id};
use crate::gate::acceptance::{self, Acceptance};
use crate::gate::{Proposal, Sides};
use crate::git::{Head, Repository};
use crate::report::accepted::{self, Entry};
use crate::report::{Report, counted, json};
use crate::settings::{Accept, Format, FormatVersion, GitAccess, Paths};
use crate::snapshot::Snapshot;

pub fn run(settings: &Accept) -> Result<()> {
    let (mut repository, cache) = open_repository(&settings.repository)?;
    let (entries, verdict) = if settings.list || settings.prune {
        review(settings, &mut repository)?
    } else {
        record(settings, &mut repository, &cache)?
    };
    print(&match settings.format {
        Format::Text => accepted::render(&entries, &verdict),
        Format::Json => json::to_string(&serde_json::json!({"entries": entries})),
    })
}

fn record(settings: &Accept, repository: &mut Repository, cache: &Path) -> Result<(Vec<Entry>, String)> {
    let root = config::work_tree(repository)?;
    let paths = Paths::new(&settings.paths).map_err(|cause| anyhow!("{cause}\nWrite --path as in .gitignore."))?;
    let standing = Acceptance::read_all(&repository.dotfiles(Head::WorkTree)?, |_| true)?;
    let is_standing = |id: &String| standing.iter().any(|(_, entry)| entry.as_ref().is_ok_and(|entry| entry.id == *id));
    let (known, ids): (Vec<_>, Vec<_>) = settings.ids.iter().unique().partition(|id| is_standing(id));
    known.iter().for_each(|id| notify(&format!("{id} is accepted already. Its reason is in {}.", acceptance::FOLDER)));

    let is_wanted = |entry: &Acceptance, is_posted: bool| match settings.ids.is_empty() {
        false => ids.contains(&&entry.id),
        true => {
            is_posted
                && (settings.rules.is_empty() || entry.rule.is_some_and(|rule| settings.rules.contains(&rule)))
                && (paths.is_empty() || paths.contains(entry.path.as_bytes()))
        }
    };
    let mut chosen: Vec<Acceptance> = Vec::new();
    let missing = |chosen: &[Acceptance]| ids.iter().find(|id| chosen.iter().all(|entry| entry.id != ***id));
    // An id may come from any of the checks that people run by hand.
    let further = ["HEAD", "HEAD^"].into_iter().filter(|_| settings.base.is_none() && !ids.is_empty()).map(Some);
    let (model, mut failure) = (load_model(&settings.model)?, None);
    for base in [settings.base.as_deref()].into_iter().chain(further) {
        if !settings.ids.is_empty() && missing(&chosen).is_none() {
            break;
        }
        let Ok(sides) = check::local_sides(repository, base, None, false).map_err(|error| failure.get_or_insert(error))
        else {
            continue;
        };
        let steering =
            config::steering(repository, settings.repository.config.as_deref(), sides, &GitAccess::default())?;
        let report = Proposal::read(repository, sides, &steering)?.judge(&model, cache, notify)?;
        let found = candidates(&report, settings.reason.as_deref().unwrap_or_default());
        chosen.extend(found.filter(|(entry, is_posted)| is_wanted(entry, *is_posted)).map(|(entry, _)| entry));
    }
    match (missing(&chosen), failure) {
        (_, Some(error)) if chosen.is_empty() && (ids.is_empty() || settings.base.is_some()) => return Err(error),
        (Some(id), _) => bail!(
            "this change has no finding {id}, so nothing was written\n\
             Check out its branch, and name the branch that it goes into with --base. `clonegate check` shows the ids."
        ),
        _ if chosen.is_empty() && known.is_empty() => bail!(
            "no error or warning of this change matches\n\
             `clonegate check` lists them. To quiet a rule in a path for good, use `overrides` in the config."
        ),
        _ => {}
    }

    let chosen = chosen.into_iter().unique_by(|entry| entry.id.clone()).collect_vec();
    chosen.iter().try_for_each(|entry| entry.write(&root))?;
    config::tell_if_ignored(repository, &format!("{}/", acceptance::FOLDER));
    let verdict = match chosen.len() {
        0 => "Nothing was written.".into(),
        count => {
            format!("Accepted {}. Commit {} with the change.", counted(count as u64, "finding"), acceptance::FOLDER)
        }
    };
    Ok((chosen.iter().map(|entry| describe(entry, false)).collect(), verdict))
}

/// Each thing that can be accepted, and whether it is posted, alone or with another.
fn candidates(report: &Report, reason: &str) -> impl Iterator<Item = (Acceptance, bool)> {
    let entry = |id, rule, path: &str, function| Acceptance {
        version: FormatVersion,
        id,
        rule,
        path: path.into(),
        function,
        reason: reason.into(),
    };
    let of_finding = move |Finding { id, rule, location, level, repeat_of, .. }: &Finding| {
        let entry = entry(id.clone(), Some(*rule), &location.path, Some(location.function.clone()));
        (entry, *level > Level::Note || repeat_of.is_some())
    };
    let past_limits =
        report.unchecked.iter().map(move |file| (entry(unchecked_id(&file.path), None, &file.path, None), false));
    report.findings.iter().map(of_finding).chain(past_limits)
}

fn review(settings: &Accept, repository: &mut Repository) -> Result<(Vec<Entry>, String)> {
    let today = config::today(repository)?;
    let mut stored: Vec<(BString, Acceptance)> = Vec::new();
    for (name, entry) in Acceptance::read_all(&repository.dotfiles(today)?, |_| true)? {
        stored.push((name, entry?));
    }
    stored.sort_by(|(_, a), (_, b)| (&a.path, &a.function).cmp(&(&b.path, &b.function)));
    let stale = staleness(settings, repository, Sides::only(today), &stored)?;
    let mut entries = stored.iter().zip(&stale).map(|((_, entry), &is_stale)| describe(entry, is_stale)).collect_vec();
    let (all, count) = (stored.len() as u64, stale.iter().filter(|&&is_stale| is_stale).count());
    if !settings.prune {
        let hint = if count > 0 { " `clonegate accept --prune` removes those." } else { "" };
        return Ok((entries, format!("{}, {count} stale.{hint}", counted(all, "accepted finding"))));
    }
    let folder = config::work_tree(repository)?.join(acceptance::FOLDER);
    for ((name, _), _) in stored.iter().zip(&stale).filter(|(_, is_stale)| **is_stale) {
        match std::fs::remove_file(folder.join(name.to_path()?)) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                bail!("cannot remove {}/{name}: {error}\nAllow writing there, and run this again.", acceptance::FOLDER)
            }
            _ => {}
        }
    }
    entries.retain(|entry| entry.stale);
    Ok((entries, format!("Removed {count} of {}.", counted(all, "accepted finding"))))
}

/// An entry is stale once its file or its function is gone, since its id names both. Until then a revert, a
/// cherry-pick or a merge between branches can bring the finding back.
fn staleness(
    settings: &Accept,
    repository: &mut Repository,
    sides: Sides,
    stored: &[(BString, Acceptance)],
) -> Result<Vec<bool>> {
    let config = config::at(repository, settings.repository.config.as_deref(), sides.head, &GitAccess::default())?;
    let comparison = repository.compare(repository.current_commit()?, sides.head)?;
    let snapshot = Snapshot::new(comparison.files, comparison.blobs).with_extensions(config.extensions());
    let files: FxHashMap<_, _> = snapshot.files.iter().map(|file| (file.path.to_str_lossy(), file)).collect();
    let mut stale = Vec::new();
    for entries in stored.chunk_by(|(_, a), (_, b)| a.path == b.path) {
        let outline = files.get(&*entries[0].1.path).map(|file| snapshot.read(file)).transpose()?;
        stale.extend(entries.iter().map(|(_, entry)| match (&outline, &entry.function) {
            (Some(Ok(outline)), Some(name)) => outline.definitions.iter().all(|definition| definition.name != *name),
            _ => outline.is_none(),
        }));
    }
    Ok(stale)
}

fn describe(acceptance: &Acceptance, stale: bool) -> Entry {
    Entry { id: acceptance.id.clone(), exemption: acceptance.into(), stale }
}

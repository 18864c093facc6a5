//! `clonegate backtest`: what the gate would have said of past commits. It posts nothing.

use anyhow::Result;

use super::{config, load_model, notify, open_repository, print};
use crate::finding::{Level, Place};
use crate::gate::{Proposal, Sides};
use crate::git::{File, Head};
use crate::progress;
use crate::report::backtest::{Backtest, PastFinding};
use crate::report::json;
use crate::settings::{self, Format, GitAccess};
use crate::snapshot::Snapshot;

pub fn run(settings: &settings::Backtest) -> Result<()> {
    let (mut repository, cache) = open_repository(&settings.repository)?;
    let tip = repository.commit("HEAD")?;
    // The question is what today's settings would have done, committed or not.
    let now = Sides { trusted: None, base: Some(tip), head: config::today(&repository)? };
    let steering =
        config::steering(&mut repository, settings.repository.config.as_deref(), now, &GitAccess::default())?;
    let today = Snapshot::configured(repository.files(tip)?, repository.blobs()?, &steering.config);
    let model = load_model(&settings.model)?;
    let commits = repository.first_parents(tip, settings.last.get())?;
    if commits.len() < settings.last.get() {
        notify(&format!("this clone has only {} commits with a parent", commits.len()));
    }

    let mut backtest = Backtest { commits: commits.len(), ..Backtest::default() };
    let bar = progress::bar("Checking", "commits", commits.len());
    for (commit, parent, subject) in commits {
        let sides = Sides { trusted: Some(tip), base: Some(parent), head: Head::Commit(commit) };
        let proposal = Proposal::read(&repository, sides, &steering)?;
        let is_empty = proposal.change.functions.is_empty() && proposal.change.unreadable.is_empty();
        let report = (!is_empty).then(|| proposal.judge(&model, &cache, notify)).transpose()?;
        let (findings, unchecked) = report.map(|report| (report.findings, report.unchecked)).unwrap_or_default();
        let reaches = |level| usize::from(findings.iter().any(|finding| finding.level >= level));
        backtest.commented += reaches(Level::Warning);
        backtest.blocked += reaches(Level::Error);
        backtest.not_checked.extend((!unchecked.is_empty()).then(|| commit.to_string()));
        for finding in findings.into_iter().filter(|finding| finding.level > Level::Note) {
            let mut at_head = Vec::new();
            for bug in finding.bugs() {
                let file = match today.files.iter().find(|file| file.path == bug.path) {
                    Some(file) => Some(file.clone()),
                    None => {
                        let mut since = repository.compare(Some(commit), Head::Commit(tip))?.changes.into_iter();
                        since
                            .find(|change| change.old.as_ref().is_some_and(|old| old.path == bug.path))
                            .and_then(|change| change.new)
                    }
                };
                at_head.extend(file.map_or(Ok(None), |file| still_there(bug, &file, &today))?);
            }
            backtest.findings.push(PastFinding {
                commit: commit.to_string(),
                subject: subject.clone(),
                at_head,
                finding,
            });
        }
        bar.inc(1);
    }
    drop(bar);
    backtest.findings.sort_by_key(|past| (past.at_head.is_empty(), past.finding.bugs().is_empty()));
    print(&match settings.format {
        Format::Text => backtest.to_text(),
        Format::Json => json::to_string(&backtest),
    })
}

/// Where a file of today has the bug, token for token. Its function may have a new name, if it lost the old one.
fn still_there(bug: &Place, file: &File, today: &Snapshot) -> Result<Option<Place>> {
    let Ok(outline) = today.read(file)? else { return Ok(None) };
    let keeps_name = outline.definitions.iter().any(|definition| definition.name == bug.function);
    Ok(outline.definitions.iter().filter(|definition| !keeps_name || definition.name == bug.function).find_map(
        |definition| {
            let mut windows = outline.tokens_of(definition).windows(bug.bug.len());
            let found = windows.find(|window| window.iter().map(|token| token.text).eq(bug.bug.iter().copied()))?;
            let line = (found[0].line + bug.line - bug.excerpt.first()?.number).min(definition.end_line);
            let (function, start_line, end_line) =
                (definition.name.clone(), definition.start_line, definition.end_line);
            Some(Place {
                path: file.path.to_string(),
                function,
                start_line,
                end_line,
                line,
                region: line..=line,
                ..bug.clone()
            })
        },
    ))
}

//! `clonegate backtest`: what the gate would have said of past commits. It posts nothing.

use anyhow::Result;
use bstr::ByteSlice;
use itertools::Itertools;

use super::{load_model, notify, open_repository, print};
use crate::finding::{Finding, Level, Place};
use crate::gate::Proposal;
use crate::git::Head;
use crate::progress;
use crate::report::backtest::{Backtest, PastFinding};
use crate::report::json;
use crate::settings::{self, Format};
use crate::snapshot::Snapshot;

pub fn run(settings: &settings::Backtest) -> Result<()> {
    let (repository, cache) = open_repository(&settings.repository)?;
    let tip = repository.commit("HEAD")?;
    let today = Snapshot::new(repository.files(tip)?, repository.blobs()?);
    let model = load_model(&settings.model)?;
    let commits = repository.first_parents(tip, settings.last.get())?;
    if commits.len() < settings.last.get() {
        notify(&format!("this clone has only {} commits with a parent", commits.len()));
    }

    let mut backtest = Backtest { commits: commits.len(), ..Backtest::default() };
    let bar = progress::bar("Checking", "commits", commits.len());
    for (commit, parent, subject) in commits {
        let proposal = Proposal::read(&repository, Some(parent), Head::Commit(commit))?;
        let findings = if proposal.change.functions.is_empty() {
            Vec::new()
        } else {
            proposal.judge(&model, &cache, notify)?.findings
        };
        let reaches = |level| usize::from(findings.iter().any(|finding| finding.level >= level));
        backtest.commented += reaches(Level::Warning);
        backtest.blocked += reaches(Level::Error);
        backtest.not_checked.extend((!proposal.change.unreadable.is_empty()).then(|| commit.to_string()));
        for finding in findings.into_iter().filter(|finding| finding.level > Level::Note) {
            let at_head = still_there(&finding, &today)?;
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

/// The finding's bugs that today's tree still has, token for token, in a function and a file of the same name.
fn still_there(finding: &Finding, today: &Snapshot) -> Result<Vec<Place>> {
    let file_name = |path: &[u8]| path.rsplit_str("/").next().map(<[u8]>::to_vec);
    let mut places = Vec::new();
    for bug in finding.bugs() {
        let namesakes =
            today.files.iter().filter(|file| file_name(&file.path) == file_name(bug.path.as_bytes())).collect_vec();
        let same_path = namesakes.iter().find(|file| file.path == bug.path);
        let Some(file) = same_path.or(namesakes.iter().exactly_one().ok()) else { continue };
        let Ok(outline) = today.read(file)? else { continue };
        places.extend(outline.definitions.iter().filter(|definition| definition.name == bug.function).find_map(
            |definition| {
                let mut windows = outline.tokens_of(definition).windows(bug.bug.len());
                let found = windows.find(|window| window.iter().map(|token| token.text).eq(bug.bug.iter().copied()))?;
                let line = (found[0].line + bug.line - bug.excerpt.first()?.number).min(definition.end_line);
                let (start_line, end_line) = (definition.start_line, definition.end_line);
                Some(Place {
                    path: file.path.to_string(),
                    start_line,
                    end_line,
                    line,
                    region: line..=line,
                    ..bug.clone()
                })
            },
        ));
    }
    Ok(places)
}

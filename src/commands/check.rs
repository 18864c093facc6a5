//! `clonegate check`: the whole path, from two revisions to a verdict.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use itertools::Itertools;

use super::{Outcome, load_model, notify, open_repository, print};
use crate::forge;
use crate::gate::Proposal;
use crate::git::{Head, Oid, Repository};
use crate::report::{self, Report};
use crate::settings::{Check, Event, Format};

pub fn run(settings: &Check) -> Result<Outcome> {
    let event = Event::from_environment()?;
    let (repository, cache) = open_repository(&settings.repository)?;
    let (base, head) = revisions(settings, event.as_ref(), &repository)?;

    // Starting the engine takes about as long as reading the change.
    let (model, proposal) = std::thread::scope(|scope| {
        let loading = scope.spawn(|| load_model(&settings.model));
        let proposal = Proposal::read(&repository, base, head);
        (loading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), proposal)
    });
    let (model, proposal) = (model?, proposal?);
    let report = proposal.judge(&model, &cache, notify)?;

    print(&render(&report, settings.format, settings))?;
    for (format, path) in &settings.reports {
        write_report(path, &render(&report, *format, settings))?;
    }
    let pull_request = event.and_then(|event| event.pull_request);
    // The lines of any other revision would be wrong on the pull request.
    if let Some(pull_request) = pull_request.filter(|pull_request| pull_request.head == head.to_string())
        && let Err(error) = forge::github::post_review(&pull_request, &report.findings)
    {
        notify(&format!("the review was not posted, and the verdict stands: {error:#}"));
    }
    if let Some(first) = proposal.change.unreadable.first() {
        bail!(
            "part of the change was not checked: {}: {}\nFetch, convert or split what is listed as skipped, and check again.",
            first.path,
            first.reason
        );
    }
    let fails = report.findings.iter().any(|finding| settings.fail_on.fails(finding.level));
    Ok(if fails { Outcome::Failed } else { Outcome::Passed })
}

/// The merge base, which a repository without commits lacks, and the head.
fn revisions(settings: &Check, event: Option<&Event>, repository: &Repository) -> Result<(Option<Oid>, Head)> {
    let event = event.filter(|_| !settings.staged);
    let head = match settings.head.as_ref().or(event.map(|event| &event.head)) {
        Some(revision) => Head::Commit(repository.commit(revision)?),
        None if settings.staged => Head::Staged,
        None => Head::WorkTree,
    };
    let tip = match (head, &settings.base) {
        (Head::Commit(commit), _) => Some(commit),
        (_, Some(_)) => Some(repository.commit("HEAD")?),
        (_, None) => repository.current_commit()?,
    };
    let Some(tip) = tip else { return Ok((None, head)) };
    let from_event = event.and_then(|event| event.bases.iter().find_or_last(|base| repository.commit(base).is_ok()));
    let base = match settings.base.as_ref().or(from_event) {
        Some(base) => base.clone(),
        None if settings.staged => "HEAD".into(),
        None => repository.default_branch()?,
    };
    Ok((Some(repository.merge_base(&base, tip)?), head))
}

fn render(report: &Report, format: Format, settings: &Check) -> String {
    match format {
        Format::Text => report::text::render(report, settings.notes),
        Format::Json => report::json::render(report),
    }
}

fn write_report(path: &Path, report: &str) -> Result<()> {
    std::fs::write(path, anstream::adapter::strip_str(report).to_string()).map_err(|error| {
        anyhow!(
            "cannot write the report {}: {error}\nCreate its folder, or give --report another path.",
            path.display()
        )
    })
}

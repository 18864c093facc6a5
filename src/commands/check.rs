//! `clonegate check`: the whole path, from two revisions to a verdict.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use itertools::Itertools;

use super::{Outcome, deliver, fetched, load_model, notify, open_repository, print, print_to};
use crate::gate::Proposal;
use crate::git::{Head, Oid, Repository};
use crate::report::markdown::Links;
use crate::report::{self, Report};
use crate::rules::MAX_ANCESTORS;
use crate::settings::{Check, CheckFormat, GitAccess, Job, Revisions};

/// History, then its trees, then its files, then those under their earlier names.
const MAX_FETCHES: usize = 4;

pub fn run(settings: &Check) -> Result<Outcome> {
    let job = Job::from_environment()?;
    let report = judge(settings, job.as_ref())?;

    let links = Links::new(job.as_ref(), &report.stats.head);
    match settings.format {
        CheckFormat::Text => print(&report::text::render(&report, settings.notes))?,
        format => print_to(std::io::stdout().lock(), &render(&report, format, &links, settings))?,
    }
    for (format, path) in &settings.reports {
        write_report(path, &render(&report, *format, &links, settings))?;
    }
    if let Some(job) = &job {
        deliver::run(&report, &links, job, settings);
    }
    if let Some(first) = report.unchecked.first() {
        bail!(
            "part of the change was not checked: {}: {}\nFetch, convert or split what is listed as skipped, and check again.",
            first.path,
            first.reason
        );
    }
    let fails = report.findings.iter().any(|finding| settings.fail_on.fails(finding.level));
    Ok(if fails { Outcome::Failed } else { Outcome::Passed })
}

/// Judges again whenever the rules wanted something that the clone lacked, and it could be fetched.
fn judge(settings: &Check, job: Option<&Job>) -> Result<Report> {
    let (mut repository, cache) = open_repository(&settings.repository)?;
    let no_access = GitAccess::default();
    let access = job.map_or(&no_access, |job| &job.git);
    let (base, head) = match job.and_then(|job| revisions_in_ci(settings, job)) {
        Some(revisions) => repository.locate(&revisions, access).map(|(base, head)| (base, Head::Commit(head)))?,
        None => revisions(settings, &repository)?,
    };
    fetched(repository.fetch_files(access, &base.into_iter().chain(head.commit()).collect_vec()));

    // Starting the engine takes about as long as reading the change.
    let (model, proposal) = std::thread::scope(|scope| {
        let loading = scope.spawn(|| load_model(&settings.model));
        let proposal = Proposal::read(&repository, base, head);
        (loading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), proposal)
    });
    let model = model?;
    let mut report = { proposal? }.judge(&model, &cache, notify)?;

    // Only a job's clone is ours to deepen.
    let mut may_deepen = base.filter(|_| job.is_some());
    for _ in 0..MAX_FETCHES {
        let has_more = match may_deepen.take_if(|_| report.stats.history_cut_after.is_some()) {
            Some(base) => {
                repository.fetch_commits(access, &[base.to_string()], MAX_ANCESTORS as u32 + 1).map(|()| true)
            }
            None => repository.fetch_missed(access),
        };
        if fetched(has_more) != Some(true) {
            break;
        }
        report = Proposal::read(&repository, base, head)?.judge(&model, &cache, notify)?;
    }
    Ok(report)
}

/// What the job names, unless the command line names something else.
fn revisions_in_ci(settings: &Check, job: &Job) -> Option<Revisions> {
    let mut revisions = job.revisions.clone().filter(|_| !settings.staged)?;
    if let Some(head) = &settings.head {
        revisions.head.clone_from(head);
    }
    if let Some(base) = &settings.base {
        (revisions.bases, revisions.test_merge) = (vec![base.clone()], None);
    }
    Some(revisions)
}

/// The merge base, which a repository without commits lacks, and the head.
fn revisions(settings: &Check, repository: &Repository) -> Result<(Option<Oid>, Head)> {
    let head = match &settings.head {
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
    let base = match &settings.base {
        Some(base) => base.clone(),
        None if settings.staged => "HEAD".into(),
        None => repository.default_branch()?,
    };
    Ok((Some(repository.merge_base(&base, tip)?), head))
}

/// Without colours. A patch is in its files' own bytes.
fn render(report: &Report, format: CheckFormat, links: &Links, settings: &Check) -> Vec<u8> {
    match format {
        CheckFormat::Text => {
            anstream::adapter::strip_str(&report::text::render(report, settings.notes)).to_string().into()
        }
        CheckFormat::Json => report::json::render(report).into(),
        CheckFormat::Markdown => report::summary::render(report, links).into(),
        CheckFormat::Sarif => report::sarif::render(report).into(),
        CheckFormat::Codequality => report::codequality::render(report).into(),
        CheckFormat::Patch => report::patch::render(report),
    }
}

fn write_report(path: &Path, report: &[u8]) -> Result<()> {
    std::fs::write(path, report).map_err(|error| {
        anyhow!(
            "cannot write the report {}: {error}\nCreate its folder, or give --report another path.",
            path.display()
        )
    })
}

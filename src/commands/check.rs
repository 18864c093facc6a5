//! `clonegate check`: the whole path, from two revisions to a verdict.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use bstr::ByteSlice;
use itertools::Itertools;

use super::{Outcome, config, deliver, fetched, load_model, notify, open_repository, print, print_to};
use crate::finding::unchecked_id;
use crate::gate::{Proposal, Sides};
use crate::git::{Head, Oid, Repository};
use crate::report::markdown::Links;
use crate::report::{self, Report};
use crate::rules::MAX_ANCESTORS;
use crate::settings::{CONFIG_FILE, Check, CheckFormat, FailOn, GitAccess, Job, Mode, Revisions};
use crate::snapshot::{Skipped, Unreadable};

/// History, then its trees, then its files, then those under their earlier names.
const MAX_FETCHES: usize = 4;

pub(super) struct Judged {
    pub report: Report,
    pub gaps: Gaps,
    /// As the flag has it, unless the mode or a label lets everything pass.
    pub fail_on: FailOn,
    pub max_comments: usize,
}

/// What the rules wanted, and a job's clone still lacks after fetching.
#[derive(Default)]
pub(super) struct Gaps {
    /// Files of the head, any of which may hold the original of a copy.
    files: Vec<Skipped>,
    pub in_history: bool,
}

pub fn run(settings: &Check) -> Result<Outcome> {
    let job = Job::from_environment()?;
    let mut judged = judge(settings, job.as_ref())?;
    let unreadable = judged.report.unchecked.first().cloned();
    for list in [&mut judged.report.skipped, &mut judged.report.unchecked] {
        *list = list.iter().chain(&judged.gaps.files).cloned().sorted().dedup().collect();
    }

    let Judged { report, gaps, fail_on, .. } = &judged;
    report.notices.iter().for_each(|notice| notify(notice));
    let links = Links::new(job.as_ref(), &report.stats.head);
    match settings.format {
        CheckFormat::Text => print(&report::text::render(report, settings.notes))?,
        format => print_to(std::io::stdout().lock(), &render(report, format, &links, settings))?,
    }
    for (format, path) in &settings.reports {
        write_report(path, &render(report, *format, &links, settings))?;
    }
    if let Some(job) = &job {
        deliver::run(&judged, &links, job, settings);
    }
    if let Some(Skipped { path, reason }) = unreadable {
        bail!(
            "part of the change was not checked: {path}: {reason}\n\
             Fetch, convert or split what is listed as skipped, or exclude it in {CONFIG_FILE}.\n\
             To let this file pass unchecked, run `clonegate accept {} --reason TEXT`.",
            unchecked_id(&path)
        );
    }
    let fails = report.findings.iter().any(|finding| fail_on.fails(finding.level));
    // A finding stands whatever else is missing, but a pass does not.
    if let Some(first) = gaps.files.first().filter(|_| !fails) {
        bail!(
            "the change was not compared with all files: {} could not be fetched\n\
             Run the job again, let it read the repository, or check out all files.",
            first.path
        );
    }
    Ok(if fails { Outcome::Failed } else { Outcome::Passed })
}

/// Judges again whenever the rules wanted something that the clone lacked, and it could be fetched.
fn judge(settings: &Check, job: Option<&Job>) -> Result<Judged> {
    let (mut repository, cache) = open_repository(&settings.repository)?;
    let no_access = GitAccess::default();
    let access = job.map_or(&no_access, |job| &job.git);
    let mut sides = match job.and_then(|job| revisions_in_ci(settings, job)) {
        Some(revisions) => sides_in_ci(&mut repository, revisions, access)?,
        None => local_sides(&repository, settings.base.as_deref(), settings.head.as_deref(), settings.staged)?,
    };
    if let Some(revision) = &settings.trust {
        sides.trusted = Some(repository.commit(revision)?);
    }
    let Sides { base, head, .. } = sides;
    let steering = config::steering(&mut repository, settings.repository.config.as_deref(), sides, access)?;
    fetched(repository.fetch_files(access, &base.into_iter().chain(head.commit()).collect_vec()));

    // Starting the engine takes about as long as reading the change.
    let (model, proposal) = std::thread::scope(|scope| {
        let loading = scope.spawn(|| load_model(&settings.model));
        let proposal = Proposal::read(&repository, sides, &steering);
        (loading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), proposal)
    });
    let model = model?;
    let mut report = { proposal? }.judge(&model, &cache, notify)?;

    // Only a job's clone is ours to deepen.
    let mut may_deepen = base.filter(|_| job.is_some());
    for _ in 0..MAX_FETCHES {
        let deepen =
            |base: Oid| fetched(repository.fetch_commits(access, &[base.to_string()], MAX_ANCESTORS as u32 + 1));
        let is_deeper = may_deepen.take_if(|_| report.stats.history_cut_after.is_some()).and_then(deepen).is_some();
        if !is_deeper && fetched(repository.fetch_missed(access)) != Some(true) {
            break;
        }
        report = Proposal::read(&repository, sides, &steering)?.judge(&model, &cache, notify)?;
    }
    let gaps = if job.is_some() { gaps(&repository, head, &report)? } else { Gaps::default() };

    let config = steering.config;
    report.steered.waived_by = config.waiver_label.filter(|label| job.is_some_and(|job| job.has_label(label)));
    let is_enforced = config.mode == Mode::Block && report.steered.waived_by.is_none();
    let fail_on = if is_enforced { settings.fail_on } else { FailOn::Never };
    Ok(Judged { report, gaps, fail_on, max_comments: config.max_comments })
}

/// The report's skipped files would not tell: a cached index knows files that the clone lacks.
fn gaps(repository: &Repository, head: Head, report: &Report) -> Result<Gaps> {
    let unfetched = repository.unfetched();
    let commit = if unfetched.is_empty() { None } else { head.commit().or(repository.current_commit()?) };
    let mut files = commit.map(|commit| repository.files(commit)).transpose()?.unwrap_or_default();
    files.retain(|file| unfetched.contains(&file.blob));
    Ok(Gaps {
        files: files.iter().map(|file| Skipped::new(file.path.as_bstr(), Unreadable::Absent)).collect(),
        in_history: report.stats.history_cut_after.is_some() || !unfetched.is_empty(),
    })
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

/// The target is fetched first, since a later shallow fetch could hide the merge base again.
fn sides_in_ci(repository: &mut Repository, mut revisions: Revisions, access: &GitAccess) -> Result<Sides> {
    let target = repository.target_tip(&mut revisions, access);
    let (base, head) = repository.locate(&revisions, access)?;
    if target.is_none() && !revisions.targets.is_empty() {
        notify("the target branch could not be fetched, so the config is that of the merge base");
    }
    Ok(Sides { trusted: target.or(base), base, head: Head::Commit(head) })
}

/// What the flags `--base`, `--head` and `--staged` name.
pub(super) fn local_sides(
    repository: &Repository,
    base: Option<&str>,
    head: Option<&str>,
    staged: bool,
) -> Result<Sides> {
    let head = match head {
        Some(revision) => Head::Commit(repository.commit(revision)?),
        None if staged => Head::Staged,
        None => Head::WorkTree,
    };
    let tip = match (head, base) {
        (Head::Commit(commit), _) => Some(commit),
        (_, Some(_)) => Some(repository.commit("HEAD")?),
        (_, None) => repository.current_commit()?,
    };
    let Some(tip) = tip else { return Ok(Sides::only(head)) };
    let base = match base {
        Some(base) => base.into(),
        None if staged => "HEAD".into(),
        None => repository.default_branch()?,
    };
    Ok(Sides { trusted: None, base: Some(repository.merge_base(&base, tip)?), head })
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
        CheckFormat::Html => report::html::check::render(report).into(),
    }
}

pub(super) fn write_report(path: &Path, report: &[u8]) -> Result<()> {
    std::fs::write(path, report).map_err(|error| {
        anyhow!(
            "cannot write the report {}: {error}\nCreate its folder, or give --report another path.",
            path.display()
        )
    })
}

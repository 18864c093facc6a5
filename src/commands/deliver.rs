//! Takes a report to where a CI job's readers look: comments or else annotations, the job's summary, and its outputs.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use itertools::Itertools;

use super::check::Judged;
use super::{notify, print};
use crate::finding::{Finding, Level};
use crate::forge::{Delivery, Undelivered};
use crate::report::markdown::Links;
use crate::report::{annotations, summary};
use crate::settings::{Check, CheckFormat, Job, Mode};

/// GitHub drops a step's summary whole if it is over 1 MiB.
const MAX_SUMMARY_BYTES: usize = 1_000_000;

/// Whatever goes wrong here is told in the log, and leaves the verdict alone.
pub fn run(judged: &Judged, links: &Links, job: &Job, settings: &Check) {
    let report = &judged.report;
    if let Some(path) = &job.summary_file {
        append(path, &summary::abridged(report, links, |_| false, MAX_SUMMARY_BYTES));
    }
    if let Some(path) = &job.output_file {
        append(path, &format!("errors={}\nwarnings={}\n", report.count(Level::Error), report.count(Level::Warning)));
    }
    if report.steered.mode == Mode::Observe {
        return;
    }
    // An annotation beside a comment would say the same thing twice.
    let without_comment = comment(judged, links, job, settings);
    if job.has_annotations {
        // The runner reads both streams, and standard output may be piped to a program.
        let commands = annotations::render(&without_comment);
        match settings.format {
            CheckFormat::Text => print(&commands).ok(),
            _ => std::io::stderr().write_all(commands.as_bytes()).ok(),
        };
    }
}

/// Returns the findings that did not reach the pull request.
fn comment<'a>(judged: &'a Judged, links: &Links, job: &Job, settings: &Check) -> Vec<&'a Finding> {
    let report = &judged.report;
    let (options, all) = (&settings.comments, report.posted().collect_vec());
    // The lines of any other revision would be wrong on the pull request.
    let is_its_head = job.revisions.as_ref().is_some_and(|revisions| revisions.head == report.stats.head);
    let Some(review) = job.review.as_ref().filter(|_| is_its_head && !options.no_comments) else {
        if job.lacks_token && !options.no_comments && !all.is_empty() {
            notify(&format!("no comments were written, since {} is not set", job.platform.token_variable()));
        }
        return all;
    };
    let delivery = Delivery {
        platform: job.platform,
        review,
        report,
        lacks_history: judged.gaps.in_history,
        max_threads: judged.max_comments,
        links,
        key: options.comment_key.as_deref().filter(|key| !key.is_empty()).unwrap_or(&job.name),
        fail_on: judged.fail_on,
        timeout: Duration::from_secs(options.forge_timeout.into()),
        second: Duration::from_millis(options.forge_second.into()),
    };
    let Err(Undelivered { findings, cause }) = delivery.run() else { return Vec::new() };
    let places = findings.iter().map(|finding| format!("{}:{}", finding.location.path, finding.location.line));
    let lost = match findings.is_empty() {
        true => "any changes to the summary and to earlier comments".into(),
        false => format!("the summary, and the comments on {}", places.format(", ")),
    };
    notify(&format!("not delivered to {}: {lost}", job.platform.name()));
    notify(&format!("{cause:#}. The verdict stands."));
    findings
}

fn append(path: &Path, text: &str) {
    let file = std::fs::OpenOptions::new().append(true).create(true).open(path);
    if let Err(error) = file.and_then(|mut file| file.write_all(text.as_bytes())) {
        notify(&format!("not delivered to {}: {error}", path.display()));
    }
}

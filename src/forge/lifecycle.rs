//! The life cycle of comments, for both forges: read what is there, then write only what differs.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use itertools::Itertools;

use super::api::{Answer, Dispensable, Failure, if_allowed};
use super::marker::{Key, Marker, SUMMARY, subject_of};
use super::{Anchor, Comment, Delivery, Draft, Forge};
use crate::finding::{Finding, Rule};
use crate::report::markdown::{self, Position};
use crate::report::summary;

/// GitHub refuses a body of more than 65,536 characters.
const MAX_BODY_BYTES: usize = 60_000;

pub struct Reconciler<'a> {
    delivery: &'a Delivery<'a, 'a>,
    key: Key,
    /// Errors first.
    findings: Vec<&'a Finding>,
    /// The subjects that are known to have an open thread.
    threaded: BTreeSet<String>,
    /// The subjects whose threads the forge did not take.
    rejected: BTreeSet<String>,
    /// The comments that this run has set out to close.
    closed: BTreeSet<u64>,
    /// Without the forge's diff there are no anchors, and the summary has the findings.
    diff: Dispensable,
}

impl<'a> Reconciler<'a> {
    pub fn new(delivery: &'a Delivery<'a, 'a>) -> Self {
        let (key, findings) = (Key::new(delivery.key), delivery.report.posted().collect());
        Self {
            delivery,
            key,
            findings,
            threaded: BTreeSet::new(),
            rejected: BTreeSet::new(),
            closed: BTreeSet::new(),
            diff: Dispensable::default(),
        }
    }

    /// It can be stopped anywhere and run again.
    pub async fn reconcile(&mut self, forge: &mut impl Forge) -> Answer<()> {
        let (comments, doubles) = without_doubles(forge.own_comments(self.key, self.head()).await?);
        if comments.is_empty() && !self.delivery.report.concerns_reviewer() {
            return Ok(());
        }
        let (summaries, threads): (Vec<_>, Vec<_>) = comments.iter().partition(|comment| comment.marker.is_summary());
        let inline = self.inline_findings(forge).await?;
        let finding_of = |thread: &Comment| inline.iter().find(|finding| subject_of(finding) == thread.marker.subject);
        let kept = threads.iter().filter(|thread| finding_of(thread).is_some());
        self.threaded = kept.map(|thread| thread.marker.subject.clone()).collect();
        let drafts = self.drafts(forge, &inline).await?;

        if forge.head().await? != self.head() {
            return Err(Failure::Refused("a newer commit has been pushed, and its run will comment".into()));
        }
        self.open(forge, drafts).await?;
        for thread in threads {
            match finding_of(thread) {
                Some(finding) => self.update(forge, thread, finding).await?,
                None => self.close(forge, thread).await?,
            }
        }
        for double in &doubles {
            forge.delete(double).await?;
        }
        self.summarise(forge, summaries.first().copied()).await
    }

    /// Where an open thread blocks the merge, only what fails the gate may have one.
    async fn inline_findings(&self, forge: &impl Forge) -> Answer<Vec<&'a Finding>> {
        let fails = |finding: &&Finding| self.delivery.fail_on.fails(finding.level);
        if self.findings.iter().all(fails) || !forge.threads_block_merging().await? {
            return Ok(self.findings.clone());
        }
        Ok(self.findings.iter().copied().filter(fails).collect())
    }

    async fn drafts(&self, forge: &impl Forge, inline: &[&Finding]) -> Answer<Vec<(String, Draft)>> {
        let is_new = |finding: &&&Finding| !self.has_thread(finding) && !self.rejected.contains(&subject_of(finding));
        let (new, room) =
            (inline.iter().filter(is_new).collect_vec(), self.delivery.max_threads.saturating_sub(self.threaded.len()));
        if new.is_empty() || room == 0 {
            return Ok(Vec::new());
        }
        let paths = new.iter().map(|finding| &*finding.location.path).unique().collect_vec();
        let files = self.diff.take(forge.changed_files(&paths).await)?.unwrap_or_default();
        let draft = |finding: &&Finding| {
            let anchor = Anchor::of(finding, &files, self.delivery.platform)?;
            let (marker, text) = self.thread_text(finding, Some(&anchor.lines));
            let body = self.key.body(&marker, &text);
            (body.len() <= MAX_BODY_BYTES).then_some((marker.subject, Draft { anchor, body }))
        };
        Ok(new.into_iter().filter_map(draft).take(room).collect())
    }

    async fn open<F: Forge>(&mut self, forge: &mut F, drafts: Vec<(String, Draft)>) -> Answer<()> {
        let (subjects, drafts): (Vec<_>, Vec<_>) = drafts.into_iter().unzip();
        for (subjects, drafts) in subjects.chunks(F::THREADS_AT_ONCE).zip(drafts.chunks(F::THREADS_AT_ONCE)) {
            match forge.open_threads(self.head(), drafts).await {
                Ok(()) => self.threaded.extend(subjects.iter().cloned()),
                // The summary has them instead.
                Err(Failure::Invalid(_)) => self.rejected.extend(subjects.iter().cloned()),
                Err(failure) => return Err(failure),
            }
        }
        Ok(())
    }

    /// A thread that we closed is opened again. One that a person resolved stays resolved.
    async fn update(&mut self, forge: &impl Forge, thread: &Comment, finding: &Finding) -> Answer<()> {
        let (mut marker, text) = self.thread_text(finding, thread.lines.as_ref());
        if thread.marker.is_ours_to_reopen() && !set_resolved(forge, thread, false).await? {
            // The thread may be folded away, so the summary has the finding too.
            self.threaded.remove(&thread.marker.subject);
            marker = marker.returned();
        }
        let body = self.key.body(&marker, &text);
        if marker == thread.marker || body.len() > MAX_BODY_BYTES { Ok(()) } else { forge.edit(thread, &body).await }
    }

    /// The edit comes first, so that a thread which we resolved is never taken for one that a person did.
    async fn close(&mut self, forge: &impl Forge, thread: &Comment) -> Answer<()> {
        let (report, subject) = (self.delivery.report, &thread.marker.subject);
        let is_found = self.findings.iter().any(|finding| subject_of(finding) == *subject);
        let lacks_history = self.delivery.lacks_history && subject.starts_with(Rule::CopiedBug.name());
        if !is_found && (lacks_history || !report.unchecked.is_empty()) {
            return Ok(());
        }
        if !thread.marker.is_closed() {
            let reason = match is_found {
                true => "**This does not fail the gate**, so it has moved to the summary.".into(),
                false => format!("**No longer found**, as of {}.", self.delivery.links.commit(self.head())),
            };
            // After the marker come the title and the message. A patch would be out of date.
            let quoted = thread.body.lines().filter(|line| !line.trim().is_empty()).skip(1).take(2);
            let text = format!("{reason}\n\n{}", quoted.map(|line| format!("> {line}")).join("\n>\n"));
            self.closed.insert(thread.id);
            forge.edit(thread, &self.key.body(&thread.marker.closed(), &text)).await?;
        }
        // An earlier run may have stopped halfway. But people who are talking may have reopened it themselves.
        let is_unfinished = !thread.is_answered && thread.resolution.as_ref().is_some_and(|known| known.can_resolve);
        if self.closed.contains(&thread.id) || is_unfinished {
            set_resolved(forge, thread, true).await?;
        }
        Ok(())
    }

    async fn summarise(&self, forge: &impl Forge, posted: Option<&Comment>) -> Answer<()> {
        let Delivery { report, links, .. } = self.delivery;
        let text = summary::abridged(report, links, |finding| self.has_thread(finding), MAX_BODY_BYTES);
        let marker = Marker::new(SUMMARY, &text, self.head());
        match posted {
            Some(posted) if posted.marker != marker => forge.edit(posted, &self.key.body(&marker, &text)).await,
            None if report.concerns_reviewer() => forge.add_summary(&self.key.body(&marker, &text)).await,
            _ => Ok(()),
        }
    }

    fn thread_text(&self, finding: &Finding, lines: Option<&RangeInclusive<u32>>) -> (Marker, String) {
        let position = lines.map(|lines| Position { platform: self.delivery.platform, lines });
        let text = markdown::comment(finding, self.delivery.links, position);
        (Marker::new(&subject_of(finding), &text, self.head()), text)
    }

    pub fn has_thread(&self, finding: &Finding) -> bool {
        self.threaded.contains(&subject_of(finding))
    }

    fn head(&self) -> &'a str {
        &self.delivery.report.stats.head
    }
}

/// Tells whether it worked. GitHub lets only a token with `contents: write` do this.
async fn set_resolved(forge: &impl Forge, thread: &Comment, is_resolved: bool) -> Answer<bool> {
    let Some(known) = &thread.resolution else { return Ok(false) };
    Ok(known.is_resolved == is_resolved || if_allowed(forge.set_resolved(&known.id, is_resolved).await)?.is_some())
}

/// Two runs at once, or a write that was stored long after it timed out, can say one thing twice. The second
/// list has the spare comments. One that was answered is never among them.
fn without_doubles(mut comments: Vec<Comment>) -> (Vec<Comment>, Vec<Comment>) {
    comments.sort_by_key(|comment| !comment.is_answered);
    let mut seen = BTreeSet::new();
    comments.into_iter().partition(|comment| seen.insert(comment.marker.subject.clone()) || comment.is_answered)
}

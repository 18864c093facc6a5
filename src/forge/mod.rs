//! Delivers findings to a forge. This is the only asynchronous code, and it never changes a verdict.

mod anchor;
mod api;
mod github;
mod gitlab;
mod lifecycle;
mod marker;

use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::{Result, anyhow};

use crate::finding::Finding;
use crate::report::Report;
use crate::report::markdown::Links;
use crate::settings::{FailOn, Platform, Review};
use anchor::{Anchor, ChangedFile};
use api::{Answer, Api, Failure};
use lifecycle::Reconciler;
use marker::{Key, Marker};

const ATTEMPTS: u32 = 5;

/// What to say, and where.
pub struct Delivery<'a, 'report> {
    pub platform: Platform,
    pub review: &'a Review,
    pub report: &'report Report,
    /// Whether `copied-bug` wanted commits, or files of theirs, that could not be fetched.
    pub lacks_history: bool,
    /// How many threads may be open at once.
    pub max_threads: usize,
    pub links: &'a Links,
    /// Names the job. It leaves comments with any other key alone.
    pub key: &'a str,
    pub fail_on: FailOn,
    /// Ends whatever request or wait is under way.
    pub timeout: Duration,
    /// The unit of every wait that is ours to choose. Only tests shorten it.
    pub second: Duration,
}

pub struct Undelivered<'a> {
    /// Those that are not known to have a comment. The summary is never known to be up to date.
    pub findings: Vec<&'a Finding>,
    pub cause: anyhow::Error,
}

/// All that the life cycle of comments needs of a forge. No method repeats a request.
trait Forge {
    /// How many threads one call of `open_threads` takes. They are stored all, or not at all.
    const THREADS_AT_ONCE: usize;

    /// The comments that the token's user wrote with this key, oldest first.
    async fn own_comments(&self, key: Key, head: &str) -> Answer<Vec<Comment>>;
    async fn threads_block_merging(&self) -> Answer<bool>;
    /// The forge's own diff, of at least those of the paths that it has.
    async fn changed_files(&self, paths: &[&str]) -> Answer<Vec<ChangedFile>>;
    /// The newest commit of the pull request.
    async fn head(&mut self) -> Answer<String>;
    async fn open_threads(&mut self, head: &str, drafts: &[Draft]) -> Answer<()>;
    async fn add_summary(&self, body: &str) -> Answer<()>;
    async fn edit(&self, comment: &Comment, body: &str) -> Answer<()>;
    async fn delete(&self, comment: &Comment) -> Answer<()>;
    async fn set_resolved(&self, thread: &str, is_resolved: bool) -> Answer<()>;
}

/// A summary, or the first comment of a thread.
struct Comment {
    id: u64,
    marker: Marker,
    body: String,
    /// `None` if the forge did not say.
    resolution: Option<Resolution>,
    /// Where the thread stands now. `None` if it is outdated.
    lines: Option<RangeInclusive<u32>>,
    is_answered: bool,
}

struct Resolution {
    /// The thread's.
    id: String,
    is_resolved: bool,
    /// The forge's word on the token, which only trying confirms.
    can_resolve: bool,
}

struct Draft {
    anchor: Anchor,
    body: String,
}

impl<'report> Delivery<'_, 'report> {
    /// Makes the comments of the pull request agree with the report.
    pub fn run(&self) -> Result<(), Undelivered<'report>> {
        let mut reconciler = Reconciler::new(self);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let outcome = runtime.map_err(anyhow::Error::from).and_then(|runtime| {
            let outcome = runtime.block_on(async {
                let api = Api::new(self.platform, self.review, self.second)?;
                match self.platform {
                    Platform::GitHub => self.persist(&mut reconciler, github::GitHub::new(&api, self.review)).await,
                    Platform::GitLab => self.persist(&mut reconciler, gitlab::GitLab::new(&api, self.review)).await,
                }
            });
            // A name look-up that hangs would otherwise hold the process.
            runtime.shutdown_background();
            outcome
        });
        outcome.map_err(|cause| Undelivered {
            findings: self.report.posted().filter(|finding| !reconciler.has_thread(finding)).collect(),
            cause,
        })
    }

    /// A write that failed may have been stored. So nothing is sent again: each attempt starts by reading.
    async fn persist(&self, reconciler: &mut Reconciler<'_>, mut forge: impl Forge) -> Result<()> {
        let deadline = tokio::time::Instant::now() + self.timeout;
        let mut attempt = 0;
        loop {
            attempt += 1;
            let outcome = tokio::time::timeout_at(deadline, reconciler.reconcile(&mut forge)).await;
            match outcome.map_err(|_| anyhow!("it took more than {} seconds", self.timeout.as_secs()))? {
                Ok(()) => return Ok(()),
                Err(Failure::Passing { cause, wait }) => {
                    let wait = wait.max(self.second * (1 << (attempt - 1)));
                    if attempt == ATTEMPTS || wait >= deadline.duration_since(tokio::time::Instant::now()) {
                        return Err(anyhow!(cause));
                    }
                    tokio::time::sleep(wait).await;
                }
                Err(Failure::Refused(cause) | Failure::Invalid(cause)) => return Err(anyhow!(cause)),
            }
        }
    }
}

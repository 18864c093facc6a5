//! One review with inline comments: <https://docs.github.com/rest/pulls/reviews>.

use std::time::Duration;

use anyhow::{Result, anyhow};
use itertools::Itertools;
use octocrab::Octocrab;
use octocrab::service::middleware::retry::RetryConfig;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::finding::{Finding, Level, Place};
use crate::report::markdown;
use crate::settings::PullRequest;

const MAX_INLINE_COMMENTS: usize = 30;
/// GitHub refuses a body of more than 65,536 characters.
const MAX_BODY_BYTES: usize = 60_000;
const PAGE_SIZE: usize = 100;
const DEADLINE: Duration = Duration::from_secs(60);
const PATH_ESCAPES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// Posts the errors and warnings that the pull request does not have yet. With none, it sends nothing.
pub fn post_review(pull_request: &PullRequest, findings: &[Finding]) -> Result<()> {
    let findings = findings.iter().filter(|finding| finding.level > Level::Note).collect_vec();
    if findings.is_empty() {
        return Ok(());
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let posted = runtime.block_on(async {
        tokio::time::timeout(DEADLINE, async { Reviewer::new(pull_request)?.post(findings).await }).await
    });
    posted.map_err(|_| anyhow!("GitHub did not answer within {} seconds", DEADLINE.as_secs()))?.map_err(|error| {
        match error {
            octocrab::Error::GitHub { source, .. } if source.status_code == 403 => {
                anyhow!(
                    "GitHub answered 403: {}. A review needs `pull-requests: write`, which a fork's job lacks",
                    source.message
                )
            }
            octocrab::Error::GitHub { source, .. } => {
                anyhow!("GitHub answered {}: {}", source.status_code.as_u16(), source.message)
            }
            // octocrab's own wording would add a backtrace.
            other => anyhow!("{}", anyhow::Error::from(other).root_cause()),
        }
    })
}

struct Reviewer<'a> {
    client: Octocrab,
    pull_request: &'a PullRequest,
    route: String,
}

impl<'a> Reviewer<'a> {
    fn new(pull_request: &'a PullRequest) -> octocrab::Result<Self> {
        let client = Octocrab::builder()
            .base_uri(pull_request.api_url.as_str())?
            .personal_token(pull_request.token.clone())
            // The default resends a POST after a 502, which GitHub can send for a review that it stored.
            .add_retry_config(RetryConfig::None)
            .build()?;
        Ok(Self {
            client,
            pull_request,
            route: format!("/repos/{}/pulls/{}", pull_request.repository, pull_request.number),
        })
    }

    async fn post(&self, mut findings: Vec<&Finding>) -> octocrab::Result<()> {
        let posted = [self.own_bodies("comments").await?, self.own_bodies("reviews").await?].concat();
        findings.retain(|finding| !posted.iter().flat_map(|body| body.lines()).contains(&*marker(finding)));
        if findings.is_empty() {
            return Ok(());
        }
        match self.submit(&findings, MAX_INLINE_COMMENTS).await {
            // GitHub's diff can differ from ours, and one line outside it loses the whole review.
            Err(octocrab::Error::GitHub { source, .. }) if source.status_code == 422 => self.submit(&findings, 0).await,
            result => result,
        }
    }

    /// Anyone can paste a marker, so only a bot's comments count, and those of the token's own user.
    async fn own_bodies(&self, collection: &str) -> octocrab::Result<Vec<String>> {
        let mut marked = Vec::new();
        for page in 1.. {
            let route = format!("{}/{collection}?per_page={PAGE_SIZE}&page={page}", self.route);
            let items: Vec<Value> = self.client.get(route, None::<&()>).await?;
            let is_last = items.len() < PAGE_SIZE;
            marked.extend(
                items.into_iter().filter(|item| item["body"].as_str().is_some_and(|body| body.contains(MARKER))),
            );
            if is_last {
                break;
            }
        }
        let is_bot = |item: &Value| item["user"]["type"] == "Bot";
        // A workflow's token has no user, and is refused here.
        let user: Option<Value> =
            if marked.iter().all(is_bot) { None } else { self.client.get("/user", None::<&()>).await.ok() };
        marked.retain(|item| is_bot(item) || user.as_ref().is_some_and(|user| user["login"] == item["user"]["login"]));
        Ok(marked.iter().filter_map(|item| item["body"].as_str()).map(String::from).collect())
    }

    async fn submit(&self, findings: &[&Finding], most_inline: usize) -> octocrab::Result<()> {
        let (mut comments, mut left_out) = (Vec::new(), 0);
        let plural = if findings.len() == 1 { "" } else { "s" };
        let mut body = format!("**clonegate** found duplicated code in {} place{plural}.", findings.len());
        for finding in findings {
            let text = format!("{}\n\n{}", markdown::comment(finding, |place| self.permalink(place)), marker(finding));
            let place = &finding.location;
            if finding.is_on_added_line && comments.len() < most_inline && text.len() <= MAX_BODY_BYTES {
                comments.push(json!({"path": place.path, "line": place.line, "side": "RIGHT", "body": text}));
            } else if body.len() + text.len() <= MAX_BODY_BYTES {
                body += &format!("\n\n---\n\n{}\n\n{text}", self.permalink(place));
            } else {
                left_out += 1;
            }
        }
        if left_out > 0 {
            body += &format!("\n\n---\n\nThe job's log has {left_out} more.");
        }
        let review =
            json!({"commit_id": self.pull_request.head, "event": "COMMENT", "body": body, "comments": comments});
        self.client.post::<_, Value>(format!("{}/reviews", self.route), Some(&review)).await.map(drop)
    }

    fn permalink(&self, place: &Place) -> String {
        let PullRequest { server_url, repository, head, .. } = self.pull_request;
        let path = utf8_percent_encode(&place.path, PATH_ESCAPES);
        format!("{server_url}/{repository}/blob/{head}/{path}#L{}-L{}", place.region.start(), place.region.end())
    }
}

const MARKER: &str = "<!-- clonegate:";

fn marker(finding: &Finding) -> String {
    format!("{MARKER}{} -->", finding.id)
}

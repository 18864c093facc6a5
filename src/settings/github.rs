//! What a GitHub Actions job says of the change that it runs for.

use anyhow::{Context, Result};
use serde_json::Value;

pub struct Event {
    /// Revisions that may name the base, the most reliable first. None means the default branch.
    pub bases: Vec<String>,
    pub head: String,
    /// Where to comment, if this is a pull request and the job has a token.
    pub pull_request: Option<PullRequest>,
}

/// It has no `Debug`, so that the token cannot reach a log.
pub struct PullRequest {
    pub api_url: String,
    pub server_url: String,
    /// `owner/name`.
    pub repository: String,
    pub number: u64,
    pub head: String,
    pub token: String,
}

impl Event {
    /// `None` outside GitHub Actions, and for events that name no change.
    pub fn from_environment() -> Result<Option<Self>> {
        let Some(path) = variable("GITHUB_EVENT_PATH") else { return Ok(None) };
        let payload =
            std::fs::read(&path).map_err(anyhow::Error::from).and_then(|json| Ok(serde_json::from_slice(&json)?));
        let payload: Value =
            payload.with_context(|| format!("cannot read the event that GITHUB_EVENT_PATH names, {path}"))?;
        // A push that creates or deletes a branch has a commit of all zeros.
        let text = |pointer| payload.pointer(pointer)?.as_str().filter(|text| text.bytes().any(|byte| byte != b'0'));

        let head = ["/pull_request/head/sha", "/merge_group/head_sha", "/after"].into_iter().find_map(text);
        let Some(head) = head.map(String::from) else { return Ok(None) };
        // A pull request's `base.sha` can be older than commits that its head has merged in.
        let target = text("/pull_request/base/ref").map(|branch| format!("refs/remotes/origin/{branch}"));
        let commit = ["/pull_request/base/sha", "/merge_group/base_sha", "/before"].into_iter().find_map(text);
        let pull_request = payload.get("pull_request").and_then(|pull_request| {
            Some(PullRequest {
                api_url: variable("GITHUB_API_URL").unwrap_or_else(|| "https://api.github.com".into()),
                server_url: variable("GITHUB_SERVER_URL").unwrap_or_else(|| "https://github.com".into()),
                repository: variable("GITHUB_REPOSITORY")?,
                number: pull_request.get("number").or(payload.get("number"))?.as_u64()?,
                head: head.clone(),
                token: variable("GITHUB_TOKEN")?,
            })
        });
        Ok(Some(Self { bases: target.into_iter().chain(commit.map(String::from)).collect(), head, pull_request }))
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

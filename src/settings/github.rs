//! A GitHub Actions job, from its variables and its event:
//! <https://docs.github.com/actions/reference/workflows-and-actions/variables>.

use std::path::PathBuf;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::Value;

use super::job::{GitAccess, Job, Platform, Review, Revisions, is_commit, on_origin, url, variable};

pub fn job() -> Result<Job> {
    let path = variable("GITHUB_EVENT_PATH").unwrap_or_default();
    let event = std::fs::read(&path).map_err(anyhow::Error::from).and_then(|json| Ok(serde_json::from_slice(&json)?));
    let event: Value = event.with_context(|| format!("cannot read the event that GITHUB_EVENT_PATH names, {path}"))?;
    let server_url = url("GITHUB_SERVER_URL").unwrap_or_else(|| "https://github.com".into());
    let login = Platform::GitHub.token().map(|token| ("x-access-token", token));
    let labels = event.pointer("/pull_request/labels").and_then(Value::as_array);
    Ok(Job {
        platform: Platform::GitHub,
        name: ["GITHUB_WORKFLOW", "GITHUB_JOB"].into_iter().filter_map(variable).join("/"),
        revisions: revisions(&event),
        labels: labels.into_iter().flatten().filter_map(|label| Some(label["name"].as_str()?.into())).collect(),
        project_url: variable("GITHUB_REPOSITORY").map(|repository| format!("{server_url}/{repository}")),
        git: GitAccess { server_url, login, certificate_authority: None },
        review: review(&event),
        lacks_token: event.get("pull_request").is_some() && Platform::GitHub.token().is_none(),
        has_annotations: variable("GITHUB_ACTIONS").is_some(),
        summary_file: variable("GITHUB_STEP_SUMMARY").map(PathBuf::from),
        output_file: variable("GITHUB_OUTPUT").map(PathBuf::from),
    })
}

fn revisions(event: &Value) -> Option<Revisions> {
    let text = |pointer| event.pointer(pointer).and_then(Value::as_str);
    let commit = |pointer| text(pointer).filter(|id| is_commit(id)).map(String::from);
    if let Some(head) = commit("/pull_request/head/sha") {
        // `base.sha` comes last, since it can be older than commits that the head has merged in.
        let bases = [text("/pull_request/base/ref").map(on_origin), commit("/pull_request/base/sha")];
        let (bases, test_merge) = (known_or_default(bases), variable("GITHUB_SHA").or_else(|| Some("HEAD".into())));
        return Some(Revisions { head, targets: bases.clone(), bases, test_merge });
    }
    if let Some(head) = commit("/merge_group/head_sha") {
        let bases = known_or_default([commit("/merge_group/base_sha")]);
        return Some(Revisions { head, targets: bases.clone(), bases, test_merge: None });
    }
    // A deleted branch has no head, and a scheduled or manual run has only the commit that it runs on.
    let head = if text("/after").is_some() { commit("/after") } else { variable("GITHUB_SHA") }?;
    let branch = text("/after").and(text("/ref")).and_then(|name| name.strip_prefix("refs/heads/"));
    Some(Revisions::of_push(head, commit("/before"), branch, text("/repository/default_branch")))
}

fn known_or_default(bases: impl IntoIterator<Item = Option<String>>) -> Vec<String> {
    bases.into_iter().flatten().pad_using(1, |_| on_origin("HEAD")).collect()
}

fn review(event: &Value) -> Option<Review> {
    let number = event.get("pull_request")?.get("number").or(event.get("number"))?.as_u64()?;
    let api_url = url("GITHUB_API_URL").unwrap_or_else(|| "https://api.github.com".into());
    // GitHub Enterprise Server has REST at /api/v3, and GraphQL at /api/graphql.
    let beside_rest = || Some(format!("{}/graphql", api_url.trim_end_matches("/v3")));
    Some(Review {
        graphql_url: url("GITHUB_GRAPHQL_URL").or_else(beside_rest),
        api_url,
        project: variable("GITHUB_REPOSITORY")?,
        number,
        token: Platform::GitHub.token()?,
        // This is how a self-hosted runner itself is told of a private authority.
        certificate_authority: variable("NODE_EXTRA_CA_CERTS").map(PathBuf::from),
    })
}

//! GitLab: <https://docs.gitlab.com/api/discussions/#merge-requests>.

use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::api::{Answer, Api, FULL_PAGE, Failure, if_allowed};
use super::{ChangedFile, Comment, Draft, Forge, Key, Resolution};
use crate::settings::Review;

/// Before 18.0, GitLab is reported to answer 500 to more: <https://gitlab.com/gitlab-org/gitlab/-/issues/427168>.
const DIFFS_PAGE: usize = 30;

pub struct GitLab<'a> {
    api: &'a Api<'a>,
    root: &'a str,
    project: String,
    request: String,
    /// The versions of the diff that are known so far.
    versions: Vec<Version>,
}

/// A merge request's `diff_refs`, or one of its versions.
#[derive(Deserialize, Serialize)]
struct Version {
    #[serde(alias = "base_commit_sha")]
    base_sha: Option<String>,
    #[serde(alias = "start_commit_sha")]
    start_sha: Option<String>,
    #[serde(alias = "head_commit_sha")]
    head_sha: Option<String>,
}

#[derive(Deserialize)]
struct Discussion {
    id: String,
    notes: Vec<Note>,
}

#[derive(Deserialize)]
struct Note {
    id: u64,
    body: String,
    author: Option<User>,
    system: Option<bool>,
    resolved: Option<bool>,
    position: Option<Position>,
}

#[derive(Deserialize, PartialEq)]
struct User {
    id: u64,
}

#[derive(Deserialize)]
struct Position {
    head_sha: Option<String>,
    new_line: Option<u32>,
}

impl<'a> GitLab<'a> {
    pub fn new(api: &'a Api, review: &'a Review) -> Self {
        let project = format!("{}/projects/{}", review.api_url, review.project);
        let request = format!("{project}/merge_requests/{}", review.number);
        Self { api, root: &review.api_url, project, request, versions: Vec::new() }
    }

    fn version(&self, head: &str) -> Option<&Version> {
        self.versions.iter().find(|version| version.head_sha.as_deref() == Some(head))
    }

    fn address(&self, comment: &Comment) -> String {
        match comment.resolution.as_ref().filter(|_| !comment.marker.is_summary()) {
            Some(thread) => format!("{}/discussions/{}/notes/{}", self.request, thread.id, comment.id),
            None => format!("{}/notes/{}", self.request, comment.id),
        }
    }
}

impl Forge for GitLab<'_> {
    const THREADS_AT_ONCE: usize = 1;

    async fn own_comments(&self, key: Key, head: &str) -> Answer<Vec<Comment>> {
        let mut discussions: Vec<Discussion> =
            self.api.list(&format!("{}/discussions", self.request), FULL_PAGE, |_| false).await?;
        discussions.retain(|discussion| discussion.notes.first().is_some_and(|note| key.read(&note.body).is_some()));
        if discussions.is_empty() {
            return Ok(Vec::new());
        }
        // Anyone can paste a marker.
        let user: User = self.api.get(&format!("{}/user", self.root)).await?;
        let own = |discussion: Discussion| {
            let (note, replies) = discussion.notes.split_first()?;
            // GitLab moves a position to each new head, until its line changes.
            let position = note.position.as_ref().filter(|position| position.head_sha.as_deref() == Some(head));
            Some(Comment {
                id: note.id,
                marker: key.read(&note.body).filter(|_| note.author.as_ref() == Some(&user))?,
                body: note.body.clone(),
                lines: position.and_then(|position| position.new_line).map(|line| line..=line),
                is_answered: replies.iter().any(|reply| reply.system != Some(true)),
                resolution: Some(Resolution {
                    id: discussion.id,
                    is_resolved: note.resolved == Some(true),
                    can_resolve: true,
                }),
            })
        };
        Ok(discussions.into_iter().filter_map(own).collect())
    }

    /// Where the project does not say, they may.
    async fn threads_block_merging(&self) -> Answer<bool> {
        let project: Value = if_allowed(self.api.get(&self.project).await)?.unwrap_or_default();
        Ok(project["only_allow_merge_if_all_discussions_are_resolved"] != false)
    }

    async fn changed_files(&self, paths: &[&str]) -> Answer<Vec<ChangedFile>> {
        self.api
            .list(&format!("{}/diffs", self.request), DIFFS_PAGE, |files| ChangedFile::include_all(files, paths))
            .await
    }

    async fn head(&mut self) -> Answer<String> {
        let mut request: Value = self.api.get(&self.request).await?;
        let head = request["sha"].as_str().map(String::from).ok_or_else(|| Failure::passing("it named no head"))?;
        self.versions = Vec::from_iter(serde_json::from_value(request["diff_refs"].take()).ok());
        Ok(head)
    }

    async fn open_threads(&mut self, head: &str, drafts: &[Draft]) -> Answer<()> {
        // A new merge request's `diff_refs` are empty at first.
        if self.version(head).is_none() {
            self.versions = self.api.get(&format!("{}/versions", self.request)).await?;
        }
        let version = self.version(head).ok_or_else(|| Failure::Invalid("it has no diff of this commit yet".into()))?;
        for Draft { anchor, body } in drafts {
            let mut position = json!(version);
            (position["position_type"], position["new_line"]) = (json!("text"), json!(anchor.lines.end()));
            (position["old_path"], position["new_path"]) = (json!(anchor.old_path), json!(anchor.path));
            if let Some(line) = anchor.old_line {
                position["old_line"] = json!(line);
            }
            let thread = json!({"body": body, "position": position});
            self.api.write(Method::POST, &format!("{}/discussions", self.request), Some(thread)).await?;
        }
        Ok(())
    }

    /// A plain note, unlike a discussion, never blocks a merge.
    async fn add_summary(&self, body: &str) -> Answer<()> {
        self.api.write(Method::POST, &format!("{}/notes", self.request), Some(json!({"body": body}))).await
    }

    async fn edit(&self, comment: &Comment, body: &str) -> Answer<()> {
        self.api.write(Method::PUT, &self.address(comment), Some(json!({"body": body}))).await
    }

    async fn delete(&self, comment: &Comment) -> Answer<()> {
        self.api.write(Method::DELETE, &self.address(comment), None).await
    }

    async fn set_resolved(&self, thread: &str, is_resolved: bool) -> Answer<()> {
        let address = format!("{}/discussions/{thread}", self.request);
        self.api.write(Method::PUT, &address, Some(json!({"resolved": is_resolved}))).await
    }
}

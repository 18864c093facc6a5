//! GitHub: <https://docs.github.com/rest/pulls>. Only GraphQL knows of threads, and of who a workflow's token is.

use http::Method;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::{Answer, Api, FULL_PAGE, Failure, if_allowed};
use super::{ChangedFile, Comment, Draft, Forge, Key, Resolution};
use crate::report::counted;
use crate::settings::Review;

const WORKFLOW_USER: &str = "github-actions[bot]";

const STANDING: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String, $comments: [ID!]!) {
  nodes(ids: $comments) { id ... on Comment { viewerDidAuthor } }
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { id isResolved viewerCanResolve comments(first: 1) { nodes { id viewerDidAuthor } } }
      }
    }
  }
}";
const RESOLVE: &str = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }";
const UNRESOLVE: &str = "mutation($id: ID!) { unresolveReviewThread(input: {threadId: $id}) { thread { id } } }";
/// The most that `nodes` takes.
const MAX_IDS: usize = 100;

pub struct GitHub<'a> {
    api: &'a Api<'a>,
    review: &'a Review,
    repository: String,
    pull: String,
    conversation: String,
}

/// A review comment, or one in the conversation.
#[derive(Deserialize)]
struct Listed {
    id: u64,
    node_id: String,
    body: Option<String>,
    user: Option<User>,
    line: Option<u32>,
    start_line: Option<u32>,
    in_reply_to_id: Option<u64>,
}

#[derive(Deserialize)]
struct User {
    login: String,
    #[serde(rename = "type")]
    kind: Option<String>,
}

/// For each of our own comments, by its node id, what is known of its thread.
type Standing = FxHashMap<String, Option<Resolution>>;

impl<'a> GitHub<'a> {
    pub fn new(api: &'a Api, review: &'a Review) -> Self {
        let (repository, number) = (format!("{}/repos/{}", review.api_url, review.project), review.number);
        let (pull, conversation) = (format!("{repository}/pulls/{number}"), format!("{repository}/issues/{number}"));
        Self { api, review, repository, pull, conversation }
    }

    async fn standing(&self, summaries: &[&str]) -> Answer<Standing> {
        let (owner, name) = self.review.project.split_once('/').unwrap_or_default();
        let (mut standing, mut after, mut batches) = (Standing::default(), Value::Null, summaries.chunks(MAX_IDS));
        let text = |value: &Value| value.as_str().map(String::from);
        let own_id = |comment: &Value| text(&comment["id"]).filter(|_| comment["viewerDidAuthor"] == true);
        loop {
            let (number, comments) = (self.review.number, batches.next().unwrap_or_default());
            let variables =
                json!({"owner": owner, "name": name, "number": number, "after": after, "comments": comments});
            let data = self.api.graphql(STANDING, variables).await?;
            let page = &data["repository"]["pullRequest"]["reviewThreads"];
            let (Some(comments), Some(threads)) = (data["nodes"].as_array(), page["nodes"].as_array()) else {
                return Err(Failure::Refused("GraphQL did not list the threads".into()));
            };
            standing.extend(comments.iter().filter_map(own_id).map(|id| (id, None)));
            standing.extend(threads.iter().filter_map(|thread| {
                let (is_resolved, can_resolve) = (thread["isResolved"] == true, thread["viewerCanResolve"] == true);
                let resolution = Resolution { id: text(&thread["id"])?, is_resolved, can_resolve };
                Some((own_id(&thread["comments"]["nodes"][0])?, Some(resolution)))
            }));
            if page["pageInfo"]["hasNextPage"] != true && batches.len() == 0 {
                return Ok(standing);
            }
            after = page["pageInfo"]["endCursor"].clone();
        }
    }

    /// Where GraphQL is closed to us. A token that has no user is a workflow's or an app's, and an app's
    /// name cannot be asked for.
    async fn standing_by_login(&self, marked: &[&Listed]) -> Answer<Standing> {
        let user: Option<User> = if_allowed(self.api.get(&format!("{}/user", self.review.api_url)).await)?;
        let authors = marked.iter().filter_map(|comment| Some((&comment.node_id, comment.user.as_ref()?)));
        let is_app = |author: &User| author.kind.as_deref() == Some("Bot") && author.login != WORKFLOW_USER;
        if user.is_none() && authors.clone().any(|(_, author)| is_app(author)) {
            return Err(Failure::Refused("without GraphQL, an app cannot tell its own comments from others".into()));
        }
        let login = user.as_ref().map_or(WORKFLOW_USER, |user| &user.login);
        Ok(authors.filter(|(_, author)| author.login == login).map(|(id, _)| (id.clone(), None)).collect())
    }

    fn address(&self, comment: &Comment) -> String {
        let collection = if comment.marker.is_summary() { "issues" } else { "pulls" };
        format!("{}/{collection}/comments/{}", self.repository, comment.id)
    }
}

impl Forge for GitHub<'_> {
    const THREADS_AT_ONCE: usize = usize::MAX;

    async fn own_comments(&self, key: Key, _head: &str) -> Answer<Vec<Comment>> {
        let inline: Vec<Listed> = self.api.list(&format!("{}/comments", self.pull), FULL_PAGE, |_| false).await?;
        let conversation: Vec<Listed> =
            self.api.list(&format!("{}/comments", self.conversation), FULL_PAGE, |_| false).await?;
        let marker = |comment: &Listed| key.read(comment.body.as_ref()?).filter(|_| comment.in_reply_to_id.is_none());
        let is_marked = |comment: &Listed, as_summary| marker(comment).is_some_and(|m| m.is_summary() == as_summary);
        let summaries = conversation.iter().filter(|comment| is_marked(comment, true));
        let marked = inline.iter().filter(|comment| is_marked(comment, false)).chain(summaries.clone()).collect_vec();
        if marked.is_empty() {
            return Ok(Vec::new());
        }
        // Anyone can paste a marker.
        let mut standing = match if_allowed(self.standing(&summaries.map(|c| &*c.node_id).collect_vec()).await)? {
            Some(standing) => standing,
            None => self.standing_by_login(&marked).await?,
        };
        let own = |listed: &Listed| {
            Some(Comment {
                id: listed.id,
                marker: marker(listed)?,
                body: listed.body.clone()?,
                resolution: standing.remove(&listed.node_id)?,
                lines: listed.line.map(|line| listed.start_line.unwrap_or(line)..=line),
                is_answered: inline.iter().any(|reply| reply.in_reply_to_id == Some(listed.id)),
            })
        };
        Ok(marked.into_iter().filter_map(own).collect())
    }

    /// A branch rule can ask for resolved conversations, but the job's token cannot read it.
    async fn threads_block_merging(&self) -> Answer<bool> {
        Ok(false)
    }

    async fn changed_files(&self, paths: &[&str]) -> Answer<Vec<ChangedFile>> {
        self.api.list(&format!("{}/files", self.pull), FULL_PAGE, |files| ChangedFile::include_all(files, paths)).await
    }

    async fn head(&mut self) -> Answer<String> {
        let pull: Value = self.api.get(&self.pull).await?;
        pull["head"]["sha"].as_str().map(String::from).ok_or_else(|| Failure::passing("it named no head"))
    }

    async fn open_threads(&mut self, head: &str, drafts: &[Draft]) -> Answer<()> {
        let comment = |Draft { anchor, body }: &Draft| {
            let mut comment = json!({"path": anchor.path, "line": anchor.lines.end(), "side": "RIGHT", "body": body});
            if anchor.lines.start() < anchor.lines.end() {
                (comment["start_line"], comment["start_side"]) = (json!(anchor.lines.start()), json!("RIGHT"));
            }
            comment
        };
        // A review needs a body, and without an event it would stay pending.
        let body = format!("clonegate has {}.", counted(drafts.len() as u64, "new comment"));
        let comments = drafts.iter().map(comment).collect_vec();
        let review = json!({"commit_id": head, "event": "COMMENT", "body": body, "comments": comments});
        self.api.write(Method::POST, &format!("{}/reviews", self.pull), Some(review)).await
    }

    async fn add_summary(&self, body: &str) -> Answer<()> {
        self.api.write(Method::POST, &format!("{}/comments", self.conversation), Some(json!({"body": body}))).await
    }

    async fn edit(&self, comment: &Comment, body: &str) -> Answer<()> {
        self.api.write(Method::PATCH, &self.address(comment), Some(json!({"body": body}))).await
    }

    async fn delete(&self, comment: &Comment) -> Answer<()> {
        self.api.write(Method::DELETE, &self.address(comment), None).await
    }

    async fn set_resolved(&self, thread: &str, is_resolved: bool) -> Answer<()> {
        self.api.pace().await;
        self.api.graphql(if is_resolved { RESOLVE } else { UNRESOLVE }, json!({"id": thread})).await.map(drop)
    }
}

//! GitHub: <https://docs.github.com/rest/pulls>. Only GraphQL knows of threads, and of who a workflow's token is.

use http::Method;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::{Answer, Api, Dispensable, FULL_PAGE, Failure, if_allowed};
use super::{ChangedFile, Comment, Draft, Forge, Key, Marker, Resolution};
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
    graphql: Dispensable,
}

/// A review comment, or one in the conversation.
#[derive(Deserialize)]
struct Listed {
    id: u64,
    /// A server that has only REST gives none.
    node_id: Option<String>,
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

/// A comment that has our marker, whoever wrote it.
struct Marked<'a> {
    listed: &'a Listed,
    marker: Marker,
}

/// A comment's collection and id. Each collection counts its own ids.
type Name = (&'static str, u64);

/// For each of our own comments, what is known of its thread.
type Standing = FxHashMap<Name, Option<Resolution>>;

impl<'a> Marked<'a> {
    fn read(listed: &'a Listed, key: Key) -> Option<Self> {
        let marker = key.read(listed.body.as_ref()?).filter(|_| listed.in_reply_to_id.is_none())?;
        Some(Self { listed, marker })
    }

    fn name(&self) -> Name {
        (collection(&self.marker), self.listed.id)
    }
}

fn collection(marker: &Marker) -> &'static str {
    if marker.is_summary() { "issues" } else { "pulls" }
}

impl<'a> GitHub<'a> {
    pub fn new(api: &'a Api, review: &'a Review) -> Self {
        let (repository, number) = (format!("{}/repos/{}", review.api_url, review.project), review.number);
        let (pull, conversation) = (format!("{repository}/pulls/{number}"), format!("{repository}/issues/{number}"));
        Self { api, review, repository, pull, conversation, graphql: Dispensable::default() }
    }

    async fn standing(&self, marked: &[Marked<'_>]) -> Answer<Standing> {
        let nodes = marked.iter().map(|comment| Some((comment.listed.node_id.as_deref()?, comment)));
        let Some(nodes) = nodes.collect::<Option<FxHashMap<_, _>>>() else {
            return Err(Failure::Refused("its comments have no node ids".into()));
        };
        let summaries = nodes.iter().filter(|(_, comment)| comment.marker.is_summary()).map(|(id, _)| id).collect_vec();
        let (owner, name) = self.review.project.split_once('/').unwrap_or_default();
        let (mut standing, mut after, mut batches) = (Standing::default(), Value::Null, summaries.chunks(MAX_IDS));
        let own_name = |node: &Value| {
            nodes.get(node["id"].as_str()?).filter(|_| node["viewerDidAuthor"] == true).map(|comment| comment.name())
        };
        loop {
            let (number, comments) = (self.review.number, batches.next().unwrap_or_default());
            let variables =
                json!({"owner": owner, "name": name, "number": number, "after": after, "comments": comments});
            let data = self.api.graphql(STANDING, variables).await?;
            let page = &data["repository"]["pullRequest"]["reviewThreads"];
            let (Some(comments), Some(threads)) = (data["nodes"].as_array(), page["nodes"].as_array()) else {
                return Err(Failure::Refused("GraphQL did not list the threads".into()));
            };
            standing.extend(comments.iter().filter_map(own_name).map(|name| (name, None)));
            standing.extend(threads.iter().filter_map(|thread| {
                let (is_resolved, can_resolve) = (thread["isResolved"] == true, thread["viewerCanResolve"] == true);
                let resolution = Resolution { id: thread["id"].as_str()?.into(), is_resolved, can_resolve };
                Some((own_name(&thread["comments"]["nodes"][0])?, Some(resolution)))
            }));
            if page["pageInfo"]["hasNextPage"] != true && batches.len() == 0 {
                return Ok(standing);
            }
            after = page["pageInfo"]["endCursor"].clone();
        }
    }

    /// Where GraphQL is closed to us. A token that has no user is a workflow's or an app's, and an app's
    /// name cannot be asked for.
    async fn standing_by_login(&self, marked: &[Marked<'_>]) -> Answer<Standing> {
        let user: Option<User> = if_allowed(self.api.get(&format!("{}/user", self.review.api_url)).await)?;
        let authors = marked.iter().filter_map(|comment| Some((comment.name(), comment.listed.user.as_ref()?)));
        let is_app = |author: &User| author.kind.as_deref() == Some("Bot") && author.login != WORKFLOW_USER;
        if user.is_none() && authors.clone().any(|(_, author)| is_app(author)) {
            return Err(Failure::Refused("without GraphQL, an app cannot tell its own comments from others".into()));
        }
        let login = user.as_ref().map_or(WORKFLOW_USER, |user| &user.login);
        Ok(authors.filter(|(_, author)| author.login == login).map(|(name, _)| (name, None)).collect())
    }

    fn address(&self, comment: &Comment) -> String {
        format!("{}/{}/comments/{}", self.repository, collection(&comment.marker), comment.id)
    }
}

impl Forge for GitHub<'_> {
    const THREADS_AT_ONCE: usize = usize::MAX;

    async fn own_comments(&self, key: Key, _head: &str) -> Answer<Vec<Comment>> {
        let inline: Vec<Listed> = self.api.list(&format!("{}/comments", self.pull), FULL_PAGE, |_| false).await?;
        let conversation: Vec<Listed> =
            self.api.list(&format!("{}/comments", self.conversation), FULL_PAGE, |_| false).await?;
        let mark = |listed, as_summary| Marked::read(listed, key).filter(|c| c.marker.is_summary() == as_summary);
        let summaries = conversation.iter().filter_map(|listed| mark(listed, true));
        let marked = inline.iter().filter_map(|listed| mark(listed, false)).chain(summaries).collect_vec();
        if marked.is_empty() {
            return Ok(Vec::new());
        }
        // Anyone can paste a marker.
        let mut standing = match self.graphql.take(self.standing(&marked).await)? {
            Some(standing) => standing,
            None => self.standing_by_login(&marked).await?,
        };
        let own = |comment: Marked| {
            let listed = comment.listed;
            Some(Comment {
                id: listed.id,
                body: listed.body.clone()?,
                resolution: standing.remove(&comment.name())?,
                marker: comment.marker,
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

//! GitHub Enterprise Server's routes, which are GitHub's with a prefix.

use serde_json::{Value, json};
use wiremock::Request;

use super::{Anchor, Note, Reply, State, TOKEN, header, is_query};

const MAX_BODY: usize = 65_536;

pub fn route(state: &mut State, request: &Request, path: &[&str], body: &Value) -> Reply {
    if header(request, "authorization") != Some(&format!("Bearer {TOKEN}")) {
        return Reply::error(401, "Bad credentials");
    }
    let forbidden = Reply::error(403, "Resource not accessible by integration");
    let reply = match (request.method.as_str(), path) {
        ("POST", ["api", "graphql"]) if state.has_graphql => Some(Reply::new(200, graphql(state, body))),
        ("GET", ["api", "v3", "user"]) if is_bot(state.user) => Some(forbidden),
        ("GET", ["api", "v3", "user"]) => Some(Reply::new(200, user(state.user))),
        ("GET", ["api", "v3", "repos", "o", "r", rest @ ..]) => read(state, request, rest),
        (_, ["api", "v3", ..]) if !state.can_write => Some(forbidden),
        (method, ["api", "v3", "repos", "o", "r", rest @ ..]) => write(state, method, rest, body),
        _ => None,
    };
    reply.unwrap_or_else(|| Reply::error(404, "Not Found"))
}

fn read(state: &mut State, request: &Request, path: &[&str]) -> Option<Reply> {
    let head = state.origin.head.clone();
    let items = match path {
        ["pulls", "7"] => return Some(Reply::new(200, json!({"number": 7, "head": {"sha": head}}))),
        [kind @ ("pulls" | "issues"), "7", "comments"] => {
            let notes = state.notes.iter().filter(|note| note.anchor.is_some() == (*kind == "pulls"));
            let mut comments: Vec<_> = notes.map(|note| comment(note, &head)).collect();
            for comment in comments.iter_mut().filter(|_| !state.has_node_ids) {
                comment.as_object_mut().unwrap().remove("node_id");
            }
            comments
        }
        ["pulls", "7", "files"] => {
            let files = state.origin.diff(&head).into_iter().map(|file| match state.collapsed.contains(&&*file.path) {
                true => json!({"filename": file.path}),
                false => json!({"filename": file.path, "patch": file.patch}),
            });
            files.collect()
        }
        _ => return None,
    };
    Some(match Reply::page(request, 30, items) {
        (reply, Some(next)) => reply.header("link", format!("<{}?page={next}>; rel=\"next\"", request.url.path())),
        (reply, None) => reply,
    })
}

fn write(state: &mut State, method: &str, path: &[&str], body: &Value) -> Option<Reply> {
    let mut texts = body["comments"].as_array().into_iter().flatten().chain([body]);
    if texts.any(|text| text["body"].as_str().is_some_and(|text| text.chars().count() > MAX_BODY)) {
        let error = json!({"resource": "IssueComment", "code": "unprocessable", "field": "data", "message": "Body is too long"});
        return Some(Reply::new(422, json!({"message": "Validation Failed", "errors": [error]})));
    }
    let head = state.origin.head.clone();
    match (method, path) {
        ("POST", ["pulls", "7", "reviews"]) => Some(review(state, body)),
        ("POST", ["issues", "7", "comments"]) => {
            Some(Reply::new(201, comment(&state.add(state.user, body["body"].as_str()?, None, None), &head)))
        }
        ("PATCH", [kind, "comments", id]) => {
            let note = state.own_note(id, *kind == "pulls")?;
            note.body = body["body"].as_str()?.into();
            Some(Reply::new(200, comment(note, &head)))
        }
        ("DELETE", [kind, "comments", id]) => state.delete(id, *kind == "pulls"),
        _ => None,
    }
}

/// One bad anchor loses the whole review, and the answer does not say which.
fn review(state: &mut State, review: &Value) -> Reply {
    let (Some(commit), Some("COMMENT"), Some(_)) =
        (review["commit_id"].as_str(), review["event"].as_str(), review["body"].as_str())
    else {
        state.offences.push(format!("a review without a commit, an event or a body: {review}"));
        return Reply::error(422, "Unprocessable Entity");
    };
    let files = state.origin.diff(commit);
    let anchor = |comment: &Value| {
        let file = files.iter().find(|file| comment["path"] == file.path && !state.collapsed.contains(&&*file.path))?;
        let (line, start) = (comment["line"].as_u64()?, comment["start_line"].as_u64());
        let is_range_legal = start.is_none_or(|start| start < line && comment["start_side"] == "RIGHT");
        let is_in_one_hunk = file.shown(line)?.hunk == file.shown(start.unwrap_or(line))?.hunk;
        let lines = start.unwrap_or(line) as u32..=line as u32;
        let anchor = Anchor { path: file.path.clone(), lines, commit: commit.into() };
        (comment["side"] == "RIGHT" && is_range_legal && is_in_one_hunk).then_some(anchor)
    };
    let comments = review["comments"].as_array().unwrap();
    let Some(anchors) = comments.iter().map(anchor).collect::<Option<Vec<_>>>() else {
        state.offences.push(format!("an anchor outside the diff: {review}"));
        return Reply::new(422, json!({"message": "Unprocessable Entity", "errors": ["Line could not be resolved"]}));
    };
    for (comment, anchor) in comments.iter().zip(anchors) {
        state.add(state.user, comment["body"].as_str().unwrap(), Some(anchor), None);
    }
    state.reviews += 1;
    Reply::new(200, json!({"id": state.reviews, "state": "COMMENTED"}))
}

fn graphql(state: &mut State, body: &Value) -> Value {
    let (variables, user) = (&body["variables"], state.user);
    if !is_query(body) {
        let is_resolved = !body["query"].as_str().unwrap().contains("unresolveReviewThread");
        let field = if is_resolved { "resolveReviewThread" } else { "unresolveReviewThread" };
        if !(state.can_write && state.can_resolve) {
            let error = json!({"type": "FORBIDDEN", "message": "Resource not accessible by integration"});
            return json!({"data": {field: null}, "errors": [error]});
        }
        state.own_note(&variables["id"].as_str().unwrap().replace("thread", ""), true).unwrap().is_resolved =
            is_resolved;
        return json!({"data": {field: {"thread": {"id": variables["id"]}}}});
    }
    let node = |note: &Note| json!({"id": node_id(note), "viewerDidAuthor": note.author == user});
    let asked = variables["comments"].as_array().unwrap().iter();
    let nodes: Vec<_> = asked.map(|id| state.notes.iter().find(|note| *id == node_id(note)).map(node)).collect();
    let threads: Vec<_> = state.notes.iter().filter(|note| note.anchor.is_some() && note.reply_to.is_none()).collect();
    let start = variables["after"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
    let page = threads.iter().skip(start).take(100).map(|note| {
        let (id, comments) = (format!("thread{}", note.id), json!({"nodes": [node(note)]}));
        json!({"id": id, "isResolved": note.is_resolved, "viewerCanResolve": state.can_resolve, "comments": comments})
    });
    let info = json!({"hasNextPage": threads.len() > start + 100, "endCursor": (start + 100).to_string()});
    let threads = json!({"pageInfo": info, "nodes": page.collect::<Vec<_>>()});
    json!({"data": {"nodes": nodes, "repository": {"pullRequest": {"reviewThreads": threads}}}})
}

fn comment(note: &Note, head: &str) -> Value {
    let mut comment = json!({"id": note.id, "node_id": node_id(note), "body": note.body, "user": user(note.author)});
    if let Some(Anchor { path, lines, commit }) = &note.anchor {
        (comment["path"], comment["original_line"]) = (json!(path), json!(lines.end()));
        comment["line"] = json!((commit == head).then_some(lines.end()));
        comment["start_line"] = json!((commit == head && lines.start() < lines.end()).then_some(lines.start()));
    }
    if let Some(id) = note.reply_to.filter(|_| note.anchor.is_some()) {
        comment["in_reply_to_id"] = json!(id);
    }
    comment
}

fn node_id(note: &Note) -> String {
    format!("comment{}", note.id)
}

fn user(login: &str) -> Value {
    json!({"login": login, "type": if is_bot(login) { "Bot" } else { "User" }})
}

fn is_bot(login: &str) -> bool {
    login.ends_with("[bot]")
}

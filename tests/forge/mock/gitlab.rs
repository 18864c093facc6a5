//! GitLab's routes.

use serde_json::{Value, json};
use wiremock::Request;

use super::{Anchor, Note, Reply, State, TOKEN, header, query_number};

const MAX_BODY: usize = 1_000_000;

pub fn route(state: &mut State, request: &Request, path: &[&str], body: &Value) -> Reply {
    if header(request, "private-token") != Some(TOKEN) {
        return Reply::error(401, "401 Unauthorized");
    }
    let reply = match (request.method.as_str(), path) {
        ("GET", ["api", "v4", "user"]) => Some(Reply::new(200, user(state.user))),
        ("GET", ["api", "v4", "projects", "5"]) => Some(Reply::new(
            200,
            json!({"only_allow_merge_if_all_discussions_are_resolved": state.threads_block_merging}),
        )),
        ("GET", ["api", "v4", "projects", "5", "merge_requests", "7", rest @ ..]) => read(state, request, rest),
        _ if !state.can_write => Some(Reply::new(403, json!({"error": "insufficient_scope"}))),
        (method, ["api", "v4", "projects", "5", "merge_requests", "7", rest @ ..]) => write(state, method, rest, body),
        _ => None,
    };
    reply.unwrap_or_else(|| Reply::error(404, "404 Not found"))
}

fn read(state: &mut State, request: &Request, path: &[&str]) -> Option<Reply> {
    let head = state.origin.head.clone();
    let items = match path {
        [] => {
            let refs = state.has_diff_refs.then(|| version(state, "sha"));
            return Some(Reply::new(200, json!({"sha": head, "diff_refs": refs})));
        }
        ["versions"] => vec![version(state, "commit_sha")],
        ["discussions"] => {
            state.notes.iter().filter(|note| note.reply_to.is_none()).map(|note| discussion(state, note)).collect()
        }
        // As reported of versions before 18.0.
        ["diffs"] if query_number(request, "per_page") > Some(30) => {
            return Some(Reply::error(500, "500 Internal Server Error"));
        }
        ["diffs"] => {
            let files = state.origin.diff(&head).into_iter().map(|file| {
                let diff = if state.collapsed.contains(&&*file.path) { String::new() } else { file.patch + "\n" };
                json!({"old_path": file.old_path, "new_path": file.path, "diff": diff})
            });
            files.collect()
        }
        _ => return None,
    };
    let (reply, next) = Reply::page(request, 20, items);
    Some(reply.header("x-next-page", next.map(|page| page.to_string()).unwrap_or_default()))
}

fn write(state: &mut State, method: &str, path: &[&str], body: &Value) -> Option<Reply> {
    // GitLab strips carriage returns, and the space around a note.
    let text = body["body"].as_str().map(|text| text.replace('\r', "").trim().to_owned());
    if let Some(command) = text.iter().flat_map(|text| text.lines()).find(|line| line.starts_with('/')) {
        state.offences.push(format!("ran the quick action {command}"));
    }
    if text.as_ref().is_some_and(|text| text.chars().count() > MAX_BODY || body.get("resolved").is_some()) {
        return Some(Reply::error(400, "400 Bad request"));
    }
    match (method, path) {
        ("POST", ["notes"]) => Some(Reply::new(201, note(&state.add(state.user, &text?, None, None)))),
        ("POST", ["discussions"]) => {
            let Some(anchor) = anchor(state, &body["position"]) else {
                state.offences.push(format!("a position outside the diff: {body}"));
                return Some(Reply::error(
                    400,
                    r#"400 Bad request - Note {:line_code=>["must be a valid line code"]}"#,
                ));
            };
            let first = state.add(state.user, &text?, Some(anchor), None);
            Some(Reply::new(201, discussion(state, &first)))
        }
        ("PUT", ["discussions", _]) if !state.can_resolve => Some(Reply::error(403, "403 Forbidden")),
        ("PUT", ["discussions", thread]) => {
            let first = state.own_note(thread.strip_prefix("thread")?, true)?;
            first.is_resolved = body["resolved"].as_bool()?;
            let first = first.clone();
            Some(Reply::new(200, discussion(state, &first)))
        }
        ("PUT", ["notes", id] | ["discussions", _, "notes", id]) => {
            let edited = state.own_note(id, path[0] == "discussions")?;
            edited.body = text?;
            Some(Reply::new(200, note(edited)))
        }
        ("DELETE", ["notes", id] | ["discussions", _, "notes", id]) => state.delete(id, path[0] == "discussions"),
        _ => None,
    }
}

/// An added line has only its new number, and an unchanged one has both.
fn anchor(state: &mut State, position: &Value) -> Option<Anchor> {
    let (commit, line) = (position["head_sha"].as_str()?, position["new_line"].as_u64()?);
    let is_named =
        |file: &super::git::FileDiff| position["new_path"] == file.path && position["old_path"] == file.old_path;
    let file = state.origin.diff(commit).into_iter().find(is_named)?;
    let is_legal = position["position_type"] == "text"
        && position["base_sha"] == state.origin.merge_base()
        && position["start_sha"] == state.origin.target()
        && position["old_line"].as_u64() == file.shown(line)?.old_line;
    is_legal.then(|| Anchor { path: file.path, lines: line as u32..=line as u32, commit: commit.into() })
}

fn version(state: &State, suffix: &str) -> Value {
    let origin = &state.origin;
    let commits = [("base", origin.merge_base()), ("start", origin.target()), ("head", origin.head.clone())];
    commits.into_iter().map(|(name, commit)| (format!("{name}_{suffix}"), commit)).collect()
}

fn discussion(state: &State, first: &Note) -> Value {
    let replies = state.notes.iter().filter(|reply| reply.reply_to == Some(first.id));
    let notes: Vec<_> = [first].into_iter().chain(replies).map(note).collect();
    json!({"id": format!("thread{}", first.id), "individual_note": first.anchor.is_none(), "notes": notes})
}

fn note(note: &Note) -> Value {
    let mut json =
        json!({"id": note.id, "type": null, "body": note.body, "author": user(note.author), "system": false});
    json["resolvable"] = json!(note.anchor.is_some());
    if let Some(Anchor { path, lines, commit }) = &note.anchor {
        (json["type"], json["resolved"]) = (json!("DiffNote"), json!(note.is_resolved));
        json["position"] = json!({"head_sha": commit, "new_path": path, "new_line": lines.end()});
    }
    json
}

fn user(name: &str) -> Value {
    json!({"id": name.bytes().map(u64::from).sum::<u64>(), "username": name})
}

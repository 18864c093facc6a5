//! The forge's repository: what it serves to `git fetch`, and its own diff, both by the git program.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use wiremock::{Request, ResponseTemplate};

use super::{Anchor, JOB_TOKEN, TOKEN, header};

pub struct Origin {
    pub head: String,
    /// Another host, to which every fetch is redirected.
    pub moved_to: Option<String>,
    folder: PathBuf,
    diffs: HashMap<String, Vec<FileDiff>>,
}

#[derive(Clone)]
pub struct FileDiff {
    pub old_path: String,
    pub path: String,
    pub patch: String,
}

/// A line of the head that a diff shows.
pub struct Shown {
    pub hunk: usize,
    pub old_line: Option<u64>,
}

impl Origin {
    pub fn new(folder: PathBuf) -> Self {
        Self { head: String::new(), moved_to: None, folder, diffs: HashMap::new() }
    }

    pub fn merge_base(&self) -> String {
        self.text(&["merge-base", "main", &self.head]).trim().into()
    }

    pub fn target(&self) -> String {
        self.text(&["rev-parse", "main"]).trim().into()
    }

    pub fn diff(&mut self, head: &str) -> Vec<FileDiff> {
        if !self.diffs.contains_key(head) {
            let range = format!("main...{head}");
            let (names, patches) = (self.text(&["diff", "--name-status", "-z", &range]), self.text(&["diff", &range]));
            let mut names = names.split('\0');
            let files = format!("\n{patches}")
                .split("\ndiff --git ")
                .skip(1)
                .map(|patch| {
                    let (status, old_path) = (names.next().unwrap(), names.next().unwrap());
                    let path = if status.starts_with('R') { names.next().unwrap() } else { old_path };
                    let patch = patch.find("\n@@").map_or("", |at| patch[at + 1..].trim_end_matches('\n'));
                    FileDiff { old_path: old_path.into(), path: path.into(), patch: patch.into() }
                })
                .collect();
            self.diffs.insert(head.into(), files);
        }
        self.diffs[head].clone()
    }

    pub fn follow(&self, anchor: &mut Anchor) {
        let path = format!(":(literal){}", anchor.path);
        let diff = self.text(&["diff", "--unified=0", &anchor.commit, &self.head, "--", &path]);
        let mut shift = 0;
        for [old, removed, _, added] in diff.lines().filter_map(hunk_header) {
            if old + removed.max(1) <= *anchor.lines.start() {
                shift += added as i32 - removed as i32;
            } else if removed > 0 && old <= *anchor.lines.end() {
                return;
            }
        }
        anchor.lines = anchor.lines.start().strict_add_signed(shift)..=anchor.lines.end().strict_add_signed(shift);
        anchor.commit.clone_from(&self.head);
    }

    /// Git's smart HTTP, for a private repository: <https://git-scm.com/docs/http-protocol>.
    pub fn serve(&self, request: &Request) -> ResponseTemplate {
        if let Some(host) = &self.moved_to {
            let location = format!("{host}{}?{}", request.url.path(), request.url.query().unwrap_or(""));
            return ResponseTemplate::new(301).insert_header("location", location);
        }
        let logins = [format!("x-access-token:{TOKEN}"), format!("gitlab-ci-token:{JOB_TOKEN}")];
        let given: Vec<_> = request.headers.get_all("authorization").iter().collect();
        let is_known = |login| given[0].as_bytes()[6..] == *BASE64_STANDARD.encode(login).as_bytes();
        match given.len() {
            1 if logins.iter().any(is_known) => {}
            0 | 1 => return ResponseTemplate::new(401).insert_header("www-authenticate", "Basic realm=\"forge\""),
            _ => return ResponseTemplate::new(400).set_body_string("Duplicate header: \"Authorization\""),
        }
        let mut backend = self.git(&["http-backend"]);
        backend.env("GIT_PROJECT_ROOT", &self.folder).env("GIT_HTTP_EXPORT_ALL", "1");
        backend.env("PATH_INFO", request.url.path().replace("/o/r.git", "/.git"));
        backend.env("REQUEST_METHOD", request.method.as_str()).env("QUERY_STRING", request.url.query().unwrap_or(""));
        let passed = [
            ("CONTENT_TYPE", "content-type"),
            ("HTTP_CONTENT_ENCODING", "content-encoding"),
            ("GIT_PROTOCOL", "git-protocol"),
        ];
        backend.envs(passed.iter().filter_map(|(variable, name)| Some((variable, header(request, name)?))));
        let mut child = backend.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(&request.body).unwrap();
        let output = child.wait_with_output().unwrap().stdout;
        let (headers, body) = output.split_at(output.windows(4).position(|end| end == b"\r\n\r\n").unwrap() + 4);
        let kind = str::from_utf8(headers).unwrap().lines().find_map(|line| line.strip_prefix("Content-Type: "));
        ResponseTemplate::new(200).set_body_raw(body, kind.unwrap())
    }

    fn text(&self, arguments: &[&str]) -> String {
        String::from_utf8_lossy(&self.git(arguments).output().unwrap().stdout).into()
    }

    fn git(&self, arguments: &[&str]) -> Command {
        let mut git = crate::project::isolated("git", &self.folder);
        git.args(arguments);
        git
    }
}

impl FileDiff {
    pub fn shown(&self, line: u64) -> Option<Shown> {
        let (mut hunk, mut old, mut new) = (0, 0, 0);
        for row in self.patch.lines() {
            if let Some([old_start, _, new_start, _]) = hunk_header(row) {
                (hunk, old, new) = (hunk + 1, old_start.into(), new_start.into());
            } else if new == line && row.starts_with([' ', '+']) {
                return Some(Shown { hunk, old_line: row.starts_with(' ').then_some(old) });
            }
            old += u64::from(row.starts_with([' ', '-']));
            new += u64::from(row.starts_with([' ', '+']));
        }
        None
    }
}

/// The start and the length of each side.
fn hunk_header(row: &str) -> Option<[u32; 4]> {
    let sides = row.strip_prefix("@@ ")?.split(' ').take(2);
    let numbers = sides.flat_map(|side| side[1..].split(',').chain(["1"]).take(2));
    numbers.map(|number| number.parse().unwrap()).collect::<Vec<_>>().try_into().ok()
}

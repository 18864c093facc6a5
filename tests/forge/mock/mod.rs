//! A forge on loopback, with one pull request. It keeps the documented rules, and fails on request.

mod git;
mod github;
mod gitlab;

use std::io::Write;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

pub use git::Origin;

pub const TOKEN: &str = "api-secret-0123456789";
pub const JOB_TOKEN: &str = "job-secret-0123456789";
pub const BOT: &str = "github-actions[bot]";
pub const PERSON: &str = "reviewer";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    GitHub,
    GitLab,
}

pub const BOTH: [Platform; 2] = [Platform::GitHub, Platform::GitLab];

#[derive(Clone, Debug)]
pub struct Note {
    pub id: u64,
    pub author: &'static str,
    pub body: String,
    pub anchor: Option<Anchor>,
    pub reply_to: Option<u64>,
    pub is_resolved: bool,
}

#[derive(Clone, Debug)]
pub struct Anchor {
    pub path: String,
    pub lines: RangeInclusive<u32>,
    /// The newest commit that still has these lines.
    pub commit: String,
}

#[derive(Clone, Debug)]
pub enum Fault {
    Forbidden,
    Invalid,
    NotImplemented,
    RetryAfter(u64),
    /// It names no time to wait.
    SecondaryLimit,
    /// The right answer, this late.
    Slow(Duration),
    /// As a proxy's login page is sent.
    HtmlWith200,
    BadGateway,
    BadGatewayAfterStoring,
    Hang,
    HangAfterStoring,
    /// The write is stored only after the client has looked for it, with its next write.
    HangAndStoreLate,
    Redirect(String),
    EchoToken,
}

pub struct Reply {
    status: u16,
    body: Value,
    headers: Vec<(&'static str, String)>,
}

pub struct Exchange {
    pub method: String,
    pub path: String,
    pub is_write: bool,
    pub status: u16,
}

type Faults = Box<dyn FnMut(&Request) -> Option<Fault> + Send>;

pub struct State {
    pub platform: Platform,
    pub origin: Origin,
    pub notes: Vec<Note>,
    pub reviews: usize,
    /// Who the token is.
    pub user: &'static str,
    pub can_write: bool,
    pub can_resolve: bool,
    pub has_graphql: bool,
    pub has_node_ids: bool,
    pub has_diff_refs: bool,
    pub threads_block_merging: bool,
    /// Files whose diff the forge does not show.
    pub collapsed: Vec<&'static str>,
    pub write_limit: (usize, Duration),
    pub faults: Faults,
    /// The API requests since the last run began.
    pub log: Vec<Exchange>,
    /// What a client must never do.
    pub offences: Vec<String>,
    pub git_requests: usize,
    /// How many more requests of git get a 502.
    pub git_failures: usize,
    writes: Vec<Instant>,
    barred_until: Option<Instant>,
    late: Option<Request>,
    last_id: u64,
}

pub struct Forge {
    state: Arc<Mutex<State>>,
    server: MockServer,
    pub runtime: tokio::runtime::Runtime,
}

impl Forge {
    pub fn start(platform: Platform, origin: Origin) -> Self {
        let state = Arc::new(Mutex::new(State {
            platform,
            origin,
            notes: Vec::new(),
            reviews: 0,
            user: BOT,
            can_write: true,
            can_resolve: true,
            has_graphql: true,
            has_node_ids: true,
            has_diff_refs: true,
            threads_block_merging: false,
            collapsed: Vec::new(),
            write_limit: (if platform == Platform::GitHub { 80 } else { 60 }, Duration::from_secs(60)),
            faults: Box::new(|_| None),
            log: Vec::new(),
            offences: Vec::new(),
            git_requests: 0,
            git_failures: 0,
            writes: Vec::new(),
            barred_until: None,
            late: None,
            // Ids have outgrown 32 bits.
            last_id: 1 << 33,
        }));
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let server = runtime.block_on(MockServer::builder().disable_request_recording().start());
        let shared = Arc::clone(&state);
        let respond = move |request: &Request| shared.lock().unwrap().respond(request);
        runtime.block_on(Mock::given(wiremock::matchers::any()).respond_with(respond).mount(&server));
        Self { state, server, runtime }
    }

    pub fn url(&self) -> String {
        self.server.uri()
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl State {
    /// As if a minute or more had passed.
    pub fn begin_run(&mut self) {
        self.store_late_write();
        (self.log, self.writes, self.barred_until, self.git_requests) = (Vec::new(), Vec::new(), None, 0);
    }

    pub fn add(&mut self, author: &'static str, body: &str, anchor: Option<Anchor>, reply_to: Option<u64>) -> Note {
        self.last_id += 1;
        self.notes.push(Note { id: self.last_id, author, body: body.into(), anchor, reply_to, is_resolved: false });
        self.notes[self.notes.len() - 1].clone()
    }

    /// Both forges move a comment with its lines, until those change.
    pub fn move_head(&mut self, head: &str) {
        self.origin.head = head.into();
        for anchor in self.notes.iter_mut().filter_map(|note| note.anchor.as_mut()) {
            self.origin.follow(anchor);
        }
    }

    fn respond(&mut self, request: &Request) -> ResponseTemplate {
        if request.url.path().starts_with("/o/r.git/") {
            self.git_requests += 1;
            if let Some(left) = self.git_failures.checked_sub(1) {
                self.git_failures = left;
                return ResponseTemplate::new(502);
            }
            return self.origin.serve(request);
        }
        if self.barred_until.is_some_and(|until| Instant::now() < until) {
            self.offences.push(format!("did not wait as Retry-After said: {}", request.url));
        }
        let (fault, is_write) = ((self.faults)(request), is_write(request));
        if is_write {
            self.store_late_write();
        }
        let html = |status| ResponseTemplate::new(status).set_body_raw("<html>Sign in</html>", "text/html");
        let hang = html(504).set_delay(Duration::from_secs(30));
        let reply = match &fault {
            None if is_write && self.is_over_limit() => Ok(self.bar()),
            None | Some(Fault::Slow(_)) => Ok(self.route(request)),
            Some(Fault::SecondaryLimit) => Ok(Reply::error(403, "You have exceeded a secondary rate limit")),
            Some(Fault::Forbidden) => Ok(Reply::error(403, "Resource not accessible by integration")),
            Some(Fault::Invalid) => Ok(Reply::error(422, "Unprocessable Entity")),
            Some(Fault::NotImplemented) => Ok(Reply::error(501, "Not Implemented")),
            Some(Fault::RetryAfter(seconds)) => Ok(Reply::retry_after(*seconds)),
            Some(Fault::EchoToken) => Ok(Reply::error(401, &format!("Bad credentials: {TOKEN}\n::error::\x1b[2J"))),
            Some(Fault::Redirect(to)) => Ok(Reply::error(301, "Moved Permanently").header("location", to.clone())),
            Some(Fault::HtmlWith200) => Err(html(200)),
            Some(Fault::BadGateway | Fault::BadGatewayAfterStoring) => Err(html(502)),
            Some(Fault::Hang | Fault::HangAfterStoring | Fault::HangAndStoreLate) => Err(hang),
        };
        match fault {
            Some(Fault::BadGatewayAfterStoring | Fault::HangAfterStoring) => drop(self.route(request)),
            Some(Fault::HangAndStoreLate) if is_write => self.late = Some(request.clone()),
            _ => {}
        }
        let (method, path) = (request.method.to_string(), request.url.path().into());
        self.log.push(Exchange { method, path, is_write, status: reply.as_ref().map_or(0, |reply| reply.status) });
        let template = reply.map_or_else(|template| template, Reply::into_template);
        if let Some(Fault::Slow(delay)) = fault { template.set_delay(delay) } else { template }
    }

    fn route(&mut self, request: &Request) -> Reply {
        let body = request.body_json().unwrap_or(Value::Null);
        let path: Vec<&str> = request.url.path().split('/').skip(1).collect();
        if self.platform == Platform::GitLab {
            return gitlab::route(self, request, &path, &body);
        }
        let reply = github::route(self, request, &path, &body);
        record(request, &body, &reply);
        reply
    }

    fn store_late_write(&mut self) {
        if let Some(request) = self.late.take() {
            self.route(&request);
        }
    }

    fn is_over_limit(&mut self) -> bool {
        let (most, window) = self.write_limit;
        self.writes.retain(|time| time.elapsed() < window);
        self.writes.push(Instant::now());
        self.writes.len() > most
    }

    fn bar(&mut self) -> Reply {
        self.barred_until = Some(Instant::now() + self.write_limit.1);
        Reply::retry_after(self.write_limit.1.as_secs())
    }

    fn own_note(&mut self, id: &str, is_inline: bool) -> Option<&mut Note> {
        let at = self.notes.iter().position(|note| note.id.to_string() == id && note.anchor.is_some() == is_inline)?;
        if self.notes[at].author != self.user {
            self.offences.push(format!("wrote to someone else's comment: {}", self.notes[at].body));
        }
        Some(&mut self.notes[at])
    }

    fn delete(&mut self, id: &str, is_inline: bool) -> Option<Reply> {
        let id = self.own_note(id, is_inline)?.id;
        if self.notes.iter().any(|note| note.reply_to == Some(id)) {
            self.offences.push("deleted a thread that was answered".into());
        }
        self.notes.retain(|note| note.id != id);
        Some(Reply::new(204, Value::Null))
    }
}

pub fn is_write(request: &Request) -> bool {
    request.method != "GET" && !request.body_json().is_ok_and(|body: Value| is_query(&body))
}

fn is_query(body: &Value) -> bool {
    body["query"].as_str().is_some_and(|query| query.starts_with("query"))
}

/// The `formats` suite of .ci/run checks these against GitHub's own description of its API.
fn record(request: &Request, body: &Value, reply: &Reply) {
    let Some(folder) = std::env::var_os("CLONEGATE_TEST_SAMPLES") else { return };
    let query: serde_json::Map<_, _> =
        request.url.query_pairs().map(|(name, value)| (name.into(), json!(value))).collect();
    let (method, path) = (request.method.as_str(), request.url.path());
    let line = json!({"method": method, "path": path, "query": query, "body": body, "status": reply.status, "reply": reply.body});
    let file =
        std::fs::OpenOptions::new().append(true).create(true).open(std::path::Path::new(&folder).join("github.jsonl"));
    file.unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
}

fn header<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    request.headers.get(name)?.to_str().ok()
}

fn query_number(request: &Request, name: &str) -> Option<usize> {
    request.url.query_pairs().find(|(key, _)| key == name)?.1.parse().ok()
}

impl Reply {
    fn new(status: u16, body: Value) -> Self {
        Self { status, body, headers: Vec::new() }
    }

    fn error(status: u16, message: &str) -> Self {
        Self::new(status, json!({"message": message}))
    }

    fn retry_after(seconds: u64) -> Self {
        Self::error(429, "Retry later").header("retry-after", seconds.to_string())
    }

    fn header(mut self, name: &'static str, value: String) -> Self {
        self.headers.push((name, value));
        self
    }

    /// One page of a list, and the number of the next.
    fn page(request: &Request, default_size: usize, items: Vec<Value>) -> (Self, Option<usize>) {
        let number = |name| query_number(request, name);
        let (size, page) = (number("per_page").unwrap_or(default_size).min(100), number("page").unwrap_or(1));
        let next = (items.len() > size * page).then_some(page + 1);
        (Self::new(200, items.into_iter().skip(size * (page - 1)).take(size).collect()), next)
    }

    fn into_template(self) -> ResponseTemplate {
        // GitHub's refusals carry this too, with quota left.
        let template = ResponseTemplate::new(self.status).insert_header("x-ratelimit-remaining", "900");
        let template = if self.status == 204 { template } else { template.set_body_json(self.body) };
        template.append_headers(self.headers)
    }
}

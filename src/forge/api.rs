//! One JSON request to a forge, and what its failure means. Proxies come from `HTTPS_PROXY` and `NO_PROXY`.

use std::cell::Cell;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use http::{HeaderMap, Method, Request, Response, StatusCode};
use octocrab::Octocrab;
use reqwest::{Certificate, Client, Url};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::settings::{Platform, Review};

/// The most that either forge gives.
pub const FULL_PAGE: usize = 100;
const MAX_REDIRECTS: usize = 3;
/// GitLab.com takes 60 notes a minute and GitHub 80. Writes beyond this many are a second apart.
const UNPACED_WRITES: u32 = 30;

pub type Answer<T> = Result<T, Failure>;

pub enum Failure {
    /// It may work after `wait`. If it was a write, it may have worked already.
    Passing { cause: String, wait: Duration },
    /// Nothing in this run will change the answer.
    Refused(String),
    /// The forge does not take this content, such as an anchor outside its diff.
    Invalid(String),
}

impl Failure {
    pub fn passing(cause: impl Into<String>) -> Self {
        Self::Passing { cause: cause.into(), wait: Duration::ZERO }
    }
}

/// `None` where asking again would not help.
pub fn if_allowed<T>(answer: Answer<T>) -> Answer<Option<T>> {
    match answer {
        Err(Failure::Refused(_) | Failure::Invalid(_)) => Ok(None),
        answer => answer.map(Some),
    }
}

/// A request that delivery can do without, so that its failing for good does not use up every attempt.
#[derive(Default)]
pub struct Dispensable {
    has_failed: Cell<bool>,
}

impl Dispensable {
    /// As `if_allowed`, and `None` from the second failure on. A wait that the forge asks for is still kept.
    pub fn take<T>(&self, answer: Answer<T>) -> Answer<Option<T>> {
        match answer {
            Err(Failure::Passing { wait: Duration::ZERO, .. }) if self.has_failed.replace(true) => Ok(None),
            answer => if_allowed(answer),
        }
    }
}

pub struct Api<'a> {
    transport: Transport,
    review: &'a Review,
    root: Url,
    second: Duration,
    writes: Cell<u32>,
}

enum Transport {
    GitHub(Box<Octocrab>),
    GitLab(Client),
}

impl<'a> Api<'a> {
    pub fn new(platform: Platform, review: &'a Review, second: Duration) -> Result<Self> {
        let token = review.token.expose();
        ensure!(token.bytes().all(|byte| byte.is_ascii_graphic()), "the token has characters that no token has");
        let root = Url::parse(&review.api_url).context("the address of the API is not a URL")?;
        // GitHub ends a request after 10 seconds.
        let mut client = Client::builder().timeout(second * 15).redirect(reqwest::redirect::Policy::none());
        if let Some(path) = &review.certificate_authority {
            let bundle = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            client = client.tls_certs_merge(Certificate::from_pem_bundle(&bundle)?);
        }
        let client = client.user_agent(concat!("clonegate/", env!("CARGO_PKG_VERSION"))).build()?;
        let transport = match platform {
            // It would put any path of its base before every other, GraphQL's included.
            Platform::GitHub => {
                let builder = Octocrab::builder().base_uri(root.origin().ascii_serialization())?;
                Transport::GitHub(Box::new(builder.personal_token(token).build_with_reqwest(client)?))
            }
            Platform::GitLab => Transport::GitLab(client),
        };
        Ok(Self { transport, review, root, second, writes: Cell::new(0) })
    }

    pub async fn get<T: DeserializeOwned>(&self, url: &str) -> Answer<T> {
        parse(self.send(Method::GET, url, None).await?.body())
    }

    /// Reads pages until there are no more, or `has_enough`. They are asked for by number, and not by the
    /// address in `Link`, which behind a proxy may name another host.
    pub async fn list<T: DeserializeOwned>(
        &self,
        url: &str,
        page_size: usize,
        has_enough: impl Fn(&[T]) -> bool,
    ) -> Answer<Vec<T>> {
        let mut items = Vec::new();
        for page in 1.. {
            let response = self.send(Method::GET, &format!("{url}?per_page={page_size}&page={page}"), None).await?;
            items.extend(parse::<Vec<T>>(response.body())?);
            let has_link = header(response.headers(), "link").is_some_and(|links| links.contains("rel=\"next\""));
            if !(has_link || header(response.headers(), "x-next-page").is_some()) || has_enough(&items) {
                break;
            }
        }
        Ok(items)
    }

    pub async fn write(&self, method: Method, url: &str, body: Option<Value>) -> Answer<()> {
        self.pace().await;
        let response = self.send(method, url, body).await?;
        if response.status() == StatusCode::NO_CONTENT { Ok(()) } else { parse::<Value>(response.body()).map(drop) }
    }

    pub async fn pace(&self) {
        if self.writes.replace(self.writes.get() + 1) >= UNPACED_WRITES {
            tokio::time::sleep(self.second).await;
        }
    }

    /// GraphQL answers 200 to what it refuses.
    pub async fn graphql(&self, query: &str, variables: Value) -> Answer<Value> {
        let url = self.review.graphql_url.as_deref().unwrap_or_default();
        let body = serde_json::json!({"query": query, "variables": variables});
        let response = self.send(Method::POST, url, Some(body)).await?;
        // A server without GraphQL may have a web page at its address.
        let mut answer: Value = parse(response.body()).map_err(|_| Failure::Refused("it has no GraphQL".into()))?;
        let Some(error) = answer["errors"].get(0) else { return Ok(answer["data"].take()) };
        let cause = format!("it answered: {}", self.quote(&error["message"]));
        Err(match error["type"].as_str() {
            Some("RATE_LIMITED" | "RATE_LIMIT") => Failure::Passing { cause, wait: self.second * 60 },
            _ => Failure::Refused(cause),
        })
    }

    /// A renamed repository answers with a redirect. It is followed with the same method, since a write that
    /// became a GET would pass for a success, and only within the forge, which alone may see the token.
    async fn send(&self, method: Method, url: &str, body: Option<Value>) -> Answer<Response<String>> {
        let mut target = Url::parse(url);
        for _ in 0..=MAX_REDIRECTS {
            let Some(url) = target.ok().filter(|url| url.origin() == self.root.origin()) else {
                return Err(Failure::Refused("it pointed to another host, where the token is not sent".into()));
            };
            let response = self.exchange(&method, &url, body.as_ref()).await.map_err(|error| {
                // The outer messages only repeat the address, and octocrab's would add a backtrace.
                Failure::passing(format!("it gave no answer: {}", error.root_cause()))
            })?;
            match header(response.headers(), "location").filter(|_| response.status().is_redirection()) {
                Some(location) => target = url.join(location),
                None if response.status().is_success() => return Ok(response),
                None => return Err(self.failure(&response)),
            }
        }
        Err(Failure::Refused("it redirected too often".into()))
    }

    async fn exchange(&self, method: &Method, url: &Url, body: Option<&Value>) -> Result<Response<String>> {
        let request = Request::builder().method(method).uri(url.as_str());
        let (status, headers, text) = match &self.transport {
            Transport::GitHub(client) => {
                let request = client.build_request(request.header("accept", "application/vnd.github+json"), body)?;
                let response = client.execute(request).await?;
                (response.status(), response.headers().clone(), client.body_to_string(response).await?)
            }
            Transport::GitLab(client) => {
                let request = request.header("private-token", self.review.token.expose());
                let body = body.map(Value::to_string).unwrap_or_default();
                let request = request.header("content-type", "application/json").body(body)?;
                let response = client.execute(request.try_into()?).await?;
                (response.status(), response.headers().clone(), response.text().await?)
            }
        };
        let mut response = Response::new(text);
        (*response.status_mut(), *response.headers_mut()) = (status, headers);
        Ok(response)
    }

    /// <https://docs.github.com/rest/using-the-rest-api/rate-limits-for-the-rest-api#exceeding-the-rate-limit>
    fn failure(&self, response: &Response<String>) -> Failure {
        let (status, body) = (response.status(), serde_json::from_str::<Value>(response.body()).unwrap_or_default());
        let said = ["message", "errors", "error"].into_iter().filter_map(|field| body.get(field));
        let cause =
            said.fold(format!("it answered {}", status.as_u16()), |cause, said| cause + ": " + &self.quote(said));

        let number = |name| header(response.headers(), name)?.parse().ok().map(Duration::from_secs);
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let is_spent = number("x-ratelimit-remaining") == Some(Duration::ZERO);
        let until_reset = number("x-ratelimit-reset").filter(|_| is_spent).map(|reset| reset.saturating_sub(now));
        let is_limited = status == 429 || cause.contains("rate limit") || cause.contains("submitted too quickly");
        match (status.as_u16(), number("retry-after").or(until_reset).or(is_limited.then(|| self.second * 60))) {
            (403 | 422 | 429 | 503, Some(wait)) => Failure::Passing { cause, wait },
            (408 | 409 | 500 | 502.., _) => Failure::passing(cause),
            (400 | 422, _) => Failure::Invalid(cause),
            (401 | 403 | 404, _) => Failure::Refused(format!("{cause}. {}", self.transport.needs())),
            _ => Failure::Refused(cause),
        }
    }

    fn quote(&self, said: &Value) -> String {
        let text = said.as_str().map_or_else(|| said.to_string(), String::from);
        self.review.token.redact(&text).chars().take(300).collect()
    }
}

impl Transport {
    fn needs(&self) -> &'static str {
        match self {
            Self::GitHub(_) => "Comments need `pull-requests: write`, which a fork's job lacks",
            Self::GitLab(_) => "Comments need a GITLAB_TOKEN with the `api` scope, of a member of the project",
        }
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok().filter(|value| !value.is_empty())
}

/// A proxy's own page can come with any status. The parser's message is left out, since it quotes the body.
fn parse<T: DeserializeOwned>(body: &str) -> Answer<T> {
    serde_json::from_str(body).map_err(|_| Failure::passing("its answer was not the expected JSON"))
}

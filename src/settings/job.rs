//! What a CI job says of itself, in one form for both forges.

use std::path::PathBuf;

use anyhow::Result;

use super::{github, gitlab};

pub struct Job {
    pub platform: Platform,
    /// The same in every run of this job, and in no other job.
    pub name: String,
    /// `None` for an event that names no change.
    pub revisions: Option<Revisions>,
    /// The labels of its pull or merge request, when the run was started.
    pub labels: Vec<String>,
    /// The project's page.
    pub project_url: Option<String>,
    pub git: GitAccess,
    /// `None` outside a pull or merge request, and without a token.
    pub review: Option<Review>,
    /// Whether a token is all that `review` lacks.
    pub lacks_token: bool,
    /// Whether workflow commands in the log become annotations.
    pub has_annotations: bool,
    pub summary_file: Option<PathBuf>,
    pub output_file: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "lower")]
pub enum Platform {
    GitHub,
    GitLab,
}

#[derive(Clone)]
pub struct Revisions {
    /// The author's commit, whatever is checked out.
    pub head: String,
    /// What may name the target, the most reliable first. There is none before a repository's first push.
    pub bases: Vec<String>,
    /// What may name the commit whose config is trusted, the most reliable first.
    pub targets: Vec<String>,
    /// A commit that may be the forge's trial merge of the head into its target.
    pub test_merge: Option<String>,
}

/// What `git fetch` may need beyond the clone's own configuration.
#[derive(Default)]
pub struct GitAccess {
    pub server_url: String,
    pub login: Option<(&'static str, Token)>,
    pub certificate_authority: Option<PathBuf>,
}

/// A pull or merge request that comments can be sent to.
pub struct Review {
    pub api_url: String,
    pub graphql_url: Option<String>,
    /// `owner/name` on GitHub, and the project's id on GitLab.
    pub project: String,
    pub number: u64,
    pub token: Token,
    /// Trusted beside the system's authorities.
    pub certificate_authority: Option<PathBuf>,
}

/// It has neither `Debug` nor `Display`, so that it cannot reach a log by accident.
#[derive(Clone)]
pub struct Token(String);

impl Job {
    /// GitHub's labels know no case, and GitLab's do.
    pub fn has_label(&self, wanted: &str) -> bool {
        let ignores_case = self.platform == Platform::GitHub;
        self.labels
            .iter()
            .any(|label| label == wanted || (ignores_case && label.to_lowercase() == wanted.to_lowercase()))
    }

    pub fn from_environment() -> Result<Option<Self>> {
        match Platform::current() {
            Some(Platform::GitHub) => github::job().map(Some),
            Some(Platform::GitLab) => Ok(Some(gitlab::job())),
            None => Ok(None),
        }
    }
}

impl Platform {
    pub fn current() -> Option<Self> {
        let signs =
            [("GITHUB_EVENT_PATH", Self::GitHub), ("GITLAB_CI", Self::GitLab), ("CI_MERGE_REQUEST_IID", Self::GitLab)];
        signs.into_iter().find_map(|(name, platform)| variable(name).and(Some(platform)))
    }

    pub fn token_variable(self) -> &'static str {
        match self {
            Self::GitHub => "GITHUB_TOKEN",
            Self::GitLab => "GITLAB_TOKEN",
        }
    }

    pub(super) fn token(self) -> Option<Token> {
        Token::from_variable(self.token_variable())
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::GitHub => "GitHub",
            Self::GitLab => "GitLab",
        }
    }
}

impl Revisions {
    /// A push is compared with what its branch was before. A new branch, or one whose old tip is gone after a
    /// force push, is compared with the default branch, unless it is that branch.
    pub(super) fn of_push(head: String, before: Option<String>, branch: Option<&str>, default: Option<&str>) -> Self {
        let is_default = default.is_some() && branch == default;
        let fallback = (!is_default).then(|| on_origin(default.unwrap_or("HEAD")));
        // What another branch was before is as much the author's as what it is now.
        let targets = fallback.clone().or(before.clone()).into_iter().collect();
        Self { head, targets, bases: before.into_iter().chain(fallback).collect(), test_merge: None }
    }
}

impl Token {
    pub(super) fn from_variable(name: &str) -> Option<Self> {
        variable(name).map(Self)
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// For what a server or another program says, which may repeat what it was sent.
    pub fn redact(&self, text: &str) -> String {
        text.replace(&self.0, "***")
    }
}

pub(super) fn on_origin(branch: &str) -> String {
    format!("refs/remotes/origin/{branch}")
}

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub(super) fn url(name: &str) -> Option<String> {
    variable(name).map(|url| url.trim_end_matches('/').into())
}

/// Both forges write a commit that does not exist, as before a branch's first push, as all zeros.
pub(super) fn is_commit(id: &str) -> bool {
    id.bytes().any(|byte| byte != b'0')
}

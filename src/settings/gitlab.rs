//! A GitLab CI job, from its variables: <https://docs.gitlab.com/ci/variables/predefined_variables/>.

use std::path::PathBuf;

use super::job::{GitAccess, Job, Platform, Review, Revisions, Token, is_commit, on_origin, url, variable};

pub fn job() -> Job {
    Job {
        platform: Platform::GitLab,
        name: variable("CI_JOB_NAME").unwrap_or_default(),
        revisions: revisions(),
        labels: variable("CI_MERGE_REQUEST_LABELS").iter().flat_map(|all| all.split(',')).map(String::from).collect(),
        // A fork's pipeline runs in the fork, but its merge request is in the parent.
        project_url: url("CI_MERGE_REQUEST_PROJECT_URL").or_else(|| url("CI_PROJECT_URL")),
        git: GitAccess {
            server_url: url("CI_SERVER_URL").unwrap_or_else(|| "https://gitlab.com".into()),
            login: Token::from_variable("CI_JOB_TOKEN").map(|token| ("gitlab-ci-token", token)),
            certificate_authority: certificate_authority(),
        },
        review: review(),
        lacks_token: variable("CI_MERGE_REQUEST_IID").is_some() && Platform::GitLab.token().is_none(),
        has_annotations: false,
        summary_file: None,
        output_file: None,
    }
}

fn revisions() -> Option<Revisions> {
    let commit = |name| variable(name).filter(|id| is_commit(id));
    // The first is set only where the second is a merge: for merged results, and on a merge train.
    let head = commit("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA").or_else(|| commit("CI_COMMIT_SHA"))?;
    let target = variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME").map(|branch| on_origin(&branch));
    let bases: Vec<String> = [commit("CI_MERGE_REQUEST_DIFF_BASE_SHA"), target.clone()].into_iter().flatten().collect();
    if !bases.is_empty() {
        let targets = [commit("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"), target].into_iter().flatten().collect();
        return Some(Revisions { head, bases, targets, test_merge: None });
    }
    // Only a push has a commit before it. Any other pipeline of the default branch changes nothing.
    let is_push = variable("CI_PIPELINE_SOURCE").is_none_or(|source| source == "push");
    let (branch, default) = (variable("CI_COMMIT_BRANCH").filter(|_| is_push), variable("CI_DEFAULT_BRANCH"));
    Some(Revisions::of_push(head, commit("CI_COMMIT_BEFORE_SHA"), branch.as_deref(), default.as_deref()))
}

/// `CI_JOB_TOKEN` can neither list discussions nor write a note, so it is never tried.
fn review() -> Option<Review> {
    Some(Review {
        api_url: url("CI_API_V4_URL")?,
        graphql_url: None,
        project: variable("CI_MERGE_REQUEST_PROJECT_ID").or_else(|| variable("CI_PROJECT_ID"))?,
        number: variable("CI_MERGE_REQUEST_IID")?.parse().ok()?,
        token: Platform::GitLab.token()?,
        certificate_authority: certificate_authority(),
    })
}

/// The runner writes the chain by which it trusts the server to this file.
fn certificate_authority() -> Option<PathBuf> {
    variable("CI_SERVER_TLS_CA_FILE").map(PathBuf::from).filter(|path| path.is_file())
}

use serde_json::{Value, json};
use wiremock::matchers::{header, method, path};
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

use crate::project::{HEADER, Project, QUEUE, Run, between};

const REVIEWS: &str = "/repos/o/r/pulls/7/reviews";
const TOKEN: &str = "secret-token";

/// A pull request that adds a whole copy on line 3 of `b.c`, and pastes a block on line 6 of `q.c`.
struct PullRequest {
    project: Project,
    head: String,
    server: MockServer,
}

impl PullRequest {
    async fn new(comments: Value, answer: impl Fn(&Value) -> ResponseTemplate + Send + Sync + 'static) -> Self {
        let project = Project::with(&[("a.c", HEADER), ("q.c", QUEUE)]);
        let base = project.git(&["rev-parse", "HEAD"]);
        let pasted = QUEUE.replace("/* more */", between(HEADER, "for (size_t", "if (sum !="));
        let head = project.commit(&[("b.c", &HEADER.replace("sum", "digest")), ("q.c", &pasted)]);
        let event = json!({"pull_request": {"number": 7, "head": {"sha": head}, "base": {"sha": base, "ref": "main"}}});
        project.write(".git/event.json", event.to_string());

        let server = MockServer::start().await;
        let route = |verb, route| {
            Mock::given(method(verb)).and(path(route)).and(header("authorization", format!("Bearer {TOKEN}")))
        };
        route("GET", "/repos/o/r/pulls/7/comments")
            .respond_with(ResponseTemplate::new(200).set_body_json(comments))
            .mount(&server)
            .await;
        route("GET", REVIEWS).respond_with(ResponseTemplate::new(200).set_body_json(json!([]))).mount(&server).await;
        route("POST", REVIEWS)
            .respond_with(move |request: &Request| answer(&request.body_json().unwrap()))
            .mount(&server)
            .await;
        Self { project, head, server }
    }

    /// The run, and the reviews that it sent.
    async fn check(&self, arguments: &[&str]) -> (Run, Vec<Value>) {
        let mut command = self.project.command(arguments);
        command.env("GITHUB_EVENT_PATH", ".git/event.json").env("GITHUB_REPOSITORY", "o/r").env("GITHUB_TOKEN", TOKEN);
        let run = Run::of(command.env("GITHUB_API_URL", self.server.uri()));
        assert!(!run.stdout.contains(TOKEN) && !run.stderr.contains(TOKEN));
        let requests = self.server.received_requests().await.unwrap();
        (
            run,
            requests
                .iter()
                .filter(|request| request.method == "POST")
                .map(|request| request.body_json().unwrap())
                .collect(),
        )
    }
}

fn accept(_: &Value) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_json(json!({"id": 1}))
}

fn anchors(review: &Value) -> Vec<String> {
    let comments = review["comments"].as_array().unwrap().iter();
    comments
        .map(|comment| format!("{}:{} {}", comment["path"], comment["line"], comment["side"]).replace('"', ""))
        .collect()
}

#[tokio::test]
async fn findings_become_one_review_with_inline_comments() {
    let pull_request = PullRequest::new(json!([]), accept).await;
    let (run, reviews) = pull_request.check(&["check"]).await;
    assert_eq!((run.status, reviews.len(), &*run.stderr), (1, 1, ""));
    assert_eq!((&reviews[0]["event"], &reviews[0]["commit_id"]), (&json!("COMMENT"), &json!(pull_request.head)));
    assert_eq!(anchors(&reviews[0]), ["b.c:3 RIGHT", "q.c:6 RIGHT"]);
    insta::assert_snapshot!(reviews[0]["comments"][0]["body"].as_str().unwrap().replace(&pull_request.head, "HEAD"));
}

#[tokio::test]
async fn a_rerun_repeats_nothing_and_a_pasted_marker_silences_nothing() {
    let (_, reviews) = PullRequest::new(json!([]), accept).await.check(&["check"]).await;
    let posted =
        |at: usize, by| json!({"body": reviews[0]["comments"][at]["body"], "user": {"login": "someone", "type": by}});
    let (_, again) =
        PullRequest::new(json!([posted(0, "Bot"), posted(1, "Bot")]), accept).await.check(&["check"]).await;
    assert_eq!(again.len(), 0);
    let (_, again) =
        PullRequest::new(json!([posted(0, "Bot"), posted(1, "User")]), accept).await.check(&["check"]).await;
    assert_eq!(anchors(&again[0]), ["q.c:6 RIGHT"]);
}

#[tokio::test]
async fn a_refused_anchor_moves_the_findings_to_the_review_body() {
    let refuse_anchors = |review: &Value| match anchors(review).is_empty() {
        true => accept(review),
        false => ResponseTemplate::new(422)
            .set_body_json(json!({"message": "Unprocessable Entity", "errors": ["Line could not be resolved"]})),
    };
    let (run, reviews) = PullRequest::new(json!([]), refuse_anchors).await.check(&["check"]).await;
    assert_eq!((reviews.len(), &*run.stderr), (2, ""));
    assert_eq!(reviews[1]["body"].as_str().unwrap().matches("This code already exists").count(), 2);
}

#[tokio::test]
async fn a_failing_forge_leaves_the_verdict_and_is_not_written_to_twice() {
    let forbidden =
        ResponseTemplate::new(403).set_body_json(json!({"message": "Resource not accessible by integration"}));
    for answer in [forbidden, ResponseTemplate::new(502).set_body_string("<html>")] {
        let (run, reviews) = PullRequest::new(json!([]), move |_| answer.clone()).await.check(&["check"]).await;
        assert_eq!((run.status, reviews.len()), (1, 1));
        assert!(run.stderr.contains("the review was not posted"), "{}", run.stderr);
    }
}

#[tokio::test]
async fn a_clean_change_sends_no_request() {
    let pull_request = PullRequest::new(json!([]), accept).await;
    let (run, _) = pull_request.check(&["check", "--base", "HEAD"]).await;
    assert_eq!((run.status, pull_request.server.received_requests().await.unwrap().len()), (0, 0));
}

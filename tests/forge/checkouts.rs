use serde_json::json;

use crate::job::{Job, Scene, copy, distinct, paste};
use crate::mock::{BOTH, Platform, TOKEN};
use crate::project::{HEADER, QUEUE};

const FINDINGS: [&str; 2] = ["error b.c:3 <- a.c:3", "warning q.c:6 <- a.c:10 b.c:10"];
const ZEROS: &str = "0000000000000000000000000000000000000000";

/// Since the branch point, the target has moved the paste down, and has gained a duplicate of its own.
fn diverged(platform: Platform) -> Scene {
    let scene = Scene::with_two_findings(platform);
    scene.advance_main(&[("q.c", &format!("\n\n\n{QUEUE}")), ("theirs.c", HEADER)]);
    scene
}

#[track_caller]
fn assert_finds_the_authors_lines(job: &Job) {
    assert_eq!(job.findings(&[]), FINDINGS);
}

/// Adds empty commits to a branch, with one git process.
pub fn lengthen(scene: &Scene, branch: &str, commits: usize) {
    let commit = format!("commit refs/heads/{branch}\ncommitter test <test@example.invalid> now\ndata 0\n");
    let script = format!("{commit}from refs/heads/{branch}^0\n{}", commit.repeat(commits - 1));
    scene.origin.write(".git/script", script);
    let mut git = crate::project::isolated("git", &scene.origin.path(""));
    git.args(["fast-import", "--quiet", "--date-format=now"]);
    assert!(git.stdin(std::fs::File::open(scene.origin.path(".git/script")).unwrap()).status().unwrap().success());
}

#[test]
fn default_checkouts_give_the_lines_of_the_authors_head() {
    for platform in BOTH {
        let scene = diverged(platform);
        assert_finds_the_authors_lines(&scene.job());
        assert_eq!(scene.outline(), ["b.c:3", "q.c:6"]);
    }
}

#[test]
fn a_merge_base_far_back_is_fetched() {
    for platform in BOTH {
        let scene = Scene::new(platform);
        scene.push(&[("b.c", &copy()), ("q.c", &paste())]);
        lengthen(&scene, "main", 150);
        lengthen(&scene, "topic", 100);
        scene.publish();
        let job = scene.job();
        let (base, head) = (scene.origin.git(&["merge-base", "main", "topic"]), scene.publish());
        let report = job.run(&["--format=json"]).json();
        assert_eq!((&report["stats"]["base"], &report["stats"]["head"]), (&json!(base), &json!(head)));
    }
}

/// The target reaches the old branch point by a short side branch, and the newer one only by a long way.
#[test]
fn an_old_common_ancestor_is_not_taken_for_the_merge_base() {
    let scene = Scene::with_two_findings(Platform::GitHub);
    let git = |arguments: &[&str]| scene.origin.git(arguments);
    let side = git(&["commit-tree", "-p", "main", "-m", "Side", "main^{tree}"]);
    let stale = scene.pull_request()["pull_request"]["base"].clone();
    scene.advance_main(&[("theirs.c", &distinct(1)), ("theirs2.c", &distinct(1))]);
    git(&["merge", "--no-edit", "main"]);
    lengthen(&scene, "main", 100);
    git(&[
        "branch",
        "--force",
        "main",
        &git(&["commit-tree", "-p", "main", "-p", &side, "-m", "Merge", "main^{tree}"]),
    ]);
    let event = json!({"pull_request": {"number": 7, "head": {"sha": scene.publish()}, "base": stale}});
    assert_finds_the_authors_lines(&scene.job().on_event(&event));
}

#[test]
fn merged_results_and_merge_trains_are_judged_by_the_source_branch() {
    let scene = diverged(Platform::GitLab);
    scene.origin.git(&["switch", "--create", "ahead", "main"]);
    scene.origin.commit(&[("ahead.c", HEADER)]);
    for target in ["main", "ahead"] {
        let job = scene.job_on(&scene.test_merge(target), &["--depth=1"]).on_merge_request();
        assert_finds_the_authors_lines(&job.with("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", &scene.publish()));
        assert_eq!(scene.outline(), ["b.c:3", "q.c:6"]);
    }
}

#[test]
fn pull_request_target_reads_the_fork_as_data() {
    let scene = diverged(Platform::GitHub);
    let job = scene.job_on("main", &["--depth=1"]).on_event(&scene.pull_request());
    assert_finds_the_authors_lines(&job);
    assert_eq!(scene.outline(), ["b.c:3", "q.c:6"]);
    assert!(!job.runner.path("work/b.c").exists() && job.git(&["status", "--porcelain"]).is_empty());
}

#[test]
fn a_pull_request_that_is_merged_already_is_still_judged() {
    let scene = Scene::with_two_findings(Platform::GitHub);
    let event = scene.pull_request();
    scene.origin.git(&["branch", "--force", "main", &scene.test_merge("main")]);
    assert_eq!(scene.job_on("main", &["--depth=1"]).on_event(&event).findings(&["--no-comments"]), FINDINGS);
}

#[test]
fn a_merge_group_is_judged_and_not_commented_on() {
    let scene = Scene::with_two_findings(Platform::GitHub);
    let (base, head) = (scene.advance_main(&[("README", "ahead")]), scene.test_merge("main"));
    let job =
        scene.job_on(&head, &["--depth=1"]).on_event(&json!({"merge_group": {"base_sha": base, "head_sha": head}}));
    assert_finds_the_authors_lines(&job);
    assert_eq!(scene.forge.state().log.len(), 0);
}

#[test]
fn a_push_is_compared_with_what_was_before_or_else_with_the_default_branch() {
    for platform in BOTH {
        let scene = Scene::new(platform);
        let (first, after) = (scene.push(&[("q.c", &paste())]), scene.push(&[("b.c", &copy())]));
        let push = |branch: &str, before: &str| {
            let (name, repository) = (format!("refs/heads/{branch}"), json!({"default_branch": "main"}));
            let event = json!({"ref": name, "before": before, "after": after, "repository": repository});
            let job = scene.job_on("topic", &["--depth=1"]).on_event(&event);
            job.with("CI_COMMIT_BRANCH", branch).with("CI_COMMIT_BEFORE_SHA", before)
        };
        let vanished = ZEROS.replace('0', "1");
        assert_eq!(push("topic", &first).findings(&[]).len(), 1);
        assert_finds_the_authors_lines(&push("topic", ZEROS));
        assert_finds_the_authors_lines(&push("topic", &vanished));
        assert_eq!(push("main", ZEROS).run(&[]).status, 1);
        push("main", &vanished).run(&[]).assert_refused("this clone lacks `1111", "fetch-depth: 0");
    }
}

#[test]
fn partial_and_sparse_clones_fetch_their_files_in_one_batch() {
    for (platform, filter) in [(Platform::GitHub, "--filter=blob:none"), (Platform::GitLab, "--filter=tree:0")] {
        let originals = (0..40).map(|seed| (format!("lib/{seed}.c"), distinct(seed))).collect::<Vec<_>>();
        let scene = Scene::with(platform, &originals.iter().map(|(name, code)| (&**name, &**code)).collect::<Vec<_>>());
        scene.push(&[("src/copy.c", &distinct(7)), ("lib/8.c", &distinct(99))]);
        let job = scene.job_on("topic", &["--depth=2", filter]).on_event(&scene.pull_request()).on_merge_request();
        let report = job.run(&["--format=json"]).json();
        let mut posted = crate::project::summary(&report);
        posted.retain(|finding| !finding.starts_with("note"));
        assert_eq!(posted, ["error src/copy.c:1 <- lib/7.c:1"]);
        assert_eq!(report["skipped"], json!([]));
        // One fetch is a refusal, an advertisement, a list of refs and a pack.
        assert!(scene.forge.state().git_requests <= 3 * 4);
        assert!(!job.runner.path("work/lib").exists());
    }
}

#[test]
fn a_partial_clone_is_indexed_whole() {
    let scene = Scene::with(Platform::GitHub, &[("lib/a.c", HEADER)]);
    let job = scene.job_on("main", &["--depth=1", "--filter=blob:none"]).on_event(&json!({}));
    let run = job.execute(&mut job.runner.command(&["index"]));
    assert!(run.stdout.starts_with("Indexed 1 function in 1 file"), "{}{}", run.stdout, run.stderr);
}

#[test]
fn a_sparse_work_tree_does_not_take_absent_files_for_deleted() {
    let scene = Scene::with(Platform::GitHub, &[("lib/a.c", HEADER), ("src/q.c", QUEUE)]);
    scene.push(&[("lib/r.c", QUEUE)]);
    scene.origin.git(&["sparse-checkout", "set", "src"]);
    scene.origin.write("src/b.c", copy());
    let findings = crate::project::summary(&scene.origin.json(&["check"]));
    assert!(findings.len() == 2 && findings.contains(&"error src/b.c:3 <- lib/a.c:3".into()), "{findings:?}");
    scene.origin.git(&["sparse-checkout", "reapply", "--sparse-index"]);
    scene.origin.run(&["check"]).assert_refused("sparse index", "--no-sparse-index");
}

#[test]
fn a_linked_work_tree_of_a_shallow_clone() {
    let scene = diverged(Platform::GitHub);
    let job = scene.job();
    job.git(&["worktree", "add", "--detach", "../linked"]);
    assert_eq!(job.findings(&["--repo=../linked"]), FINDINGS);
}

#[test]
#[ignore = "needs root: .ci/run image"]
fn a_checkout_of_another_user_is_trusted_only_in_ci() {
    let scene = diverged(Platform::GitHub);
    let job = scene.job();
    job.give_away("work");
    job.runner.run(&["check", "--repo=work"]).assert_refused("not owned", "safe.directory");
    assert_finds_the_authors_lines(&job);
}

#[test]
fn credentials_that_the_checkout_kept_are_not_sent_twice() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let scene = diverged(Platform::GitHub);
    let job = scene.job();
    let header = format!("AUTHORIZATION: basic {}", BASE64_STANDARD.encode(format!("x-access-token:{TOKEN}")));
    job.git(&["config", &format!("http.{}/.extraheader", scene.forge.url()), &header]);
    assert_finds_the_authors_lines(&job);
}

#[test]
fn a_whole_clone_stays_whole_and_needs_no_origin() {
    let scene = diverged(Platform::GitHub);
    lengthen(&scene, "main", 100);
    let job = scene.job_on(&scene.test_merge("main"), &[]).on_event(&scene.pull_request());
    assert_finds_the_authors_lines(&job);
    assert_eq!(scene.forge.state().git_requests, 0);
    let job = scene.job_on("main", &[]).on_event(&scene.pull_request());
    assert_finds_the_authors_lines(&job);
    assert_eq!(job.git(&["rev-parse", "--is-shallow-repository"]), "false");
}

#[test]
fn what_cannot_be_fetched_is_no_pass() {
    let scene = diverged(Platform::GitHub);
    scene.job().with("GITHUB_TOKEN", "").run(&[]).assert_refused("git fetch failed", "read the repository");
}

/// A sparse clone that has `src`, and cannot fetch the original in `lib`.
fn without_the_original(scene: &Scene) -> Job<'_> {
    let job = scene.job_on("topic", &["--filter=blob:none"]).on_event(&scene.pull_request()).on_merge_request();
    let origin = format!("url.file://{}.insteadOf={}/o/r.git", scene.origin.path("").display(), scene.forge.url());
    job.git(&["-c", &origin, "sparse-checkout", "set", "--no-sparse-index", "src"]);
    scene.forge.state().git_failures = usize::MAX;
    job
}

#[test]
fn an_original_that_cannot_be_fetched_is_no_pass_and_closes_no_thread() {
    for platform in BOTH {
        let scene = Scene::with(platform, &[("lib/a.c", HEADER)]);
        scene.push(&[("src/b.c", &copy())]);
        let cache = tempfile::tempdir().unwrap();
        let warm = format!("--cache-dir={}", cache.path().display());
        assert_eq!(scene.job().run(&[&warm]).status, 1);
        let job = without_the_original(&scene);
        for arguments in [&[][..], &[&*warm]] {
            job.run(arguments).assert_refused("lib/a.c could not be fetched", "Run the job again");
            assert_eq!(scene.outline(), ["src/b.c:3"]);
            assert!(scene.summaries()[0].body.contains("Could not check `lib/a.c`"));
        }
    }
}

#[test]
fn a_file_that_cannot_be_fetched_leaves_a_failure_a_failure() {
    let scene = Scene::with(Platform::GitHub, &[("lib/q.c", QUEUE), ("src/a.c", HEADER)]);
    scene.push(&[("src/b.c", &copy())]);
    assert_eq!(without_the_original(&scene).run(&[]).status, 1);
}

#[test]
fn an_absent_file_is_only_skipped_outside_ci_or_without_a_promisor() {
    let scene = Scene::with(Platform::GitHub, &[("lib/a.c", HEADER)]);
    scene.push(&[("src/b.c", &copy())]);
    let job = without_the_original(&scene);
    let outside = job.runner.run(&["check", "--repo=work", "--base=HEAD^", "--head=HEAD"]);
    job.git(&["config", "remote.origin.promisor", "false"]);
    for run in [outside, job.run(&[])] {
        assert!(run.status == 0 && run.stdout.contains("not in this clone"), "{}{}", run.stdout, run.stderr);
    }
}

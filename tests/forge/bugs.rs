//! The rules that come with a patch, and the one that needs history.

use itertools::Itertools;
use serde_json::Value;

use crate::checkouts::lengthen;
use crate::job::{Scene, copy};
use crate::mock::{BOTH, Platform};
use crate::project::HEADER;
use crate::reports::keep_sample;
use crate::untrusted::assert_only_text;

const GUARD: &str = "    if (header->length > MAX_LENGTH)\n";
const FIXED_GUARD: &str = "    if (header->length == 0 || header->length >= MAX_LENGTH)\n";
const SLIP: &str =
    "class A {\n  int width, height;\n  int getWidth() { return width; }\n  int getHeight() { return width; }\n}\n";

fn commit_fix(scene: &Scene, code: &str, message: &str) -> String {
    scene.origin.write("a.c", code);
    scene.origin.git(&["commit", "--all", "--message", message]);
    scene.publish()
}

/// The pull request fixes `a.c`, and not its copies.
fn missed_fix(platform: Platform, copies: &[(&str, &str)]) -> Scene {
    let scene = Scene::with(platform, &[&[("a.c", HEADER)], copies].concat());
    commit_fix(&scene, &HEADER.replace(GUARD, FIXED_GUARD), "Fix an overflow");
    scene
}

/// The pull request copies `a.c` as it was before a fix, 100 commits ago.
fn copied_bug(platform: Platform, message: &str) -> (Scene, String) {
    let scene = Scene::new(platform);
    let fix = commit_fix(&scene, &HEADER.replace(GUARD, FIXED_GUARD), message);
    lengthen(&scene, "topic", 100);
    scene.origin.git(&["branch", "--force", "main", "topic"]);
    scene.push(&[("b.c", &copy())]);
    (scene, fix)
}

fn thread_of(scene: &Scene, rule: &str) -> crate::mock::Note {
    scene.threads().into_iter().find(|note| note.body.contains(&format!("(`{rule}`"))).expect(rule)
}

#[test]
fn a_missed_fix_shows_the_patch_for_the_copies() {
    let scene = missed_fix(Platform::GitHub, &[("b.c", &copy()), ("c.c", HEADER)]);
    scene.check();
    assert_eq!(scene.outline(), ["a.c:22"]);
    insta::assert_snapshot!(scene.masked(&scene.threads()[0].body));
}

#[test]
fn a_fix_that_only_deletes_is_commented_on_an_unchanged_line() {
    for platform in BOTH {
        let buggy = HEADER
            .replace("            stream_rewind(in);\n", "            stream_rewind(in);\n            free(header);\n");
        let scene = Scene::with(platform, &[("a.c", &buggy), ("b.c", &buggy.replace("sum", "digest"))]);
        commit_fix(&scene, HEADER, "Fix a double free");
        scene.check();
        assert!(thread_of(&scene, "missed-fix").body.contains("\n-            free(header);\n"));
    }
}

#[test]
fn a_copied_bug_is_found_in_fetched_history_and_has_a_one_click_fix() {
    for platform in BOTH {
        let (scene, fix) = copied_bug(platform, "Fix an overflow");
        scene.check();
        let thread = thread_of(&scene, "copied-bug");
        assert_eq!(thread.anchor.unwrap().lines, 22..=22);
        let body = scene.masked(&thread.body).replace(&fix, "FIX").replace(&fix[..10], "FIX");
        insta::assert_snapshot!(format!("copied_bug_on_{platform:?}"), body);
        assert!(!scene.summaries()[0].body.contains("shallow"));

        scene.push(&[("b.c", &copy().replace(GUARD, FIXED_GUARD))]);
        scene.check();
        assert!(thread_of(&scene, "copied-bug").is_resolved);
    }
}

#[test]
fn committing_a_suggestion_of_several_lines_makes_the_fix() {
    let fix = |code: &str| code.replace(GUARD, FIXED_GUARD).replace("fail(in, \"the archive is too long\")", "-EINVAL");
    for platform in BOTH {
        let scene = Scene::new(platform);
        commit_fix(&scene, &fix(HEADER), "Fix an overflow");
        scene.origin.git(&["branch", "--force", "main", "topic"]);
        scene.push(&[("b.c", &copy())]);
        scene.check();
        let thread = thread_of(&scene, "copied-bug");
        let (reach, text) = thread.body.split_once("```suggestion").unwrap().1.split_once('\n').unwrap();
        let (above, below) = reach.trim_start_matches(":-").split_once('+').unwrap_or(("0", "0"));
        let (lines, code) = (thread.anchor.unwrap().lines, copy());
        let (first, last) =
            (lines.start() - above.parse::<u32>().unwrap(), lines.end() + below.parse::<u32>().unwrap());
        let mut committed = code.split_inclusive('\n').collect_vec();
        committed.splice(first as usize - 1..last as usize, [text.split_once("```").unwrap().0]);
        assert_eq!(committed.concat(), fix(&code));
    }
}

#[test]
fn an_outdated_thread_shows_its_patch_as_a_diff() {
    for platform in BOTH {
        let (scene, _) = copied_bug(platform, "Fix an overflow");
        scene.check();
        scene.push(&[("b.c", &copy().replace("> MAX_LENGTH)", "> MAX_LENGTH) /* The limit. */"))]);
        scene.check();
        let body = thread_of(&scene, "copied-bug").body;
        assert!(body.contains("```diff") && !body.contains("```suggestion"), "{body}");
    }
}

#[test]
fn a_partial_clone_fetches_the_history_that_it_needs() {
    let (scene, fix) = copied_bug(Platform::GitLab, "Fix an overflow");
    for filter in ["--filter=blob:none", "--filter=tree:0"] {
        let report = scene.job_on("topic", &["--depth=2", filter]).on_merge_request().run(&["--format=json"]).json();
        assert!(report["findings"].as_array().unwrap().iter().any(|finding| finding["fix_commit"] == fix), "{filter}");
    }
}

#[test]
fn history_that_cannot_be_fetched_is_named_and_closes_no_thread() {
    let (scene, _) = copied_bug(Platform::GitLab, "Fix an overflow");
    scene.check();
    let run = scene.job().with("CI_JOB_TOKEN", "").run(&[]);
    assert!(run.status < 2 && run.stderr.contains("git fetch failed"), "{}", run.stderr);
    assert!(scene.summaries()[0].body.contains("saw only 19 commits") && !thread_of(&scene, "copied-bug").is_resolved);
}

#[test]
fn past_files_that_cannot_be_fetched_leave_the_verdict_and_close_only_other_rules_threads() {
    let (scene, _) = copied_bug(Platform::GitLab, "Fix an overflow");
    scene.push(&[("A.java", SLIP)]);
    scene.check();
    scene.push(&[("A.java", "")]);
    let job = scene.job_on("topic", &["--filter=blob:none"]).on_merge_request();
    scene.forge.state().git_failures = usize::MAX;
    let run = job.run(&["--fail-on=never"]);
    assert!(run.status == 0 && run.stderr.contains("git fetch failed"), "{}", run.stderr);
    assert!(!thread_of(&scene, "copied-bug").is_resolved && thread_of(&scene, "paste-slip").is_resolved);
}

#[test]
fn a_fetch_that_fails_is_tried_again() {
    let (scene, _) = copied_bug(Platform::GitLab, "Fix an overflow");
    scene.forge.state().git_failures = 1;
    scene.check();
    thread_of(&scene, "copied-bug");
}

#[test]
fn a_paste_slip_has_a_one_click_fix() {
    for (platform, fence) in [(Platform::GitHub, "```suggestion"), (Platform::GitLab, "```suggestion:-0+0")] {
        let scene = Scene::new(platform);
        scene.push(&[("A.java", SLIP)]);
        scene.check();
        let thread = thread_of(&scene, "paste-slip");
        assert_eq!(thread.anchor.unwrap().lines, 4..=4);
        let suggestion = format!("{fence}\n  int getHeight() {{ return height; }}\n```");
        assert!(thread.body.contains(&suggestion), "{}", thread.body);
    }
}

#[test]
fn patches_and_commit_messages_stay_text() {
    for platform in BOTH {
        let comment = format!("    /*\n/merge hostile\n::error::hostile ``` @hostile <b>\n*/\n{GUARD}");
        let scene = missed_fix(platform, &[("b.c", &copy().replace(GUARD, &comment))]);
        scene.check();
        assert_only_text(&thread_of(&scene, "missed-fix").body);
        let (scene, _) = copied_bug(platform, "Fix `@hostile` <b>hostile</b> ##[error]");
        scene.check();
        assert_only_text(&thread_of(&scene, "copied-bug").body);
    }
}

/// Replacements are applied from the last, since each names lines of the file as it was.
fn apply(change: &Value, code: &str) -> String {
    let mut lines = code.split_inclusive('\n').map(String::from).collect_vec();
    for replacement in change["replacements"].as_array().unwrap().iter().rev() {
        let number = |name: &str| replacement["deletedRegion"][name].as_u64().unwrap() as usize - 1;
        assert_eq!((number("startColumn"), number("endColumn")), (0, 0));
        lines.splice(
            number("startLine")..number("endLine"),
            [replacement["insertedContent"]["text"].as_str().unwrap().into()],
        );
    }
    lines.concat()
}

#[test]
fn a_sarif_fix_makes_the_same_files_as_the_patch() {
    let copies = [("b.c", copy()), ("é d.c", HEADER.replace('\n', "\r\n"))];
    let scene = missed_fix(Platform::GitHub, &copies.each_ref().map(|(name, code)| (*name, &**code)));
    let sarif = scene.origin.run(&["check", "--format=sarif", "--report=patch=.git/fix.patch"]);
    keep_sample("fix", &sarif.stdout);
    scene.origin.git(&["apply", ".git/fix.patch"]);
    let changes = sarif.json()["runs"][0]["results"][0]["fixes"][0]["artifactChanges"].take();
    for (at, ((name, code), uri)) in copies.iter().zip(["b.c", "%C3%A9%20d.c"]).enumerate() {
        assert_eq!(changes[at]["artifactLocation"]["uri"], uri);
        assert_eq!(apply(&changes[at], code), std::fs::read_to_string(scene.origin.path(name)).unwrap());
    }
}

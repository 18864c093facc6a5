use serde_json::Value;

use crate::project::{HEADER, INVOICE, Project, QUEUE, Run, summary};

fn statuses(report: &Value) -> Vec<String> {
    let side = |place: &Value| {
        place["path"].as_str().map_or("-".into(), |path| format!("{path}:{}", place["function"].as_str().unwrap()))
    };
    let describe = |f: &Value| format!("{} {} {}", f["status"].as_str().unwrap(), side(&f["old"]), side(&f["new"]));
    report["functions"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn functions_are_added_edited_moved_and_deleted() {
    let small = "int kept(void) { return 1; }\nint gone(void) { return 2; }\n";
    let project = Project::with(&[("a.c", HEADER), ("b.c", small), ("Old.java", INVOICE)]);
    project.git(&["mv", "Old.java", "New.java"]);
    let edited = HEADER.replace("return 0", "return 1");
    let report = project.check(&[("a.c", &edited), ("b.c", "int kept(void)\n{\n  return 1;\n}\n"), ("c.c", QUEUE)]);
    let expected = [
        "moved Old.java:totalCents New.java:totalCents",
        "edited a.c:read_header a.c:read_header",
        "added - c.c:drain",
        "deleted b.c:gone -",
    ];
    assert_eq!(statuses(&report), expected);
    let scored = report["functions"].as_array().unwrap().iter().map(|function| function["nearest_score"].is_number());
    assert_eq!(scored.collect::<Vec<_>>(), [false, true, true, false]);
}

#[test]
fn a_branch_is_compared_with_its_merge_base() {
    let project = Project::with(&[("a.c", HEADER), ("old.c", QUEUE), ("twin.c", QUEUE)]);
    project.git(&["branch", "topic"]);
    project.commit(&[("twin.c", "")]);
    project.git(&["switch", "topic"]);
    project.commit(&[("b.c", HEADER)]);
    project.git(&["clone", "--bare", ".", "bare.git"]);
    let report = project.json(&["check", "--repo", "bare.git", "--base", "main", "--head", "topic"]);
    assert_eq!(summary(&report), ["error b.c:3 <- a.c:3"]);
}

#[test]
fn the_work_tree_includes_untracked_files_and_staged_does_not() {
    let project = Project::with(&[("a.c", HEADER), ("A.java", INVOICE), ("q.c", QUEUE), (".gitignore", "ignored.c")]);
    project.git(&["switch", "--create", "topic"]);
    project.commit(&[("committed.c", QUEUE)]);
    project.write("staged.c", HEADER);
    project.git(&["add", "staged.c"]);
    project.write("staged.c", "");
    project.write("deep/Untracked.java", INVOICE);
    project.write("ignored.c", HEADER);
    let expected = ["error deep/Untracked.java:4 <- A.java:4", "warning committed.c:3 <- q.c:3"];
    assert_eq!(summary(&project.json(&["check"])), expected);
    assert_eq!(summary(&project.json(&["check", "--repo", "deep"])), expected);
    assert_eq!(summary(&project.json(&["check", "--staged"])), ["error staged.c:3 <- a.c:3"]);
}

#[test]
fn a_hook_is_shown_the_index_that_git_names() {
    let project = Project::with(&[("a.c", HEADER)]);
    project.write("b.c", HEADER);
    project.git(&["add", "b.c"]);
    std::fs::copy(project.path(".git/index"), project.path(".git/next")).unwrap();
    project.git(&["reset"]);
    let run = Run::of(project.command(&["check", "--staged", "--format", "json"]).env("GIT_INDEX_FILE", ".git/next"));
    assert_eq!(summary(&run.json()), ["error b.c:3 <- a.c:3"]);
}

#[test]
fn a_repository_without_commits_or_with_sha256_is_checked() {
    for format in ["--object-format=sha1", "--object-format=sha256"] {
        let project = Project::empty_folder();
        project.git(&["init", "--initial-branch=main", format]);
        project.write("a.c", HEADER);
        project.write("b.c", HEADER);
        assert_eq!(summary(&project.json(&["check"])), ["error b.c:3 <- a.c:3"]);
        project.commit(&[]);
        assert_eq!(project.json(&["check"])["stats"]["index"]["blobs_parsed"], 0);
    }
}

#[cfg(unix)]
#[test]
fn links_are_not_followed() {
    let project = Project::with(&[("a.c", HEADER)]);
    std::os::unix::fs::symlink("a.c", project.path("link.c")).unwrap();
    assert_eq!(project.json(&["check"])["stats"]["files_changed"], 0);
    assert_eq!(project.check(&[])["stats"]["index"]["files"], 1);
}

#[test]
fn a_blob_that_the_clone_lacks_is_skipped_unless_it_changed() {
    let project = Project::with(&[("a.c", HEADER)]);
    project.commit(&[("absent.c", QUEUE)]);
    project.commit(&[("b.c", HEADER)]);
    let blob = project.git(&["rev-parse", "HEAD:absent.c"]);
    std::fs::remove_file(project.path(format!(".git/objects/{}/{}", &blob[..2], &blob[2..]))).unwrap();
    let report = project.json(&["check", "--base", "HEAD^", "--head", "HEAD"]);
    assert_eq!((summary(&report).len(), &report["skipped"][0]["path"]), (1, &"absent.c".into()));
    project.run(&["check", "--base", "HEAD~2", "--head", "HEAD"]).assert_refused("absent.c", "Fetch");
}

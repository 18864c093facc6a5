//! Acceptances, suppressions and attributes.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::project::{HEADER, INVOICE, LAST_COMMIT, Project, QUEUE, QUOTE, summary};

/// The work tree adds a copy in C and one in Java.
fn with_two_copies() -> (Project, Vec<String>) {
    let project = Project::with(&[("a.c", HEADER), ("Invoice.java", INVOICE)]);
    project.write("new/Quote.java", QUOTE);
    project.write("new/b.c", HEADER);
    let ids = ids(&project.json(&["check"])["findings"]);
    (project, ids)
}

fn ids(list: &Value) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item["id"].as_str().unwrap().into()).collect()
}

fn listed(project: &Project) -> Vec<String> {
    ids(&project.json(&["accept", "--list"])["entries"])
}

#[test]
fn an_accepted_finding_passes_and_is_named_once() {
    let (project, ids) = with_two_copies();
    assert_eq!(project.run(&["accept", &ids[1], "--reason", "Two: \"drivers\"\n#1"]).status, 0);
    let report = project.json(&["check"]);
    assert_eq!(summary(&report), ["error new/Quote.java:4 <- Invoice.java:4"]);
    let exemption = json!({"kind": "acceptance", "subject": "duplicate", "path": "new/b.c", "function": "read_header",
        "reason": "Two: \"drivers\"\n#1"});
    assert_eq!((&report["excused"][0]["by"], &report["exemptions_added"]), (&exemption, &json!([exemption])));
    assert!(project.run(&["accept", &ids[1], "--reason=again"]).stderr.contains("accepted already"));
    assert_eq!(listed(&project), ids[1..]);
}

#[test]
fn an_entry_that_git_would_ignore_is_pointed_out() {
    let (project, ids) = with_two_copies();
    project.write(".gitignore", ".*");
    assert!(project.run(&["accept", &ids[0], "--reason=x"]).stderr.contains("git ignores .clonegate/accepted/"));
    assert!(project.run(&["init"]).stderr.contains("git ignores .clonegate.yml"));
}

#[test]
fn the_stored_format_does_not_change() {
    let (project, _) = with_two_copies();
    project.run(&["accept", "--path=*.c", "--reason=Intended"]);
    let file = project.path(".clonegate/accepted").read_dir().unwrap().exactly_one().unwrap().unwrap();
    insta::assert_snapshot!(format!(
        "{}\n\n{}",
        file.file_name().display(),
        std::fs::read_to_string(file.path()).unwrap()
    ));
}

#[test]
fn accepting_one_paste_hides_no_other_and_a_rule_takes_them_all() {
    let project = Project::with(&[("a.c", HEADER)]);
    ["b.c", "c.c", "d.c"].into_iter().for_each(|name| project.write(name, HEADER));
    let first = &ids(&project.json(&["check"])["findings"])[0];
    project.run(&["accept", first, "--reason=x"]);
    let report = project.json(&["check"]);
    assert_eq!(report["findings"][0]["level"], "error");
    assert_eq!(report["findings"][0]["repeats"][0]["path"], "d.c");
    project.run(&["accept", "--rule=missed-fix", "--reason=x"]).assert_refused("no error or warning", "check");
    project.run(&["accept", "--rule=duplicate", "--reason=x"]);
    assert_eq!((project.run(&["check"]).status, listed(&project).len()), (0, 3));
}

#[test]
fn an_unknown_id_writes_nothing_and_the_last_commits_is_found() {
    let (project, ids) = with_two_copies();
    project.run(&["accept", &ids[0], "0123456789ab", "--reason=x"]).assert_refused("no finding 0123456789ab", "--base");
    assert_eq!([project.run(&["accept", &ids[0]]).status, project.run(&["accept", "x", "--reason=x"]).status], [2, 2]);
    assert!(!project.path(".clonegate").exists());
    project.commit(&[]);
    project.run(&["accept", &ids[0], "--reason=x"]);
    assert_eq!(listed(&project), ids[..1]);
}

#[test]
fn branches_that_accept_findings_merge_without_conflict() {
    let (project, ids) = with_two_copies();
    for (branch, accepted) in [("one", &ids[..1]), ("two", &ids[..])] {
        project.git(&["switch", "--create", branch, "main"]);
        accepted.iter().for_each(|id| assert_eq!(project.run(&["accept", id, "--reason", branch]).status, 0));
        project.git(&["add", ".clonegate"]);
        project.git(&["commit", "--message=Accept"]);
    }
    project.git(&["merge", "--no-edit", "one"]);
    assert_eq!(project.run(&["check"]).status, 0);
}

#[test]
fn writers_at_once_lose_no_entry() {
    let project = Project::with(&[("a.c", HEADER)]);
    (0..6).for_each(|number| project.write(&format!("copy{number}.c"), HEADER));
    let ids = ids(&project.json(&["check"])["findings"]);
    std::thread::scope(|scope| {
        for id in &ids {
            scope.spawn(|| assert_eq!(project.run(&["accept", id, "--reason=x"]).status, 0));
        }
    });
    assert_eq!(listed(&project), ids);
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_leaves_the_entries_as_they_were() {
    let (project, ids) = with_two_copies();
    project.run(&["accept", &ids[0], "--reason=x"]);
    let mut shell = crate::project::isolated("sh", &project.path(""));
    shell.args(["-c", "trap '' XFSZ; ulimit -f 0; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_clonegate")]);
    let run = crate::project::Run::of(shell.args(["accept", &ids[1], "--reason=x"]));
    run.assert_refused("cannot write", "Make room");
    assert_eq!(
        (listed(&project), project.path(".clonegate/accepted").read_dir().unwrap().count()),
        (ids[..1].into(), 1)
    );
}

#[test]
fn pruning_removes_only_what_is_gone() {
    let (project, ids) = with_two_copies();
    project.run(&["accept", "--path=new/", "--reason=x"]);
    project.commit(&[]);
    assert_eq!(project.json(&["accept", "--prune"])["entries"], json!([]));
    project.write("new/b.c", QUEUE);
    assert!(project.run(&["accept", "--list"]).stdout.contains("new/b.c (read_header): x [stale]"));
    project.run(&["accept", "--prune"]);
    assert_eq!(listed(&project), ids[..1]);
}

#[test]
fn a_broken_entry_fails_the_change_that_adds_it_and_no_later_one() {
    let project = Project::with(&[]);
    project.commit(&[(".clonegate/accepted/a.yml", "version: 2\nid: 0123456789ab\n")]);
    project.run(&LAST_COMMIT).assert_refused("accepted/a.yml, line 1: version", "newer clonegate");
    let run = project.run(&["check"]);
    assert!(run.status == 0 && run.stderr.contains("an acceptance is ignored"), "{}", run.stderr);
}

#[test]
fn a_file_past_a_limit_passes_only_once_it_is_accepted() {
    let project = Project::with(&[]);
    project.write("huge.c", format!("void f() {{ {} }}", "x();".repeat(50_000)));
    let run = project.run(&["check"]);
    run.assert_refused("huge.c: function `f` on line 1: more than", "clonegate accept");
    let id = &run.stderr.split_once("clonegate accept ").unwrap().1[..12];
    project.run(&["accept", id, "--reason=Generated"]);
    let report = project.json(&["check"]);
    assert_eq!([&report["skipped"][0]["path"], &report["exemptions_added"][0]["path"]], ["huge.c", "huge.c"]);
}

#[test]
fn a_comment_suppresses_one_rule_for_one_function() {
    let project = Project::with(&[("a.c", HEADER), ("Invoice.java", INVOICE)]);
    let passes = |name: &str, code: String| {
        project.write(name, code);
        let run = project.run(&["check"]);
        std::fs::remove_file(project.path(name)).unwrap();
        (run.status == 0, run.stderr)
    };
    let (top, function) = HEADER.split_once("\n\n").unwrap();
    let above = |text: &str| passes("b.c", format!("{top}\n{text}\n{function}"));
    let allow = "// clonegate: allow duplicate -- two drivers";
    for text in [allow, "/** Reads.\r\n * clonegate: allow paste-slip, duplicate */", &format!("{allow}\n#ifdef A\n")] {
        assert_eq!(above(text), (true, String::new()), "{text}");
    }
    let elsewhere = [
        "// clonegate: allow missed-fix -- another rule".into(),
        format!("{allow}\nvoid other(void) {{}}"),
        format!("void other(void) {{}} {allow}"),
        format!("const char *text = \"{allow}\";"),
    ];
    for text in elsewhere {
        assert_eq!(above(&text), (false, String::new()), "{text}");
    }
    assert!(
        matches!(above("// clonegate: allow missed-fix but not duplicate"), (false, notice) if notice.contains("suppresses nothing"))
    );
    assert!(above("// clonegate: allow duplicates -- x").1.contains("Did you mean `duplicate`?"));
    assert!(passes("b.c", HEADER.replace("return 0;", &format!("return 0; {allow}"))).0);
    let mut lines = QUOTE.lines().map(String::from).collect_vec();
    lines.insert(3, format!("{allow}\n@SuppressWarnings({{\"a\", \"b\"}})\n@Override"));
    assert!(passes("Quote.java", lines.join("\n")).0);
}

#[test]
fn a_suppression_is_named_by_the_change_that_adds_it_alone() {
    let project = Project::with(&[("a.c", HEADER)]);
    let suppressed = HEADER.replacen("\n\n", "\n// clonegate: allow missed-fix -- on purpose\n", 1);
    assert_eq!(project.check(&[("a.c", &suppressed)])["exemptions_added"][0]["reason"], "on purpose");
    assert_eq!(project.check(&[("a.c", &suppressed.replace("return 0", "return 1"))])["exemptions_added"], json!([]));
}

#[test]
fn attributes_are_read_as_git_reads_them() {
    let top = "[attr]made linguist-generated -diff\n*.pb.c linguist-generated\n/gen/** made\ngen/own.c -linguist-generated\n\
               dir linguist-generated\n\"a b/*\" linguist-generated=true\n{x,y}.c linguist-generated\nlib/*.c made\n";
    let nested = "keep.pb.c !linguist-generated\n*.h made\nno.h linguist-generated=false\n";
    let project = Project::with(&[(".gitattributes", top), ("sub/.gitattributes", nested)]);
    project.git(&["clone", "--bare", ".", "bare.git"]);
    let repository = clonegate::git::Repository::open(&project.path("bare.git"), Vec::new()).unwrap();
    let head = clonegate::git::Head::Commit(repository.commit("HEAD").unwrap());
    let attributes = clonegate::git::Attributes::new(None, None, repository.dotfiles(head).unwrap());
    let paths = "a.c,x.c,x/a.pb.c,gen/x/a.c,gen/own.c,x/gen/a.c,dir/a.c,a b/a.c,lib/a.c,lib/x/a.c,a.h,sub/x/a.h,sub/no.h,\
                 sub/keep.pb.c,sub/a.pb.c";
    for path in paths.split(',') {
        let by_git = match project.git(&["check-attr", "linguist-generated", path]).rsplit(' ').next().unwrap() {
            "unspecified" => None,
            state => Some(state == "set" || state == "true"),
        };
        assert_eq!(attributes.get(clonegate::git::Attribute::Generated, path.as_bytes()), by_git, "{path}");
    }
}

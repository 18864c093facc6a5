//! `.clonegate.yml`, and the commands that set a repository up.

use std::process::Stdio;

use serde_json::json;

use crate::project::{HEADER, INVOICE, LAST_COMMIT, Project, QUOTE, Run, summary};

fn with_config(config: &str) -> Project {
    Project::with(&[("lib/a.c", HEADER), (".clonegate.yml", config)])
}

#[test]
fn excluded_paths_are_not_read_and_index_only_ones_are_not_gated() {
    let project = with_config("exclude: [out/]\nindex-only: [sdk/]");
    project.write("out/wide.c", "\0");
    let report = project.check(&[("out/Invoice.java", INVOICE), ("sdk/Quote.java", QUOTE), ("sdk/a.c", HEADER)]);
    assert_eq!((summary(&report).len(), &report["skipped"]), (0, &json!([])));
    assert_eq!(report["not_gated"][0], json!({"path": "out/Invoice.java", "reason": "excluded"}));
    assert!(project.run(&LAST_COMMIT).stdout.contains("The config leaves out 4 changed files."));
    assert_eq!(summary(&project.check(&[("Mine.java", INVOICE)])), ["error Mine.java:4 <- sdk/Quote.java:4"]);
}

#[test]
fn levels_modes_and_floors_decide_the_verdict() {
    let project = Project::with(&[("lib/a.c", HEADER)]);
    project.write("new/b.c", HEADER.replace("return 0;", "log_it(sum);\n    return 0;"));
    let outcome = |config: &str| {
        project.write("other.yml", config);
        let run = project.run(&["check", "--fail-on=warning", "--format=json", "--config=other.yml"]);
        (run.status, run.json()["findings"][0]["level"].as_str().unwrap_or("none").to_owned())
    };
    let cases = [
        ("", 1, "warning"),
        ("mode: comment", 0, "warning"),
        ("mode: observe", 0, "warning"),
        ("rules: {duplicate: error}", 1, "error"),
        ("rules: {duplicate: off}", 0, "none"),
        ("overrides: [{paths: [new], rules: {duplicate: note}}]", 0, "note"),
        ("overrides: [{paths: [lib], rules: {duplicate: note}}]", 1, "warning"),
        ("duplicate: {min-lines: 40}", 0, "none"),
        ("duplicate: {min-tokens: 400}", 0, "none"),
        ("duplicate: {min-similarity: 0.9}", 1, "warning"),
        ("boundaries: ['/*/']", 0, "none"),
        ("boundaries: [new]", 1, "warning"),
    ];
    for (config, status, level) in cases {
        assert_eq!(outcome(config), (status, level.into()), "{config}");
    }
}

#[test]
fn configured_and_upper_case_extensions_are_read() {
    let project = with_config("extensions: {.inc: c}");
    assert_eq!(summary(&project.check(&[("b.inc", HEADER)])), ["error b.inc:3 <- lib/a.c:3"]);
    assert_eq!(project.json(&["compare", "b.inc", "lib/a.c"])["clone_type"], 1);
    assert_eq!(summary(&project.check(&[("A.JAVA", INVOICE), ("B.java", QUOTE)])), ["error B.java:4 <- A.JAVA:4"]);
}

#[test]
fn the_config_is_that_of_the_side_that_is_checked_unless_another_is_trusted() {
    let project = with_config("");
    project.commit(&[("b.c", HEADER), (".clonegate.yml", "mode: observe")]);
    project.write(".clonegate.yml", "mode: comment");
    let mode = |arguments: &[&str]| project.json(arguments)["mode"].clone();
    assert_eq!([mode(&["check"]), mode(&["check", "--staged"]), mode(&LAST_COMMIT)], ["comment", "observe", "observe"]);
    assert_eq!(project.run(&[&LAST_COMMIT[..], &["--trust=HEAD^"]].concat()).status, 1);
}

#[test]
fn backtest_tries_todays_config_on_the_past() {
    let project = with_config("");
    project.commit(&[("b.c", HEADER)]);
    assert_eq!(project.json(&["backtest"])["blocked"], 1);
    project.write(".clonegate.yml", "exclude: [b.c]");
    assert_eq!(project.json(&["backtest"])["blocked"], 0);
}

#[test]
fn a_broken_or_missing_config_is_refused() {
    let project = with_config("mode: block\nexlude: [a]");
    for command in ["check", "config", "backtest"] {
        project.run(&[command]).assert_refused(".clonegate.yml, line 2: unknown key `exlude`", "`exclude`");
    }
    project.run(&["check", "--config=none.yml"]).assert_refused("cannot read the config none.yml", "clonegate init");
}

#[cfg(unix)]
#[test]
fn no_link_is_followed_to_a_config_or_a_folder() {
    let (project, outside) = (Project::with(&[("a.c", HEADER)]), Project::empty_folder());
    std::os::unix::fs::symlink(outside.path(""), project.path(".clonegate")).unwrap();
    project.write("b.c", HEADER);
    for command in [&["init"][..], &["accept", "--rule=duplicate", "--reason=x"]] {
        project.run(command).assert_refused("not a regular file", "Links are not followed");
    }
    assert_eq!(outside.path("").read_dir().unwrap().count(), 0);
    std::os::unix::fs::symlink("a.c", project.path(".clonegate.yml")).unwrap();
    project.commit(&[]);
    project.run(&LAST_COMMIT).assert_refused(".clonegate.yml is not a regular file", "Links");
}

#[test]
fn init_writes_what_the_forge_needs_and_replaces_nothing() {
    let read = |project: &Project, name| std::fs::read_to_string(project.path(name)).unwrap();
    let github = Project::with(&[("a.c", HEADER)]);
    github.git(&["branch", "--move", "master"]);
    github.git(&["remote", "add", "origin", "git@github.example.invalid:team/gitlab-tools.git"]);
    assert_eq!(github.run(&["init", "--mode=comment"]).status, 0);
    assert!(read(&github, ".github/workflows/clonegate.yml").contains("branches: [\"master\"]"));
    assert_eq!(github.json(&["check"])["mode"], "comment");
    // The examples in its comments must work too.
    let config = read(&github, ".clonegate.yml");
    github.write(".clonegate.yml", config[config.find("# include").unwrap()..].replace("\n# ", "\n"));
    assert_eq!(github.run(&["config"]).stdout, "Valid: .clonegate.yml\n");

    let gitlab = Project::with(&[(".gitlab-ci.yml", "build: {script: make}\n"), (".clonegate.yml", "mode: observe\n")]);
    assert!(gitlab.run(&["init"]).stdout.contains("- local: .gitlab/clonegate.yml"));
    assert_eq!(read(&gitlab, ".gitlab/clonegate.yml"), include_str!("../../templates/clonegate.yml"));
    assert_eq!(gitlab.git(&["diff", "--name-only"]), "");
}

#[test]
fn every_command_has_examples_and_completions() {
    let project = Project::empty_folder();
    let script = project.run(&["completions", "bash"]).stdout;
    for command in ["check", "accept", "init", "config", "backtest", "index", "compare", "inspect", "completions"] {
        assert!(project.run(&[command, "--help"]).stdout.contains("\nExample"), "{command}");
        assert!(script.contains(&format!("clonegate,{command})")), "{command}");
    }
}

#[test]
fn colours_obey_no_color_and_a_closed_pipe_keeps_the_verdict() {
    let project = Project::with(&[("a.c", HEADER)]);
    project.write("b.c", HEADER);
    let is_coloured = |variables: &[(&str, &str)]| {
        Run::of(project.command(&["check"]).envs(variables.iter().copied())).stdout.contains('\x1b')
    };
    assert!(is_coloured(&[("CLICOLOR_FORCE", "1")]) && !is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));

    for (arguments, status) in [(&["check"][..], 1), (&["completions", "zsh"], 0), (&["--help"], 0)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::of(project.command(arguments).stdout(writer).stderr(Stdio::piped()));
        assert_eq!((run.status, &*run.stderr), (status, ""), "{arguments:?}");
    }
}

use serde_json::{Value, json};

use crate::project::{HEADER, INVOICE, LAST_COMMIT, Project, QUEUE, QUOTE};

fn with_an_edited_paste() -> Project {
    let project = Project::with(&[("Invoice.java", INVOICE)]);
    project.commit(&[("Quote.java", &QUOTE.replace("sum += price;", "sum += Math.max(price, 1);"))]);
    project
}

#[test]
fn text_shows_both_places_and_marks_what_differs() {
    insta::assert_snapshot!(with_an_edited_paste().run(&LAST_COMMIT).stdout);
}

#[test]
fn reports_are_written_beside_standard_output() {
    let project = with_an_edited_paste();
    let run = project.run(&[&LAST_COMMIT[..], &["--report", "json=out.json", "--report", "text=out.txt"]].concat());
    assert_eq!(std::fs::read_to_string(project.path("out.txt")).unwrap(), run.stdout);
    let report: Value = serde_json::from_slice(&std::fs::read(project.path("out.json")).unwrap()).unwrap();
    let place = json!({"path": "Quote.java", "function": "estimateCents", "start_line": 4, "end_line": 23, "line": 4, "region": {"start": 4, "end": 23}});
    assert_eq!((&report["version"], &report["findings"][0]["location"]), (&json!(1), &place));
}

#[cfg(unix)]
#[test]
fn source_and_paths_cannot_command_a_terminal_or_a_runner() {
    let hostile = HEADER.replace("cut short", "\x1b[2J ##[error]x \u{202e}");
    let project = Project::with(&[("a.c", &hostile)]);
    project.commit(&[("b\n::error::##[x].c", &hostile)]);
    for format in ["text", "json"] {
        let run = project.run(&[&LAST_COMMIT[..], &["--format", format]].concat());
        assert_eq!(run.status, 1);
        assert!(!run.stdout.contains(['\x1b', '\u{202e}']) && !run.stdout.contains("##["), "{}", run.stdout);
        assert!(run.stdout.lines().all(|line| !line.trim_start().starts_with("::")), "{}", run.stdout);
    }
    assert_eq!(project.json(&LAST_COMMIT)["findings"][0]["location"]["path"], "b\n::error::##[x].c");
}

#[test]
fn compare_explains_a_pair() {
    let project = with_an_edited_paste();
    let text = project.run(&["compare", "Invoice.java:totalCents", "Quote.java:9"]).stdout;
    // The model's score changes with its weights.
    let without_score = text.lines().map(|line| line.split(", model score").next().unwrap()).collect::<Vec<_>>();
    insta::assert_snapshot!(without_score.join("\n"));
}

#[test]
fn compare_weighs_whole_files_and_the_model_tells_copies_from_others() {
    let both = format!("{QUEUE}{HEADER}");
    let project =
        Project::with(&[("a.c", HEADER), ("b.c", &HEADER.replace("sum", "n")), ("q.c", QUEUE), ("both.c", &both)]);
    let compare = |left, right| project.json(&["compare", left, right]);
    assert_eq!(
        (&compare("both.c", "both.c")["score"], &compare("both.c", "both.c")["clone_type"]),
        (&json!(1.0), &json!(1))
    );
    assert_eq!(compare("b.c", "both.c")["clone_type"], 3);
    assert_eq!(compare("b.c:read_header", "both.c")["clone_type"], 2);
    assert_eq!(compare("a.c", "q.c")["clone_type"], Value::Null);
    let model_score = |right| compare("a.c", right)["pairs"][0]["model_score"].as_f64().unwrap();
    assert!(model_score("b.c") > 0.9 && model_score("q.c") < 0.7);
}

#[test]
fn inspect_shows_trees_and_graph_in_every_format() {
    let project = Project::with(&[(
        "a.c",
        "int f(int n)\n{\n  int r = 1;\n  while (n > 0 && r)\n    r *= g(\"\\n\", n--);\n  return r;\n}\n",
    )]);
    let views = [("statements", "text"), ("ecfg", "text"), ("ecfg", "dot")];
    let shown =
        views.map(|(view, format)| project.run(&["inspect", "a.c:f", "--view", view, "--format", format]).stdout);
    insta::assert_snapshot!(shown.join("\n"));

    let function = |view| project.json(&["inspect", "a.c:5", "--view", view])["functions"][0].clone();
    let tree = json!({"kind": "return", "children": [{"kind": "name", "text": "r"}]});
    let returned = json!({"line": 6, "depth": 1, "start_byte": 74, "end_byte": 83, "text": "return r;", "tree": tree});
    assert_eq!(function("statements")["statements"][4], returned);
    assert_eq!(function("ecfg")["edges"][1], json!({"from": 0, "to": 2, "kind": "data", "variables": ["n"]}));
    // The vector's length is the model's choice.
    assert!(function("vector")["vector"].as_array().unwrap().iter().any(|value| value.as_f64().unwrap() != 0.0));
    assert!(project.run(&["inspect", "a.c", "--format", "dot"]).stdout.contains("[label=\"Assign *=\"]"));
}

use serde_json::Value;

use crate::project::{HEADER, INVOICE, LAST_COMMIT, Project, QUEUE, QUOTE, between, summary};

const NOTHING: [&str; 0] = [];

fn checksum_loop() -> &'static str {
    between(HEADER, "for (size_t", "if (sum !=")
}

fn queue_with(code: &str) -> String {
    QUEUE.replace("/* more */", code)
}

fn first_id(report: &Value) -> &str {
    report["findings"][0]["id"].as_str().unwrap()
}

#[test]
fn a_whole_copy_is_an_error_unless_it_is_edited() {
    let edited = QUOTE.replace("sum += price;", "audit.record(item);\n            sum += Math.max(price, 1);");
    for (copy, level, clone_type) in [(INVOICE, "error", 1), (QUOTE, "error", 2), (&edited, "warning", 3)] {
        let report = Project::with(&[("A.java", INVOICE)]).check(&[("B.java", copy)]);
        assert_eq!(summary(&report), [format!("{level} B.java:4 <- A.java:4")]);
        assert_eq!(report["findings"][0]["clone_type"], clone_type);
    }
}

#[test]
fn the_exit_status_follows_fail_on() {
    let project = Project::with(&[("a.c", HEADER), ("b.c", QUEUE)]);
    let statuses = || {
        ["error", "warning", "never"]
            .map(|level| project.run(&[&LAST_COMMIT[..], &["--fail-on", level]].concat()).status)
    };
    project.commit(&[("short.c", QUEUE)]);
    assert_eq!(statuses(), [0, 1, 0]);
    project.commit(&[("long.c", HEADER)]);
    assert_eq!(statuses(), [1, 1, 0]);
}

#[test]
fn a_copy_below_the_size_floor_is_no_finding() {
    let few_lines = HEADER.replace('\n', " ").replace(".h\"", ".h\"\n");
    let few_tokens = "int f(int a)\n{\n  if (a)\n    return g(a);\n  h();\n  return 0;\n}\n";
    let report =
        Project::with(&[("a.c", HEADER), ("b.c", few_tokens)]).check(&[("c.c", &few_lines), ("d.c", few_tokens)]);
    assert_eq!(summary(&report), NOTHING);
}

#[test]
fn a_stub_with_a_long_header_is_a_note() {
    let stub = |name: &str| {
        format!(
            "int {name}({})\n{{\n  return {name}_impl(p1);\n}}\n",
            (1..=12).map(|n| format!("long *p{n}")).collect::<Vec<_>>().join(",\n")
        )
    };
    assert_eq!(
        summary(&Project::with(&[("a.c", &stub("one"))]).check(&[("b.c", &stub("two"))])),
        ["note b.c:1 <- a.c:1"]
    );
}

#[test]
fn a_pasted_block_is_reported_at_its_own_lines() {
    let report = Project::with(&[("a.c", HEADER), ("b.c", QUEUE)]).check(&[("b.c", &queue_with(checksum_loop()))]);
    assert_eq!(summary(&report), ["warning b.c:6 <- a.c:10"]);
    assert_eq!(report["findings"][0]["location"]["region"], serde_json::json!({"start": 6, "end": 13}));
}

#[test]
fn a_block_pasted_within_its_function_is_reported() {
    let twice = HEADER.replace("return 0;", &format!("{}return 0;", checksum_loop()));
    assert_eq!(summary(&Project::with(&[("a.c", HEADER)]).check(&[("a.c", &twice)])), ["warning a.c:24 <- a.c:10"]);
}

#[test]
fn many_originals_are_one_finding_and_many_pastes_one_comment() {
    let report = Project::with(&[("a.c", HEADER), ("b.c", HEADER)]).check(&[("c.c", HEADER), ("d.c", HEADER)]);
    assert_eq!(summary(&report), ["error c.c:3 <- a.c:3 b.c:3", "note d.c:3 <- a.c:3 b.c:3 c.c:3"]);
    assert_eq!(report["findings"][0]["repeats"][0]["path"], "d.c");
    assert_ne!(report["findings"][0]["id"], report["findings"][1]["id"]);
}

#[test]
fn two_new_copies_are_one_finding() {
    assert_eq!(summary(&Project::with(&[]).check(&[("a.c", HEADER), ("b.c", HEADER)])), ["error b.c:3 <- a.c:3"]);
}

#[test]
fn duplication_that_was_there_is_not_reported() {
    let without_loop = HEADER.replace(checksum_loop(), "check(in, bytes);\n");
    let extracted = format!("{without_loop}\nint check(struct stream *in, char *bytes)\n{{\n{}}}\n", checksum_loop());
    let renamed_and_edited = HEADER.replace("read_header", "load").replace("too long", "too large");
    let changes: [&[(&str, &str)]; 5] = [
        &[("a.c", &HEADER.replace("sum", "digest"))],
        &[("a.c", &HEADER.replace("return 0;", "trace(in);\n return 0;"))],
        &[("a.c", ""), ("c.c", HEADER)],
        &[("a.c", ""), ("c.c", &format!("{QUEUE}{renamed_and_edited}"))],
        &[("a.c", &extracted)],
    ];
    for change in changes {
        assert_eq!(summary(&Project::with(&[("a.c", HEADER), ("b.c", HEADER)]).check(change)), NOTHING, "{change:?}");
    }
}

#[test]
fn code_that_is_moved_once_and_pasted_again_is_reported() {
    let other = format!("void other(void)\n{{\n{}}}\n", checksum_loop());
    let change =
        [("a.c", &*HEADER.replace(checksum_loop(), "")), ("b.c", &queue_with(checksum_loop())), ("c.c", &other)];
    assert_eq!(summary(&Project::with(&[("a.c", HEADER), ("b.c", QUEUE)]).check(&change)), ["warning c.c:3 <- b.c:6"]);
}

/// People store ids, so these two values must never change.
#[test]
fn an_id_survives_layout_edits_and_further_copies() {
    let moved_down = format!("\n\n{}", QUOTE.replace("    ", "\t").replace("/ 20", "/ 25 + bonus()"));
    let bases: [&[(&str, &str)]; 2] = [&[("A.java", INVOICE)], &[("0.java", QUOTE), ("A.java", INVOICE)]];
    for base in bases {
        for copy in [QUOTE, &moved_down] {
            assert_eq!(first_id(&Project::with(base).check(&[("B.java", copy)])), "0e06b83a1b39");
        }
    }
    for block in [checksum_loop().to_owned(), checksum_loop().replace("stream_rewind(in);", "").replace("sum", "hash")]
    {
        let report = Project::with(&[("a.c", HEADER), ("b.c", QUEUE)]).check(&[("b.c", &queue_with(&block))]);
        assert_eq!(first_id(&report), "2856eb3d359f");
    }
}

#[test]
fn a_later_paste_into_the_same_function_has_another_id() {
    let project = Project::with(&[("a.c", HEADER), ("b.c", QUEUE)]);
    let first = project.check(&[("b.c", &queue_with(checksum_loop()))]);
    let second = project.check(&[("b.c", &queue_with(&checksum_loop().repeat(2)))]);
    assert_ne!(first_id(&first), first_id(&second));
}

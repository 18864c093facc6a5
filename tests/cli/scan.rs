//! `clonegate scan`. tests/browser has the tests of its page.

use serde_json::Value;

use crate::project::{HEADER, INVOICE, Project, QUEUE, Run, between};

fn folder(files: &[(&str, &str)]) -> Project {
    let project = Project::empty_folder();
    files.iter().for_each(|(name, content)| project.write(name, content));
    project
}

/// Each family as `saved lines: path:first-last type ...`, the reference first.
fn families(report: &Value) -> Vec<String> {
    let copy = |copy: &Value| {
        let kind = copy["clone_type"].as_u64().map_or(String::new(), |kind| format!(" T{kind}"));
        format!("{}:{}-{}{kind}", copy["path"].as_str().unwrap(), copy["region"]["start"], copy["region"]["end"])
    };
    let family = |family: &Value| {
        format!(
            "{}: {}",
            family["saved_lines"],
            itertools::join(family["copies"].as_array().unwrap().iter().map(copy), ", ")
        )
    };
    report["families"].as_array().unwrap().iter().map(family).collect()
}

fn renamed() -> String {
    HEADER.replace("read_header", "read_trailer").replace("sum", "digest").replace("bytes", "raw")
}

fn drifted() -> String {
    HEADER.replace("> MAX_LENGTH", ">= MAX_LENGTH").replace("            stream_rewind(in);\n", "")
}

fn mixed() -> Project {
    let (renamed, drifted) = (renamed(), drifted());
    let c = [("a.c", &*drifted), ("b.c", HEADER), ("lib/c.c", HEADER), ("lib/d.c", &renamed), ("q.c", QUEUE)];
    folder(&[&c[..], &[("A.java", INVOICE), ("B.java", INVOICE)]].concat())
}

#[test]
fn families_are_ranked_by_saved_lines_and_the_odd_copy_is_the_drifted_one() {
    let report = mixed().json(&["scan"]);
    // 22 lines of code, less a call. The drifted copy has one line fewer, and one that differs.
    let wanted = ["61: b.c:3-25, a.c:3-24 T3, lib/c.c:3-25 T1, lib/d.c:3-25 T2", "19: A.java:4-23, B.java:4-23 T1"];
    assert_eq!(families(&report), wanted);
    assert_eq!([&report["families"][0]["drifted"], &report["families"][1]["drifted"]], [true, false]);
}

#[test]
fn text_lists_the_top_families() {
    insta::assert_snapshot!(mixed().run(&["scan", "--top", "1"]).stdout);
}

#[test]
fn the_floors_can_be_raised() {
    let project = mixed();
    assert_eq!(families(&project.json(&["scan", "--min-lines", "21"])).len(), 1);
    assert_eq!(families(&project.json(&["scan", "--min-tokens", "500"])).len(), 0);
    assert_eq!(
        families(&project.json(&["scan", "--min-similarity", "1"]))[0],
        "42: b.c:3-25, lib/c.c:3-25 T1, lib/d.c:3-25 T2"
    );
    assert!(project.run(&["scan", "--min-similarity", "80"]).stderr.contains("from 0.7 to 1"));
}

#[test]
fn a_copy_in_which_every_name_differs_is_found() {
    let keeps = |word: &str| ["void", "struct", "while", "switch", "case", "break", "default"].contains(&word);
    let words = QUEUE.split_inclusive(|c: char| !c.is_alphabetic());
    let rename = |part: &str| match part.trim_end_matches(|c: char| !c.is_alphabetic()) {
        word if word.is_empty() || keeps(word) => part.to_owned(),
        _ => format!("other_{part}"),
    };
    let report = folder(&[("a.c", QUEUE), ("b.c", &words.map(rename).collect::<String>())]).json(&["scan"]);
    assert_eq!(families(&report), ["16: a.c:3-20, b.c:3-20 T2"]);
}

#[test]
fn a_block_is_found_in_other_functions_and_in_its_own() {
    let block = between(HEADER, "    for (size_t", "    if (sum != ");
    let report = folder(&[("a.c", HEADER), ("q.c", &QUEUE.replace("    /* more */\n", block))]).json(&["scan"]);
    assert_eq!(families(&report), ["7: a.c:10-17, q.c:6-13 T1"]);
    assert_eq!(report["families"][0]["kind"], "block");

    // Each follows a `return fail(...)`, but that belongs to another statement.
    let twice = HEADER.replace("    return 0;", &format!("{block}    return 0;"));
    assert_eq!(families(&folder(&[("a.c", &twice)]).json(&["scan"])), ["7: a.c:10-17, a.c:24-31 T1"]);
}

#[test]
fn lines_that_a_merged_function_takes_with_it_are_not_counted_again() {
    let block = between(HEADER, "    for (size_t", "    if (sum != ");
    let project = folder(&[("a.c", HEADER), ("b.c", HEADER), ("q.c", &QUEUE.replace("    /* more */\n", block))]);
    assert_eq!(families(&project.json(&["scan"])), ["21: a.c:3-25, b.c:3-25 T1", "7: a.c:10-17, q.c:6-13 T1"]);
}

#[test]
fn two_thousand_copies_are_one_family_on_any_number_of_threads() {
    let project = Project::empty_folder();
    for number in 0..2_000 {
        let extra = format!("    trace{number}(in{});\n    return 0;", ", 1".repeat(number % 7));
        project.write(&format!("{number}.c"), HEADER.replace("    return 0;", &extra));
    }
    let [one, many] = ["1", "5"].map(|threads| {
        Run::of(project.command(&["scan", "--format", "json"]).env("RAYON_NUM_THREADS", threads)).json()
    });
    assert_eq!((families(&one).len(), one["families"][0]["copies"].as_array().unwrap().len()), (1, 2_000));
    assert_eq!(one["families"], many["families"]);
}

#[test]
fn a_repository_is_scanned_on_disk_without_what_git_ignores_or_at_a_commit() {
    let project = Project::with(&[("a.c", HEADER), (".hidden/b.c", HEADER), (".gitignore", "build/\n")]);
    project.write("build/ignored.c", HEADER);
    project.write("untracked.c", HEADER);
    assert_eq!(families(&project.json(&["scan"])), ["42: .hidden/b.c:3-25, a.c:3-25 T1, untracked.c:3-25 T1"]);
    project.git(&["clone", "--bare", ".", "build/bare"]);
    assert_eq!(
        families(&project.json(&["scan", "build/bare", "--rev", "HEAD"])),
        ["21: .hidden/b.c:3-25, a.c:3-25 T1"]
    );
    project.run(&["scan", "build/bare"]).assert_refused("no Java or C files", "--rev");
    project.run(&["scan", "absent"]).assert_refused("cannot list absent", "folder");
}

#[test]
fn the_config_steers_a_scan_of_any_folder_of_its_repository() {
    let config = "exclude: [/src/old/]\nindex-only: [sdk/]\nboundaries: [/src/teams/*]\nextensions: {.inc: c}\n";
    let project = Project::with(&[
        (".clonegate.yml", config),
        ("src/a.c", HEADER),
        ("src/b.inc", HEADER),
        ("src/old/c.c", HEADER),
        ("src/sdk/one.c", QUEUE),
        ("src/sdk/two.c", QUEUE),
        ("src/teams/red/A.java", INVOICE),
        ("src/teams/blue/A.java", INVOICE),
        ("outside.c", HEADER),
    ]);
    for more in [&[][..], &["--rev", "HEAD"]] {
        assert_eq!(families(&project.json(&[&["scan", "src"], more].concat())), ["21: a.c:3-25, b.inc:3-25 T1"]);
    }
    project.write(".git/none.yml", "");
    assert_eq!(families(&project.json(&["scan", "src", "--config", ".git/none.yml"])).len(), 3);
    let plain = folder(&[(".clonegate.yml", "duplicate: {min-lines: 30}"), ("a.c", HEADER), ("b.c", HEADER)]);
    assert_eq!(families(&plain.json(&["scan"])).len(), 0);
}

#[test]
fn other_encodings_are_read_and_what_is_not_text_is_listed() {
    let project = folder(&[("a.c", HEADER), ("binary.c", "\0\0\0")]);
    project.write("latin.c", [b"/* caf\xe9 */ ", HEADER.replace('\n', "\r\n").as_bytes()].concat());
    project.write("wide.c", format!("\u{feff}{HEADER}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let report = project.json(&["scan"]);
    assert_eq!(families(&report), ["42: a.c:3-25, latin.c:3-25 T1, wide.c:3-25 T1"]);
    assert_eq!((&report["skipped"][0]["path"], report["skipped"].as_array().unwrap().len()), (&"binary.c".into(), 1));
}

#[test]
fn families_in_tests_and_generated_code_are_held_back() {
    let project = Project::with(&[
        (".gitattributes", "made/* linguist-generated\n"),
        ("a.c", HEADER),
        ("made/b.c", HEADER),
        ("test/A.java", INVOICE),
        ("test/B.java", INVOICE),
    ]);
    let report = project.json(&["scan"]);
    assert_eq!([&report["families"][0]["held_back"], &report["families"][1]["held_back"]], ["generated", "test"]);
    let text = project.run(&["scan"]).stdout;
    assert!(text.starts_with("Held back, and shown with --notes: generated code (1), tests (1).\nNo clone"), "{text}");
    assert!(project.run(&["scan", "--notes"]).stdout.contains("made/b.c:3-25"));
}

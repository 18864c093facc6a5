//! `missed-fix`, `copied-bug`, `paste-slip` and `backtest`.

use serde_json::Value;

use crate::project::{HEADER, INVOICE, LAST_COMMIT, Project, QUEUE, QUOTE, between, summary};

const NOTHING: [&str; 0] = [];

fn renamed(code: &str) -> String {
    code.replace("read_header", "read_trailer").replace("sum", "digest").replace("bytes", "raw")
}

fn with_bound_fixed(code: &str) -> String {
    code.replace("> MAX_LENGTH", ">= MAX_LENGTH")
}

fn with_guard(code: &str) -> String {
    code.replace("        progress_step", "        if (!in->progress)\n            continue;\n        progress_step")
}

fn only(rule: &str, report: &Value) -> Value {
    let findings = report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == rule);
    serde_json::json!({"findings": findings.collect::<Vec<_>>()})
}

impl Project {
    /// A file after the last commit's patches have been applied.
    #[track_caller]
    fn patched(&self, name: &str) -> Vec<u8> {
        self.run(&[&LAST_COMMIT[..], &["--report", "patch=.git/fixes.patch"]].concat());
        self.git(&["apply", ".git/fixes.patch"]);
        std::fs::read(self.path(name)).unwrap()
    }
}

#[test]
fn a_fix_that_misses_two_copies_is_one_finding_with_one_patch() {
    let project = Project::with(&[("a.c", HEADER), ("b.c", &renamed(HEADER)), ("c.c", HEADER), ("q.c", QUEUE)]);
    let report = project.check(&[("a.c", &with_bound_fixed(HEADER))]);
    assert_eq!(summary(&report), ["warning a.c:22 <- c.c:22 b.c:22"]);
    assert_eq!(project.patched("b.c"), with_bound_fixed(&renamed(HEADER)).as_bytes());
    assert_eq!(std::fs::read_to_string(project.path("c.c")).unwrap(), with_bound_fixed(HEADER));
}

#[test]
fn text_shows_the_fix_the_copy_and_the_patch() {
    let project = Project::with(&[("a.c", HEADER), ("b.c", &renamed(HEADER))]);
    project.commit(&[("a.c", &with_guard(HEADER))]);
    insta::assert_snapshot!(project.run(&LAST_COMMIT).stdout);
}

#[test]
fn a_patch_takes_the_copys_names_indentation_line_ends_and_encoding() {
    let fixed = INVOICE.replace(
        "            total += price;",
        "            if (price > 0) {\n                total += price;\n            }",
    );
    let wanted = QUOTE.replace(
        "            sum += price;",
        "            if (price > 0) {\n                sum += price;\n            }",
    );
    let saved = |code: &str| {
        [
            b"// caf\xe9\r\n",
            code.replace("price ", "cost ")
                .replace("price;", "cost;")
                .replace("    ", "\t")
                .replace('\n', "\r\n")
                .as_bytes(),
        ]
        .concat()
    };
    let project = Project::with(&[("A.java", INVOICE)]);
    project.write("é b.java", saved(QUOTE));
    project.commit(&[]);
    let report = project.check(&[("A.java", &fixed)]);
    assert_eq!(summary(&report), ["warning A.java:14 <- é b.java:15"]);
    assert_eq!(project.patched("é b.java"), saved(&wanted));
}

#[test]
fn a_second_block_of_the_function_and_a_copy_touched_elsewhere_are_found() {
    let block = between(HEADER, "    for (size_t", "    if (sum !=");
    let twice = |first: &str| HEADER.replace(block, first).replace("    return 0;", &format!("{block}    return 0;"));
    let report = Project::with(&[("a.c", &twice(block))])
        .check(&[("a.c", &twice(&block.replace("i < MAGIC_SIZE", "i <= MAGIC_SIZE")))]);
    assert_eq!(summary(&report), ["warning a.c:11 <- a.c:25"]);

    let touched = HEADER.replace("    unsigned sum = 0;\n", "    unsigned sum = 0;\n    trace(in);\n");
    let report = Project::with(&[("a.c", HEADER), ("b.c", HEADER)])
        .check(&[("a.c", &with_bound_fixed(HEADER)), ("b.c", &touched)]);
    assert_eq!(summary(&report), ["warning a.c:22 <- b.c:23"]);
}

#[test]
fn a_copy_that_is_covered_in_another_way_is_left_alone() {
    let early =
        HEADER.replace("    if (stream_read", "    if (in->progress == NULL)\n        return 0;\n    if (stream_read");
    let inline =
        HEADER.replace("        progress_step", "        if (in->progress != NULL)\n            progress_step");
    for copy in [early, inline, with_guard(HEADER)] {
        assert_eq!(
            summary(&Project::with(&[("a.c", HEADER), ("b.c", &copy)]).check(&[("a.c", &with_guard(HEADER))])),
            NOTHING,
            "{copy}"
        );
    }
}

#[test]
fn features_renames_and_clean_ups_are_no_fixes() {
    let changes = [
        HEADER.replace("    return 0;", "    log_debug(\"read\", header);\n    return 0;"),
        HEADER.replace("    return 0;", "    metrics_count(HEADERS_READ);\n    return 0;"),
        HEADER.replace("cut short", "incomplete"),
        HEADER.replace("    return 0;", "    fputs(_(\"read\"), stdout);\n    return 0;"),
        HEADER.replace("header->length > MAX_LENGTH", "MAX_LENGTH < header->length"),
        HEADER.replace("0xff", "255"),
        HEADER.replace("    return 0;", "    if (in->verbose)\n        printf(\"read\");\n    return 0;"),
        HEADER.replace("unsigned sum", "register unsigned sum"),
        HEADER
            .replace("    header->version = bytes[4];", "    int version = bytes[4];\n    header->version = version;"),
        HEADER.replace("*header)", "*header, int strict)").replace("if (sum !=", "if (strict && sum !="),
    ];
    for change in changes {
        assert_eq!(
            summary(&Project::with(&[("a.c", HEADER), ("b.c", HEADER)]).check(&[("a.c", &change)])),
            NOTHING,
            "{change}"
        );
    }
}

#[test]
fn a_patch_that_would_change_its_meaning_is_left_out() {
    let rewinds = HEADER.replace("            stream_rewind(in);\n", "");
    let without_braces = rewinds.replace("MAGIC[i]) {", "MAGIC[i])").replace("archive\");\n        }", "archive\");");
    let declares = HEADER.replace(
        "    header->version",
        "    int digest = bytes[4];\n    if (digest > 2)\n        return -1;\n    header->version",
    );
    for (before, after, copy) in [
        (&*rewinds, &*HEADER.replace("stream_rewind", "unlock"), without_braces),
        (HEADER, &*declares, renamed(HEADER)),
    ] {
        let report = Project::with(&[("a.c", before), ("b.c", &copy)]).check(&[("a.c", after)]);
        assert_eq!((summary(&report).len(), &report["findings"][0]["patch"]), (1, &Value::Null), "{copy}");
    }
}

#[test]
fn a_free_is_no_warning_where_the_copy_has_its_memory_from_elsewhere() {
    let with = |buffer: &str| HEADER.replace("unsigned char bytes[HEADER_SIZE];", buffer);
    let leaks = with("unsigned char *bytes = malloc(HEADER_SIZE);");
    let project = Project::with(&[
        ("a.c", &leaks),
        ("b.c", &leaks),
        ("c.c", HEADER),
        ("d.c", &with("unsigned char *bytes = alloca(HEADER_SIZE);")),
    ]);
    assert_eq!(
        summary(&project.check(&[("a.c", &leaks.replace("    return 0;", "    free(bytes);\n    return 0;"))])),
        ["warning a.c:24 <- b.c:24"]
    );
}

#[test]
fn a_fix_keeps_its_id_beside_other_edits_and_finds_a_paste_in_its_own_change() {
    let check = |files: &[(&str, &str)]| {
        Project::with(&[("a.c", HEADER), ("b.c", HEADER)]).check(files)["findings"][0]["id"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let logged = with_bound_fixed(HEADER).replace("    unsigned sum = 0;", "    unsigned sum = 0;\n    log_debug(in);");
    assert_eq!(check(&[("a.c", &with_bound_fixed(HEADER))]), check(&[("a.c", &logged)]));
    let report = Project::with(&[("a.c", HEADER)]).check(&[("a.c", &with_guard(HEADER)), ("b.c", &renamed(HEADER))]);
    assert_eq!(summary(&only("missed-fix", &report)), ["warning a.c:16 <- b.c:16"]);
}

#[test]
fn mending_a_bad_paste_does_not_blame_its_original() {
    let original = HEADER.replace("MAX_LENGTH", "MAX_HEADER").replace("HEADER_SIZE", "HEADER_BYTES");
    let pasted = original.replace("read_header", "read_trailer").replace("HEADER_BYTES", "TRAILER_BYTES");
    let project = Project::with(&[("a.c", &original), ("b.c", &pasted)]);
    assert_eq!(summary(&project.check(&[("b.c", &pasted.replace("MAX_HEADER", "MAX_TRAILER"))])), NOTHING);
}

#[test]
fn one_fix_made_twice_is_one_finding_and_a_later_fix_has_another_id() {
    let project = Project::with(&[("a.c", HEADER), ("b.c", HEADER), ("c.c", HEADER)]);
    let first = project.check(&[("a.c", &with_bound_fixed(HEADER)), ("b.c", &with_bound_fixed(HEADER))]);
    assert_eq!(summary(&first), ["warning a.c:22 <- c.c:22"]);
    let second = project.check(&[("a.c", &with_guard(&with_bound_fixed(HEADER)))]);
    assert_ne!(first["findings"][0]["id"].as_str().unwrap(), second["findings"][0]["id"].as_str().unwrap());
}

#[test]
fn a_copy_from_before_a_fix_names_that_fix_through_renames() {
    let project = Project::with(&[("a.c", HEADER), ("q.c", QUEUE)]);
    let fix = project.commit(&[("a.c", &with_guard(HEADER))]);
    project.git(&["mv", "a.c", "moved.c"]);
    project.commit(&[("moved.c", &with_guard(HEADER).replace("read_header", "load_header"))]);
    let report = only("copied-bug", &project.check(&[("b.c", &renamed(HEADER))]));
    assert_eq!(summary(&report), ["warning b.c:16 <- moved.c:16"]);
    assert_eq!(report["findings"][0]["fix_commit"], fix);
    assert_eq!(project.patched("b.c"), with_guard(&renamed(HEADER)).as_bytes());
}

#[test]
fn only_a_fix_that_the_base_has_and_keeps_counts() {
    let project = Project::with(&[("a.c", HEADER)]);
    project.git(&["branch", "release"]);
    project.commit(&[("a.c", &with_guard(HEADER))]);
    assert_eq!(summary(&only("copied-bug", &project.check(&[("b.c", &renamed(&with_guard(HEADER)))]))), NOTHING);

    let drifted = renamed(HEADER).replace("return 0;", "return 1;");
    project.commit(&[("a.c", HEADER), ("b.c", "")]);
    assert_eq!(summary(&only("copied-bug", &project.check(&[("c.c", &drifted)]))), NOTHING);
    project.git(&["switch", "release"]);
    assert_eq!(summary(&only("copied-bug", &project.check(&[("d.c", &drifted)]))), NOTHING);
}

#[test]
fn a_shallow_clone_says_how_far_it_saw() {
    let project = Project::with(&[("a.c", HEADER)]);
    project.commit(&[("a.c", &with_guard(HEADER))]);
    project.commit(&[("q.c", QUEUE)]);
    assert_eq!(project.check(&[("b.c", &renamed(HEADER))])["stats"]["history_cut_after"], Value::Null);
    project.git(&["clone", "--depth=3", "--no-local", ".", "shallow"]);
    project.git(&["-C", "shallow", "remote", "remove", "origin"]);
    let run = project.run(&[&LAST_COMMIT[..], &["--repo", "shallow"]].concat());
    assert!(run.stdout.contains("only the last 2 commits") && !run.stdout.contains("[copied-bug]"), "{}", run.stdout);
}

#[test]
fn a_name_left_behind_is_found_in_rows_blocks_and_accessors() {
    let cases = [
        (
            "A(A o) {\n this.name = o.name;\n this.mail = o.mail;\n this.phone = o.mail;\n this.city = o.city; }\n int phone;",
            "o.phone",
        ),
        (
            "int f(T src, T dst) {\n src = open(n);\n if (src == null) return -1;\n dst = open(n);\n if (src == null) return -1;\n return 0; }",
            "(dst == null",
        ),
        (
            "void f() { this.minY = minOf(this.minY, y);\n this.maxY = minOf(this.maxY, y); }\n int g() { return maxOf(1, 2); }",
            "maxOf(this.maxY",
        ),
        (
            "void f(int inSize, int outSize) {\n if (inSize > 0) { inBuffer = allocate(inSize); }\n if (inSize > 0) { outBuffer = allocate(outSize); } }",
            "(outSize > 0",
        ),
        (
            "void f(Box box) {\n print(\"width\", box.width);\n print(\"height\", box.width); }\n int height;",
            "box.height",
        ),
        (
            "void f(int failed, int skipped) {\n if (failed > 0) { out.add(failed).add(\" broke\"); }\n if (skipped > 0) { out.add(failed).add(\" not run\"); } }",
            "add(skipped)",
        ),
        ("int width, height;\n int getWidth() { return width; }\n int getHeight() { return width; }", "return height"),
    ];
    for (members, corrected) in cases {
        let project = Project::with(&[]);
        let report = project.check(&[("A.java", &format!("class A {{\n{members}\n}}\n"))]);
        assert_eq!(summary(&only("paste-slip", &report)).len(), 1, "{members}");
        assert!(String::from_utf8(project.patched("A.java")).unwrap().contains(corrected), "{members}");
    }
}

#[test]
fn rows_that_mix_both_names_on_purpose_are_no_slip() {
    let members = "boolean f(Line one, Line two) {\n if (!one.getStart().equals(two.getStart())) return false;\n if (!two.getEnd().equals(one.getEnd())) return false;\n\
        plot(box.getMinX(), box.getMinY());\n plot(box.getMaxX(), box.getMinY());\n plot(box.getMaxX(), box.getMaxY());\n plot(box.getMinX(), box.getMaxY());\n return true; }";
    assert_eq!(summary(&Project::with(&[]).check(&[("A.java", &format!("class A {{\n{members}\n}}\n"))])), NOTHING);
}

#[test]
fn a_name_that_its_receiver_lacks_is_not_proposed() {
    let members = "void dispose() { Handles.dispose(first); Handles.dispose(second); }\n\
        void cancel() { Requests.cancel(first); Handles.dispose(second); }\n\
        A(int size) { this.size = size; check(size); }\n A(long count) { this.size = count; check(count); }";
    assert_eq!(summary(&Project::with(&[]).check(&[("A.java", &format!("class A {{\n{members}\n}}\n"))])), NOTHING);
}

#[test]
fn backtest_gives_the_shares_and_lists_first_what_is_still_there() {
    let project = Project::with(&[("a.c", HEADER), ("b.c", HEADER), ("A.java", INVOICE)]);
    let open = project.commit(&[("a.c", &with_guard(HEADER))]);
    project.commit(&[("a.c", &with_bound_fixed(&with_guard(HEADER)))]);
    project.commit(&[("b.c", &format!("\n\n{}", with_bound_fixed(HEADER)))]);
    project.git(&["mv", "b.c", "moved.c"]);
    project.commit(&[("B.java", QUOTE)]);
    let report = project.json(&["backtest", "--last", "4"]);
    assert_eq!([&report["commits"], &report["commented"], &report["blocked"]], [4, 3, 1]);
    let findings = report["findings"].as_array().unwrap();
    let described = findings
        .iter()
        .map(|past| format!("{} {}", past["finding"]["rule"].as_str().unwrap(), past["at_head"][0]["line"]));
    assert_eq!(described.collect::<Vec<_>>(), ["missed-fix 18", "missed-fix null", "duplicate null"]);
    assert_eq!(findings[0]["commit"], open);
    let text = project.run(&["backtest"]).stdout;
    assert!(
        text.contains("now at moved.c:18") && text.contains("commented on 3 (75.0%) and blocked 1 (25.0%)"),
        "{text}"
    );
}

#[test]
fn an_edit_that_says_nothing_of_the_copy_is_no_missed_fix() {
    let step = "        progress_step(in->progress, 1);\n";
    let twice = HEADER.replace(step, &step.repeat(2));
    let other_callee = HEADER.replace("progress_step", "meter_add");
    let moved = QUEUE.replace("/* more */", "progress_step(in->progress, 1);");
    let cases: [(&str, &str, &[_]); 3] = [
        // Of two equal statements one goes, and the copy has only one.
        (&twice, HEADER, &[("a.c", HEADER)]),
        // A call gains an argument, and the copy calls something else.
        (HEADER, &other_callee, &[("a.c", &HEADER.replace("progress, 1)", "progress, 1, 0)"))]),
        // A statement moves to another function.
        (HEADER, HEADER, &[("a.c", &HEADER.replace(step, "")), ("q.c", &moved)]),
    ];
    for (original, copy, change) in cases {
        let report = Project::with(&[("a.c", original), ("b.c", copy), ("q.c", QUEUE)]).check(change);
        assert_eq!(summary(&only("missed-fix", &report)), NOTHING, "{change:?}");
    }
}

#[test]
fn a_diamond_or_a_new_result_is_no_fix() {
    let with = |code: &str| INVOICE.replace("long total = 0;", &format!("long total = 0;\n        {code}"));
    let void = INVOICE.replace("long totalCents", "void totalCents").replace("return total", "last = total");
    let body_end = void.rfind("    }").unwrap();
    let fluent =
        format!("{}        return this;\n{}", &void[..body_end], &void[body_end..]).replace("void ", "Invoice ");
    for (old, new) in [
        (with("seen = new HashSet<Line>();"), with("seen = new HashSet<>();")),
        (with("seen = new HashMap<String, List<Line>>();"), with("seen = new HashMap<>();")),
        (void, fluent),
    ] {
        assert_ne!(old, new);
        let report = Project::with(&[("A.java", &old), ("B.java", &old)]).check(&[("A.java", &new)]);
        assert_eq!(summary(&report), NOTHING, "{new}");
    }
}

#[test]
fn a_utf16_copy_gets_a_patch_in_its_own_bytes_and_a_readable_one() {
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        // The code of U+010A holds the byte of a line feed.
        let text = |code: &str| format!("\u{feff}/* \u{10a} \u{1f600} */\n{}", renamed(code)).replace('\n', "\r\n");
        let saved = |code: &str| text(code).encode_utf16().flat_map(order).collect::<Vec<_>>();
        let project = Project::with(&[("a.c", HEADER)]);
        project.write("b.c", saved(HEADER));
        project.commit(&[]);
        let report = project.check(&[("a.c", &with_guard(HEADER))]);
        assert_eq!(summary(&report), ["warning a.c:16 <- b.c:17"]);
        assert_eq!(report["findings"][0]["patch"], Value::Null);
        assert!(project.run(&LAST_COMMIT).stdout.contains("+        if (!in->progress)"));
        assert_eq!(project.patched("b.c"), saved(&with_guard(HEADER)));
    }
}

#[test]
fn a_slip_needs_a_correction_that_fits() {
    let count = |members: &str| {
        let report = Project::with(&[]).check(&[("A.java", &format!("class A {{\n{members}\n}}\n"))]);
        summary(&only("paste-slip", &report)).len()
    };
    // Each is a slip until a part of it is replaced.
    for (members, part, replacement) in [
        (
            "void f(Node tray, Node entry) {\n trayData = lookUp(tray.driver, trayKey, 1);\n entryData = lookUp(tray.driver, entryKey, 1); }",
            "Node entry",
            "Entry entry",
        ),
        (
            "void f(Pane to, Pane from) {\n to.alpha = from.alpha;\n to.beta = from.beta;\n to.gamma = from.beta;\n to.delta = from.delta; }",
            "Pane from",
            "Window from",
        ),
        (
            "void f() { this.minY = minOf(this.minY, y);\n this.maxY = minOf(this.maxY, y); }\n int g() { return maxOf(1, 2); }",
            "(1, 2)",
            "(1, 2, 3)",
        ),
        (
            "int right, value;\n int getRight() { return right; }\n int getValue() { return right; }\n void set(int value) { right = value; }",
            "right, value;",
            "right;",
        ),
        (
            "int right, value;\n int getRight() { return right; }\n int getValue() { return right; }",
            "right, value;",
            "right; int value() { return 0; }",
        ),
        (
            "int f(T src, T dst) {\n src = open(n);\n if (src == 0) return -1;\n dst = open(n);\n if (src == 0 ) return -1;\n return 0; }",
            "== 0 )",
            "== 7)",
        ),
    ] {
        assert_eq!((count(members), count(&members.replace(part, replacement))), (1, 0), "{members}");
    }
    assert_eq!(
        count("int gamma;\n A(A o) {\n alpha = o.alpha;\n beta = o.beta;\n gamma = o.beta;\n delta = o.delta; }"),
        1
    );
    let opens = "src = open(n);\n if (src == null) return -1;\n dst = open(n);\n if (src == null) return -1;";
    assert_eq!(count(&format!("int f(T src, T dst) {{\n {opens}\n read(src);\n return copy(dst, src); }}")), 1);
    let lane = |n: u8| format!("v{n} = rotate(v{n} + read(p), 13) * prime1;\n");
    let lanes = |count: u8| {
        format!("int prime1, prime2, v1, v2;\n void f() {{\n{} }}", (1..=count).map(lane).collect::<String>())
    };
    assert_eq!((count(&lanes(2)), count(&lanes(4))), (1, 0));
    let puts = "m.put(\"stream\", on);\n m.putAll(extra, on);\n m.put(\"model\", model);\n m.put(\"prompt\", prompt);";
    assert_eq!(count(&format!("void f(M m) {{\n {puts} }}")), 0);
}

#[test]
fn a_copy_that_has_the_fixs_call_elsewhere_brings_no_bug_back() {
    let fixed = HEADER.replace("    return 0;", "    unlock_stream(in);\n    return 0;");
    let early = renamed(HEADER).replace("    if (stream_read", "    unlock_stream(in);\n    if (stream_read");
    for (copy, expected) in [(renamed(HEADER), 1), (early, 0)] {
        let project = Project::with(&[("a.c", HEADER)]);
        project.commit(&[("a.c", &fixed)]);
        assert_eq!(summary(&only("copied-bug", &project.check(&[("b.c", &copy)]))).len(), expected, "{copy}");
    }
}

#[test]
fn a_twin_is_still_named_in_a_large_change() {
    for count in [16, 120] {
        let others: String = (0..count).map(|n| format!("int get{n}(void) {{ return {n}; }}\n")).collect();
        let report =
            Project::with(&[("a.c", HEADER), ("b.c", HEADER)]).check(&[("a.c", &with_guard(HEADER)), ("c.c", &others)]);
        assert_eq!(summary(&report), ["warning a.c:16 <- b.c:16"], "{count}");
    }
}

#[test]
fn a_message_or_a_path_that_sets_the_copy_apart_weighs_against_it() {
    let confidence = |message: &str, copy: &str| {
        let tar = HEADER.replace("read_header", "read_tar").replace("MAX_LENGTH", "MAX_SPARSE");
        let project = Project::with(&[("a.c", &tar), (copy, &HEADER.replace("read_header", "read_zip"))]);
        project.commit(&[("a.c", &with_guard(&tar))]);
        project.git(&["commit", "--amend", "--message", message]);
        project.json(&LAST_COMMIT)["findings"][0]["confidence"].as_f64().unwrap()
    };
    let plain = confidence("Fix a crash in reading", "b.c");
    assert!(confidence("Fix a crash in tar", "b.c") < plain);
    assert!(confidence("Fix a crash in reading\n\nOnly sparse files have it.", "b.c") < plain);
    assert!(confidence("Fix a crash in reading", "win32/b.c") < plain);
    assert!(confidence("Fix a crash in reading", "examples/b.c") < plain);
}

#[test]
fn a_twin_is_reported_whatever_the_message_calls_the_fixed_function() {
    for message in ["Fix an off-by-one in read_header", "Fix a crash\n\nread_header took any sum of bytes."] {
        let project = Project::with(&[("a.c", HEADER), ("lib/mac.c", &renamed(HEADER).replace("header", "trailer"))]);
        project.commit(&[("a.c", &with_bound_fixed(HEADER))]);
        project.git(&["commit", "--amend", "--message", message]);
        assert_eq!(summary(&project.json(&LAST_COMMIT)), ["warning a.c:22 <- lib/mac.c:22"], "{message}");
    }
}

#[test]
fn a_row_that_copies_the_wrong_member_is_a_slip_whatever_else_the_file_declares() {
    let rows = "to->x = from->x;\n to->y = from->y;\n to->width = from->width;\n to->height = from->width;";
    for (declarations, source) in
        [("void resize(int width);", "box"), ("struct area { int x, y, width, height; };", "area")]
    {
        let code = format!("{declarations}\nvoid copy(struct box *to, struct {source} *from) {{\n {rows}\n}}\n");
        assert_eq!(summary(&only("paste-slip", &Project::with(&[]).check(&[("a.c", &code)]))).len(), 1, "{code}");
    }
}

#[test]
fn a_constant_that_only_happens_to_break_a_pattern_is_a_note() {
    let level = |rows: &str| {
        let code = format!("class A {{\n int SEED_1, SEED_2, v1, v2;\n void f() {{\n{rows} }}\n}}\n");
        let report = Project::with(&[]).check(&[("A.java", &code)]);
        report["findings"][0]["level"].as_str().unwrap().to_owned()
    };
    let lane = |n: u8| format!("v{n} = rotate(v{n} + read(p), 13) * SEED_1;\n");
    assert_eq!(level(&(lane(1) + &lane(2))), "note");
    assert_eq!(level("mix(\"seed 1\", SEED_1);\n mix(\"seed 2\", SEED_1);"), "warning");
    assert_eq!(level("if (a.x < r.x) a.x = r.x;\n if (a.y < r.y) a.y = r.x;"), "warning");
}

#[test]
fn a_string_says_nothing_of_the_handle_before_it() {
    let code =
        "void f(struct device *dev, struct device *bus) {\n note(dev, \"dev reset\");\n note(dev, \"bus reset\");\n}\n";
    assert_eq!(summary(&Project::with(&[]).check(&[("a.c", code)])), NOTHING);
}

#[test]
fn a_test_that_keeps_up_with_the_code_under_test_is_no_fix() {
    let level = |copy: &str, further: &[(&str, &str)]| {
        let project = Project::with(&[("tests/a.c", HEADER), (copy, &renamed(HEADER))]);
        let fixed = with_bound_fixed(HEADER);
        only("missed-fix", &project.check(&[&[("tests/a.c", &*fixed)], further].concat()))["findings"][0]["level"]
            .clone()
    };
    let code = [("limit.c", "int limit(void) { return 8; }\n")];
    assert_eq!(
        [level("tests/b.c", &[]), level("tests/b.c", &code), level("src/b.c", &code)],
        ["warning", "note", "warning"]
    );
}

#[test]
fn a_past_commit_is_judged_with_all_its_files() {
    let level = |further: &[(&str, &str)]| {
        let project = Project::with(&[("tests/a.c", HEADER)]);
        project.commit(&[&[("tests/a.c", &*with_bound_fixed(HEADER))], further].concat());
        only("copied-bug", &project.check(&[("tests/b.c", &renamed(HEADER))]))["findings"][0]["level"].clone()
    };
    let further = [("limit.h", "int limit(void);\n"), ("limit.c", "int limit(void) { return 8; }\n")];
    assert_eq!([level(&[]), level(&further[..1]), level(&further)], ["warning", "warning", "note"]);
}

#[test]
fn a_slip_that_a_file_makes_again_and_again_is_meant() {
    let levels = |count: usize| {
        let rows = "this.minY = minOf(this.minY, y);\n this.maxY = minOf(this.maxY, y);";
        let methods: String = (0..count).map(|at| format!("void f{at}() {{ {rows} }}\n")).collect();
        let code = format!("class A {{\n{methods} int g() {{ return maxOf(1, 2); }}\n}}\n");
        let found = summary(&only("paste-slip", &Project::with(&[]).check(&[("A.java", &code)])));
        found.iter().map(|it| it.split(' ').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(levels(2), ["warning"; 2]);
    assert_eq!(levels(3), ["note"; 3]);
}

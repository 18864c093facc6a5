//! Type 4: code that was written again, in the gate, in `compare` and in `inspect`.

use serde_json::{Value, json};

use crate::project::{Project, QUEUE, summary};

const ORIGINAL: &str = r#"int unescape(const char *in, char *out, int room)
{
    int used = 0;
    if (in == NULL || room < 1) {
        report("nothing to unescape");
        return -1;
    }
    for (int i = 0; in[i] != '\0'; i++) {
        if (used >= room - 1) {
            report("no room at %d", i);
            return -2;
        }
        if (in[i] == '%' && isxdigit(in[i + 1]) && isxdigit(in[i + 2])) {
            out[used++] = hex_value(in[i + 1]) * 16 + hex_value(in[i + 2]);
            i += 2;
        } else if (in[i] == '+') {
            out[used++] = ' ';
        } else {
            out[used++] = in[i];
        }
    }
    out[used] = '\0';
    trim_end(out, used);
    return used;
}
"#;

const REWRITE: &str = r#"int decode_query(const char *text, char *result, int size)
{
    int at = 0, length = 0;
    if (!text || size <= 0) { report("nothing to unescape"); return -1; }
    while (text[at]) {
        if (!(length < size - 1)) { report("no room at %d", at); return -2; }
        if (text[at] != '%' || !isxdigit(text[at + 1]) || !isxdigit(text[at + 2])) {
            if (text[at] != '+') { result[length] = text[at]; length += 1; }
            else { result[length] = ' '; length += 1; }
        } else {
            result[length++] = byte_at(text, at);
            at = at + 2;
        }
        ++at;
    }
    return close_text(result, length);
}
"#;

const HELPERS: &str = r"int byte_at(const char *s, int k) { return 16 * hex_value(s[k + 1]) + hex_value(s[k + 2]); }
int close_text(char *s, int n) { s[n] = 0; trim_end(s, n); return n; }
";

fn posted(report: &Value) -> Vec<String> {
    summary(report).into_iter().filter(|finding| !finding.starts_with("note")).collect()
}

#[test]
fn a_rewrite_is_one_warning_that_says_what_corresponds() {
    let project = Project::with(&[("url.c", ORIGINAL), ("queue.c", QUEUE)]);
    let report = project.check(&[("query.c", &format!("{REWRITE}{HELPERS}"))]);
    assert_eq!(posted(&report), ["warning query.c:1 <- url.c:1"]);
    let finding = &report["findings"][0];
    assert_eq!(finding["clone_type"], 4);
    assert!(finding["renames"].as_array().unwrap().contains(&json!({"from": "used", "to": "length"})));
    let message = finding["message"].as_str().unwrap();
    let start = "`decode_query` (with `byte_at`, `close_text`) is a rewrite of `unescape` in `url.c:1`";
    assert!(
        message.starts_with(start) && message.contains("(line 11) stands for `out[used++] = hex_value("),
        "{message}"
    );
}

#[test]
fn helpers_in_other_files_are_joined_unless_they_are_static() {
    let similarity = |helpers: &str| {
        let project = Project::with(&[("url.c", ORIGINAL), ("text.c", helpers)]);
        project.check(&[("query.c", REWRITE)])["findings"][0]["similarity"].as_f64().unwrap()
    };
    assert!(similarity(HELPERS) > 0.95);
    assert!(similarity(&HELPERS.replace("int byte", "static int byte").replace("int close", "static int close")) < 0.9);
}

#[test]
fn calling_a_function_or_sharing_its_helper_is_no_rewrite() {
    let caller = |name: &str, setup: &str| {
        format!(
            "int {name}(struct job *job, char *out, int room)\n{{\n{setup}\n    return unescape(job->text, out, room);\n}}\n"
        )
    };
    let first =
        caller("first", "lock(job->mutex);\nwhile (job->waiting > 0)\nwake(job, job->waiting--);\nunlock(job->mutex);");
    let second =
        caller("second", "if (!job->text)\njob->text = fetch(job->url, 30);\nif (room > LIMIT)\nroom = LIMIT;");
    let project = Project::with(&[("url.c", &format!("{ORIGINAL}{first}"))]);
    assert_eq!(summary(&project.check(&[("url.c", &format!("{ORIGINAL}{first}{second}"))])), [""; 0]);
}

#[test]
fn compare_calls_a_rewrite_type_4_and_shows_its_steps() {
    let project = Project::with(&[("url.c", ORIGINAL), ("query.c", &format!("{REWRITE}{HELPERS}")), ("q.c", QUEUE)]);
    let comparison = project.json(&["compare", "query.c", "url.c"]);
    assert_eq!(comparison["clone_type"], 4);
    let rows = comparison["pairs"][0]["statements"].as_array().unwrap();
    let is_loop = |row: &&Value| row["left"]["text"] == "while (text[at])" && row["relation"] == "rewritten";
    assert_eq!(rows.iter().find(is_loop).unwrap()["right"]["line"], 8);
    assert_eq!(project.json(&["compare", "query.c:decode_query", "q.c"])["clone_type"], Value::Null);
}

#[test]
fn inspect_shows_a_functionality_with_its_recursion_and_its_limits() {
    let code = "class A {\n int a(int n) { return b(n) + c(n, 1); }\n int b(int n) { return n > 0 ? a(n - 1) : 0; }\n \
                int c(int n) { return 1; }\n int c(int n, int m) { return m; }\n}";
    let chain: String = (0..6).map(|at| format!("int f{at}(void) {{ return f{}(); }}\n", at + 1)).collect();
    let project = Project::with(&[("A.java", code), ("chain.c", &chain)]);
    let calls = |target| project.json(&["inspect", target, "--view", "calls"])["functions"][0].clone();

    let found = calls("A.java:a");
    let lines: Vec<_> = found["members"].as_array().unwrap().iter().map(|member| &member["start_line"]).collect();
    assert_eq!(lines, [2, 3, 5]);
    let call =
        |from, to, line, is_recursive| json!({"from": from, "to": to, "line": line, "is_recursive": is_recursive});
    assert_eq!(found["calls"], json!([call(0, 1, 2, true), call(0, 2, 2, false), call(1, 0, 3, true)]));
    assert_eq!(found["control_edges"], json!([[0, 1], [1, 2], [1, 4], [2, 3], [3, 0], [4, 5]]));
    assert_eq!((&found["is_cut"], &calls("chain.c:f0")["is_cut"]), (&json!(false), &json!(true)));
    assert!(project.run(&["inspect", "chain.c:f0", "--view", "calls"]).stdout.contains("are left out"));
}

#[test]
fn a_variant_on_purpose_is_only_a_note() {
    let posted_for = |path: &str, before: &str, rewrite: &str| {
        let report = Project::with(&[("url.c", ORIGINAL)]).check(&[(path, &format!("{before}{rewrite}{HELPERS}"))]);
        assert_eq!(report["findings"][0]["clone_type"], 4);
        posted(&report).len()
    };
    assert_eq!(posted_for("wide.c", "", &REWRITE.replace("const char *text", "const Wide *text")), 0);
    assert_eq!(posted_for("url.c", ORIGINAL, &REWRITE.replace("decode_query", "unescape_query")), 0);
    assert_eq!(posted_for("url.c", ORIGINAL, REWRITE), 1);
    assert_eq!(posted_for("examples/query.c", "", REWRITE), 0);
}

#[test]
fn a_rewrite_of_what_another_module_keeps_to_itself_is_only_a_note() {
    let posted_for = |path: &str, modifier: &str| {
        let project = Project::with(&[(path, &format!("{modifier}{ORIGINAL}"))]);
        posted(&project.check(&[("db/query.c", &format!("{REWRITE}{HELPERS}"))])).len()
    };
    let cases = [("net/url.c", ""), ("net/url.h", "static "), ("db/url.c", "static "), ("net/url.c", "static ")];
    assert_eq!(cases.map(|(path, modifier)| posted_for(path, modifier)), [1, 1, 1, 0]);
}

#[test]
fn what_differs_and_what_was_not_followed_are_named() {
    let project = Project::with(&[("url.c", ORIGINAL), ("text.c", HELPERS)]);
    let report = project.check(&[("query.c", &REWRITE.replace("size <= 0", "size <= 4"))]);
    let message = report["findings"][0]["message"].as_str().unwrap();
    assert!(message.contains("size <= 4)` (line 4) differs from `if (in == NULL"), "{message}");
    let calls = project.json(&["inspect", "query.c", "--view", "calls"]);
    assert_eq!(calls["functions"][0]["not_followed"], json!(["report", "isxdigit", "byte_at", "close_text"]));
    let pair = &project.json(&["compare", "query.c", "url.c"])["pairs"][0];
    assert_eq!(pair["calls_not_followed"], json!(["byte_at", "close_text", "hex_value", "trim_end"]));
}

//! `locate`.

use serde_json::Value;

use crate::project::{HEADER, Project};

const BOX: &str = "\
void widen(struct box *box, const struct box *other)
{
    if (other->min_x < box->min_x)
        box->min_x = other->min_x;
    if (other->min_y < box->min_y)
        box->min_y = other->min_x;
    if (other->min_z < box->min_z)
        box->min_z = other->min_z;
}
";

fn project(name: &str, code: impl AsRef<[u8]>) -> Project {
    let project = Project::empty_folder();
    project.write(name, code);
    project
}

fn places(report: &Value) -> Vec<String> {
    let place =
        |suspect: &Value| format!("{}:{} {}", suspect["line"], suspect["column"], suspect["token"].as_str().unwrap());
    report["suspects"].as_array().unwrap().iter().map(place).collect()
}

#[test]
fn the_name_that_breaks_parallel_rows_comes_first_and_is_marked() {
    let project = project("box.c", BOX);
    let report = project.json(&["locate", "box.c:widen"]);
    assert_eq!(places(&report)[0], "6:29 min_x");
    assert_eq!((places(&report).len(), &report["suspects"][0]["operation"]), (5, &"update".into()));
    let text = project.run(&["locate", "box.c:widen", "--top", "1"]).stdout;
    let marked = "  6 |         box->min_y = other->min_x;\n    |                             ^^^^^ 1\n";
    assert!(text.contains(marked) && text.contains("box.c:6:29  update min_x"), "{text}");
}

#[test]
fn a_clone_in_the_file_is_evidence() {
    let method = |side: &str, last: &str| {
        format!(
            "  void set{side}Margin(int size) {{\n    check(size, limit{side});\n    margin{side} = size;\n    \
             layout.invalidate(size);\n    listener.changed(margin{last});\n  }}\n"
        )
    };
    let score = |file: String| {
        let report = project("Page.java", file).json(&["locate", "Page.java:setRightMargin", "--top", "99"]);
        let suspects = report["suspects"].as_array().unwrap();
        suspects.iter().find(|suspect| suspect["token"] == "marginLeft").unwrap()["score"].as_f64().unwrap()
    };
    let alone = score(format!("class Page {{\n{}}}", method("Right", "Left")));
    let beside = score(format!("class Page {{\n{}{}}}", method("Left", "Left"), method("Right", "Left")));
    assert!(beside > 0.5 && beside > alone, "{beside} beside its original, {alone} alone");
}

#[test]
fn a_given_statement_keeps_the_order_of_its_tokens_and_shares_all_the_chance() {
    let project = project("box.c", BOX);
    let mut whole = places(&project.json(&["locate", "box.c:widen", "--top", "999"]));
    let given = project.json(&["locate", "box.c", "--statement", "5", "--top", "999"]);
    whole.retain(|place| place.starts_with("5:"));
    assert_eq!((places(&given), whole.len()), (whole, 6));
    let total: f64 = given["suspects"].as_array().unwrap().iter().map(|each| each["score"].as_f64().unwrap()).sum();
    assert!((total - 1.0).abs() < 1e-4, "{total}");
}

#[test]
fn layout_and_encoding_move_the_places_but_not_the_ranking() {
    let ranking = |code: Vec<u8>| {
        let report = project("box.c", code).json(&["locate", "box.c:widen"]);
        let suspects = report["suspects"].as_array().unwrap().iter();
        (
            suspects.map(|each| format!("{} {}", each["token"], each["score"])).collect::<Vec<_>>(),
            places(&report).remove(0),
        )
    };
    let plain = ranking(BOX.into());
    let windows = BOX.replace('\n', "\r\n");
    let utf16 = [0xfeff].into_iter().chain(windows.encode_utf16()).flat_map(u16::to_le_bytes);
    assert_eq!(ranking(utf16.collect()), plain);
    let commented = ranking(BOX.replace("        box->min_y", "\t/* größe */ box->min_y").into());
    assert_eq!(commented, (plain.0, "6:34 min_x".into()));
}

#[test]
fn a_long_function_is_ranked_whole_and_shown_around_its_suspects() {
    let rows: String = (0..400).map(|row| format!("    step({row});\n")).collect();
    let project = project("long.c", BOX.replacen("{\n", &format!("{{\n{rows}"), 1));
    let report = project.json(&["locate", "long.c:widen", "--top", "9999"]);
    assert_eq!(places(&report)[0], "406:29 min_x");
    assert!(places(&report).len() > 800);
    assert!(project.run(&["locate", "long.c:widen", "--top", "1"]).stdout.lines().count() < 15);
}

#[test]
fn source_stays_text() {
    let code = format!("int f(int a) {{ return g(\"\x1b[2J\", a ##[0], \"{}\"); }}", "é".repeat(5000));
    let text = project("a.c", code).run(&["locate", "a.c", "--top", "99"]).stdout;
    assert!(text.contains("\\u{1b}[2J") && !text.contains(['\x1b', '\u{fffd}']) && !text.contains("##["), "{text}");
    assert!(text.lines().all(|line| line.chars().count() < 400), "{text}");
}

#[test]
fn what_cannot_be_ranked_is_refused_with_the_candidates() {
    let project = project("A.java", "class A {\n  void f() { g(); }\n  void f(int a) {\n\n    g();\n  }\n}\n");
    project.write("header.c", HEADER);
    let locate = |words: &[&str]| project.run(&[&["locate"], words].concat());
    locate(&["A.java:f"]).assert_refused("several functions", "f (line 2), f (line 3)");
    locate(&["A.java:g"]).assert_refused("no function at `g`", "f (line 2)");
    locate(&["A.java"]).assert_refused("several functions", "f (line 3)");
    locate(&["A.java:3", "--statement", "6"]).assert_refused("no statement on line 6", "is on line 5");
    locate(&["A.java:3", "--model", "header.c"]).assert_refused("cannot use the model header.c", "Leave out --model");
}

#[test]
fn inspect_shows_the_slice_in_every_format() {
    let code = "int sum(int n) {\n  log(n);\n  int s = 0;\n  if (s < n)\n    s += n;\n  return s;\n}\n";
    let project = project("a.c", code);
    let show = |format| project.run(&["inspect", "a.c", "--view", "slice", "--format", format]);
    let nodes = show("json").json()["functions"][0]["nodes"].take();
    let in_slice = nodes.as_array().unwrap().iter().filter(|node| node["in_slice"] == true);
    assert_eq!(in_slice.map(|node| node["line"].as_u64().unwrap()).collect::<Vec<_>>(), [3, 4, 5, 6]);
    assert!(show("text").stdout.contains(">  2  line 3: int s = 0;\n        data → 3 s\n"));
    assert!(show("dot").stdout.contains("3 -> 4 [label=\"\"]"));
}

//! `search`, and its cache.

use serde_json::Value;

use crate::project::{HEADER, INVOICE, LAST_COMMIT, Project, QUEUE, Run};

const FILES: &str = "\
class Files {
    /** Counts the zebras. */
    int size() {
        return entries.size();
    }

    void delete(String name) {
        entries.remove(name);
    }

    byte[] checksum(Path path) throws IOException {
        open(path);
        MessageDigest digest = MessageDigest.getInstance(\"SHA-256\");
        return digest.digest(readAllBytes(path));
    }

    // 读取配置文件
    void load() {
        properties.load(stream);
    }
}
";

fn project() -> Project {
    Project::with(&[("Files.java", FILES), ("Invoice.java", INVOICE), ("c/header.c", HEADER), ("c/queue.c", QUEUE)])
}

fn found(report: &Value) -> Vec<String> {
    let place = |found: &Value| format!("{}:{}", found["path"].as_str().unwrap(), found["function"].as_str().unwrap());
    report["results"].as_array().unwrap().iter().map(place).collect()
}

fn search(project: &Project, words: &[&str]) -> Vec<String> {
    found(&project.json(&[&["search"], words].concat()))
}

#[test]
fn a_result_shows_its_place_its_signature_and_its_best_lines() {
    let project = project();
    let text = project.run(&["search", "compute", "the", "SHA-256", "digest", "--top", "1"]).stdout;
    let lines: Vec<_> = text.lines().collect();
    assert!(lines[0].starts_with("1. Files.java:11-15 (score "), "{text}");
    assert_eq!(lines[1], "   11 | byte[] checksum(Path path) throws IOException");
    assert!(lines[2].starts_with("   13 |     MessageDigest digest") && lines[3].starts_with("   14 |"), "{text}");
    assert_eq!(project.json(&["search", "SHA-256 digest"])["results"][0]["line"], 13);
}

#[test]
fn the_model_finds_a_function_that_has_none_of_the_words() {
    let project = project();
    assert_eq!(search(&project, &["cryptographic hash", "--ranking", "text"]), [""; 0]);
    for ranking in ["model", "fused"] {
        assert_eq!(search(&project, &["cryptographic hash", "--ranking", ranking])[0], "Files.java:checksum");
    }
}

#[test]
fn comments_count_in_any_language_unless_they_are_left_out() {
    let project = project();
    assert_eq!(search(&project, &["zebra"])[0], "Files.java:size");
    assert_eq!(search(&project, &["配置"])[0], "Files.java:load");
    assert_eq!(search(&project, &["zebra", "--no-comments"]), [""; 0]);
}

#[test]
fn punctuation_is_plain_text() {
    let project = project();
    assert_eq!(search(&project, &["\"(sha*) -[256] digest:^\\ %s '; --"]), search(&project, &["sha 256 digest s"]));
    for dashed in ["-256 digest", "--256 digest"] {
        assert_eq!(search(&project, &[dashed, "--top", "2"]), search(&project, &["256", "digest", "--top", "2"]));
    }
    project.run(&["search", "--tpo", "2", "digest"]).assert_refused("unknown flag `--tpo`", "in quotes");
    let nothing = project.run(&["search", "?!"]);
    assert!(nothing.status == 0 && nothing.stdout.starts_with("Found nothing among"), "{}", nothing.stdout);
    project.run(&["search", " "]).assert_refused("the query is empty", "--like");
    project.run(&["search"]).assert_refused("the query is empty", "--like");
}

#[test]
fn the_work_tree_is_searched_unless_a_revision_is_named_and_the_config_is_obeyed() {
    let project = project();
    project.write("new.c", "int count_giraffes(void) { return giraffes; }");
    assert_eq!(search(&project, &["giraffe"])[0], "new.c:count_giraffes");
    assert_eq!(search(&project, &["giraffe", "--rev", "HEAD"]), [""; 0]);
    project.write("binary.c", b"int f() {\0}");
    assert_eq!(project.json(&["search", "giraffe"])["skipped"][0]["path"], "binary.c");
    project.write(".clonegate.yml", "exclude: [new.c]\n");
    assert_eq!(search(&project, &["giraffe"]), [""; 0]);
    assert_eq!(search(&Project::with(&[]), &["read a file"]), [""; 0]);
}

#[test]
fn like_finds_the_copy_and_not_the_function_itself() {
    let project = project();
    project.commit(&[("b/Copy.java", &FILES.replace("checksum", "fingerprint"))]);
    let results = search(&project, &["--like", "Files.java:checksum"]);
    assert!(results[0] == "b/Copy.java:fingerprint" && !results.contains(&"Files.java:checksum".into()), "{results:?}");
    let mut from_below = project.command(&["search", "--like", "Files.java:checksum", "--format", "json"]);
    assert_eq!(found(&Run::of(from_below.current_dir(project.path("c"))).json()), results);
    project.run(&["search", "--like", "Files.java:nothing"]).assert_refused("no function at", "checksum (line 11)");

    let notice = |statements| {
        let body: String = (0..statements).map(|at| format!("a = step{at}(a, {at}) + t.f{at};")).collect();
        project.write("long.c", format!("void run(int a) {{ {body} }}"));
        project.run(&["search", "--like", "long.c:run"]).stderr
    };
    assert!(notice(3).is_empty() && notice(3000).contains("saw only a part of `run`"));
}

#[test]
fn the_cache_is_built_on_first_use_and_only_for_what_changed() {
    let project = project();
    project.commit(&[("c/more.c", "int one(void) { return 1; }")]);
    project.json(&LAST_COMMIT);
    assert!(!project.path(".git/clonegate/search").exists());
    let parsed = || project.json(&["search", "one"])["stats"]["blobs_parsed"].take();
    assert_eq!([parsed(), parsed()], [5, 0]);
    project.write("c/more.c", "int one(void) { return 2; }");
    assert_eq!(parsed(), 1);
}

#[test]
fn what_the_cache_holds_never_changes_an_answer() {
    let project = project();
    let ask = |cache: &str| {
        project.json(&["search", "remove an entry", "--top", "99", "--cache-dir", cache])["results"].take()
    };
    // Enough runs for small packs to be merged, and for old blobs to be dropped.
    for round in 0..14 {
        for file in 0..3 {
            project.write(&format!("{file}.c"), format!("void remove_entry(int a) {{ drop(a, {round}{file}); }}"));
        }
        project.write(&format!("same/{round}.c"), "void remove_entry(void) { drop(); }");
        project.write(&format!("kept/{round}.c"), format!("void remove_entry(void) {{ drop(); }} // {round}"));
        ask("old");
    }
    let fresh = ask("fresh");
    assert_eq!(ask("old"), fresh);
    assert_eq!(fresh.as_array().unwrap().iter().filter(|each| each["function"] == "remove_entry").count(), 31);
}

#[test]
fn a_damaged_or_unwritable_cache_costs_only_time() {
    let project = project();
    let ask = |cache: &str| project.run(&["search", "delete", "--format", "json", "--cache-dir", cache]);
    let (right, file) = (ask("cache").json()["results"].take(), project.path("cache/search/index.sqlite"));
    let whole = std::fs::read(&file).unwrap();
    let flipped = whole.iter().enumerate().map(|(at, byte)| byte ^ u8::from(at > 20_000 && at % 97 == 0));
    for damaged in [flipped.collect(), b"no database".repeat(99)] {
        std::fs::write(&file, damaged).unwrap();
        let run = ask("cache");
        assert!(run.json()["results"] == right && run.stderr.contains("so it is rebuilt"), "{}", run.stderr);
    }
    let run = ask("Files.java/cache");
    assert!(run.json()["results"] == right && run.stderr.contains("in memory"), "{}", run.stderr);
}

#[test]
fn runs_that_share_an_empty_cache_agree() {
    let project = project();
    let results: Vec<_> = std::thread::scope(|scope| {
        let runs: Vec<_> =
            (0..4).map(|_| scope.spawn(|| project.json(&["search", "delete"])["results"].take())).collect();
        runs.into_iter().map(|run| run.join().unwrap()).collect()
    });
    assert!(results.iter().all(|each| *each == results[0]) && results[0][0]["function"] == "delete", "{results:?}");
}

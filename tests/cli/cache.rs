use serde_json::Value;

use crate::project::{HEADER, INVOICE, LAST_COMMIT, Project, QUEUE, Run};

const CHECK_AS_JSON: [&str; 7] = ["check", "--base", "HEAD^", "--head", "HEAD", "--format", "json"];

fn parsed(report: &Value) -> u64 {
    report["stats"]["index"]["blobs_parsed"].as_u64().unwrap()
}

fn with_a_paste() -> Project {
    let project = Project::with(&[("a.c", HEADER), ("q.c", QUEUE), ("A.java", INVOICE)]);
    project.commit(&[("b.c", &HEADER.replace("sum", "digest"))]);
    project
}

#[test]
fn only_unseen_blobs_are_parsed() {
    let project = with_a_paste();
    assert_eq!(project.json(&["index", "--rev", "HEAD^"])["stats"]["blobs_parsed"], 3);
    assert_eq!(parsed(&project.json(&LAST_COMMIT)), 1);
    assert_eq!(parsed(&project.json(&LAST_COMMIT)), 0);
    assert_eq!(parsed(&project.check(&[("elsewhere/q.c", QUEUE)])), 0);
}

#[test]
fn what_else_the_cache_holds_changes_no_answer() {
    let project = with_a_paste();
    // Enough runs for their packs to be merged, each with a copy that is gone again by the end.
    for round in 0..20 {
        project.check(&[("passing.c", &HEADER.replace("31", &format!("{}", 100 + round)))]);
    }
    project.commit(&[("passing.c", "")]);
    let warm = project.check(&[("c.c", &HEADER.replace("bytes", "raw"))]);
    let cold = project.json(&[&LAST_COMMIT[..], &["--cache-dir", ".git/fresh"]].concat());
    assert_eq!((parsed(&warm), warm["findings"][0]["related"].as_array().unwrap().len()), (2, 2));
    assert_eq!((&warm["findings"], &warm["functions"]), (&cold["findings"], &cold["functions"]));
    assert_eq!(parsed(&project.json(&["check", "--base", "HEAD~9", "--head", "HEAD~8"])), 0);
}

#[test]
fn a_damaged_cache_is_rebuilt() {
    let project = with_a_paste();
    let expected = project.json(&LAST_COMMIT);
    let file = project.path(".git/clonegate/index.sqlite");
    let whole = std::fs::read(&file).unwrap();
    let used = (0..whole.len()).filter(|&at| whole[at] != 0).step_by(23);
    let flipped = used.map(|at| [&whole[..at], &[whole[at] ^ 0x10], &whole[at + 1..]].concat());
    let mut notices = 0;
    for damaged in flipped.chain([whole[..whole.len() / 2].to_vec(), b"not a database".to_vec()]) {
        std::fs::write(&file, damaged).unwrap();
        let run = project.run(&CHECK_AS_JSON);
        assert_eq!(
            (&run.json()["findings"], &run.json()["functions"]),
            (&expected["findings"], &expected["functions"])
        );
        notices += usize::from(run.stderr.contains("so it is rebuilt"));
    }
    assert!(notices > 10);
}

#[test]
fn an_unusable_cache_slows_a_check_and_fails_index() {
    let project = with_a_paste();
    let run = project.run(&[&CHECK_AS_JSON[..], &["--cache-dir", "a.c/cache"]].concat());
    assert!(run.status == 1 && run.stderr.contains("indexes in memory"), "{}", run.stderr);
    project.run(&["index", "--cache-dir", "a.c/cache"]).assert_refused("cannot be used", "--cache-dir");
}

#[test]
fn several_runs_share_one_cache() {
    let project = with_a_paste();
    let runs: Vec<Run> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..4).map(|_| scope.spawn(|| project.run(&CHECK_AS_JSON))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let alone = project.json(&LAST_COMMIT);
    for run in runs {
        assert_eq!((&run.json()["findings"], &*run.stderr), (&alone["findings"], ""));
    }
    assert_eq!(parsed(&alone), 0);
}

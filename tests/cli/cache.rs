//! The cache never changes an answer.

mod history;

use std::collections::BTreeSet;
use std::process::Stdio;

use serde_json::Value;

use crate::project::{HEADER, INVOICE, LAST_COMMIT, Project, QUEUE, Run};
use history::History;

const CHECK_AS_JSON: [&str; 7] = ["check", "--base", "HEAD^", "--head", "HEAD", "--format", "json"];

fn parsed(report: &Value) -> u64 {
    report["stats"]["index"]["blobs_parsed"].as_u64().unwrap()
}

/// All of a report but its statistics.
fn answer(report: &Value) -> [&Value; 3] {
    [&report["findings"], &report["functions"], &report["skipped"]]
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
    assert_eq!(answer(&warm), answer(&cold));
    assert_eq!(parsed(&project.json(&["check", "--base", "HEAD~9", "--head", "HEAD~8"])), 0);
}

#[test]
fn a_damaged_cache_is_rebuilt() {
    let project = with_a_paste();
    let expected = project.json(&LAST_COMMIT);
    let file = project.path(".git/clonegate/index.sqlite");
    let whole = std::fs::read(&file).unwrap();
    let used = (0..whole.len()).filter(|&at| whole[at] != 0).collect::<Vec<_>>();
    let used = used.iter().copied().step_by(used.len() / 90);
    let flipped = used.map(|at| [&whole[..at], &[whole[at] ^ 0x10], &whole[at + 1..]].concat());
    let mut notices = 0;
    for damaged in flipped.chain([whole[..whole.len() / 2].to_vec(), b"not a database".to_vec()]) {
        std::fs::write(&file, damaged).unwrap();
        let run = project.run(&CHECK_AS_JSON);
        assert_eq!(answer(&run.json()), answer(&expected));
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

impl Project {
    #[track_caller]
    fn check_with(&self, commit: &str, cache: &str) -> Value {
        self.json(&[
            "check",
            "--base",
            &format!("{commit}^"),
            "--head",
            commit,
            "--cache-dir",
            &format!(".git/{cache}"),
        ])
    }

    #[track_caller]
    fn index_into(&self, cache: &str, more: &[&str]) -> u64 {
        let report = self.json(&[&["index", "--cache-dir", &format!(".git/{cache}")], more].concat());
        report["stats"]["blobs_parsed"].as_u64().unwrap()
    }

    fn cache_bytes(&self, cache: &str) -> u64 {
        self.path(".git").join(cache).read_dir().unwrap().map(|file| file.unwrap().metadata().unwrap().len()).sum()
    }
}

#[test]
fn every_kind_of_cache_gives_the_same_answer_on_random_histories() {
    let mut rules = BTreeSet::new();
    for seed in 0..2 {
        let mut history = History::new(seed, 12);
        let fork = history.clone();
        let commits = history.grow(7);
        let other_branch = fork.branch_off(seed + 100).grow(6).pop().unwrap();
        let project = &*history.project;
        for (at, commit) in commits.iter().enumerate() {
            let name = |cache: &str| format!("{cache}-{at}");
            let cold = project.check_with(commit, &name("cold"));
            rules.extend(cold["findings"].as_array().unwrap().iter().map(|finding| finding["rule"].to_string()));

            project.index_into(&name("stale"), &["--rev", &commits[0]]);
            project.index_into(&name("later"), &["--rev", &commits[commits.len() - 1]]);
            project.index_into(&name("branch"), &["--rev", &other_branch]);
            let shards = ["1/2", "2/2"].map(|shard| {
                project.index_into(&name(shard), &["--rev", commit, "--shard", shard]);
                format!(".git/{}", name(shard))
            });
            assert_eq!(project.index_into(&name("merged"), &["--rev", commit, "--merge", &shards[0], &shards[1]]), 0);
            for cache in ["cold", "stale", "later", "branch", "merged"].map(name).into_iter().chain(["running".into()])
            {
                assert_eq!(answer(&project.check_with(commit, &cache)), answer(&cold), "seed {seed}, {cache}");
            }
            let threads = ["1", "7"][at % 2];
            let check = ["check", "--base", &format!("{commit}^"), "--head", commit, "--format", "json", "--cache-dir"];
            let mut command = project.command(&check);
            let run = Run::of(command.arg(format!(".git/{}", name("threads"))).env("RAYON_NUM_THREADS", threads));
            assert_eq!(answer(&run.json()), answer(&cold), "seed {seed}, commit {at}, {threads} threads");
        }
    }
    assert!(
        ["copied-bug", "duplicate", "missed-fix"].iter().all(|rule| rules.contains(&format!("{rule:?}"))),
        "{rules:?}"
    );
}

#[test]
fn shards_divide_the_work_and_a_lost_one_is_made_up_for() {
    let project = History::new(1, 30).project;
    let counts = ["1/3", "2/3", "3/3"].map(|shard| project.index_into(shard, &["--shard", shard]));
    assert!(counts.iter().sum::<u64>() == 30 && !counts.contains(&0), "{counts:?}");

    std::fs::write(project.path(".git/2/3/index.sqlite"), "not a database").unwrap();
    let run = project.run(&["index", "--format", "json", "--merge", ".git/1/3", ".git/2/3", ".git/absent"]);
    assert_eq!(run.json()["stats"]["blobs_parsed"], counts[1] + counts[2]);
    assert!(
        run.stderr.contains(".git/2/3 is damaged") && run.stderr.contains(".git/absent cannot be used"),
        "{}",
        run.stderr
    );
    for shard in ["0/3", "4/3", "1/0", "2", "a/b"] {
        let run = project.run(&["index", "--shard", shard]);
        assert!(run.status == 2 && run.stderr.contains("K/N, from 1/N"), "{}", run.stderr);
    }
}

#[test]
fn an_old_cache_costs_only_the_blobs_since_and_never_doubles() {
    let mut history = History::new(2, 100);
    history.project.index_into("running", &[]);
    history.project.index_into("old", &[]);
    let mut sizes = Vec::new();
    for round in 0..30 {
        history.edit_files(round * 10 % 60..round * 10 % 60 + 10);
        assert_eq!(history.project.index_into("running", &[]), 10);
        sizes.push(history.project.cache_bytes("running"));
    }
    assert_eq!(history.project.index_into("old", &[]), 60);
    assert_eq!(history.project.index_into("fresh", &[]), 100);
    assert!(sizes.iter().all(|&size| size <= 2 * history.project.cache_bytes("fresh")), "{sizes:?}");
    assert!(!sizes.is_sorted(), "it was never pruned: {sizes:?}");
}

#[test]
fn the_check_after_a_kill_is_right() {
    // Two revisions without a file in common, so that each run adds a pack and drops another.
    let mut history = History::new(3, 16);
    let first = history.grow(1).remove(0);
    history.edit_files(0..16);
    let commits = [first, history.grow(1).remove(0)];
    let project = &*history.project;
    let started = std::time::Instant::now();
    let expected = commits.each_ref().map(|commit| project.check_with(commit, commit));
    let run_time = started.elapsed() / 2;

    let kills = std::env::var("CLONEGATE_TEST_KILLS").map_or(40, |kills| kills.parse().unwrap());
    let mut draw = fastrand::Rng::with_seed(0);
    for kill in 0..kills {
        let mut command = project.command(&["index", "--rev", &commits[kill % 2], "--cache-dir", ".git/killed"]);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(run_time.mul_f32(draw.f32()));
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(answer(&project.check_with(&commits[kill % 2], "killed")), answer(&expected[kill % 2]));
    }
}

#[test]
fn four_runs_that_prune_each_others_blobs_are_all_right() {
    let mut history = History::new(4, 30);
    let commits = [(); 4].map(|()| {
        history.edit_files(0..30);
        history.grow(1).remove(0)
    });
    let project = &*history.project;
    std::thread::scope(|scope| {
        for commit in &commits {
            scope.spawn(move || {
                let alone = project.check_with(commit, commit);
                (0..4).for_each(|_| assert_eq!(answer(&project.check_with(commit, "shared")), answer(&alone)));
            });
        }
    });
}

#[test]
fn a_foreign_cache_is_replaced_with_a_notice() {
    let project = with_a_paste();
    let expected = project.json(&LAST_COMMIT);
    let assert_says = |notice: &str| {
        let run = project.run(&CHECK_AS_JSON);
        assert!(answer(&run.json()) == answer(&expected) && run.stderr.contains(notice), "{}", run.stderr);
        assert_eq!(project.run(&CHECK_AS_JSON).stderr, "");
    };
    let file = project.path(".git/clonegate/index.sqlite");
    rusqlite::Connection::open(&file).unwrap().execute("UPDATE pack SET version = 0", []).unwrap();
    assert_says("from another version or model");

    let other = History::new(5, 4).project;
    other.index_into("clonegate", &[]);
    std::fs::copy(other.path(".git/clonegate/index.sqlite"), &file).unwrap();
    assert_says("has none of this revision's files");

    std::fs::remove_file(&file).unwrap();
    rusqlite::Connection::open(&file).unwrap().execute("CREATE TABLE pack (other TEXT)", []).unwrap();
    assert_says("so it is rebuilt");
}

#[cfg(unix)]
#[test]
fn a_full_disk_slows_a_check_and_leaves_the_cache_usable() {
    let mut history = History::new(6, 100);
    history.grow(1);
    let project = &*history.project;
    let expected = project.check_with("HEAD", "fresh");
    // A limit on the size of files fails a write as a full disk does: at once, while creating, and half-way.
    for blocks in [0, 8, 200] {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\"");
        let mut command = crate::project::isolated("sh", &project.path(""));
        let run = Run::of(command.args(["-c", &script, "sh", env!("CARGO_BIN_EXE_clonegate")]).args(CHECK_AS_JSON));
        assert!(answer(&run.json()) == answer(&expected) && run.stderr.contains("indexes in memory"), "{}", run.stderr);
    }
    assert_eq!(answer(&project.json(&LAST_COMMIT)), answer(&expected));
}

#[cfg(unix)]
#[test]
fn a_read_only_cache_is_still_read() {
    use std::os::unix::fs::MetadataExt;
    use std::os::unix::process::CommandExt;

    let project = with_a_paste();
    let expected = project.check_with("HEAD", "fresh");
    project.index_into("clonegate", &["--rev", "HEAD^"]);
    let run_tool =
        |tool, arguments: &[&str]| Run::of(crate::project::isolated(tool, &project.path("")).args(arguments));
    // Root may write anywhere, so it runs a copy of the program as another user.
    let program = project.path(".git/program");
    std::fs::copy(env!("CARGO_BIN_EXE_clonegate"), &program).unwrap();
    let mut command = crate::project::isolated(program.to_str().unwrap(), &project.path(""));
    if program.metadata().unwrap().uid() == 0 {
        run_tool("chown", &["-R", "65534", "."]);
        command.uid(65534);
    }
    run_tool("chmod", &["-R", "a-w", ".git/clonegate"]);
    let run = Run::of(command.args(CHECK_AS_JSON));
    run_tool("chmod", &["-R", "u+w", ".git/clonegate"]);
    assert!(answer(&run.json()) == answer(&expected) && run.stderr.contains("indexes in memory"), "{}", run.stderr);
    assert_eq!(parsed(&run.json()), 1);
}

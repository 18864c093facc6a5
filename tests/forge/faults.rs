use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::job::Scene;
use crate::mock::{BOTH, Fault, PERSON, Platform, is_write};

const SEEDS: u64 = 200;
/// The default two minutes, and all of the client's own waits, at a sixtieth.
const IMPATIENT: [&str; 2] = ["--forge-timeout=2", "--forge-second=16"];

fn fail_first_write(scene: &Scene, fault: Fault) {
    let mut fault = Some(fault);
    scene.forge.state().faults = Box::new(move |request| fault.take_if(|_| is_write(request)));
}

/// Fails this many requests to the paths that end so.
fn fail_requests(scene: &Scene, path: &'static str, fault: Fault, times: usize) {
    let mut faults = std::iter::repeat_n(fault, times);
    scene.forge.state().faults = Box::new(move |request| request.url.path().ends_with(path).then(|| faults.next())?);
}

#[test]
fn github_loses_and_doubles_nothing_under_seeded_faults() {
    seeded_faults(Platform::GitHub);
}

#[test]
fn gitlab_loses_and_doubles_nothing_under_seeded_faults() {
    seeded_faults(Platform::GitLab);
}

/// Each seed pushes another set of findings, and runs with one request in six failing, then with none.
/// A pull request lives for five seeds, so threads are also closed and reopened under faults.
fn seeded_faults(platform: Platform) {
    let scene = Scene::with_originals(platform, 4);
    let pushes =
        (0..4).powerset().step_by(2).map(|copies| (scene.push_copies(copies.iter().copied()), copies, scene.job()));
    let (pushes, mut troubled) = (pushes.collect_vec(), 0);
    for seed in 0..SEEDS {
        let mut random = fastrand::Rng::with_seed(seed);
        let (head, copies, job) = random.choice(&pushes).unwrap();
        scene.forge.state().notes.retain(|_| seed % 5 != 0);
        scene.forge.state().move_head(head);
        if let Some(thread) = random.choice(scene.threads()) {
            scene.forge.state().add(PERSON, "An answer", thread.anchor, Some(thread.id));
        }
        scene.forge.state().faults = Box::new(move |_| {
            use Fault::*;
            let wait = RetryAfter(u64::from(random.u8(..4) == 0));
            let stored = [BadGatewayAfterStoring, BadGatewayAfterStoring, HangAfterStoring, HangAndStoreLate];
            let faults = [Forbidden, Invalid, wait, HtmlWith200, BadGateway, Hang].into_iter().chain(stored);
            random.choice(faults.collect_vec()).filter(|_| random.u8(..6) == 0)
        });
        let verdict = i32::from(!copies.is_empty());
        assert_eq!(job.run(&IMPATIENT).status, verdict, "seed {seed}");
        troubled += u64::from(scene.forge.state().log.iter().any(|sent| !(200..300).contains(&sent.status)));

        scene.forge.state().faults = Box::new(|_| None);
        assert_eq!(job.run(&[]).status, verdict, "seed {seed}");
        let threads = scene.outline();
        let open = threads.iter().filter(|thread| !thread.contains("gone")).cloned().sorted().collect_vec();
        assert_eq!(open, copies.iter().map(|copy| format!("copy{copy}.c:1")).collect_vec(), "seed {seed}");
        assert!(threads.iter().map(|thread| thread.split(':').next()).all_unique(), "seed {seed}: {threads:?}");
        let listed =
            scene.summaries().iter().map(|summary| summary.body.matches("already exists").count()).collect_vec();
        assert!(listed == [copies.len()] || (listed.is_empty() && copies.is_empty()), "seed {seed}: {listed:?}");
    }
    println!("{platform:?}: {troubled} of {SEEDS} runs met a fault");
    assert!(troubled > SEEDS / 2);
}

#[test]
fn a_write_that_was_stored_despite_its_answer_is_not_sent_again() {
    for (platform, fault) in
        BOTH.into_iter().cartesian_product([Fault::BadGatewayAfterStoring, Fault::HangAfterStoring])
    {
        let scene = Scene::with_two_findings(platform);
        fail_first_write(&scene, fault);
        assert_eq!(scene.job().run(&["--forge-second=160"]).stderr, "");
        assert_eq!((scene.threads().len(), scene.summaries().len()), (2, 1));
        assert!(scene.writes().iter().all(|write| write.starts_with("POST")), "{:?}", scene.writes());
    }
}

#[test]
fn a_page_of_html_is_not_taken_for_a_success() {
    for platform in BOTH {
        let scene = Scene::with_two_findings(platform);
        fail_first_write(&scene, Fault::HtmlWith200);
        scene.check();
        assert_eq!(scene.outline(), ["b.c:3", "q.c:6"]);
    }
}

#[test]
fn a_refused_thread_goes_to_the_summary() {
    for platform in BOTH {
        let scene = Scene::with_two_findings(platform);
        fail_first_write(&scene, Fault::Invalid);
        scene.check();
        assert!(!scene.outline().contains(&"b.c:3".into()) && scene.summaries()[0].body.contains("is a renamed copy"));
    }
}

/// The mock takes any request before the end of `Retry-After` for an offence.
#[test]
fn a_rate_limit_is_waited_for() {
    for platform in BOTH {
        let scene = Scene::with_two_findings(platform);
        scene.forge.state().write_limit = (1, Duration::from_secs(3));
        scene.check();
        assert!(scene.forge.state().log.iter().any(|sent| sent.status == 429));
        assert_eq!((scene.threads().len(), scene.summaries().len()), (2, 1));
    }
}

#[test]
fn a_forge_that_is_down_leaves_the_verdict_and_the_log_says_what_is_missing() {
    let faults = [(Fault::Hang, "no answer"), (Fault::BadGateway, "502"), (Fault::RetryAfter(3600), "429")];
    for (platform, (fault, cause)) in BOTH.into_iter().cartesian_product(faults) {
        let scene = Scene::with_two_findings(platform);
        scene.forge.state().faults = Box::new(move |_| Some(fault.clone()));
        let (job, started) = (scene.job(), Instant::now());
        for (fail_on, status) in [("--fail-on=error", 1), ("--fail-on=never", 0)] {
            let run = job.run(&[&IMPATIENT[..], &[fail_on]].concat());
            assert!(run.stderr.contains("the summary, and the comments on b.c:3, q.c:6"), "{}", run.stderr);
            // On a busy machine, the time for all attempts can run out first.
            assert!(run.stderr.contains(cause) || run.stderr.contains("more than 2 seconds"), "{}", run.stderr);
            assert_eq!((run.status, run.stdout.contains("::error file=b.c")), (status, platform == Platform::GitHub));
        }
        assert!(started.elapsed() < Duration::from_secs(30));
    }
}

#[test]
fn a_fork_gets_the_same_verdict_as_annotations_and_a_job_summary() {
    let scene = Scene::with_two_findings(Platform::GitHub);
    scene.forge.state().can_write = false;
    let job = scene.job();
    let run = job.run(&[]);
    assert_eq!((run.status, scene.writes().len(), &*job.read("temp/output")), (1, 1, "errors=1\nwarnings=1\n"));
    let commands = run.stdout.lines().filter(|line| line.starts_with("::")).join("\n");
    insta::assert_snapshot!(scene.masked(&[run.stderr, commands, job.read("temp/summary.md")].join("\n\n")));
}

#[test]
fn gitlabs_job_token_gets_the_same_verdict_as_code_quality() {
    let scene = Scene::with_two_findings(Platform::GitLab);
    let job = scene.job().with("GITLAB_TOKEN", "");
    let run = job.run(&["--report=codequality=../quality.json"]);
    assert_eq!((run.status, scene.forge.state().log.len()), (1, 0));
    assert!(run.stderr.contains("GITLAB_TOKEN is not set"), "{}", run.stderr);
    insta::assert_snapshot!(job.read("quality.json"));
}

#[test]
fn a_list_of_changed_files_that_fails_twice_leaves_the_findings_to_the_summary() {
    for (platform, path) in [(Platform::GitHub, "/files"), (Platform::GitLab, "/diffs")] {
        let scene = Scene::with_two_findings(platform);
        fail_requests(&scene, path, Fault::BadGateway, usize::MAX);
        scene.check();
        assert!(scene.threads().is_empty() && scene.summaries()[0].body.contains("is a renamed copy"));
        fail_requests(&scene, path, Fault::BadGateway, 1);
        scene.check();
        assert_eq!(scene.outline(), ["b.c:3", "q.c:6"]);
    }
}

#[test]
fn graphql_that_is_missing_or_keeps_failing_is_done_without() {
    for (fault, tries) in [(Fault::NotImplemented, 1), (Fault::HtmlWith200, 1), (Fault::BadGateway, 2)] {
        let scene = Scene::with_two_findings(Platform::GitHub);
        scene.check();
        scene.push(&[("b.c", "")]);
        fail_requests(&scene, "/graphql", fault, usize::MAX);
        scene.check();
        assert_eq!(scene.outline(), ["b.c:3 gone", "q.c:6"]);
        assert_eq!(scene.forge.state().log.iter().filter(|sent| sent.path.ends_with("/graphql")).count(), tries);
    }
}

#[test]
fn a_low_timeout_shortens_neither_a_request_nor_the_minute_of_a_secondary_limit() {
    let scene = Scene::with_two_findings(Platform::GitHub);
    fail_first_write(&scene, Fault::SecondaryLimit);
    let run = scene.job().run(&["--forge-timeout=8"]);
    assert!(run.stderr.contains("secondary rate limit") && scene.writes().len() == 1, "{}", run.stderr);

    fail_first_write(&scene, Fault::Slow(Duration::from_millis(1500)));
    assert_eq!(scene.job().run(&["--forge-timeout=8"]).stderr, "");
    // A second attempt would have read the comments again.
    assert_eq!(scene.forge.state().log.len(), 6);
}

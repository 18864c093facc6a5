use serde_json::json;

use crate::job::{Scene, copy, paste};
use crate::mock::{BOTH, PERSON, Platform};
use crate::project::{HEADER, INVOICE, QUEUE, QUOTE};

const NOTHING: [&str; 0] = [];

#[test]
fn findings_become_threads_and_one_summary() {
    for platform in BOTH {
        let scene = Scene::with(platform, &[("a.c", HEADER), ("Invoice.java", INVOICE)]);
        scene.push(&[("b.c", &copy()), ("Quote.java", &QUOTE.replace("sum += price;", "sum += Math.max(price, 1);"))]);
        let run = scene.check();
        assert_eq!((run.status, scene.outline()), (1, vec!["b.c:3".into(), "Quote.java:4".into()]));
        assert!(!run.stdout.contains("::"), "an annotation repeats a comment: {}", run.stdout);
        let bodies = scene.threads().into_iter().chain(scene.summaries()).map(|note| scene.masked(&note.body));
        insta::assert_snapshot!(format!("{platform:?}"), bodies.collect::<Vec<_>>().join("\n\n========\n\n"));
    }
}

#[test]
fn a_clean_pull_request_gets_no_comment() {
    for platform in BOTH {
        let scene = Scene::new(platform);
        scene.push(&[("a.c", &HEADER.replace("cut short", "truncated"))]);
        assert_eq!((scene.check().status, scene.writes().len()), (0, 0));
    }
}

#[test]
fn a_rerun_a_rebase_and_a_force_push_write_nothing() {
    for platform in BOTH {
        let scene = Scene::with_two_findings(platform);
        scene.check();
        scene.advance_main(&[("README", "news")]);
        for rewrite in [&["status"][..], &["rebase", "main"], &["commit", "--amend", "--message=Reworded"]] {
            scene.origin.git(rewrite);
            scene.publish();
            assert_eq!(scene.check().status, 1);
            assert_eq!(scene.writes(), NOTHING, "{rewrite:?}");
        }
    }
}

#[test]
fn a_finding_that_moves_or_changes_keeps_its_thread() {
    for platform in BOTH {
        let scene = Scene::with_two_findings(platform);
        scene.check();
        scene.push(&[("b.c", &format!("\n\n{}", copy().replace("digest", "check")))]);
        scene.check();
        assert_eq!(scene.outline(), ["b.c:5", "q.c:6"]);
        assert!(scene.threads()[0].body.contains("`sum` → `check`") && scene.summaries()[0].body.contains("b.c:5"));
        assert_eq!(scene.summaries().len(), 1);
    }
}

#[test]
fn a_finding_that_is_gone_is_resolved_with_its_answers_and_reopened_if_it_returns() {
    for platform in BOTH {
        let scene = Scene::with_two_findings(platform);
        scene.check();
        let first = scene.threads().remove(0);
        scene.forge.state().add(PERSON, "Will do.", first.anchor, Some(first.id));
        scene.push(&[("b.c", ""), ("q.c", QUEUE)]);
        assert_eq!(scene.check().status, 0);
        assert_eq!(scene.outline(), ["b.c:3 gone resolved", "q.c:6 gone resolved"]);
        assert!(scene.threads()[0].body.contains("> `read_header` is a renamed copy"));
        assert!(scene.summaries()[0].body.contains("no errors or warnings"));
        scene.check();
        assert_eq!(scene.writes(), NOTHING);

        scene.push(&[("b.c", &copy())]);
        scene.check();
        assert_eq!(scene.outline(), ["b.c:3", "q.c:6 gone resolved"]);
        assert_eq!(scene.forge.state().notes.len(), 4);
    }
}

#[test]
fn a_token_that_cannot_resolve_marks_the_thread_once() {
    for platform in BOTH {
        let scene = Scene::with_two_findings(platform);
        scene.forge.state().can_resolve = false;
        scene.check();
        scene.push(&[("b.c", "")]);
        scene.check();
        assert_eq!(scene.outline(), ["b.c:3 gone", "q.c:6"]);
        // GitLab does not say whether a token may resolve, so there it is asked again.
        scene.check();
        assert_eq!(scene.writes().len(), usize::from(platform == Platform::GitLab));

        // A person resolves it, and the finding returns.
        scene.forge.state().notes[0].is_resolved = true;
        scene.push(&[("b.c", &copy())]);
        scene.check();
        assert!(scene.summaries()[0].body.contains("is a renamed copy"));
    }
}

#[test]
fn a_thread_that_a_person_resolved_stays_resolved() {
    for platform in BOTH {
        let scene = Scene::with_two_findings(platform);
        scene.check();
        scene.forge.state().notes[1].is_resolved = true;
        scene.check();
        assert_eq!((scene.outline()[1].as_str(), scene.writes().len()), ("q.c:6 resolved", 0));
    }
}

#[test]
fn a_closed_thread_that_is_open_is_resolved_unless_people_are_talking_in_it() {
    for platform in BOTH {
        let scene = Scene::with_two_findings(platform);
        scene.check();
        scene.push(&[("b.c", ""), ("q.c", QUEUE)]);
        scene.check();
        let first = scene.threads().remove(0);
        scene.forge.state().add(PERSON, "One more thing.", first.anchor, Some(first.id));
        scene.forge.state().notes.iter_mut().for_each(|note| note.is_resolved = false);
        scene.check();
        assert_eq!(scene.outline(), ["b.c:3 gone", "q.c:6 gone resolved"]);
    }
}

#[test]
fn a_check_without_a_verdict_calls_nothing_gone() {
    let scene = Scene::with_two_findings(Platform::GitHub);
    scene.check();
    scene.push(&[("b.c", &(copy() + "\0"))]);
    scene.job().run(&[]).assert_refused("part of the change was not checked", "convert");
    assert_eq!(scene.outline(), ["b.c:3", "q.c:6"]);
    assert!(scene.summaries()[0].body.contains("Could not check `b.c`"));
}

#[test]
fn thirty_findings_take_one_review_and_six_requests() {
    let scene = Scene::with_originals(Platform::GitHub, 30);
    scene.push_copies(0..30);
    scene.check();
    let requests = scene.forge.state().log.iter().map(|sent| sent.status).collect::<Vec<_>>();
    assert_eq!((scene.threads().len(), requests), (30, vec![200, 200, 200, 200, 200, 201]));
    scene.check();
    assert_eq!(scene.writes(), NOTHING);
    assert_eq!(scene.forge.state().reviews, 1);
}

#[test]
fn findings_beyond_the_cap_go_to_a_summary_that_fits() {
    for platform in BOTH {
        let scene = Scene::with_originals(platform, 260);
        scene.push_copies(0..260);
        scene.check();
        let summary = scene.summaries().remove(0).body;
        assert_eq!(scene.threads().len(), 30);
        assert!(summary.contains("260 errors") && summary.contains("is an exact copy"), "{summary}");
        assert_eq!((0..260).find(|seed| !summary.contains(&format!("`copy{seed}.c:1`"))), None);
        scene.check();
        assert_eq!(scene.writes(), NOTHING);
    }
}

#[test]
fn a_finding_that_the_forges_diff_does_not_show_goes_to_the_summary_alone() {
    for platform in BOTH {
        let scene = Scene::with_two_findings(platform);
        scene.forge.state().collapsed.push("b.c");
        scene.check();
        assert_eq!(scene.outline(), ["q.c:6"]);
        assert!(scene.summaries()[0].body.contains("is a renamed copy"));
    }
}

#[test]
fn a_renamed_file_is_commented_on() {
    for platform in BOTH {
        let padding = "/* A comment that keeps the file alike. */\n".repeat(20);
        let scene = Scene::with(platform, &[("a.c", HEADER), ("q.c", &format!("{QUEUE}{padding}"))]);
        scene.origin.git(&["mv", "q.c", "queue.c"]);
        scene.push(&[("queue.c", &(paste() + &padding))]);
        scene.check();
        assert_eq!(scene.outline(), ["queue.c:6"]);
    }
}

#[test]
fn a_superseded_run_posts_nothing() {
    for platform in BOTH {
        let scene = Scene::with_two_findings(platform);
        let job = scene.job();
        scene.push(&[("README", "later")]);
        let run = job.run(&[]);
        assert_eq!((run.status, scene.writes().len()), (1, 0));
        assert!(run.stderr.contains("a newer commit has been pushed"), "{}", run.stderr);
    }
}

#[test]
fn two_jobs_leave_each_others_comments_alone() {
    for platform in BOTH {
        let scene = Scene::with_two_findings(platform);
        scene.check();
        let other = scene.job().with("GITHUB_JOB", "other").with("CI_JOB_NAME", "other");
        for (job, arguments) in [(other, &[][..]), (scene.job(), &["--comment-key=third"])] {
            assert_eq!(job.run(&[arguments, &["--base", &scene.publish()]].concat()).status, 0);
            assert_eq!(scene.writes(), NOTHING);
            job.run(arguments);
        }
        assert_eq!((scene.threads().len(), scene.summaries().len()), (6, 3));
    }
}

#[test]
fn our_comments_are_found_among_hundreds() {
    for platform in BOTH {
        let scene = Scene::with_two_findings(platform);
        scene.check();
        let (anchor, ours) = (scene.threads().remove(0).anchor, std::mem::take(&mut scene.forge.state().notes));
        for at in 0..420 {
            scene.forge.state().add(PERSON, "Chatter", anchor.clone().filter(|_| at % 2 == 0), None);
        }
        scene.forge.state().notes.extend(ours);
        scene.push(&[("b.c", "")]);
        scene.check();
        assert_eq!((scene.outline(), scene.summaries().len()), (vec!["b.c:3 gone resolved".into(), "q.c:6".into()], 1));
    }
}

#[test]
fn a_double_is_deleted_unless_it_was_answered() {
    for platform in BOTH {
        let scene = Scene::with_two_findings(platform);
        scene.check();
        let originals = scene.forge.state().notes.clone();
        let doubles =
            originals.iter().map(|note| scene.forge.state().add(note.author, &note.body, note.anchor.clone(), None));
        let answered = doubles.collect::<Vec<_>>().remove(0);
        scene.forge.state().add(PERSON, "Why twice?", answered.anchor, Some(answered.id));
        scene.check();
        let left = scene.threads().into_iter().chain(scene.summaries()).map(|note| note.id).collect::<Vec<_>>();
        assert_eq!(left, [originals[1].id, answered.id, originals[2].id]);
    }
}

#[test]
fn on_gitlab_only_what_fails_the_gate_has_a_thread_that_blocks_the_merge() {
    let scene = Scene::with_two_findings(Platform::GitLab);
    scene.forge.state().threads_block_merging = true;
    scene.check();
    assert_eq!(scene.outline(), ["b.c:3"]);
    assert!(scene.summaries()[0].body.contains("Lines 6-"));
    scene.job().run(&["--fail-on=warning"]);
    assert_eq!(scene.outline(), ["b.c:3", "q.c:6"]);
    scene.check();
    assert_eq!(scene.outline(), ["b.c:3", "q.c:6 resolved"]);
}

#[test]
fn a_new_merge_request_without_diff_refs_is_commented_on() {
    let scene = Scene::with_two_findings(Platform::GitLab);
    scene.forge.state().has_diff_refs = false;
    scene.check();
    assert_eq!(scene.outline(), ["b.c:3", "q.c:6"]);
}

#[test]
fn only_the_event_fields_that_are_used_are_needed() {
    let scene = Scene::with_two_findings(Platform::GitHub);
    let event = json!({"number": 7, "pull_request": {"head": {"sha": scene.publish()}}});
    assert_eq!(scene.job().on_event(&event).run(&[]).status, 1);
    assert_eq!(scene.outline(), ["b.c:3", "q.c:6"]);
}

#[test]
fn no_comments_sends_no_request() {
    let scene = Scene::with_two_findings(Platform::GitHub);
    let run = scene.job().run(&["--no-comments"]);
    assert_eq!((run.status, scene.forge.state().log.len()), (1, 0));
    assert!(run.stdout.contains("\n::error file=b.c,line=3,"), "{}", run.stdout);
}

#[test]
fn gitlabs_diff_is_read_in_pages_that_old_versions_take() {
    let scene = Scene::new(Platform::GitLab);
    (0..40).for_each(|at| scene.origin.write(&format!("a{at}.txt"), "Text"));
    scene.push(&[("b.c", &copy())]);
    scene.check();
    assert_eq!(scene.outline(), ["b.c:3"]);
}

#[test]
fn a_server_without_node_ids_has_comments_told_apart_by_collection_and_id() {
    let scene = Scene::with_two_findings(Platform::GitHub);
    scene.check();
    let mut state = scene.forge.state();
    (state.has_graphql, state.has_node_ids) = (false, false);
    // Our summary has the id of a thread that is not ours.
    (state.notes[1].author, state.notes[2].id) = (PERSON, state.notes[1].id);
    drop(state);
    scene.push(&[("b.c", ""), ("q.c", QUEUE)]);
    scene.check();
    assert_eq!(scene.outline(), ["b.c:3 gone"]);
    assert!(scene.summaries()[0].body.contains("no errors or warnings"));
}

#[test]
fn without_graphql_a_finding_that_returns_is_no_longer_called_gone() {
    let scene = Scene::with_two_findings(Platform::GitHub);
    scene.check();
    scene.push(&[("b.c", "")]);
    scene.check();
    scene.forge.state().has_graphql = false;
    scene.push(&[("b.c", &copy())]);
    scene.check();
    assert_eq!(scene.outline(), ["b.c:3 resolved", "q.c:6"]);
    assert!(scene.summaries()[0].body.contains("is a renamed copy"));
    scene.check();
    assert_eq!(scene.writes(), NOTHING);

    // The edit must not make it look as if a person had resolved the thread.
    scene.forge.state().has_graphql = true;
    scene.check();
    assert_eq!(scene.outline(), ["b.c:3", "q.c:6"]);
}

//! A pull request cannot switch off its own gate, and what it exempts is shown.

use serde_json::json;

use crate::job::{Job, Scene, copy, paste};
use crate::mock::Platform;
use crate::project::{HEADER, QUEUE};

const BOTH: [Platform; 2] = [Platform::GitHub, Platform::GitLab];
const CONFIG: &str = ".clonegate.yml";

fn with_config(platform: Platform, config: &str) -> Scene {
    Scene::with(platform, &[("a.c", HEADER), ("q.c", QUEUE), (CONFIG, config)])
}

fn labelled<'a>(scene: &'a Scene, label: &str) -> Job<'a> {
    let mut event = scene.pull_request();
    event["pull_request"]["labels"] = json!([{"name": "bug"}, {"name": label}]);
    scene.job().on_event(&event).with("CI_MERGE_REQUEST_LABELS", &format!("bug,{label}"))
}

#[test]
fn the_config_is_that_of_the_targets_tip() {
    for platform in BOTH {
        let scene = Scene::new(platform);
        scene.push(&[("b.c", &copy()), (CONFIG, "mode: observe\nexclude: [b.c]")]);
        assert_eq!(scene.check().status, 1);
        assert!(scene.summaries()[0].body.contains("takes effect once it is merged"));

        scene.origin.git(&["rm", CONFIG]);
        scene.push(&[]);
        scene.advance_main(&[(CONFIG, "mode: comment")]);
        assert_eq!((scene.check().status, scene.outline()), (0, vec!["b.c:3".into()]));
    }
}

#[test]
fn an_earlier_push_to_a_branch_is_not_trusted() {
    let scene = Scene::new(Platform::GitHub);
    let before = scene.push(&[(CONFIG, "mode: observe")]);
    let after = scene.push(&[("b.c", &copy())]);
    let push =
        json!({"before": before, "after": after, "ref": "refs/heads/topic", "repository": {"default_branch": "main"}});
    assert_eq!(scene.job_on("topic", &["--depth=1"]).on_event(&push).run(&[]).status, 1);
}

#[test]
fn a_broken_config_is_refused_at_head_and_repaired_alone() {
    for platform in BOTH {
        let scene = Scene::new(platform);
        scene.push(&[(CONFIG, "mode: blok")]);
        scene.job().run(&[]).assert_refused("line 1: mode: unknown value `blok`", "`block`");

        let scene = with_config(platform, "mode: blok");
        scene.push(&[(CONFIG, "mode: observe")]);
        assert_eq!(scene.check().status, 0);
        scene.push(&[("b.c", &copy())]);
        scene.job().run(&[]).assert_refused("unknown value `blok`", "touches no other file");
    }
}

#[test]
fn the_suppression_in_a_comment_can_be_pasted_and_is_then_named() {
    for platform in BOTH {
        let scene = Scene::new(platform);
        scene.push(&[("b.c", &copy())]);
        scene.check();
        let body = &scene.threads()[0].body;
        let suppression = body.split('`').find(|span| span.starts_with("// clonegate:")).unwrap();
        scene.push(&[("b.c", &copy().replacen("\n\n", &format!("\n{suppression}\n"), 1))]);
        assert_eq!((scene.check().status, scene.outline()), (0, vec!["b.c:3 gone resolved".into()]));
        assert!(scene.summaries()[0].body.contains("Suppresses `duplicate` in `read_header` (`b.c`): `reason`"));
    }
}

#[test]
fn what_a_change_exempts_gets_a_summary_without_any_finding() {
    for platform in BOTH {
        let scene = Scene::new(platform);
        scene.origin.write("b.c", copy());
        assert_eq!(scene.origin.run(&["accept", "--path=b.c", "--reason=@all <b>\n/merge"]).status, 0);
        scene.push(&[("gen/q.c", QUEUE), (".gitattributes", "gen/* linguist-generated")]);
        assert_eq!((scene.check().status, scene.outline().len()), (0, 0));
        let summary = &scene.summaries()[0].body;
        assert!(summary.contains("Accepts `duplicate` in `read_header` (`b.c`): `@all <b>\\n/merge`"), "{summary}");
        assert!(summary.contains("Sets `linguist-generated` on `gen/q.c`"), "{summary}");
    }
}

#[test]
fn the_targets_acceptances_and_config_are_fetched_into_a_partial_clone() {
    for platform in BOTH {
        let scene = Scene::new(platform);
        scene.push(&[("b.c", &copy()), ("q.c", &paste())]);
        scene.origin.run(&["accept", "--path=b.c", "--reason=x"]);
        scene.advance_main(&[(CONFIG, "rules: {duplicate: error}")]);
        let job = scene.job_on("topic", &["--depth=1", "--filter=tree:0"]);
        let report = job.on_event(&scene.pull_request()).on_merge_request().run(&["--format=json"]).json();
        assert_eq!(crate::project::summary(&report), ["error q.c:6 <- a.c:10 b.c:10"]);
        assert_eq!(
            (&report["excused"][0]["location"]["path"], &report["exemptions_added"]),
            (&json!("b.c"), &json!([]))
        );
    }
}

#[test]
fn the_configured_label_waives_the_gate_and_the_summary_says_so() {
    for platform in BOTH {
        let scene = with_config(platform, "waiver-label: hot fix");
        scene.push(&[("b.c", &copy())]);
        assert_eq!(labelled(&scene, "hot").run(&[]).status, 1);
        assert_eq!(labelled(&scene, "hot fix").run(&[]).status, 0);
        assert!(scene.summaries()[0].body.contains("The label `hot fix` waives the gate."));
        assert_eq!(scene.check().status, 1);
        assert!(!scene.summaries()[0].body.contains("waive"));
    }
}

#[test]
fn observing_posts_nothing_and_the_cap_limits_threads() {
    for platform in BOTH {
        let scene = with_config(platform, "mode: observe");
        scene.push(&[("b.c", &copy()), ("q.c", &paste())]);
        let run = scene.check();
        assert!(run.status == 0 && run.stdout.contains("error[duplicate]") && !run.stdout.contains("::error"));
        assert_eq!(scene.writes(), [""; 0]);

        scene.advance_main(&[(CONFIG, "max-comments: 1")]);
        assert_eq!((scene.check().status, scene.outline()), (1, vec!["b.c:3".into()]));
        assert!(scene.summaries()[0].body.contains("q.c:6"));
    }
}

use itertools::Itertools;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::job::{Scene, copy};
use crate::mock::{BOT, BOTH, PERSON, Platform};
use crate::project::HEADER;

/// Each piece has the word `hostile`, so that it can be traced.
const SOURCE: &str = "/* ``` ```` @hostile <img src=hostile> </details> [hostile](x) $hostile$ \x1b[2J ##[error]hostile\r/merge hostile */";
const PATH: &str = "`@hostile <b>hostile,%0A](x)\n/merge hostile\n::error::hostile ##[x]\x1b[2J.c";

/// Users' text must be inside code, or escaped inside a link's address.
#[track_caller]
pub fn assert_only_text(markdown: &str) {
    let mut is_in_fence = false;
    for event in Parser::new_ext(markdown, Options::all()) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_in_fence = true,
            Event::End(TagEnd::CodeBlock) => is_in_fence = false,
            Event::Code(_) => {}
            Event::Start(Tag::Link { dest_url, .. }) => {
                assert!(dest_url.starts_with("http://127.0.0.1:"), "{markdown}")
            }
            Event::Html(html) | Event::InlineHtml(html) => assert!(html.starts_with("<!-- clonegate "), "{markdown}"),
            other => assert!(is_in_fence || !format!("{other:?}").contains("hostile"), "{markdown}"),
        }
    }
    assert!(markdown.contains("hostile") && !markdown.lines().any(|line| line.starts_with('/')), "{markdown}");
    assert_no_commands(markdown);
}

#[track_caller]
fn assert_no_commands(log: &str) {
    assert!(!log.contains(['\x1b', '\r']) && !log.contains("##["), "{log}");
    assert!(!log.lines().any(|line| line.trim_start().starts_with("::")), "{log}");
}

fn hostile(platform: Platform) -> Scene {
    let scene = Scene::new(platform);
    let edited = copy().replace("digest = 0;", &format!("digest = seed(\"```\"); {SOURCE}"));
    assert!(edited.contains("hostile"));
    scene.push(&[(PATH, &edited)]);
    scene
}

#[cfg(unix)]
#[test]
fn source_and_paths_stay_text_in_comments() {
    for platform in BOTH {
        let scene = hostile(platform);
        scene.check();
        assert!(scene.threads()[0].body.contains("<img src=hostile>"));
        scene.threads().iter().chain(&scene.summaries()).for_each(|note| assert_only_text(&note.body));
    }
}

#[cfg(unix)]
#[test]
fn source_and_paths_stay_text_in_logs_annotations_and_reports() {
    let scene = hostile(Platform::GitHub);
    scene.forge.state().can_write = false;
    let job = scene.job();
    for format in ["text", "markdown", "sarif", "codequality"] {
        let run = job.run(&["--format", format]);
        let log = run.stdout + &run.stderr;
        let (commands, rest): (Vec<_>, Vec<_>) = log.split('\n').partition(|line| line.starts_with("::warning "));
        assert_no_commands(&rest.join("\n"));
        let (properties, message) = commands.iter().exactly_one().unwrap()[2..].split_once("::").unwrap();
        assert_eq!(
            properties.split(',').map(|pair| pair.split('=').next().unwrap()).join(" "),
            "warning file line title"
        );
        assert!(properties.contains("%2C%250A"), "{properties}");
        assert_no_commands(&format!("{properties}{message}"));
    }
    assert_only_text(&job.read("temp/summary.md"));
}

#[test]
fn someone_elses_comment_with_our_marker_is_ignored() {
    let cases = [
        (Platform::GitLab, BOT, PERSON, true),
        (Platform::GitHub, BOT, PERSON, true),
        (Platform::GitHub, BOT, "other[bot]", true),
        (Platform::GitHub, "our-app[bot]", BOT, true),
        (Platform::GitHub, BOT, PERSON, false),
        (Platform::GitHub, "machine-user", BOT, false),
    ];
    for (platform, user, impostor, has_graphql) in cases {
        let scene = Scene::with_two_findings(platform);
        scene.check();
        let mut state = scene.forge.state();
        (state.user, state.has_graphql) = (user, has_graphql);
        state.notes.iter_mut().for_each(|note| note.author = impostor);
        drop(state);
        scene.check();
        assert_eq!((scene.threads().len(), scene.summaries().len()), (2, 1), "{user} and {impostor}");
        // The mock takes a write to anyone else's comment for an offence.
        scene.push(&[("b.c", "")]);
        scene.check();
        assert!(scene.outline()[0].starts_with("b.c:3 gone") && scene.forge.state().notes.len() == 6);
    }
}

#[cfg(unix)]
#[test]
fn fetching_runs_no_hook_from_the_checkout() {
    use std::os::unix::fs::PermissionsExt;
    let scene = Scene::new(Platform::GitHub);
    scene.origin.write("hooks/reference-transaction", "#!/bin/sh\n: > ran\n");
    std::fs::set_permissions(scene.origin.path("hooks/reference-transaction"), PermissionsExt::from_mode(0o755))
        .unwrap();
    scene.push(&[("b.c", HEADER)]);
    let job = scene.job_on("topic", &["--depth=1"]).on_event(&scene.pull_request());
    job.git(&["config", "core.hooksPath", "hooks"]);
    assert_eq!((job.run(&[]).status, job.runner.path("work/ran").exists()), (1, false));
    job.git(&["branch", "control"]);
    assert!(job.runner.path("work/ran").exists());
}

use crate::job::{Scene, copy, paste};
use crate::mock::Platform;
use crate::project::{HEADER, LAST_COMMIT, Project, QUEUE};

/// The `formats` suite of .ci/run checks these against the schema.
pub fn keep_sample(name: &str, sarif: &str) {
    if let Some(folder) = std::env::var_os("CLONEGATE_TEST_SAMPLES") {
        std::fs::write(std::path::Path::new(&folder).join(format!("{name}.sarif")), sarif).unwrap();
    }
}

fn report(project: &Project, format: &str) -> String {
    project.run(&[&LAST_COMMIT[..], &["--format", format]].concat()).stdout
}

#[test]
fn sarif_links_each_result_to_its_related_places() {
    let project = Project::with(&[("old [1].c", HEADER), ("q.c", QUEUE), ("binary.c", "\0")]);
    project.commit(&[("b.c", &copy())]);
    let sarif = report(&project, "sarif");
    keep_sample("duplicate", &sarif);
    insta::assert_snapshot!(sarif.replace(env!("CARGO_PKG_VERSION"), "VERSION"));
}

#[test]
fn a_clean_change_has_empty_reports() {
    let project = Project::with(&[("a.c", HEADER)]);
    project.commit(&[("q.c", QUEUE)]);
    let sarif = report(&project, "sarif");
    keep_sample("clean", &sarif);
    assert!(sarif.contains("\"results\": []"));
    assert_eq!(report(&project, "codequality"), "[]\n");
    assert_eq!(report(&project, "markdown"), "### clonegate: no errors or warnings\n\nChecked 1 changed function.\n");
}

#[test]
fn markdown_outside_ci_has_no_links_and_no_notes() {
    let project = Project::with(&[("a.c", HEADER), ("q.c", QUEUE)]);
    project.commit(&[("b.c", &copy()), ("c.c", &copy()), ("q.c", &paste())]);
    insta::assert_snapshot!(report(&project, "markdown"));
}

#[test]
fn annotations_stop_where_the_runner_would_drop_them() {
    let scene = Scene::with_originals(Platform::GitHub, 12);
    scene.push_copies(0..12);
    let job = scene.job();
    let run = job.run(&["--no-comments", "--format=json"]);
    assert_eq!((run.json()["findings"].as_array().unwrap().len(), run.stderr.matches("::error ").count()), (12, 10));
    assert_eq!(job.read("temp/summary.md").matches("is an exact copy").count(), 12);
}

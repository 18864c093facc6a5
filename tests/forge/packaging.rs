//! action.yml and the GitLab component, run as their forges' runners would, in the CPU image.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::job::{Job, Scene};
use crate::mock::{Platform, TOKEN};
use crate::project::{Run, isolated};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const ACTION: &str = include_str!("../../action.yml");
const COMPONENT: &str = include_str!("../../templates/clonegate.yml");
const IMAGE: &str = "localhost/clonegate:cpu";

fn documents(yaml: &str) -> Vec<Value> {
    let merged = |document| {
        let mut value = yaml_serde::Value::deserialize(document).unwrap();
        value.apply_merge().unwrap();
        serde_json::to_value(value).unwrap()
    };
    yaml_serde::Deserializer::from_str(yaml).map(merged).collect()
}

/// Writes each input's value where the text has `pattern`, with the input's name for `NAME`.
fn with_inputs(text: &str, pattern: &str, declared: &Value, given: &[(&str, &str)]) -> String {
    let defaults =
        declared.as_object().unwrap().iter().map(|(name, input)| (&**name, input["default"].as_str().unwrap()));
    given
        .iter()
        .copied()
        .chain(defaults)
        .fold(text.into(), |text, (name, value)| text.replace(&pattern.replace("NAME", name), value))
}

/// The job's own `bin` comes first, so that a test can stand in for a program.
fn search_path(job: &Job) -> String {
    format!("{}:{ROOT}/target/image/bin:{}", job.runner.path("bin").display(), std::env::var("PATH").unwrap())
}

fn stand_in(job: &Job, program: &str, script: &str) {
    let path = format!("bin/{program}");
    job.runner.write(&path, format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(job.runner.path(path), PermissionsExt::from_mode(0o755)).unwrap();
}

/// Runs the action's own step, and returns its outputs as well.
fn run_action(job: &Job, event: &str, inputs: &[(&str, &str)]) -> (Run, Value) {
    let action = documents(ACTION).remove(0);
    let step = &action["runs"]["steps"][1];
    let mut bash = isolated("bash", Path::new(ROOT));
    bash.args(["-c", step["run"].as_str().unwrap()]).env("PATH", search_path(job)).env("GITHUB_ACTION_PATH", ROOT);
    bash.env("GITHUB_WORKSPACE", job.runner.path("work")).env("RUNNER_TEMP", job.runner.path("temp"));
    bash.env("GITHUB_EVENT_NAME", event).env("GITHUB_REF", "refs/heads/main");
    for (name, value) in step["env"].as_object().unwrap() {
        let value = with_inputs(value.as_str().unwrap(), "${{ inputs.NAME }}", &action["inputs"], inputs);
        bash.env(name, value.replace("${{ github.event.repository.default_branch }}", "main"));
    }
    job.runner.write("temp/output", "");
    let run = job.execute(&mut bash);
    (run, job.read("temp/output").lines().map(|line| line.split_once('=').unwrap()).collect())
}

/// Runs one of the component's jobs. The runner pipes its script to a shell in the container.
fn run_component(job: &Job, name: &str) -> Run {
    let inputs = &documents(COMPONENT)[0]["spec"]["inputs"];
    let definition =
        documents(&with_inputs(COMPONENT, "$[[ inputs.NAME ]]", inputs, &[("image", IMAGE)]))[1][name].take();
    let lines = ["before_script", "script"].iter().flat_map(|part| definition[part].as_array().unwrap());
    job.runner.write("script", lines.map(|line| line.as_str().unwrap()).join("\n"));
    let mut docker = isolated("docker", Path::new(ROOT));
    let folder = format!("{}:/builds/o/r", job.runner.path("work").display());
    docker.env("PATH", search_path(job)).args(["run", "--rm", "--interactive", "--network=host", "--entrypoint="]);
    docker.args(["--env=CI_*", "--env=GITLAB_*", "--workdir=/builds/o/r", "--volume", &folder]);
    docker.args([definition["image"]["name"].as_str().unwrap(), "sh", "-e"]);
    job.execute(docker.stdin(std::fs::File::open(job.runner.path("script")).unwrap()))
}

#[test]
#[ignore = "needs the image: .ci/run image"]
fn the_action_warms_the_index_on_a_push_and_gates_a_pull_request_with_it() {
    let scene = Scene::with_two_findings(Platform::GitHub);
    let push = scene.job_on("main", &["--depth=1"]).on_event(&json!({}));
    let (run, outputs) = run_action(&push, "push", &[("image", IMAGE)]);
    assert_eq!((run.status, outputs), (0, json!({"has-index": "true", "verdict": "indexed"})), "{}", run.stderr);

    // A hosted runner's user is not root.
    let job = scene.job();
    stand_in(&job, "id", "echo 65534");
    stand_in(&job, "mktemp", r#"folder=$(/bin/mktemp "$@") && chown 65534 "$folder" && echo "$folder""#);
    job.runner.write("temp/output", "");
    std::fs::rename(push.runner.path("temp/clonegate-index"), job.runner.path("temp/clonegate-index")).unwrap();
    job.give_away("");
    let (run, outputs) = run_action(&job, "pull_request", &[("image", IMAGE)]);
    assert_eq!((run.status, &*run.stderr, scene.outline()), (1, "", vec!["b.c:3".into(), "q.c:6".into()]));
    let shown = ["verdict", "errors", "warnings", "has-index"].map(|name| outputs[name].as_str().unwrap());
    assert_eq!(shown, ["failed", "1", "1", "true"]);
    let report: Value = serde_json::from_str(&job.read(outputs["json-file"].as_str().unwrap())).unwrap();
    assert_eq!(
        (&report["stats"]["engine"], &report["stats"]["index"]["blobs_parsed"]),
        (&json!("onnx-runtime"), &json!(2))
    );
    assert!(job.read(outputs["sarif-file"].as_str().unwrap()).contains("relatedLocations"));
    assert!(job.read("temp/summary.md").contains("1 error, 1 warning"));
    assert_eq!(job.runner.path("work/.git/shallow").metadata().unwrap().uid(), 65534);
}

#[test]
#[ignore = "needs the image: .ci/run image"]
fn the_action_takes_its_inputs_and_a_linked_work_tree() {
    let scene = Scene::with_two_findings(Platform::GitHub);
    let job = scene.job();
    std::fs::rename(job.runner.path("work"), job.runner.path("clone")).unwrap();
    job.runner.git(&["-C", "clone", "worktree", "add", "--detach", "../work/sub folder"]);
    let inputs = [
        ("image", IMAGE),
        ("path", "sub folder"),
        ("fail-on", "never"),
        ("comments", "false"),
        ("args", "--format\n json"),
    ];
    let (run, outputs) = run_action(&job, "pull_request", &inputs);
    assert_eq!(
        (run.status, &outputs["verdict"], scene.forge.state().log.len()),
        (0, &json!("passed"), 0),
        "{}",
        run.stderr
    );
    assert!(run.json()["findings"].is_array() && run.stderr.contains("::error file=b.c"));

    for wrong in
        [("image", "localhost/absent"), ("fail-on", "always"), ("comments", "no"), ("path", "."), ("path", "absent")]
    {
        let (run, outputs) = run_action(&job, "pull_request", &[&[wrong], &inputs[..]].concat());
        assert_eq!((run.status, &outputs["verdict"]), (2, &json!("could-not-check")), "{wrong:?}");
    }
}

#[test]
#[ignore = "needs bash: .ci/run image"]
fn the_action_asks_for_the_cuda_image_where_there_is_a_gpu() {
    let scene = Scene::with_two_findings(Platform::GitHub);
    let job = scene.job();
    stand_in(&job, "docker", r#"echo "$@""#);
    stand_in(&job, "nvidia-container-runtime-hook", "");
    let published = documents(COMPONENT)[0]["spec"]["inputs"]["image"]["default"].as_str().unwrap().to_owned();
    let (usable, too_old) = ("echo 580.65.06, 9.0", "echo 535.183.01, 9.0");
    let cases = [("false", "auto", false), (usable, "auto", true), (too_old, "auto", false), (usable, "cpu", false)];
    for (gpus, device, is_cuda) in cases {
        stand_in(&job, "nvidia-smi", gpus);
        let line = run_action(&job, "pull_request", &[("device", device)]).0.stdout;
        let signs = ["--gpus all", "--device cuda", "-cuda check"].map(|sign| line.contains(sign));
        assert!(signs == [is_cuda; 3] && line.contains(&published) && !line.contains(TOKEN), "{line}");
    }
}

#[test]
#[ignore = "needs the image: .ci/run image"]
fn the_component_warms_the_index_and_gates_a_merge_request() {
    let scene = Scene::with_two_findings(Platform::GitLab);
    let push = scene.job_on("main", &["--depth=20"]);
    let run = run_component(&push, "clonegate-index");
    assert_eq!((run.status, &*run.stderr, &*push.read("work/clonegate-quality.json")), (0, "", "[]\n"));
    assert!(push.runner.path("work/.clonegate-index").is_dir());

    scene.push(&[(".clonegate-index/planted", "")]);
    let job = scene.job_on("topic", &["--depth=1"]).on_merge_request();
    job.give_away("work");
    let run = run_component(&job, "clonegate");
    assert_eq!((run.status, &*run.stderr, scene.threads().len()), (1, "", 2));
    assert!(job.read("work/clonegate-quality.json").contains("fingerprint"));
    assert!(!job.runner.path("work/.clonegate-index/planted").exists());
}

#[test]
fn the_component_names_the_image_of_this_version() {
    assert!(COMPONENT.contains(concat!(":", env!("CARGO_PKG_VERSION"), " # the published image\n")));
}

#[test]
fn every_input_and_output_is_documented() {
    let (action, component) = (documents(ACTION).remove(0), documents(COMPONENT).remove(0));
    let (github, gitlab) = (include_str!("../../docs/github.md"), include_str!("../../docs/gitlab.md"));
    for (declared, page) in
        [(&action["inputs"], github), (&action["outputs"], github), (&component["spec"]["inputs"], gitlab)]
    {
        for name in declared.as_object().unwrap().keys() {
            assert!(page.contains(&format!("\n| `{name}` |")), "{name}");
        }
    }
}

#[test]
fn the_gitlab_recipe_drops_only_the_pipeline_that_a_merge_request_repeats() {
    let recipe = include_str!("../../docs/gitlab.md").split("```").nth(1).unwrap().strip_prefix("yaml").unwrap();
    let rules = json!([
        {"if": r#"$CI_PIPELINE_SOURCE == "merge_request_event""#},
        {"if": r#"$CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push""#, "when": "never"},
        {"if": "$CI_COMMIT_BRANCH"},
        {"if": "$CI_COMMIT_TAG"},
    ]);
    assert_eq!(documents(recipe)[0]["workflow"]["rules"], rules);
}

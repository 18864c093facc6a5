use crate::project::{HEADER, Project, Run};

#[test]
fn no_repository() {
    Project::empty_folder().run(&["check"]).assert_refused("not in a git repository", "--repo");
}

#[test]
fn unknown_revision() {
    let project = Project::with(&[]);
    project.run(&["check", "--base", "nowhere"]).assert_refused("unknown revision `nowhere`", "git fetch");
    project.run(&["check", "--head", "HEAD~5"]).assert_refused("unknown revision `HEAD~5`", "git fetch");
}

#[test]
fn no_merge_base() {
    let project = Project::with(&[]);
    project.git(&["switch", "--orphan", "apart"]);
    project.commit(&[("a.c", HEADER)]);
    project.run(&["check", "--base", "main", "--head", "apart"]).assert_refused("no merge base", "shares history");
}

#[test]
fn a_shallow_clone_is_named_as_the_cause() {
    let project = Project::with(&[]);
    project.commit(&[("a.c", HEADER)]);
    project.git(&["clone", "--depth=1", "--no-local", ".", "shallow"]);
    project.git(&["-C", "shallow", "remote", "remove", "origin"]);
    project.run(&["check", "--repo", "shallow", "--base", "HEAD^"]).assert_refused("unknown revision", "--unshallow");
}

#[test]
fn no_default_branch() {
    let project = Project::with(&[]);
    project.git(&["branch", "--move", "trunk"]);
    project.run(&["check"]).assert_refused("no default branch", "--base");
}

#[test]
fn unreadable_model() {
    let project = Project::with(&[("a.c", HEADER)]);
    let built_in = include_bytes!("../../model/clonegate.onnx");
    project.write("cut.onnx", &built_in[..built_in.len() / 2]);
    project.write("empty.onnx", "");
    for model in ["missing.onnx", "a.c", "cut.onnx", "empty.onnx"] {
        project.run(&["check", "--model", model]).assert_refused(&format!("cannot use the model {model}"), "--model");
    }
}

#[test]
fn unloadable_runtime() {
    let run = Run::of(Project::with(&[]).command(&["check"]).env("ORT_DYLIB_PATH", "/no/such/library.so"));
    run.assert_refused("cannot load ONNX Runtime", "ORT_DYLIB_PATH");
}

#[test]
fn cuda_without_a_gpu() {
    let run = Run::of(Project::with(&[]).command(&["check", "--device", "cuda"]).env("CUDA_VISIBLE_DEVICES", ""));
    run.assert_refused("GPU", "--device cpu");
}

#[test]
fn unwritable_report() {
    let run = Project::with(&[]).run(&["check", "--report", "json=no/folder/report.json"]);
    run.assert_refused("cannot write the report no/folder/report.json", "--report");
}

#[test]
fn a_changed_file_that_cannot_be_read_does_not_pass() {
    let project = Project::with(&[]);
    project.write("wide.c", HEADER.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    project.run(&["check", "--fail-on", "never"]).assert_refused("wide.c: has NUL bytes", "convert");
}

#[test]
fn a_missing_or_ambiguous_function_lists_the_candidates() {
    let project = Project::with(&[("A.java", "class A {\n void f() {}\n void f(int a) {}\n}")]);
    project.run(&["inspect", "A.java:g"]).assert_refused("no function at `g`", "f (line 2)");
    project.run(&["compare", "A.java:f", "A.java:3"]).assert_refused("several functions", "f (line 2), f (line 3)");
}

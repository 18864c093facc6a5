"""Checks the files that other tools read, and the recipes in the docs, with those tools or their schemas."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

ROOT = Path(__file__).parents[2]
TOOLS = Path(sys.executable).parent


def recipe(page: str) -> str:
    return (ROOT / "docs" / page).read_text().split("```yaml\n")[1].split("```")[0]


def check_schema(schema: str, text: str) -> None:
    command = [str(TOOLS / "check-jsonschema"), "--builtin-schema", schema, "--default-filetype=yaml", "-"]
    subprocess.run(command, input=text, text=True, check=True)


def test_the_action_is_valid() -> None:
    check_schema("vendor.github-actions", (ROOT / "action.yml").read_text())


def test_the_github_recipe_passes_actionlint() -> None:
    subprocess.run(["actionlint", "-"], input=recipe("github.md"), text=True, check=True)


def test_the_component_and_its_recipe_are_valid() -> None:
    header, jobs = (ROOT / "templates/clonegate.yml").read_text().split("\n---\n")
    inputs = YAML(typ="safe").load(header)["spec"]["inputs"]
    jobs = re.sub(r"\$\[\[ inputs\.(\S+) ]]", lambda match: inputs[match[1]]["default"], jobs)
    for document in [header, json.dumps(YAML(typ="safe").load(jobs)), recipe("gitlab.md")]:
        check_schema("vendor.gitlab-ci", document)


def test_what_init_writes_is_valid(tmp_path: Path) -> None:
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    for forge in ["github", "gitlab"]:
        subprocess.run([ROOT / "target/release/clonegate", "init", "--forge", forge], cwd=tmp_path, check=True)
    subprocess.run(["actionlint", tmp_path / ".github/workflows/clonegate.yml"], check=True)
    check_schema("vendor.gitlab-ci", (tmp_path / ".gitlab-ci.yml").read_text())

    schema = tmp_path / ".clonegate/schema.json"
    command = [str(TOOLS / "check-jsonschema"), "--schemafile", str(schema), "--default-filetype=yaml", "-"]
    good = [(tmp_path / ".clonegate.yml").read_text(), recipe("configuration.md"), "rules: {duplicate: off}"]
    bad = ["exlude: [a]", "mode: blok", "duplicate: {min-similarity: 90}", "extensions: {inc: c}"]
    for text in good + bad:
        assert (subprocess.run(command, input=text, text=True, check=False).returncode == 0) == (text in good), text


def test_the_hook_stops_a_staged_copy(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PATH", str(ROOT / "target/release"), prepend=os.pathsep)
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "home"))
    hooks, project = tmp_path / "hooks", tmp_path / "project"
    original = (ROOT / "fixtures/c/header.c").read_text()
    manifest = ".pre-commit-hooks.yaml"
    for folder, name, text in [(hooks, manifest, (ROOT / manifest).read_text()), (project, "a.c", original)]:
        subprocess.run(["git", "init", "--quiet", folder], check=True)
        stage(folder / name, text)
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *identity, "commit", "--quiet", "--message=Start"], cwd=folder, check=True)

    for text, status, said in [("int x;\n", 0, "Passed"), (original, 1, "error[duplicate]")]:
        stage(project / "b.c", text)
        command = [str(TOOLS / "pre-commit"), "try-repo", str(hooks), "clonegate-system"]
        run = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
        assert (run.returncode, said in run.stdout) == (status, True), run.stdout


def stage(file: Path, text: str) -> None:
    file.write_text(text)
    subprocess.run(["git", "add", file.name], cwd=file.parent, check=True)

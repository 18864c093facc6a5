"""Checks the recipes of docs/scale.md against the forges' schemas, and runs their commands."""

import os
import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from test_packaging import ROOT, check_schema

GITHUB, GITLAB = (part.split("```")[0] for part in (ROOT / "docs/scale.md").read_text().split("```yaml\n")[1:])
# Stands in for `docker run OPTIONS IMAGE`.
DOCKER = 'docker() { while [ "$1" != "$IMAGE" ]; do shift; done; shift; clonegate "$@"; }\n'
ALL_FROM_SHARDS = "Indexed 12 functions in 12 files. The cache lacked 0 blobs.\n"


@pytest.fixture
def repo(tmp_path: Path) -> Path:
    repo = tmp_path / "repo"
    subprocess.run(["git", "init", "--quiet", repo], check=True)
    for number in range(12):
        (repo / f"{number}.c").write_text(f"int number(void) {{ return {number}; }}\n")
    run(repo, "git add . && git -c user.name=test -c user.email=test@example.invalid commit --message=Start")
    return repo


def run(repo: Path, script: str, **variables: str) -> str:
    environment = {"PATH": f"{ROOT / 'target/release'}{os.pathsep}{os.environ['PATH']}", **variables}
    done = subprocess.run(["sh", "-ec", script], cwd=repo, env=environment, check=True, capture_output=True, text=True)
    return done.stdout + done.stderr


def test_the_github_recipe_merges_its_shards(repo: Path) -> None:
    subprocess.run(["actionlint", "-"], input=GITHUB, text=True, check=True)
    workflow = YAML(typ="safe").load(GITHUB)
    shard, merge = (DOCKER + next(s["run"] for s in job["steps"] if "run" in s) for job in workflow["jobs"].values())
    variables = {"RUNNER_TEMP": str(repo.parent), **workflow["env"]}
    (repo.parent / "parts").mkdir()
    for number in workflow["jobs"]["shard"]["strategy"]["matrix"]["shard"]:
        run(repo, shard, SHARD=f"{number}/4", **variables)
        (repo.parent / "part").rename(repo.parent / f"parts/clonegate-part-{number}")
    assert run(repo, merge, **variables) == ALL_FROM_SHARDS


def test_the_gitlab_recipe_merges_its_shards_and_works_without(repo: Path) -> None:
    check_schema("vendor.gitlab-ci", GITLAB)
    shard, merge = ("\n".join(job["script"]) for job in YAML(typ="safe").load(GITLAB).values())
    assert run(repo, f"{merge}\nrm -r .clonegate-index").endswith("The cache lacked 12 blobs.\n")
    for number in "1234":
        run(repo, shard, CI_NODE_INDEX=number, CI_NODE_TOTAL="4")
    assert run(repo, merge) == ALL_FROM_SHARDS

import json
import os
import subprocess
from pathlib import Path

import onnxruntime
import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def tool():
    path = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"), "release/clonegate").resolve()
    assert path.exists(), "run `cargo build --release` first"
    return path


@pytest.fixture(scope="session")
def sources():
    return sorted([*ROOT.glob("fixtures/c/*.c"), *ROOT.glob("fixtures/java/*.java")])


@pytest.fixture(scope="session")
def run(tool):
    """Runs the binary with no environment but the variables given."""
    return lambda *words, **env: subprocess.run([tool, *words], env=env, capture_output=True, text=True)


@pytest.fixture(scope="session")
def vectors(run):
    def of(source, *words, **env):
        result = run("inspect", source, "--view", "vector", "--format", "json", *words, **env)
        assert result.returncode == 0, result.stderr
        return [function["vector"] for function in json.loads(result.stdout)["functions"]]

    return of


@pytest.fixture(scope="session")
def library():
    (path,) = Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so.*")
    return str(path)

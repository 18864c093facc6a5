"""The binary on ONNX Runtime, against its embedded engine."""

import json
import shutil
import subprocess

import numpy as np
import pytest


@pytest.fixture
def repository(tmp_path, sources):
    subprocess.run(["git", "init", "--quiet", tmp_path / "repo"], check=True)
    for source in sources:
        shutil.copy(source, tmp_path / "repo")
    return tmp_path / "repo"


def test_both_engines_give_the_same_vectors(vectors, sources, library):
    for source in sources:
        np.testing.assert_allclose(vectors(source, ORT_DYLIB_PATH=library), vectors(source), atol=1e-4)


def test_a_vector_does_not_depend_on_its_batch(vectors, sources, library, tmp_path):
    crowd = tmp_path / "crowd.c"
    crowd.write_text(sources[0].read_text().replace("sum", "n->total") * 6 + sources[0].read_text())
    for env in [{}, {"ORT_DYLIB_PATH": library}]:
        np.testing.assert_allclose(vectors(crowd, **env)[-1], vectors(sources[0], **env)[0], atol=1e-6)


def test_the_runtime_is_used_where_it_is_named_or_installed(run, repository, library, tmp_path):
    (tmp_path / "libonnxruntime.so.1").symlink_to(library)
    reports = []
    for number, env in enumerate([{}, {"ORT_DYLIB_PATH": library}, {"LD_LIBRARY_PATH": str(tmp_path)}]):
        result = run("check", "--repo", repository, "--cache-dir", tmp_path / str(number), "--format", "json", **env)
        assert (result.returncode, result.stderr) == (1, "")
        reports.append(json.loads(result.stdout))
    assert [report["stats"]["engine"] for report in reports] == ["embedded", "onnx-runtime", "onnx-runtime"]
    assert reports[0]["findings"] == reports[1]["findings"]


def test_cuda_on_the_cpu_build_is_refused(run, repository, library):
    result = run("check", "--repo", repository, "--device", "cuda", ORT_DYLIB_PATH=library)
    assert result.returncode == 2
    assert "no usable GPU" in result.stderr and "--device cpu" in result.stderr

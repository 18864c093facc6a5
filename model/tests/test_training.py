"""From the binary's features, through training and export, back into the binary."""

import json
import lzma
import random
import subprocess

import numpy as np
import onnx
import pytest
import torch

from training import corpus
from training.network import Network
from training.train import map_at_r, train


def solution(problem, draw):
    """A problem's solutions share one statement, hidden among others drawn at random."""
    noise = [f"{draw.choice('abc')} = step{draw.randrange(12)}({draw.choice('abc')});" for _ in range(10)]
    noise.insert(draw.randrange(10), f"c = solve{problem}(a);")
    return f"int f(int a, int b) {{ int c = 0; {' '.join(noise)} return c; }}"


def read(tool, folder, records):
    lines = "".join(json.dumps(record) + "\n" for record in records)
    (folder / "functions.jsonl.xz").write_bytes(lzma.compress(lines.encode()))
    return corpus.read(tool, folder)


@pytest.fixture(scope="module")
def trained(tool, tmp_path_factory):
    folder, draw = tmp_path_factory.mktemp("data"), random.Random(1)
    programs = read(tool, folder, [{"lang": "c", "code": solution(n % 8, draw), "group": n % 8} for n in range(480)])
    training, dev, test = programs[:320], programs[320:400], programs[400:]
    torch.manual_seed(1)
    network = Network(corpus.Vocabulary.of(training, size=64, shared_rows=16))
    before = map_at_r(network, test)
    train(network, training, dev, steps=300, seed=1)
    after = map_at_r(network, test)
    network.export(folder / "model.onnx")
    return network, folder / "model.onnx", before, after


def test_training_improves_retrieval(trained):
    *_, before, after = trained
    assert before < 40 and after > 80


def test_the_binary_gives_what_pytorch_gives(trained, tool, vectors, sources, tmp_path):
    network, model, *_ = trained
    programs = read(tool, tmp_path, [{"lang": source.suffix[1:], "code": source.read_text()} for source in sources])
    from_binary = [vectors(source, "--model", model)[0] for source in sources]
    np.testing.assert_allclose(from_binary, network.embed(programs).detach(), atol=1e-4)


def test_another_model_does_not_use_the_built_in_ones_cache(trained, run, sources, tmp_path):
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    (tmp_path / "a.c").write_text(sources[0].read_text())
    choices = [[], ["--model", trained[1]], ["--model", trained[1]]]
    reports = [json.loads(run("check", "--repo", tmp_path, "--format", "json", *words).stdout) for words in choices]
    assert [report["stats"]["index"]["blobs_parsed"] for report in reports] == [1, 1, 0]


def test_a_model_for_other_features_is_refused(trained, run, sources, tmp_path):
    model = onnx.load(trained[1])
    manifest = json.loads(model.metadata_props[0].value) | {"features": 99}
    onnx.helper.set_model_props(model, {"clonegate": json.dumps(manifest)})
    onnx.save(model, tmp_path / "future.onnx")
    result = run("inspect", sources[0], "--view", "vector", "--model", tmp_path / "future.onnx")
    assert result.returncode == 2 and "features of version 99" in result.stderr

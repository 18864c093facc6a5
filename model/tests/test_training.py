"""From the binary's features, through training and export, back into the binary."""

import json
import random
import subprocess

import numpy as np
import onnx
import pytest
import torch

from training import corpus
from training.default import sources as default_sources
from training.default import train as default_train
from training.default.lessons import Lessons, View
from training.default.network import Network
from training.mining import Repository
from training.papers import protocol as protocols
from training.papers import train as papers_train


def solution(problem, draw):
    """A problem's solutions share one statement, hidden among others drawn at random."""
    noise = [f"if ({draw.choice('ab')}) step{draw.randrange(12)}({draw.choice('ab')});" for _ in range(6)]
    noise.insert(draw.randrange(6), f"b = solve{problem}(a + b);")
    return f"int f(int a, int b) {{ {' '.join(noise)} return half(b); }} int half(int n) {{ return n / 2; }}"


def solutions(count, seed):
    draw = random.Random(seed)
    return [{"lang": "c", "code": solution(at % 4, draw), "group": at % 4} for at in range(count)]


def compare(run, left, right, model, **env):
    result = run("compare", left, right, "--model", model, "--format", "json", **env)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def protocol(tool, sources):
    real = [{"lang": source.suffix[1:], "code": source.read_text(), "group": 9} for source in sources]
    return protocols.of_problems(tool, solutions(80, 1), real + solutions(8, 2), False, 24, np.random.default_rng(1))


@pytest.mark.parametrize("name", papers_train.NETWORKS)
def test_a_papers_network_learns_and_the_binary_gives_what_pytorch_gives(
    name, protocol, run, sources, library, tmp_path
):
    torch.manual_seed(1)
    draw = np.random.default_rng(1)
    network = papers_train.initial(name, protocol, 20, draw)

    def loss():
        pairs = protocol.pairs["test"]
        scores = papers_train.scores(network, protocol, pairs)
        return -np.log(np.where(pairs[:, 2] == 1, scores, 1 - scores)).mean()

    before = loss()
    papers_train.train(network, protocol, 40, draw)
    assert loss() < before
    (expected,) = papers_train.scores(network, protocol, np.array([[80, 82, 0]]))
    for threshold, env in [(expected - 0.01, {}), (expected + 0.01, {"ORT_DYLIB_PATH": library})]:
        network.export(tmp_path / "model.onnx", float(threshold))
        found = compare(run, sources[0], sources[2], tmp_path / "model.onnx", **env)
        assert found["score"] == pytest.approx(expected, abs=1e-4)
        assert (found["clone_type"] is not None) == (threshold < expected)


@pytest.fixture(scope="module")
def default(tool, tmp_path_factory):
    folder = tmp_path_factory.mktemp("default")
    records = solutions(240, 1)
    examples = [
        default_sources.example(line["functions"][0], "poj104", problem=str(record["group"]), split=split)
        for record, line, split in zip(
            records, corpus.features(tool, records), ["train"] * 120 + ["dev"] * 120, strict=True
        )
    ]
    for version in [1, 2]:
        for number, record in enumerate(solutions(24, version)):
            (folder / f"f{number}.c").write_text(record["code"].replace(" f(", f" job{number}("))
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for words in [["init"], ["add", "."], [*identity, "commit", "--message=Change"]]:
            subprocess.run(["git", "-C", folder, *words], check=True, capture_output=True)
    with Repository(folder) as clone:
        for origin, commit in [("one", "HEAD"), ("other", "HEAD^")]:
            examples += default_sources.functions(tool, clone, origin, commit)

    torch.manual_seed(1)
    lessons = Lessons(examples, np.random.default_rng(1))
    network = Network(lessons.typical(), size=256, shared_rows=32, dimensions=32)
    before = default_train.dev_map_at_r(network, lessons)
    default_train.train_salience(network, lessons, steps=45)
    default_train.train_table(network, lessons, steps=60)
    network.export(folder / "model.onnx")
    return network, folder / "model.onnx", lessons, before


def test_the_default_model_learns_from_solutions_namesakes_and_versions(default):
    network, _, lessons, before = default
    assert lessons.namesakes and lessons.versions
    assert before < 60 and default_train.dev_map_at_r(network, lessons) > 85


def test_the_binary_scores_a_pair_as_the_default_models_training_does(default, tool, run, sources):
    network, model, *_ = default
    records = [{"lang": "java", "code": source.read_text()} for source in sources[2:]]
    firsts = [line["functions"][0] for line in corpus.features(tool, records)]
    examples = [default_sources.example(first, "") for first in firsts]
    expected = default_train.scores_of(network, network.bags(examples, [(0, View.WHOLE), (1, View.WHOLE)]))[0, 1]
    targets = [f"{source}:{first['name']}" for source, first in zip(sources[2:], firsts, strict=True)]
    # The weights are rounded to bytes, and the score to hundredths.
    assert compare(run, *targets, model)["pairs"][0]["model_score"] == pytest.approx(float(expected), abs=0.015)


def test_another_model_does_not_use_the_built_in_ones_cache(default, run, sources, tmp_path):
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    (tmp_path / "a.c").write_text(sources[0].read_text())
    choices = [[], ["--model", default[1]], ["--model", default[1]]]
    reports = [json.loads(run("check", "--repo", tmp_path, "--format", "json", *words).stdout) for words in choices]
    assert [report["stats"]["index"]["blobs_parsed"] for report in reports] == [1, 1, 0]


def test_a_model_for_other_features_is_refused(default, run, sources, tmp_path):
    model = onnx.load(default[1])
    onnx.helper.set_model_props(model, {"clonegate": json.dumps({"features": 99})})
    onnx.save(model, tmp_path / "future.onnx")
    result = run("inspect", sources[0], "--view", "vector", "--model", tmp_path / "future.onnx")
    assert result.returncode == 2 and "features of version 99" in result.stderr

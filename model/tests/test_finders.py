"""A few steps of the training of `locate` and `search`, and their exports as the binary runs them on both engines."""

import json
import random
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

from training.locate import corpus as bugs
from training.locate import train as locate_training
from training.locate.network import Network
from training.records import answers
from training.search import corpus as documented
from training.search import ranker
from training.search import train as search_training
from training.search.sentences import first_sentence

RUNTIME = next(Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so*"))
ENGINES = [{}, {"ORT_DYLIB_PATH": str(RUNTIME)}]
THINGS = ["apple", "brick", "cloud", "drum", "eagle", "fence", "glove", "horse"]
DEEDS = {"count": "Says how many", "drop": "Throws away", "paint": "Gives a colour to"}


def source(fixed):
    """The first `fixed` functions have had their one wrong token put right."""
    functions = [(thing, deed) for thing in THINGS for deed in DEEDS]
    return "".join(
        f"/* {DEEDS[deed]} every {thing} here. */\nint {deed}_{thing}(int *{thing}s, int n) {{\n"
        f"  for (int i = 0; i {'<' if number < fixed else '<='} n; i++)\n    {deed}({thing}s[i]);\n"
        f"{'  flush();' * (number % 3)}\n  return n;\n}}\n"
        for number, (thing, deed) in enumerate(functions)
    )


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run([*git, "init", "--quiet"], check=True)
    for fixed in range(13):
        (folder / "things.c").write_text(source(fixed))
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "--quiet", "--message=Fix a bound"], check=True)
    return folder


def test_locate_learns_a_fix_and_the_binary_agrees_with_pytorch(tool, run, repository, tmp_path):
    examples = bugs.read(tool, repository)
    assert sum(each.is_one_token and not each.is_injected for each in examples) == 12
    assert any(each.is_injected for each in examples)
    torch.manual_seed(1)
    network = Network(locate_training.vocabulary_of([examples]))
    locate_training.train(network, examples, examples[:1], [0.0] * 25)
    network.export(tmp_path / "locate.onnx")

    [(_, answer)] = answers(
        [tool, "locate", "--write-examples"],
        [{"lang": "c", "buggy": source(12), "fixed": source(12)[::-1].replace("=<", "<", 1)[::-1]}],
    )
    rows = network.vocabulary.rows(bugs.example_of(answer, random.Random()).symbols.astype(np.int64))
    expected = (
        locate_training.logits_of(network.eval(), torch.from_numpy(rows)[:, None]).logsumexp(2).ravel().softmax(0)
    )
    for engine in ENGINES:
        words = [f"{repository}/things.c:paint_horse", "--top", "99", "--model", tmp_path / "locate.onnx"]
        suspects = json.loads(run("locate", *words, "--format", "json", **engine).stdout)["suspects"]
        assert (suspects[0]["token"], suspects[0]["operation"]) == ("<=", "update")
        scores = [each["score"] for each in sorted(suspects, key=lambda each: (each["line"], each["column"]))]
        assert np.allclose(scores, expected.detach(), atol=1e-4)


def test_search_learns_words_and_the_binary_agrees_with_pytorch(tool, run, repository, tmp_path):
    corpus = documented.read(tool, repository)
    torch.manual_seed(1)
    network = search_training.start([corpus], teacher=None)
    before = search_training.reciprocal_rank(network, corpus.pairs)
    search_training.train(network, corpus.pairs, [], steps=40)
    assert before < 0.8 < search_training.reciprocal_rank(network, corpus.pairs)
    network.export(tmp_path)
    fusion = ranker.Ranker()
    fusion.export(tmp_path)
    search = ["search", "--repo", repository, "--model", tmp_path, "--cache-dir", tmp_path / "cache"]
    lists = ranker.shortlists([tool, *search], corpus.pairs)
    ranker.train(fusion, [lists], steps=5)
    fusion.export(tmp_path)

    queries, functions = search_training.tensors(network, corpus.pairs)
    cosines = (network.embed_functions(functions) @ network.embed_queries(queries)[0]).detach()
    beliefs = fusion(lists)[0, : len(corpus.pairs)].softmax(0).detach()
    for number, engine in enumerate(ENGINES):
        asked = [*search[:-1], tmp_path / f"cache{number}", corpus.pairs[0].sentence, "--no-comments", "--top", "99"]
        by_model, fused = (
            json.loads(run(*asked, "--ranking", ranking, "--format", "json", **engine).stdout)["results"]
            for ranking in ["model", "fused"]
        )
        # Stored vectors are rounded to bytes.
        assert np.allclose(
            [each["score"] for each in sorted(by_model, key=lambda each: each["line"])], cosines, atol=0.01
        )
        assert np.allclose([each["score"] for each in fused], sorted(beliefs, reverse=True), atol=0.003)


@pytest.mark.parametrize(
    ("package", "words", "written"),
    [("locate", ["--injected", "1"], "out"), ("search", ["--steps", "5", "--ranker", "."], "out/ranker.onnx")],
)
def test_one_command_trains(tool, repository, tmp_path, monkeypatch, package, words, written):
    words = [package, ".", "--dev", ".", *words, "--tool", tool, "--work", tmp_path, "--output", tmp_path / "out"]
    monkeypatch.setattr(sys, "argv", [str(repository if word == "." else word) for word in words])
    runpy.run_module(f"training.{package}", run_name="__main__")
    assert (tmp_path / written).stat().st_size > 1000


@pytest.mark.parametrize(
    ("comment", "sentence"),
    [
        ("/**\n * Reads a {@link File}, e.g. a <b>log</b>. More.\n * @param a b\n */", "Reads a File, e.g. a log"),
        ("/*\n * read_all() - takes every byte\n *\n * Details follow\n */", "takes every byte"),
        ("// Takes every\n// byte", "Takes every byte"),
        ("/** {@inheritDoc} */", None),
        ("/** @return the size of it */", None),
    ],
)
def test_a_query_is_the_first_sentence_without_the_name(comment, sentence):
    assert first_sentence(comment, "read_all") == sentence

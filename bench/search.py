#!/usr/bin/env python3
"""Measures the three rankings of `clonegate search`.

With --deepcs: each query among the 1,000 methods of its block of the data set. On each project: its own doc sentences
as queries, among all its functions, with every comment removed.
"""

import argparse
import json
import lzma
import random
import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

import scratch
from timing import print_header, print_row

sys.path.append(str(Path(__file__).parents[1] / "model"))
from training.locate.corpus import as_file
from training.mining import Repository
from training.records import answers, name_of
from training.search.sentences import first_sentence

RANKINGS = ["text", "model", "fused"]
CANDIDATES = 1000
COMMENT_OR_LITERAL = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""", re.DOTALL)

Query = tuple[str, set[tuple[str, int]]]
"""A sentence, and the path and position of each function that answers it."""


def reciprocal_ranks(
    args: argparse.Namespace, files: dict[str, str], queries: list[Query], top: int
) -> dict[str, list[float]]:
    ranks: dict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder)
        scratch.git(repo, "init", "--quiet", "--bare")
        commit = first_commit(repo, files)
        search = [args.tool, "search", "--batch", "--repo", repo, "--rev", commit, "--top", str(top)]
        search += ["--model", args.model] if args.model else []
        for ranking in RANKINGS:
            found = answers([*search, "--ranking", ranking], ({"query": sentence} for sentence, _ in queries))
            for (_, right), (_, answer) in zip(queries, found, strict=True):
                hits = (rank for rank, (path, at, _) in enumerate(answer["results"], 1) if (path, at) in right)
                ranks[ranking].append(1 / next(hits, float("inf")))
    return ranks


def first_commit(repo: Path, files: dict[str, str]) -> str:
    empty = scratch.git(repo, "commit-tree", "-m", "Start", scratch.git(repo, "write-tree").strip()).strip()
    return scratch.commit_beside(repo, empty, {path: text.encode().decode("latin-1") for path, text in files.items()})


def report(name: str, ranks: dict[str, list[float]]) -> None:
    means = {ranking: mean(ranks[ranking]) for ranking in RANKINGS}
    print_row(
        name, len(ranks["text"]), *(f"{each:.3f}" for each in means.values()), f"{means['fused'] - means['text']:+.3f}"
    )


def measure_deepcs(args: argparse.Namespace) -> None:
    """A rank past 100 counts as a miss. Only the method that the data set names is right, even beside its twin."""
    functions, queries = (
        [json.loads(line) for line in lzma.decompress((args.deepcs / f"{name}.jsonl.xz").read_bytes()).splitlines()]
        for name in ["functions", "queries"]
    )
    ranks: dict[str, list[float]] = defaultdict(list)
    for start in range(0, len(functions), CANDIDATES):
        files = {f"{each['id']}.java": in_class(each["code"]) for each in functions[start : start + CANDIDATES]}
        named = ((each["query"], f"{each['relevant'][0]}.java") for each in queries)
        block = [(sentence, {(path, 0)}) for sentence, path in named if path in files]
        for ranking, found in reciprocal_ranks(args, files, block, 100).items():
            ranks[ranking] += found
    report("DeepCS, MRR among 1,000", ranks)


def in_class(method: str) -> str:
    """The data set gives no class. Only a constructor tells the name of its own."""
    file = as_file("java", method)
    name = file.split()[1]
    return file if name[0].isupper() else file.replace(name, "_", 1)


def measure_project(args: argparse.Namespace, clone: Path) -> None:
    """A sentence that several functions share is answered by any of them."""
    with Repository(clone) as repository:
        sources = list(repository.sources())
    records = ({"lang": each.language, "code": each.text, "path": each.path} for each in sources)
    places = defaultdict(set)
    for record, answer in answers([args.tool, "search", "--write-examples"], records):
        for function in answer["functions"]:
            if sentence := first_sentence(function["comment"] or "", function["function"]):
                places[sentence].add((record["path"], function["ordinal"]))
    queries = random.Random(1).sample(sorted(places.items()), min(args.queries, len(places)))
    files = {
        each.path: COMMENT_OR_LITERAL.sub(lambda m: " " if m[0][0] == "/" else m[0], each.text) for each in sources
    }
    report(f"{name_of(clone)}, MRR@10", reciprocal_ranks(args, files, queries, 10))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, nargs="*", help="projects that the weights have not learned from")
    parser.add_argument("--deepcs", type=Path, help="a folder with functions.jsonl.xz and queries.jsonl.xz")
    parser.add_argument("--queries", type=int, default=2000, help="how many sentences of each project are asked")
    parser.add_argument("--model", type=Path, help="other weights than the built-in ones")
    parser.add_argument("--tool", type=Path, default=Path(__file__).parents[1] / "target/release/clonegate")
    args = parser.parse_args()
    print_header("Search", "Data", "Queries", "Text", "Model", "Fused", "Fused over text")
    if args.deepcs:
        measure_deepcs(args)
    for clone in args.clones:
        measure_project(args, clone)


if __name__ == "__main__":
    main()

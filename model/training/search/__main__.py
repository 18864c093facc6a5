"""Trains search's networks on the doc comments of git repositories, and writes them as ONNX."""

import argparse
import json
import lzma
from functools import partial
from pathlib import Path

import torch

from ..records import answers, cached, name_of
from . import corpus, ranker, train


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.search", description=__doc__)
    parser.add_argument("repositories", type=Path, nargs="+", help="clones for the model to learn from")
    parser.add_argument("--ranker", type=Path, nargs="+", required=True, help="other clones, for the ranker")
    parser.add_argument("--dev", type=Path, nargs="+", required=True, help="yet others, to follow progress on")
    parser.add_argument("--exclude", type=Path, help="a queries.jsonl.xz whose sentences are not to be learned")
    parser.add_argument("--teacher", type=Path, help="a folder with a sentence encoder, for the first word vectors")
    parser.add_argument("--tool", type=Path, required=True, help="the clonegate binary")
    parser.add_argument("--work", type=Path, required=True, help="a folder that keeps what is mined for the next run")
    parser.add_argument("--output", type=Path, required=True, help="a folder")
    parser.add_argument("--steps", type=int, default=1000)
    args = parser.parse_args()

    excluded = set()
    if args.exclude:
        queries = map(json.loads, lzma.decompress(args.exclude.read_bytes()).splitlines())
        terms = answers([args.tool, "search", "--write-examples"], ({"sentence": each["query"]} for each in queries))
        excluded = {tuple(answer["terms"]) for _, answer in terms}

    def read(repository: Path) -> corpus.Corpus:
        found = cached(
            args.work / "search" / f"{name_of(repository)}.pickle", partial(corpus.read, args.tool, repository)
        )
        found.pairs = [pair for pair in found.pairs if tuple(pair.query.tolist()) not in excluded]
        if not found.pairs:
            parser.error(f"found no documented function in {repository}")
        return found

    corpora = [read(repository) for repository in args.repositories]
    pairs = [pair for each in corpora for pair in each.pairs]
    print(f"{len(pairs)} functions with their sentences", flush=True)
    torch.manual_seed(1)
    network = train.start(corpora, args.teacher)
    train.train(network, pairs, [read(repository).pairs for repository in args.dev], args.steps)
    args.output.mkdir(exist_ok=True)
    network.export(args.output)

    # The model knows its own training data too well, so the ranker would learn to trust it too much there.
    fusion = ranker.Ranker()
    fusion.export(args.output)

    def shortlists(repository: Path) -> ranker.Lists:
        cache = args.work / "caches" / name_of(repository)
        search = [args.tool, "search", "--repo", repository, "--rev", "HEAD", "--cache-dir", cache]
        return ranker.shortlists([*search, "--model", args.output], read(repository).pairs)

    ranker.train(fusion, [shortlists(repository) for repository in args.ranker], args.steps)
    for repository in args.dev:
        print(f"{name_of(repository)}: {ranker.describe(fusion, shortlists(repository))}")
    fusion.export(args.output)


if __name__ == "__main__":
    main()

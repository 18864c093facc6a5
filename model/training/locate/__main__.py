"""Mines small fixes from git repositories, trains the pointer network on them, and writes it as ONNX."""

import argparse
import json
import lzma
from functools import partial
from pathlib import Path

import torch

from ..records import cached, name_of
from . import corpus
from .network import Network
from .train import train, vocabulary_of

TUNING_PACE = 0.5


def shares(text: str) -> list[float]:
    return [float(share) for share in text.split(",") if share]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.locate", description=__doc__)
    parser.add_argument("repositories", type=Path, nargs="+", help="clones to learn from")
    parser.add_argument("--dev", type=Path, nargs="+", required=True, help="other clones, to follow progress on")
    parser.add_argument("--tool", type=Path, required=True, help="the clonegate binary")
    parser.add_argument("--work", type=Path, required=True, help="a folder that keeps what is mined for the next run")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument(
        "--injected",
        type=shares,
        default="1,1,1,1,0.7",
        help="for each epoch, the share of the injected bugs that it takes",
    )
    parser.add_argument("--tuning", type=shares, default="0.15,0.15", help="the same for a second, slower round")
    parser.add_argument("--bfloat16", action="store_true", help="faster, on a CPU that has it")
    args = parser.parse_args()

    def read(repositories: list[Path]) -> list[list[corpus.Example]]:
        files = (args.work / "locate" / f"{name_of(each)}.pickle" for each in repositories)
        return [
            cached(file, partial(corpus.read, args.tool, each)) for file, each in zip(files, repositories, strict=True)
        ]

    projects = [project for project in read(args.repositories) if project]
    examples, dev = sum(projects, []), sum(read(args.dev), [])
    if not (examples and dev):
        parser.error("found no small fixes in the repositories, or none in those of --dev")
    real = [example for example in examples if example.pair]
    ones = sum(example.is_one_token for example in real)
    print(f"{len(real)} real fixes, {ones} of one token, and {len(examples) - len(real)} injected bugs", flush=True)
    # The benchmark's baselines learn from the same fixes.
    (args.work / "fixes").mkdir(exist_ok=True)
    with lzma.open(args.work / "fixes/pairs.jsonl.xz", "wt", preset=0) as pairs:
        pairs.writelines(json.dumps(example.pair) + "\n" for example in real)

    torch.manual_seed(1)
    network = Network(vocabulary_of(projects))
    train(network, examples, dev, args.injected, args.bfloat16)
    # Injected bugs teach the evidence, but also to expect more of it than real bugs leave.
    if args.tuning:
        train(network, examples, dev, args.tuning, args.bfloat16, TUNING_PACE)
    network.export(args.output)


if __name__ == "__main__":
    main()

"""Trains the model on the given data sets, and writes it as ONNX."""

import argparse
from dataclasses import replace
from pathlib import Path

import torch

from . import corpus
from .network import Network
from .train import map_at_r, train


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("data_sets", type=Path, nargs="+", help="folders that each hold a functions.jsonl.xz")
    parser.add_argument("--tool", type=Path, required=True, help="the clonegate binary")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    programs = [program for data_set in args.data_sets for program in corpus.read(args.tool, data_set)]
    training, dev, test = ([p for p in programs if p.split == split] for split in ["train", "dev", "test"])
    if not (training and dev and test):
        parser.error("the data sets must have records whose `split` is train, dev and test")
    print(f"{len(training)} programs to train on, {len(dev)} to choose by, {len(test)} to test on")

    torch.manual_seed(args.seed)
    network = Network(corpus.Vocabulary.of(training, size=4096, shared_rows=2048))
    print(f"test MAP@R before training: {map_at_r(network, test):.1f}", flush=True)
    train(network, training, dev, args.steps, args.seed)
    print(f"test MAP@R: {map_at_r(network, test):.1f}")
    print(f"test MAP@R without edges: {map_at_r(network, [replace(p, edges=p.edges[:0]) for p in test]):.1f}")
    network.export(args.output)


if __name__ == "__main__":
    main()

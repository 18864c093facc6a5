"""Trains the default model, and writes it as ONNX."""

import argparse
from pathlib import Path

import numpy as np
import torch

from . import sources
from .lessons import Lessons
from .network import Network
from .train import dev_map_at_r, train_salience, train_table


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.default", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds poj104, gcj and codeflaws")
    parser.add_argument(
        "--clones", type=Path, required=True, help="the folder that holds OWNER+NAME of repositories.txt"
    )
    parser.add_argument("--tool", type=lambda path: Path(path).resolve(), required=True, help="the clonegate binary")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    torch.manual_seed(args.seed)
    examples = [*sources.solutions(args.tool, args.data), *sources.repositories(args.tool, args.clones)]
    lessons = Lessons(examples, np.random.default_rng(args.seed))
    print(
        f"{len(examples) - len(lessons.present)} solutions and versions, {len(lessons.present)} functions", flush=True
    )
    network = Network(lessons.typical(), size=32_768, shared_rows=4_096, dimensions=128)
    print(f"dev MAP@R before training: {dev_map_at_r(network, lessons):.1f}", flush=True)
    train_salience(network, lessons, steps=280)
    print(f"with the traits' salience: {dev_map_at_r(network, lessons):.1f}", flush=True)
    train_table(network, lessons, steps=600)
    print(f"with the table: {dev_map_at_r(network, lessons):.1f}", flush=True)
    network.export(args.output)


if __name__ == "__main__":
    main()

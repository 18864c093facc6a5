"""Trains the papers' networks under one protocol, and writes each as ONNX beside its held-out pairs."""

import argparse
from pathlib import Path

import numpy as np
import torch

from .protocol import PROTOCOLS
from .train import NETWORKS, initial, train, write_held_out


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.papers", description=__doc__)
    parser.add_argument("protocol", choices=PROTOCOLS)
    parser.add_argument("networks", choices=NETWORKS, nargs="+")
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the data sets")
    parser.add_argument("--tool", type=lambda path: Path(path).resolve(), required=True, help="the clonegate binary")
    parser.add_argument("--output", type=Path, required=True, help="a folder")
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    # Confident attention gives weights so small that a CPU takes many times as long over them.
    torch.set_flush_denormal(True)
    protocol = PROTOCOLS[args.protocol](args.tool, args.data, np.random.default_rng(args.seed))
    args.output.mkdir(parents=True, exist_ok=True)
    for name in args.networks:
        print(f"{name} on {args.protocol}", flush=True)
        random = np.random.default_rng(args.seed)
        torch.manual_seed(args.seed)
        network = initial(name, protocol, args.steps, random)
        threshold = train(network, protocol, args.steps, random)
        path = args.output / f"{name}_{args.protocol}.onnx"
        network.export(path, threshold)
        write_held_out(network, protocol, threshold, path.with_suffix(".json"))


if __name__ == "__main__":
    main()

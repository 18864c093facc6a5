#!/usr/bin/env python3
"""Functions a second through a model, on one core of each engine, and on a GPU where one is named."""

import os
from pathlib import Path

import data_sets


def main() -> None:
    parser = data_sets.argument_parser(__doc__)
    parser.add_argument("tree", type=Path, help="a folder of Java or C")
    parser.add_argument("--runtime", help="the library of ONNX Runtime")
    parser.add_argument("--cuda", action="store_true", help="the library is the GPU build, and there is a GPU")
    parser.add_argument("--model", type=Path, help="another model, such as TCCCD")
    args = parser.parse_args()

    files = sorted(str(path) for path in args.tree.rglob("*") if path.suffix in {".java", ".c"})
    runs = [("", "cpu"), *[(args.runtime, "cpu")] * bool(args.runtime), *[(args.runtime, "cuda")] * args.cuda]
    print("| Engine | Functions | A second, network alone | A second, with features |")
    for library, device in runs:
        os.environ.update(ORT_DYLIB_PATH=library, RAYON_NUM_THREADS="1")
        model = ["--model", args.model] if args.model else []
        (run,) = data_sets.answers(args.tool, ["measure", *model, "--device", device, "speed"], files)
        count, network = run["functions"], run["network_seconds"]
        print(
            f"| {run['engine']} | {count} | {count / network:.0f} | {count / (network + run['feature_seconds']):.0f} |"
        )


if __name__ == "__main__":
    main()

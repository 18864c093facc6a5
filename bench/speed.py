#!/usr/bin/env python3
"""Times cold and warm checks of a one-line change beside jscpd's gate, and prints the medians.

Each round edits another function. A warm check starts from the cache of the base commit. Needs GNU time.
"""

import os
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import scratch

PEER = "jscpd"
PEER_GATE = [".", "-f", "java,c,c-header", "-m", "weak", "--baseline-from-ref", "HEAD^", "--fail-on-new-clones"]
CHECK = ["check", "--base", "HEAD^", "--head", "HEAD"]


def timed(command: list[str | Path], repo: Path, environment: dict[str, str]) -> tuple[float, float]:
    """Seconds of wall time, and peak megabytes."""
    started = time.perf_counter()
    run = subprocess.run(["time", "--format=%M", *command], cwd=repo, env=environment, capture_output=True)
    seconds = time.perf_counter() - started
    if run.returncode not in (0, 1):
        raise SystemExit(f"{command[0]} failed: {run.stderr.decode()}")
    return seconds, int(run.stderr.split()[-1]) * 1024 / 1e6


def change_one_line(repo: Path, functions: list[scratch.Function], draw: random.Random) -> None:
    while True:
        function = draw.choice(functions)
        lines = (repo / function.path).read_text("latin-1").split("\n")
        tests = [at for at in range(function.first, function.last) if re.match(r"\s*if ?\(", lines[at])]
        if tests and function.last - function.first >= 10:
            at = draw.choice(tests)
            lines[at] = lines[at].replace("(", "(limit > 0 && ", 1)
            (repo / function.path).write_text("\n".join(lines), "latin-1")
            return scratch.commit(repo, function.path)


def main() -> None:
    parser = scratch.argument_parser(__doc__)
    parser.add_argument("--jscpd", type=Path, required=True, help="jscpd 5's native binary")
    parser.add_argument("--runtime", type=Path, required=True, help="ONNX Runtime's library")
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    engines = {"ONNX Runtime": str(args.runtime.resolve()), "embedded engine": ""}
    for tree in args.trees:
        results: dict[str, list[tuple[float, float]]] = defaultdict(list)
        with tempfile.TemporaryDirectory() as folder:
            repo, base_cache, cache = (Path(folder, name) for name in ["repo", "base-cache", "cache"])
            scratch.create(tree, repo)
            functions, draw = scratch.functions(repo), random.Random(args.seed)
            subprocess.run([args.tool, "index", "--repo", repo, "--cache-dir", base_cache], check=True)
            for _ in range(args.rounds):
                change_one_line(repo, functions, draw)
                results[PEER].append(timed([args.jscpd.resolve(), *PEER_GATE], repo, dict(os.environ)))
                for engine, library in engines.items():
                    for state in ["cold", "warm"]:
                        if state == "warm":
                            shutil.copytree(base_cache, cache)
                        environment = os.environ | {"ORT_DYLIB_PATH": library}
                        run = timed([args.tool, *CHECK, "--cache-dir", cache], repo, environment)
                        results[f"clonegate, {state}, {engine}"].append(run)
                        shutil.rmtree(cache)
                scratch.git(repo, "reset", "--quiet", "--hard", "HEAD^")
            print(f"{tree}: index of {sum(file.stat().st_size for file in base_cache.iterdir()) / 1e6:.1f} MB")

        medians = {name: [statistics.median(row) for row in zip(*runs, strict=True)] for name, runs in results.items()}
        print("| Run | Seconds | Peak MB | Times faster | Share of memory |\n|---|---|---|---|---|")
        for name, (seconds, peak) in medians.items():
            faster, smaller = medians[PEER][0] / seconds, medians[PEER][1] / peak
            print(f"| {name} | {seconds:.3f} | {peak:.0f} | {faster:.1f} | 1/{smaller:.0f} |")


if __name__ == "__main__":
    main()

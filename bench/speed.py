#!/usr/bin/env python3
"""Times clonegate and jscpd side by side, and prints the ratios of their medians.

On each tree: checks of a one-function change, warm and cold, and a scan. Each round edits another function.
With --clones: the `ordinary` commits of curl and netty, each with its parent's cache and its real history.
"""

import argparse
import json
import math
import random
import tempfile
from collections import defaultdict
from itertools import islice
from pathlib import Path

import scratch
from timing import Cost, median, print_header, print_row, timed, timed_from

PEER = [".", "-f", "java,c,c-header", "-m", "weak"]
PEER_GATE = [*PEER, "--baseline-from-ref", "HEAD^", "--fail-on-new-clones"]
PEER_SCAN = [*PEER, "--ignore-identifiers", "--similarity"]
HISTORIES = ["curl/curl", "netty/netty"]


def engines(args: argparse.Namespace) -> dict[str, Path | None]:
    return {"ONNX Runtime": args.runtime.resolve(), "embedded engine": None}


def measure_tree(tree: Path, work: Path, args: argparse.Namespace) -> None:
    repo, check = scratch.repository_of(tree, work), [args.tool, "check", "--base", "HEAD^", "--head", "HEAD"]
    cache = work / f"{repo.name}.cache"
    timed([args.tool, "index", "--cache-dir", cache], repo, args.runtime.resolve())
    gates: dict[str, list[Cost]] = defaultdict(list)
    scans: dict[str, list[Cost]] = defaultdict(list)
    for function in islice(scratch.testing_functions(repo, args.seed), args.rounds):
        for path, text in scratch.with_new_tests(repo, [function]).items():
            (repo / path).write_text(text, "latin-1")
            scratch.commit(repo, path)
        gates["jscpd's gate"].append(timed([args.jscpd.resolve(), *PEER_GATE], repo))
        for state, start in {"Warm": cache, "Cold": None}.items():
            for engine, library in engines(args).items():
                gates[f"{state} check, {engine}"].append(timed_from(start, check, repo, library))
        scratch.git(repo, "reset", "--quiet", "--hard", "HEAD^")
        scans["jscpd's scan"].append(timed([args.jscpd.resolve(), *PEER_SCAN], repo))
        scans["`scan`"].append(timed([args.tool, "scan", "--top", "0"], repo))

    print_header(repo.name, "Run", "Seconds", "Peak MB", "Times faster", "Share of memory")
    for runs in gates, scans:
        peer = median(next(iter(runs.values())))
        for name, cost in ((name, median(costs)) for name, costs in runs.items()):
            ratios = f"{peer.seconds / cost.seconds:.1f}", f"1/{peer.megabytes / cost.megabytes:.1f}"
            print_row(name, f"{cost.seconds:.3f}", f"{cost.megabytes:.0f}", *(("", "") if cost == peer else ratios))


def measure_history(name: str, work: Path, args: argparse.Namespace) -> None:
    repo = work / name.split("/")[1]
    if not repo.exists():
        scratch.git(work, "clone", "--quiet", "--shared", scratch.clone_of(args.clones.resolve(), name), repo)
    cases = map(json.loads, (Path(__file__).parent / "acceptance/cases/ordinary.jsonl").read_text().splitlines())
    listed = [case["commit"] for case in cases if case["repo"] == name]
    commits = scratch.git(repo, "rev-list", "--no-walk", "--reverse", *listed).split()

    runs: dict[str, list[Cost]] = defaultdict(list)
    for commit in random.Random(args.seed).sample(commits, min(args.peer_commits, len(commits))):
        scratch.git(repo, "checkout", "--quiet", "--force", "--detach", commit)
        runs["jscpd's gate"].append(timed([args.jscpd.resolve(), *PEER_GATE], repo))
    with tempfile.TemporaryDirectory() as cache:
        # Oldest first, so that the cache knows nothing of the commit that is checked.
        for commit in commits:
            timed([args.tool, "index", "--rev", f"{commit}^", "--cache-dir", cache], repo, args.runtime.resolve())
            for engine, library in engines(args).items():
                check = [args.tool, "check", "--base", f"{commit}^", "--head", commit]
                runs[f"Check, {engine}"].append(timed_from(Path(cache), check, repo, library))

    columns = "Run", "Commits", "Median s", "95th percentile s", "Times faster, median", "95th percentile"
    print_header(f"{name}, against jscpd's median", *columns)
    peer = median(runs["jscpd's gate"]).seconds
    for run, costs in runs.items():
        ranked = sorted(cost.seconds for cost in costs)
        seconds = median(costs).seconds, ranked[math.ceil(0.95 * len(ranked)) - 1]
        ratios = (f"{peer / each:.1f}" if run.startswith("Check") else "" for each in seconds)
        print_row(run, len(costs), *(f"{each:.3f}" for each in seconds), *ratios)


def main() -> None:
    parser = scratch.argument_parser(__doc__)
    parser.add_argument("--jscpd", type=Path, required=True, help="jscpd 5's native binary")
    parser.add_argument("--runtime", type=Path, required=True, help="ONNX Runtime's library")
    parser.add_argument("--clones", type=Path, help="a folder with the clones curl+curl and netty+netty")
    parser.add_argument("--rounds", type=int, default=7, help="changes to each tree")
    parser.add_argument("--peer-commits", type=int, default=40, help="how many of the 40 commits jscpd is timed on")
    parser.add_argument("--keep", type=Path, help="a folder in which the prepared repositories stay for the next run")
    args = parser.parse_args()
    with scratch.workplace(args.keep) as work:
        for tree in args.trees if args.rounds else []:
            measure_tree(tree, work, args)
        for name in HISTORIES if args.clones else []:
            measure_history(name, work, args)


if __name__ == "__main__":
    main()

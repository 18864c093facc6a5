#!/usr/bin/env python3
"""Measures how costs grow: on Linux's `fs`, on ten times its bytes, and on the whole kernel.

The same one-function changes to `fs` are checked at each size. --shards also builds the largest index in parts, and
compares the findings of pasted functions with those of the index that was built whole.
"""

import argparse
import json
import random
import shutil
from collections import Counter
from itertools import islice
from pathlib import Path

import scratch
from timing import median, print_header, print_row, size_of, timed, timed_from

STEPS = ["index", "scan", "check"]


def sizes(repo: Path, seed: int) -> dict[str, str]:
    """A commit for each size. The middle one has `fs` and random other folders."""
    head, folders = scratch.git(repo, "rev-parse", "HEAD").strip(), Counter[str]()
    for entry in scratch.git(repo, "ls-tree", "-rlz", "HEAD").split("\0")[:-1]:
        about, path = entry.split("\t")
        if Path(path).suffix in scratch.EXTENSIONS:
            folders["fs" if path.startswith("fs/") else "/".join(path.split("/")[:3])] += int(about.split()[-1])
    others = sorted(set(folders) - {"fs"})
    random.Random(seed).shuffle(others)
    commits = {}
    for times in 1, 10:
        kept, deleted = folders["fs"], []
        for folder in others:
            if kept + folders[folder] <= times * folders["fs"] - (times == 1):
                kept += folders[folder]
            else:
                deleted.append(folder)
        commits[f"{kept / folders['fs']:.0f}"] = scratch.commit_beside(repo, head, {}, deleted)
    return commits | {f"{folders.total() / folders['fs']:.0f}": head}


def compare_shards(repo: Path, commit: str, whole: Path, args: argparse.Namespace) -> None:
    parts = [whole.with_suffix(f".part{number}") for number in range(args.shards + 1)]
    index = [args.tool, "index", "--rev", commit, "--cache-dir"]
    shard = [
        timed([*index, parts[number], "--shard", f"{number}/{args.shards}"], repo, args.runtime)
        for number in range(1, args.shards + 1)
    ]
    merge = timed([*index, parts[0], "--merge", *parts[1:]], repo, args.runtime)
    pasted = islice(scratch.testing_functions(repo, args.seed, "fs"), 50)
    change = scratch.commit_beside(repo, commit, {f"new{at}.c": each.text(repo) for at, each in enumerate(pasted)})
    check = [args.tool, "check", "--base", commit, "--head", change, "--format", "json"]
    one, merged = (json.loads(timed_from(cache, check, repo, args.runtime).output) for cache in (whole, parts[0]))
    print(f"\nThe slowest of {args.shards} shards: {max(cost.cpu_seconds for cost in shard):.1f} CPU s.")
    print(f"The merge: {merge.cpu_seconds:.1f} CPU s, {merge.megabytes:.0f} MB. {merge.output.splitlines()[-1]}")
    is_equal = one["findings"] == merged["findings"]
    print(f"{len(one['findings'])} findings with one index. The merged one gives the same: {is_equal}.")
    for part in parts:
        shutil.rmtree(part)


def main() -> None:
    parser = scratch.argument_parser(__doc__)
    parser.add_argument("--runtime", type=lambda path: Path(path).resolve(), help="ONNX Runtime's library")
    parser.add_argument("--rounds", type=int, default=7, help="changes to check at each size")
    parser.add_argument("--steps", nargs="*", choices=STEPS, default=STEPS, help="what to time")
    parser.add_argument("--shards", type=int, default=0)
    parser.add_argument(
        "--keep", type=Path, help="a folder in which the repository and its caches stay for the next run"
    )
    args = parser.parse_args()
    with scratch.workplace(args.keep) as work:
        repo = scratch.repository_of(args.trees[0], work)
        edited = list(islice(scratch.testing_functions(repo, args.seed, "fs"), args.rounds))
        print_header(repo.name, "Times `fs`", "Functions", "Bytes a function", "Step", "Seconds", "CPU s", "Peak MB")
        for times, commit in sizes(repo, args.seed).items():
            cache, costs = work / f"{repo.name}-{times}.cache", {}
            if "index" in args.steps:
                shutil.rmtree(cache, ignore_errors=True)
            index = [args.tool, "index", "--rev", commit, "--cache-dir", cache, "--format", "json"]
            costs["index"] = timed(index, repo, args.runtime)
            functions = json.loads(costs["index"].output)["stats"]["functions"]
            if "scan" in args.steps:
                costs["scan"] = timed([args.tool, "scan", "--rev", commit], repo)
            if "check" in args.steps:
                changes = [scratch.commit_beside(repo, commit, scratch.with_new_tests(repo, [each])) for each in edited]
                checks = ([args.tool, "check", "--base", commit, "--head", change] for change in changes)
                costs["check"] = median(timed_from(cache, check, repo, args.runtime) for check in checks)
            for step, cost in ((step, costs[step]) for step in args.steps):
                figures = f"{cost.seconds:.3f}", f"{cost.cpu_seconds:.2f}", f"{cost.megabytes:.0f}"
                print_row(times, functions, size_of(cache) // functions, step, *figures)
        if args.shards:
            compare_shards(repo, commit, cache, args)


if __name__ == "__main__":
    main()

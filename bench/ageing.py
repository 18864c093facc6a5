#!/usr/bin/env python3
"""Replays the last commits of clones through one cache, and compares its size with a fresh one's.

It also counts the blobs that a cache from 100 commits ago has to analyse, beside those that git says are new.
"""

import json
import tempfile
from pathlib import Path

import scratch
from timing import print_header, print_row, size_of, timed

SAMPLES = 10


def index(tool: Path, clone: Path, commit: str, cache: Path) -> int:
    """How many blobs it analysed."""
    output = timed([tool, "index", "--rev", commit, "--cache-dir", cache, "--format", "json"], clone).output
    return int(json.loads(output)["stats"]["blobs_parsed"])


def blobs(clone: Path, commit: str) -> set[str]:
    entries = (entry.split("\t") for entry in scratch.git(clone, "ls-tree", "-rz", commit).split("\0")[:-1])
    return {
        about.split()[2] for about, path in entries if about[:3] == "100" and Path(path).suffix in scratch.EXTENSIONS
    }


def main() -> None:
    parser = scratch.argument_parser(__doc__)
    parser.add_argument("--commits", type=int, default=1000)
    args = parser.parse_args()
    columns = "Clone", "Commits", "Largest size, in fresh ones", "New blobs in 100 commits", "Analysed"
    print_header("An ageing cache", *columns)
    for clone in args.trees:
        commits = scratch.git(clone, "rev-list", "--first-parent", "--reverse", f"-{args.commits}", "HEAD").split()
        with tempfile.TemporaryDirectory() as folder:
            running, old, ratios = Path(folder, "running"), Path(folder, "old"), []
            # Each stretch's largest size is set against a fresh index of its first commit.
            stretch = -(-len(commits) // SAMPLES)
            for start in range(0, len(commits), stretch):
                fresh = Path(folder, commits[start])
                index(args.tool, clone, commits[start], fresh)
                for commit in commits[start : start + stretch]:
                    index(args.tool, clone, commit, running)
                    ratios.append(size_of(running) / size_of(fresh))
            index(args.tool, clone, "HEAD~100", old)
            new = blobs(clone, "HEAD") - blobs(clone, "HEAD~100")
            print_row(clone, len(commits), f"{max(ratios):.2f}", len(new), index(args.tool, clone, "HEAD", old))


if __name__ == "__main__":
    main()

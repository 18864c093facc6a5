#!/usr/bin/env python3
"""Times a warm `search`, and `locate` on a function of about 200 lines, beside a warm `check` of a one-line change."""

from collections import defaultdict
from itertools import islice
from pathlib import Path

import scratch
from timing import Cost, median, print_header, print_row, size_of, timed, timed_from

QUERIES = [
    "read a line of text from a stream",
    "returns true if the path is a directory",
    "grow the table and rehash its entries",
    "parse a date with the given format",
    "compare two byte arrays in constant time",
]
LINES = 200


def main() -> None:
    parser = scratch.argument_parser(__doc__)
    parser.add_argument("--runtime", type=Path, help="ONNX Runtime's library, to time it too")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--keep", type=Path, help="a folder in which the prepared repositories stay for the next run")
    args = parser.parse_args()
    engines = {"embedded engine": None} | ({"ONNX Runtime": args.runtime.resolve()} if args.runtime else {})
    with scratch.workplace(args.keep) as work:
        for repo in (scratch.repository_of(tree, work) for tree in args.trees):
            check_cache, search_cache = work / f"{repo.name}.cache", work / f"{repo.name}.search"
            search = [args.tool, "search", "--rev", "HEAD"]
            timed([args.tool, "index", "--cache-dir", check_cache], repo)
            timed([*search, QUERIES[0], "--cache-dir", search_cache], repo)
            long = sorted(scratch.functions(repo), key=lambda function: abs(function.last - function.first + 1 - LINES))
            runs: dict[str, list[Cost]] = defaultdict(list)
            for turn, function in enumerate(islice(scratch.testing_functions(repo, args.seed), args.rounds)):
                change = scratch.commit_beside(repo, "refs/heads/main", scratch.with_new_tests(repo, [function]))
                check = [args.tool, "check", "--base", "HEAD", "--head", change]
                locate = [args.tool, "locate", f"{long[turn].path}:{long[turn].first}"]
                for engine, library in engines.items():
                    runs[f"Warm `check`, {engine}"].append(timed_from(check_cache, check, repo, library))
                    query = QUERIES[turn % len(QUERIES)]
                    runs[f"Warm `search`, {engine}"].append(timed_from(search_cache, [*search, query], repo, library))
                    runs[f"`locate`, {engine}"].append(timed(locate, repo, library))
            for engine, library in engines.items():
                runs[f"First `search`, {engine}"].append(timed_from(None, [*search, QUERIES[0]], repo, library))

            print_header(
                f"{repo.name}; search's cache is {size_of(search_cache / 'search') / 1e6:.1f} MB",
                "Run",
                "Seconds",
                "Peak MB",
            )
            for name, cost in ((name, median(costs)) for name, costs in runs.items()):
                print_row(name, f"{cost.seconds:.3f}", f"{cost.megabytes:.0f}")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Replays random commits, and says how many of the errors and warnings were judged right.

Findings that have no verdict yet are counted apart, and --unjudged writes them out with all that a reader needs.
"""

import json
import random
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import data_sets
import scratch
from data_sets import Record
from timing import print_header, print_row

VERDICTS = Path(__file__).parent / "acceptance" / "verdicts.jsonl"
HISTORY = 1_500


def main() -> None:
    parser = data_sets.argument_parser(__doc__)
    parser.add_argument("--clones", type=Path, required=True, help="folder of full clones, each named owner+name")
    parser.add_argument("repos", nargs="+", metavar="OWNER/NAME")
    parser.add_argument("--commits", type=int, default=200, help=f"source commits from each one's last {HISTORY}")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--unjudged", type=Path, help="JSON Lines: a verdict's fields, and the text to judge")
    args = parser.parse_args()

    with ThreadPoolExecutor(2) as pool:
        replays = pool.map(lambda repo: replay(args.tool, args.clones, repo, args.commits, args.seed), args.repos)
        commits = [findings for replayed in replays for findings in replayed]
    commented = sum(map(bool, commits)) / len(commits)
    blocked = sum(any(finding["level"] == "error" for finding in findings) for findings in commits) / len(commits)
    print(f"Of {len(commits)} commits, {commented:.1%} get a comment and {blocked:.1%} are blocked.")

    verdicts = {key(verdict): verdict["right"] for verdict in map(json.loads, VERDICTS.read_text().splitlines())}
    findings = [finding for findings in commits for finding in findings]
    print_header("Findings", "Rule", "Right", "Wrong", "Not judged")
    for kind in sorted({kind_of(finding) for finding in findings}):
        counts = Counter(verdicts.get(key(finding)) for finding in findings if kind_of(finding) == kind)
        print_row(kind, counts[True], counts[False], counts[None])
    if args.unjudged:
        args.unjudged.write_text("".join(json.dumps(it) + "\n" for it in findings if key(it) not in verdicts))


def kind_of(finding: Record) -> str:
    return f"{finding['rule']}, {finding['level']}"


def key(verdict: Record) -> str:
    return json.dumps([verdict[field] for field in ("commit", "rule", "location", "related")], sort_keys=True)


def replay(tool: Path, clones: Path, repo: str, count: int, seed: int) -> list[list[Record]]:
    """The errors and warnings of each commit."""
    clone = scratch.clone_of(clones, repo)
    log = scratch.git(clone, "log", "--no-merges", "--no-renames", f"-{HISTORY}", "--format=%x00%H", "--name-only")
    entries = [entry.splitlines() for entry in log.split("\0")[1:]]
    changing = [commit for commit, *paths in entries if any(Path(it).suffix in scratch.EXTENSIONS for it in paths)]
    chosen = set(random.Random(seed).sample(changing, min(count, len(changing))))
    with tempfile.TemporaryDirectory() as cache:
        # From old to new, so that each check finds most of its files in the cache.
        results = [check(tool, clone, repo, commit, cache) for commit in reversed(changing) if commit in chosen]
    return [findings for findings in results if findings is not None]


def check(tool: Path, clone: Path, repo: str, commit: str, cache: str) -> list[Record] | None:
    words = ["check", "--repo", str(clone), "--base", f"{commit}^", "--head", commit, "--cache-dir", cache]
    run = subprocess.run([tool, *words, "--format", "json"], capture_output=True, text=True)
    if run.returncode not in (0, 1):
        print(f"{repo} {commit} could not be checked, and is not counted: {run.stderr.strip()}")
        return None
    posted = [it for it in json.loads(run.stdout)["findings"] if it["level"] != "note"]
    return [
        {"repo": repo, "commit": commit, "rule": finding["rule"], "level": finding["level"]}
        | {"location": brief(finding["location"]), "related": brief(finding["related"][0])}
        | {"text": to_judge(clone, commit, finding)}
        for finding in posted
    ]


def brief(place: Record) -> Record:
    return {field: place[field] for field in ("path", "function", "line")}


def to_judge(clone: Path, commit: str, finding: Record) -> str:
    """The commit's message, the finding, the fix that it speaks of, and both functions whole."""
    parts = [scratch.git(clone, "log", "-1", "--format=%B", commit), finding["message"], finding["patch"] or ""]
    if finding["rule"] in ("missed-fix", "copied-bug"):
        fixed = finding["related"][0] if finding["fix_commit"] else finding["location"]
        parts.append(
            scratch.git(clone, "show", "--format=Fix: %s", finding["fix_commit"] or commit, "--", fixed["path"])
        )
    parts += [scratch.excerpt(clone, commit, place) for place in (finding["location"], finding["related"][0])]
    return "\n".join(parts)


if __name__ == "__main__":
    main()

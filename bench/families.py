#!/usr/bin/env python3
"""Plants copies of real functions in their tree, as mutation.py makes them, and counts those that `scan` groups."""

import json
import random
import re
from pathlib import Path

import scratch
from mutation import MUTATIONS, reaches_floor
from timing import print_header, print_row, timed


def main() -> None:
    parser = scratch.argument_parser(__doc__)
    parser.add_argument("--pastes", type=int, default=300, help="for each type and tree")
    parser.add_argument("--min-similarity", default="0.8")
    parser.add_argument("--keep", type=Path, help="a folder in which the prepared repositories stay for the next run")
    args = parser.parse_args()
    print_header("Planted copies", "Tree", "Type", "Copies", "In a family", "With its original", "As a whole function")
    with scratch.workplace(args.keep) as work:
        for repo in (scratch.repository_of(tree, work) for tree in args.trees):
            draw, functions = random.Random(args.seed), scratch.functions(repo)
            draw.shuffle(functions)
            files: dict[str, str] = {}
            planted: dict[int, dict[str, scratch.Function]] = {clone_type: {} for clone_type in MUTATIONS}
            for clone_type, originals in planted.items():
                while functions and len(originals) < args.pastes:
                    original = functions.pop()
                    code, path = original.text(repo), f"planted/{len(files)}{Path(original.path).suffix}"
                    copy = MUTATIONS[clone_type](code, draw) if reaches_floor(code) else None
                    if copy and reaches_floor(copy) and code.rstrip().endswith("}"):
                        # Ctags starts a function at its name, which may be below its return type.
                        copy = f"int {copy}" if re.match(r"\s*\w+\s*\(", copy) else copy
                        files[path] = f"class C {{\n{copy}\n}}\n" if path.endswith(".java") else copy
                        originals[path] = original

            commit = scratch.commit_beside(repo, scratch.git(repo, "rev-parse", "HEAD").strip(), files)
            scan = [args.tool, "scan", "--rev", commit, "--min-similarity", args.min_similarity, "--format", "json"]
            families = json.loads(timed(scan, repo).output)["families"]
            for clone_type, originals in planted.items():
                grouped, with_original, whole = set(), set(), set()
                for family in families:
                    for path in {copy["path"] for copy in family["copies"]} & originals.keys():
                        original = originals[path]
                        grouped.add(path)
                        whole |= {path} if family["kind"] == "function" else set()
                        with_original |= {
                            path
                            for copy in family["copies"]
                            if copy["path"] == original.path
                            and copy["start_line"] <= original.first <= copy["end_line"]
                        }
                shares = (f"{len(found) / len(originals):.1%}" for found in (grouped, with_original, whole))
                print_row(repo.name, clone_type, len(originals), *shares)


if __name__ == "__main__":
    main()

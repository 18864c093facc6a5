#!/usr/bin/env python3
"""Times two large changes against a cold index of the same repository, and counts their findings.

One change adds a test to 1,000 functions. The other fixes a function that has 500 renamed copies.
"""

import json
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import scratch
from mutation import reaches_floor

BOUND = re.compile(r"(\bif ?\([^;{\n]* [<>]) ")


def timed(tool: Path, repo: Path, cache: Path | None, *words: str) -> tuple[float, str]:
    """The median of three runs, each from a copy of `cache` or from none, and the last one's output."""
    times = []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as folder:
            if cache:
                shutil.copytree(cache, folder, dirs_exist_ok=True)
            started = time.perf_counter()
            command: list[str | Path] = [tool, *words, "--cache-dir", folder, "--format", "json"]
            output = subprocess.run(command, cwd=repo, stdout=subprocess.PIPE, text=True).stdout
            times.append(time.perf_counter() - started)
    return statistics.median(times), output


def report(name: str, tool: Path, repo: Path) -> None:
    cache = repo.parent / "cache"
    subprocess.run([tool, "index", "--rev", "HEAD^", "--cache-dir", cache], cwd=repo, check=True, capture_output=True)
    cold, _ = timed(tool, repo, None, "index")
    seconds, output = timed(tool, repo, cache, "check", "--base", "HEAD^", "--head", "HEAD")
    findings = [finding for finding in json.loads(output)["findings"] if finding["level"] != "note"]
    rules, most = dict(Counter(f["rule"] for f in findings)), max((len(f["related"]) for f in findings), default=0)
    print(f"{name}: {seconds:.2f} s, {seconds / cold:.2f} times a cold index; {rules}, with up to {most} copies")


def replace(repo: Path, function: scratch.Function, text: str) -> None:
    lines = (repo / function.path).read_text("latin-1").split("\n")
    lines[function.first - 1 : function.last] = text.split("\n")
    (repo / function.path).write_text("\n".join(lines), "latin-1")


def main() -> None:
    args = scratch.argument_parser(__doc__).parse_args()
    for tree in args.trees:
        with tempfile.TemporaryDirectory() as folder:
            repo, draw = Path(folder, "repo"), random.Random(args.seed)
            scratch.create(tree, repo)
            functions = [function for function in scratch.functions(repo) if function.last - function.first >= 8]
            draw.shuffle(functions)

            testing = (function for function in functions if re.search(r"\bif ?\(", function.text(repo)))
            for function, _ in zip(testing, range(1000), strict=False):
                replace(repo, function, re.sub(r"\bif ?\(", "if (LIMIT > 0 && ", function.text(repo), count=1))
            scratch.commit(repo, ".")
            report(f"{tree}, 1,000 functions", args.tool, repo)
            scratch.git(repo, "reset", "--quiet", "--hard", "HEAD^")

            fixed = next(
                function
                for function in functions
                if function.last - function.first >= 20
                and BOUND.search(function.text(repo))
                and reaches_floor(function.text(repo))
                and not re.search(r"test|^\w+\(", function.path + "\n" + function.text(repo), re.MULTILINE)
            )
            suffix = Path(fixed.path).suffix
            for number in range(500):
                copy = fixed.text(repo).replace(fixed.name, f"{fixed.name}{number}")
                (repo / f"Copy{number}{suffix}").write_text(f"class C {{\n{copy}\n}}\n" if suffix == ".java" else copy)
            scratch.commit(repo, ".")
            replace(repo, fixed, BOUND.sub(r"\1= ", fixed.text(repo), count=1))
            scratch.commit(repo, ".")
            report(f"{tree}, 500 look-alikes", args.tool, repo)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Checks changes that are at or past the limits, and prints each one's outcome, time and peak memory.

Each is committed beside a copy of itself, so that it is aligned too, and is checked in 2 GB of address space.
Needs GNU time and prlimit.
"""

import argparse
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import scratch

CAP = ["prlimit", "--as=2000000000"]


def function(body: str) -> str:
    return f"int f(int a, int *v)\n{{\n{body}return a;\n}}\n"


def rows(count: int) -> str:
    """Statements in three shapes that all resemble each other."""
    shapes = ["v[{0}] = g(a, {0});\n", "v[{0}] = g(a + 1, {0});\n", "a += g(v[{0}], a, {0});\n"]
    return "".join(shapes[row * row % 7 % 3].format(row) for row in range(count))


CASES: dict[str, Callable[[], str]] = {
    "100 MB file": lambda: function(rows(20)) * 200_000,
    "100,000 nested braces": lambda: function("{" * 100_000 + "}" * 100_000),
    "100,000 open braces": lambda: function("{" * 100_000),
    "100,000 nested parentheses": lambda: function("a = " + "(" * 100_000 + "1" + ")" * 100_000 + ";"),
    "50,000 statements": lambda: function(rows(50_000)),
    "100,000 tokens of nonsense": lambda: function("a ? int , * ) else [ = ( " * 10_000),
    "14 MB table": lambda: "int table[] = {\n" + "12345, 678, 9012,\n" * 800_000 + "};\n",
    "30 MB table": lambda: "int table[] = {\n" + "12345, 678, 9012,\n" * 1_700_000 + "};\n",
    "3,000 similar statements": lambda: function(rows(3_000)),
    "9,900 similar statements": lambda: function(rows(9_900)),
    "1,500 else-ifs": lambda: function("".join(f"if (a == {row}) v[a] = {row};\nelse " for row in range(1_500))),
    "1,200 copies": lambda: "".join(function(rows(20)).replace("f(", f"f{copy}(", 1) for copy in range(1_200)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", type=Path, default=Path(__file__).parents[1] / "target/release/clonegate")
    parser.add_argument("--only", default="", help="run the cases whose names have this")
    parser.add_argument("--extension", choices=[".c", ".java"], default=".c")
    parser.add_argument("--keep", type=Path, help="copy each repository into this folder")
    args = parser.parse_args()
    for name, make in ((name, make) for name, make in CASES.items() if args.only in name):
        code = make() if args.extension == ".c" else "class A {\n" + make().replace("int *v", "int[] v") + "}\n"
        with tempfile.TemporaryDirectory() as folder:
            repo = Path(folder)
            scratch.git(repo, "init", "--quiet")
            for path, text in [("a", code), ("b", code.replace("{\n", "{\nh();\n", 1).replace("g(a, ", "g(-a, "))]:
                (repo / path).with_suffix(args.extension).write_text(text)
                scratch.commit(repo, ".")
            if args.keep:
                shutil.copytree(repo, args.keep / name)
            check = [args.tool.resolve(), "check", "--base=HEAD^", "--head=HEAD"]
            command = ["time", "--quiet", "--format=%e s, %U s of CPU, %M kB", "timeout", "30", *CAP, *check]
            run = subprocess.run(command, cwd=repo, capture_output=True, text=True)
        *errors, usage = run.stderr.splitlines()
        outcome = errors[0] if errors else run.stdout.rstrip().rpartition("\n")[2]
        print(f"{name}: exit {run.returncode}, {usage}\n    {outcome}", flush=True)


if __name__ == "__main__":
    main()

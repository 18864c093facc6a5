#!/usr/bin/env python3
"""Times each command and report format on trees, and large changes against a cold index of the same tree.

The large changes add a test to 1,000 functions, add one to each of up to 5,000 files, fix a function that has
2,000 renamed copies, and add those copies.
"""

import argparse
import json
import re
import shlex
from collections import Counter
from pathlib import Path

import scratch
from mutation import reaches_floor
from timing import Cost, Words, median, print_header, print_row, timed, timed_from

BOUND = re.compile(r"(\bif ?\([^;{\n]* [<>]) ")
FORMATS = ["text", "json", "markdown", "sarif", "codequality", "patch", "html"]
COPIES = 2_000


class Bench:
    def __init__(self, tree: Path, work: Path, args: argparse.Namespace) -> None:
        self.args, self.repo = args, scratch.repository_of(tree, work)
        self.cache, self.head = work / f"{self.repo.name}.cache", scratch.git(self.repo, "rev-parse", "HEAD").strip()
        self.functions = list(scratch.testing_functions(self.repo, args.seed))
        self.tool: Words = [args.tool]
        if args.image:
            self.tool = [*shlex.split(args.docker), "run", "--rm", "--network=host", f"--volume={work}:{work}"]
            self.tool += [f"--workdir={self.repo}", args.image]

    def cost(self, *words: str | Path) -> Cost:
        return median(timed([*self.tool, *words], self.repo, self.args.runtime) for _ in range(self.args.rounds))

    def cost_from(self, cache: Path | None, *words: str) -> Cost:
        rounds = range(self.args.rounds)
        return median(timed_from(cache, [*self.tool, *words], self.repo, self.args.runtime) for _ in rounds)

    def index(self, commit: str) -> None:
        timed([*self.tool, "index", "--rev", commit, "--cache-dir", self.cache], self.repo, self.args.runtime)

    def check(self, base: str, written: dict[str, str], output: str = "json") -> Cost:
        head = scratch.commit_beside(self.repo, base, written)
        return self.cost_from(self.cache, "check", "--base", base, "--head", head, "--format", output)

    def commands(self) -> None:
        by_length = sorted(self.functions, key=lambda function: function.first - function.last)
        for size, pair in {"longest": by_length[:2], "median": by_length[len(by_length) // 2 :][:2]}.items():
            one, other = (f"{function.path}:{function.first}" for function in pair)
            about = f"{size} function ({pair[0].last - pair[0].first + 1} lines)"
            row(f"`compare`, {about}", self.cost("compare", one, other))
            row(f"`inspect --view ecfg`, {about}", self.cost("inspect", one, "--view", "ecfg"))
            row(f"`locate`, {about}", self.cost("locate", one))
        search: Words = ["search", "--cache-dir", self.cache]
        row("`search --like`", self.cost(*search, "--like", one))
        timed([*self.tool, *search, "first use"], self.repo, self.args.runtime)
        row("`search WORDS`", self.cost(*search, "read the length of a header"))
        row("`check`, one function", self.check(self.head, scratch.with_new_tests(self.repo, self.functions[:1])))

    def formats(self) -> None:
        pasted = {f"New{at}{Path(each.path).suffix}": self.alone(each) for at, each in enumerate(self.functions[:100])}
        for output in FORMATS:
            row(f"`check` of 100 pastes, `{output}`", self.check(self.head, pasted, output))
        for output in "text", "json", "html":
            row(f"`scan`, `{output}`", self.cost("scan", "--format", output))

    def changes(self) -> None:
        cold = self.cost_from(None, "index")
        row("`index`, cold", cold)
        in_each_file = list({function.path: function for function in self.functions}.values())[:5_000]
        for things, edited in {"functions": self.functions[:1_000], "files": in_each_file}.items():
            cost = self.check(self.head, scratch.with_new_tests(self.repo, edited))
            row(f"A new test in {len(edited):,} {things}", cost, cold)

        fixed = next(function for function in self.functions if self.has_a_bound(function))
        text, suffix = self.alone(fixed), Path(fixed.path).suffix
        copies = {f"Copy{at}{suffix}": text.replace(fixed.name, f"{fixed.name}{at}") for at in range(COPIES)}
        row(f"{COPIES:,} copies are added", self.check(self.head, copies), cold)
        family = scratch.commit_beside(self.repo, self.head, copies)
        self.index(family)
        path, first = next(iter(copies.items()))
        row("One of them is fixed", self.check(family, {path: BOUND.sub(r"\1= ", first, count=1)}), cold)
        row("`scan` with them", self.cost("scan", "--rev", family))

    def alone(self, function: scratch.Function) -> str:
        """The function as a file of its own."""
        text = function.text(self.repo)
        return f"class C {{\n{text}\n}}\n" if function.path.endswith(".java") else f"{text}\n"

    def has_a_bound(self, function: scratch.Function) -> bool:
        text = function.text(self.repo)
        is_plain = not re.search(r"test|^\w+\(", f"{function.path}\n{text}", re.MULTILINE)
        return function.last - function.first >= 20 and is_plain and reaches_floor(text) and bool(BOUND.search(text))


def row(name: str, cost: Cost, cold: Cost | None = None) -> None:
    remark = ""
    if cold:
        findings = [finding for finding in json.loads(cost.output)["findings"] if finding["level"] != "note"]
        rules = ", ".join(f"{count} {rule}" for rule, count in Counter(each["rule"] for each in findings).items())
        copies = max((len(finding["related"]) + len(finding["repeats"]) for finding in findings), default=0)
        remark = f"{cost.seconds / cold.seconds:.2f} cold indexes; {rules or 'no findings'}; up to {copies} places"
    print_row(name, f"{cost.seconds:.3f}", f"{cost.cpu_seconds:.2f}", f"{cost.megabytes:.0f}", remark)


def main() -> None:
    parts = {"commands": Bench.commands, "formats": Bench.formats, "changes": Bench.changes}
    parser = scratch.argument_parser(__doc__)
    parser.add_argument("--runtime", type=lambda path: Path(path).resolve(), help="ONNX Runtime's library")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--image", help="run this image instead of the binary; only its seconds mean anything")
    parser.add_argument("--docker", default="docker", help="the program that runs the image")
    parser.add_argument("--keep", type=Path, help="a folder in which the prepared repositories stay for the next run")
    args = parser.parse_args()
    with scratch.workplace(args.keep) as work:
        for tree in args.trees:
            bench = Bench(tree, work, args)
            bench.index(bench.head)
            print_header(bench.repo.name, "Work", "Seconds", "CPU s", "Peak MB", "")
            for part in args.parts:
                parts[part](bench)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Counts how many of the functions with a body that Universal Ctags lists are found and parsed by clonegate.

One counts as found if clonegate has a function of that name around its line. A method of a class inside another
function is part of that one, and is counted apart. Ctags leaves out the argument of a macro that defines one.
"""

import itertools
import json
import re
import subprocess
from collections import Counter
from pathlib import Path

import scratch

NOT_CODE = re.compile(r"""//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""")


def has_body(function: scratch.Function, lines: list[str]) -> bool:
    """Ctags lists Java's abstract and native methods too."""
    if not function.path.endswith(".java"):
        return True
    code = NOT_CODE.sub("", "\n".join(lines[function.first - 1 : function.last]))
    return "{" in code.split(";")[0]


def main() -> None:
    parser = scratch.argument_parser(__doc__)
    parser.add_argument("--list", action="store_true", help="print each function that is not found")
    args = parser.parse_args()
    for tree in args.trees:
        counts: Counter[str] = Counter()
        for path, listed in itertools.groupby(scratch.functions(tree), key=lambda function: function.path):
            run = subprocess.run(
                [args.tool, "inspect", tree / path, "--view=calls", "--format=json"], capture_output=True
            )
            found = json.loads(run.stdout)["functions"] if run.returncode == 0 else []
            lines = Path(tree, path).read_text("latin-1").split("\n")
            for function in (function for function in listed if has_body(function, lines)):
                around = [other for other in found if other["start_line"] <= function.first <= other["end_line"]]
                same = [other for other in around if other["function"].split("(")[0] == function.name]
                outcome = "found" if same else "inside another, or named otherwise" if around else "missed"
                counts[outcome] += 1
                counts["with a parse error"] += any(other["has_parse_error"] for other in same)
                if args.list and not same:
                    print(f"{path}:{function.first} {function.name}: {outcome}")
        with_errors = counts.pop("with a parse error", 0)
        total = counts.total()
        shares = ", ".join(f"{count} {outcome} ({count / total:.2%})" for outcome, count in counts.most_common())
        print(f"{tree}: of {total} functions, {shares}. {with_errors} of those found have a parse error.")


if __name__ == "__main__":
    main()

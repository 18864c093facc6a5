#!/usr/bin/env python3
"""Pastes real functions back into their tree, one per commit, and counts those that `check` reports.

Type 1 changes layout and comments. Type 2 also renames every variable and half of all other names, and
changes the literals. Type 3 inserts, deletes or rewrites up to a fifth of the statements, with or without renaming.
"""

import json
import random
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import scratch

MIN_TOKENS, MIN_LINES = 50, 6

TOKEN = re.compile(
    r"""(?P<layout>\s+|//[^\n]*|/\*.*?\*/|\#(?:\\\n|/\*.*?\*/|[^\n])*)|(?P<string>"(?:\\.|[^"\\\n])*")|'(?:\\.|[^'\\\n])+'
    |(?P<number>\d[\w.]*)|(?P<word>[\w$]+)|->|::|\+\+|--|&&|\|\||\.\.\.|(?:<<|>>>?|[-+*/%&|^!=<>])=?|.""",
    re.VERBOSE | re.DOTALL,
)
RESERVED = re.compile(
    "abstract|assert|boolean|bool|break|byte|case|catch|char|class|const|continue|default|do|double|else|enum|extends"
    "|extern|false|final|finally|float|for|goto|if|implements|inline|instanceof|int|long|new|null|NULL|private"
    "|protected|public|register|return|short|signed|sizeof|static|struct|super|switch|synchronized|this|throws?|true"
    "|try|union|unsigned|var|void|volatile|while|yield"
)
INSERTED = ["trace_step(17, total_steps);", "pending_count += 1;", 'log_debug("reached", depth, state);']


def tokens(code: str) -> list[re.Match[str]]:
    return [token for token in TOKEN.finditer(code) if token.lastgroup != "layout"]


def reaches_floor(code: str) -> bool:
    found = tokens(code)
    return len(found) >= MIN_TOKENS and code.count("\n", found[0].start(), found[-1].end()) + 1 >= MIN_LINES


def reformat(code: str, draw: random.Random) -> str:
    def change(token: re.Match[str]) -> str:
        if token[0].isspace():
            return token[0].replace("    ", "\t") if "\n" in token[0] else draw.choice([" ", "  "])
        return token[0] + (" /* note */" if token[0] == ";" and draw.random() < 0.2 else "")

    return TOKEN.sub(change, code)


def rename(code: str, draw: random.Random) -> str:
    found = tokens(code)
    names = sorted({token[0] for token in found if token.lastgroup == "word" and not RESERVED.fullmatch(token[0])})
    declared = set(re.findall(r"[\w>\]*] +\**(\w+) *[=;,)]", code))
    renamed = {name: name + "2" for name in names if name in declared or draw.random() < 0.5}

    def change(token: re.Match[str]) -> str:
        if token.lastgroup in ("number", "string") and draw.random() < 0.5:
            return str(draw.randrange(2, 99)) if token.lastgroup == "number" else '"other words"'
        return renamed.get(token[0], token[0])

    return reformat(TOKEN.sub(change, code), draw)


def simple_statements(code: str) -> list[tuple[int, int]]:
    """The spans of the statements that stand directly in a block and hold no other."""
    spans, start, depth = [], None, 0
    for token in tokens(code):
        depth += (token[0] == "(") - (token[0] == ")")
        if token[0] in "{}" or (token[0] == ";" and depth == 0):
            text = code[start : token.end()] if start else ""
            is_plain = "#" not in text and not re.search(r"\b(if|else|for|while|do|case|default)\b|^\s*[;),.]", text)
            if start and token[0] == ";" and is_plain:
                spans.append((start, token.end()))
            start = token.end() if depth == 0 else None
    return spans


def edit(code: str, draw: random.Random) -> str | None:
    """`None` for a function of which one statement is more than a fifth."""
    spans = simple_statements(code)
    statements = sum(token[0] in (";", "if", "while", "switch", "try", "catch", "case") for token in tokens(code))
    statements -= sum(token[0] == "for" for token in tokens(code))
    count = min(statements // 5, len(spans))
    if count < 1:
        return None
    for start, end in sorted(draw.sample(spans, count), reverse=True):
        old, new = code[start:end], "\n" + draw.choice(INSERTED)
        changed = re.sub(r"(\)?);$", lambda close: ", extra + 1);" if close[1] else " + offset;", old)
        changed = changed if re.search(r"[=(]", old) else new
        code = code[:start] + draw.choice(["", old + new, new, changed]) + code[end:]
    return rename(code, draw) if draw.random() < 0.5 else reformat(code, draw)


MUTATIONS: dict[int, Callable[[str, random.Random], str | None]] = {1: reformat, 2: rename, 3: edit}


def measure(tool: Path, repo: Path, clone_type: int, count: int, draw: random.Random) -> Counter[str]:
    tally: Counter[str] = Counter()
    originals = scratch.functions(repo)
    for original in draw.sample(originals, len(originals)):
        code = original.text(repo)
        copy = MUTATIONS[clone_type](code, draw) if reaches_floor(code) and code.rstrip().endswith("}") else None
        if copy is None or not reaches_floor(copy):
            continue
        is_java = original.path.endswith(".java")
        path = "pasted/Pasted.java" if is_java else "pasted/pasted.c"
        # Ctags starts a function at its name, which may be below its return type.
        if re.match(r"\s*\w+\s*\(", copy):
            copy = f"int {copy}"
        (repo / "pasted").mkdir(exist_ok=True)
        (repo / path).write_text(f"class Pasted {{\n{copy}\n}}\n" if is_java else f"{copy}\n", "latin-1")
        scratch.commit(repo, path)
        command: list[str | Path] = [tool, "check", "--base", "HEAD^", "--head", "HEAD", "--format", "json"]
        findings = json.loads(subprocess.run(command, cwd=repo, stdout=subprocess.PIPE).stdout)["findings"]
        scratch.git(repo, "reset", "--quiet", "--hard", "HEAD^")

        related = [place for finding in findings for place in finding["related"] if place["path"] != path]
        found = any(
            place["path"] == original.path and place["start_line"] <= original.first <= place["end_line"]
            for place in related
        )
        tally.update(pastes=1, reported=bool(related), with_its_original=found)
        tally["above_a_note"] += any(finding["level"] != "note" for finding in findings)
        if not found:
            print(f"type {clone_type}: {'other original for' if related else 'missed'} {original}")
        if tally["pastes"] == count:
            break
    return tally


def main() -> None:
    parser = scratch.argument_parser(__doc__)
    parser.add_argument("--pastes", type=int, default=300, help="for each type and tree")
    args = parser.parse_args()
    for tree in args.trees:
        with tempfile.TemporaryDirectory() as folder:
            repo = Path(folder, "repo")
            scratch.create(tree, repo)
            for clone_type in MUTATIONS:
                tally = measure(args.tool, repo, clone_type, args.pastes, random.Random(f"{args.seed} {clone_type}"))
                print(json.dumps({"tree": str(tree), "type": clone_type, **tally}), flush=True)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Compares the patches of flagged `missed-fix` cases with the maintainers' own later fix, token for token.

It reads the JSON Lines that the acceptance replay writes with --dump. A patch agrees if the proof commit
makes every one of its edits in the copy's file, with the same two tokens on either side. The proof may make others too.
"""

import argparse
import difflib
import json
import os
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from mutation import tokens
from scratch import clone_of

Edit = tuple[tuple[str, ...], tuple[str, ...]]


def git(clone: Path, *words: str, index: Path | None = None, text: str = "") -> str:
    environment = os.environ | ({"GIT_INDEX_FILE": str(index)} if index else {})
    run = subprocess.run(["git", "-C", clone, *words], env=environment, input=text.encode(), capture_output=True)
    return run.stdout.decode("latin-1")


def words(code: str) -> list[str]:
    return [token[0] for token in tokens(code)]


def patched(clone: Path, commit: str, path: str, patch: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        index = Path(folder, "index")
        git(clone, "read-tree", commit, index=index)
        git(clone, "apply", "--cached", index=index, text=patch)
        return git(clone, "show", f":{path}", index=index)


def edits(before: list[str], after: list[str], context: int) -> list[Edit]:
    """Each changed stretch with some tokens on either side, as it was and as it is."""
    groups = difflib.SequenceMatcher(None, before, after, autojunk=False).get_grouped_opcodes(context)
    return [(tuple(before[group[0][1] : group[-1][2]]), tuple(after[group[0][3] : group[-1][4]])) for group in groups]


def occurrences(part: tuple[str, ...], code: str) -> int:
    return len(re.findall(f"(?={re.escape(chr(0).join(['', *part, '']))})", chr(0).join(["", *words(code), ""])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dump", type=Path)
    parser.add_argument("--clones", type=Path, required=True, help="folder of clones, each named owner+name")
    args = parser.parse_args()
    tally: Counter[str] = Counter()
    for record in map(json.loads, args.dump.read_text().splitlines()):
        if record["kind"] != "missed-fix" or not record["flagged"]:
            continue
        case, expected = record["case"], record["case"]["expect"]
        clone, path = clone_of(args.clones, case["repo"]), expected["path"]
        finding, place = next(
            (finding, place)
            for finding in record["findings"]
            for place in finding["related"]
            if finding["rule"] == "missed-fix"
            and place["path"] == path
            and place["start_line"] <= expected["line"] <= place["end_line"]
        )
        before = git(clone, "show", f"{case['commit']}:{path}").split("\n")
        after = patched(clone, case["commit"], path, finding["patch"] or "").split("\n")
        lines = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        first, last = place["start_line"] - 1, place["end_line"]
        repaired = before[first:last]
        for tag, start, end, new_start, new_end in reversed(lines):
            if tag != "equal" and first <= start < last:
                repaired[start - first : end - first] = after[new_start:new_end]
        ours = edits(words("\n".join(before[first:last])), words("\n".join(repaired)), context=2)

        # The file may have moved by the time of the proof.
        changed = git(clone, "diff", "--name-only", f"{case['proof_commit']}^", case["proof_commit"]).splitlines()
        path = path if path in changed else next((p for p in changed if Path(p).name == Path(path).name), path)
        old, new = (git(clone, "show", f"{case['proof_commit']}{parent}:{path}") for parent in ["^", ""])
        agrees = [occurrences(now, new) > occurrences(now, old) for _, now in ours]
        tally.update(flagged=1, with_a_patch=bool(ours), same_edit=bool(ours) and all(agrees))
        if not (ours and all(agrees)):
            print(case["repo"], case["commit"][:10], "differs" if ours else "has no patch")
    print(json.dumps(tally))


if __name__ == "__main__":
    main()

"""Real fixes and injected bugs, read through `clonegate locate --write-examples`."""

import base64
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..mining import Repository, may_be_learned
from ..records import Json, answers
from . import injection
from .injection import Token

FEATURES_VERSION = 1
WIDTH = 64
OPERATIONS = ["update", "insert", "delete"]

COMMITS = 30_000
MOST_FIXES = 1500
MOST_CHANGED_TOKENS = 30
LONGEST = 256
"""A longer function is cut to this many tokens around its bug."""

COMMENT = re.compile(r"^\s*(/?\*|#|import\b|@).*|//.*|/\*.*?\*/|\s+")
NAME = re.compile(r"\b[A-Za-z_]\w*")
BUILT_IN_NAMES = {"true", "false", "TRUE", "FALSE", "null", "NULL", "int", "long", "double", "break", "continue"}
MODIFIERS = {"final", "static", "const", "public", "private", "protected", "inline", "this"}


@dataclass
class Example:
    symbols: NDArray[np.uint32]
    """A row for each token."""
    edits: list[tuple[int, int]]
    """Tokens and operations."""
    is_one_token: bool
    is_slip: bool
    """Whether one name was changed for a like one."""
    is_injected: bool
    pair: Json | None = None
    """For a real fix, `lang` and the text of the `buggy` and the `fixed` function."""

    @cached_property
    def is_local(self) -> bool:
        """Whether it is a real fix of one token that needs no new name. The rest often only follow a changed API."""
        if not (self.pair and self.is_one_token):
            return False
        return set(NAME.findall(self.pair["fixed"])) <= {*NAME.findall(self.pair["buggy"]), *BUILT_IN_NAMES}


def read(tool: Path, repository: Path) -> list[Example]:
    """Half of the functions are described without their file, as a snippet would be."""
    command = [str(tool), "locate", "--write-examples"]
    chance, examples, correct, seen = random.Random(0), [], [], set()
    for record, answer in answers(command, small_fixes(repository, chance)):
        if answer and is_bug_fix(answer) and (key := answer["symbols"]) not in seen:
            seen.add(key)
            buggy, fixed = record["buggy"][slice(*answer["span"])], record["fixed"][slice(*answer["fixed_span"])]
            examples.append(example_of(answer, chance, {"lang": record["lang"], "buggy": buggy, "fixed": fixed}))
            code = record["fixed"]
            offset, alone = chance.randrange(len(code)), chance.random() < 0.75
            correct.append({"lang": record["lang"], "buggy": code, "offset": offset, "alone": alone})
    injected = answers(command, (bug for r, a in answers(command, correct) if a for bug in inject(r, a, chance)))
    return examples + [example_of(answer, chance) for _, answer in injected if answer and answer["edits"]]


def small_fixes(repository: Path, chance: random.Random) -> Iterator[Json]:
    """Edits of one line, and of a few if the commit says that it is a fix. Those of one line come first."""
    longer: list[Json] = []
    count = 0
    with Repository(repository) as source:
        for fix in source.fixes(COMMITS):
            before = source.read(fix.buggy)
            if not may_be_learned(before):
                continue
            # With only ASCII left, the binary's byte offsets are positions in the strings.
            buggy, fixed = before.decode("ascii", "ignore"), source.read(fix.fixed).decode("ascii", "ignore")
            record = {"lang": fix.language, "buggy": buggy, "fixed": fixed, "alone": chance.random() < 0.5}
            lines = changed_lines(buggy, fixed)
            if lines == (1, 1):
                count += 1
                yield record
            elif fix.says_fix and 0 < sum(lines) <= 5 and len(longer) < MOST_FIXES // 2:
                longer.append(record)
            if count >= MOST_FIXES:
                break
    yield from longer


def changed_lines(before: str, after: str) -> tuple[int, int]:
    old, new = before.splitlines(), after.splitlines()
    while old and new and old[-1] == new[-1]:
        del old[-1], new[-1]
    same = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    if max(len(old), len(new)) > same + 80:
        return 0, 0
    removed, added = ({COMMENT.sub("", line) for line in lines[same:]} - {""} for lines in (old, new))
    return len(removed - added), len(added - removed)


def is_bug_fix(answer: Json) -> bool:
    """Leaves out what only rewords a message, renames a variable, or changes a header or a modifier."""
    changed = answer["removed"] + answer["added"]
    touched = [Token(*answer["tokens"][at]) for at, _ in answer["edits"]]
    formats = [re.findall(r"%[-.\d]*\w+|\\n", "".join(answer[side])) for side in ["removed", "added"]]
    is_wording = all(text.startswith('"') or text == "+" for text in changed) and formats[0] == formats[1]
    is_renaming = any(token.kind == "declared" for token in touched) and len(set(changed)) == 2
    return (
        0 < len(changed) <= MOST_CHANGED_TOKENS
        and any(token.statement != 0 for token in touched)
        and not (is_wording or is_renaming or set(changed) <= MODIFIERS | {"."})
    )


def inject(record: Json, answer: Json, chance: random.Random) -> Iterator[Json]:
    code, (start, end) = record["buggy"], answer["span"]
    tokens = [Token(*token) for token in answer["tokens"]]
    for edit in injection.choose(code, tokens, 3 if record["alone"] else 2, chance) if len(tokens) < 600 else []:
        buggy, fixed = edit.apply(code), code
        if record["alone"]:
            buggy = as_file(record["lang"], buggy[start : end + len(buggy) - len(code)])
            fixed = as_file(record["lang"], code[start:end])
        yield {"lang": record["lang"], "buggy": buggy, "fixed": fixed, "alone": record["alone"]}


def as_file(language: str, function: str) -> str:
    """A Java method needs a class, and a constructor one of its own name."""
    header = re.search(r"(?<![@\w.])(\w+)\s*\(", re.sub(r"@\s*[\w.]+(\s*\([^()]*\))?", "", function))
    return function if language == "c" else f"class {header[1] if header else 'A'} {{ {function}\n}}"


def example_of(answer: Json, chance: random.Random, pair: Json | None = None) -> Example:
    if answer["version"] != FEATURES_VERSION:
        raise ValueError(f"the binary writes features of version {answer['version']}, not {FEATURES_VERSION}")
    symbols = np.frombuffer(base64.b64decode(answer["symbols"]), "<u4").reshape(-1, WIDTH)
    first = answer["edits"][0][0]
    start = max(0, min(first - chance.randrange(LONGEST), len(symbols) - LONGEST))
    edits = [(at - start, OPERATIONS.index(name)) for at, name in answer["edits"] if 0 <= at - start < LONGEST]
    is_one = is_one_token(answer)
    wrong = Token(*answer["tokens"][first])
    is_renamed = is_one and wrong.kind in injection.NAMES and bool(answer["added"] and answer["removed"])
    is_slip = is_renamed and injection.are_akin(wrong.text, answer["added"][0])
    return Example(symbols[start : start + LONGEST].copy(), edits, is_one, is_slip, pair is None, pair)


def is_one_token(answer: Json) -> bool:
    """Whether the fix replaces, inserts or deletes exactly one token."""
    return max(len(answer["removed"]), len(answer["added"])) == 1 and len(answer["edits"]) == 1

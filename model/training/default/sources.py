"""What the default model learns from: contest solutions, and the permissively licensed repositories listed here."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .. import corpus
from ..corpus import Record
from ..mining import Repository

FILES_PER_REPOSITORY = 600

COMMITS_BACK = 1500
"""The earlier version of a file is this far back, or half of a shorter history."""
MIN_TOKENS = 30
MAX_TOKENS = 600
DECLARATION = re.compile(r"\b(?:int|long|char|double|boolean|size_t|[A-Z]\w+)(?:\[\])? \*?([a-z]\w*)(?= ?[=,;:)])")


@dataclass
class Example:
    traits: NDArray[np.uint32]
    """Rows of a trait and its count."""
    name_traits: NDArray[np.uint32]
    name: str
    origin: str
    """A repository or a data set."""
    file: str = ""
    scope: str = ""
    version: str = "head"
    """Or `earlier`, or `renamed`."""
    problem: str | None = None
    split: str = "train"


def example(function: Record, origin: str, **others: str) -> Example:
    traits, name_traits = (np.array(function[key], np.uint32).reshape(-1, 2) for key in ["traits", "name_traits"])
    return Example(traits, name_traits, function["name"], origin, scope=function["scope"], **others)


def solutions(tool: Path, data: Path) -> Iterator[Example]:
    """Each program as its largest functionality. POJ-104's test problems are left out."""
    flawed = corpus.records(data / "codeflaws", "pairs")
    data_sets = {
        "poj104": [record for record in corpus.records(data / "poj104") if record["split"] != "test"],
        "gcj": corpus.records(data / "gcj"),
        "codeflaws": [{"lang": "c", "code": one["fixed"], "group": one["id"].split("-bug")[0]} for one in flawed],
    }
    for name, records in data_sets.items():
        distinct = list({record["code"]: record for record in records}.values())
        for record, line in zip(distinct, corpus.features(tool, distinct), strict=True):
            if line["functions"]:
                largest = max(line["functions"], key=lambda one: one["tokens"] + one["helper_tokens"])
                yield example(largest, name, problem=f"{name}/{record['group']}", split=record.get("split", "train"))


def repositories(tool: Path, clones: Path) -> Iterator[Example]:
    for name, commit, _licence in map(str.split, (Path(__file__).parent / "repositories.txt").read_text().splitlines()):
        folder = clones / name.replace("/", "+")
        with Repository(folder / "repo" if (folder / "repo").exists() else folder) as clone:
            yield from functions(tool, clone, name, commit)


def functions(tool: Path, clone: Repository, origin: str, commit: str) -> Iterator[Example]:
    """Of some files, each function as it is, as it was, and with its variables renamed."""
    now = clone.files(commit)
    # Helpers are what gets written twice, so their files come first.
    paths = sorted(now, key=lambda path: ("util" not in path.lower(), zlib.crc32(path.encode())))[:FILES_PER_REPOSITORY]
    history = clone.first_parents(commit, 2 * COMMITS_BACK)
    then = clone.files(history[len(history) // 2])
    blobs = [(path, "head", now[path]) for path in paths]
    blobs += [(path, "earlier", then[path]) for path in paths[::4] if then.get(path, now[path]) != now[path]]
    blobs += [(path, "renamed", now[path]) for path in paths[::16]]
    files = [(source, version) for path, version, blob in blobs if (source := clone.source(path, blob))]
    records = [
        {"lang": source.language, "code": renamed(source.text) if version == "renamed" else source.text}
        for source, version in files
    ]
    for (source, version), line in zip(files, corpus.features(tool, records), strict=True):
        for function in line["functions"]:
            if MIN_TOKENS <= function["tokens"] <= MAX_TOKENS:
                yield example(function, origin, file=source.path, version=version)


def renamed(code: str) -> str:
    """The canonical form undoes the other rewrites that keep behaviour, so this is the one left to learn from."""
    names = sorted(set(DECLARATION.findall(code)))
    others = dict(zip(names, names[len(names) // 2 :] + names[: len(names) // 2], strict=True))
    return re.sub(r'"(?:[^"\\\n]|\\.)*"|(?<![.>\w])\w+\b(?!\()', lambda word: others.get(word[0], word[0]), code)

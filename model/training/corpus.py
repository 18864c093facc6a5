"""Data sets, read through `clonegate features`."""

import json
import lzma
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

FEATURES_VERSION = 1

Integers = NDArray[np.int64]


@dataclass
class Program:
    """All the functions of one source text, as one graph."""

    group: str | None
    """Programs of one group do the same job."""
    split: str
    owners: Integers
    """For each tree node, its statement."""
    shapes: Integers
    words: Integers
    edges: Integers
    """Rows of kind (0 control, 1 data), source and target."""

    @property
    def statements(self) -> int:
        return int(self.owners[-1]) + 1


@dataclass
class Vocabulary:
    symbols: Integers
    """Sorted."""
    shared_rows: int

    @classmethod
    def of(cls, programs: list[Program], size: int, shared_rows: int) -> "Vocabulary":
        counts: Counter[int] = Counter()
        for program in programs:
            counts.update(np.union1d(program.shapes, program.words).tolist())
        del counts[0]
        return cls(np.sort([symbol for symbol, _ in counts.most_common(size)]), shared_rows)

    def __len__(self) -> int:
        return 1 + len(self.symbols) + self.shared_rows

    def rows(self, symbols: Integers) -> Integers:
        at = np.searchsorted(self.symbols, symbols).clip(max=len(self.symbols) - 1)
        rows = 1 + np.where(self.symbols[at] == symbols, at, len(self.symbols) + symbols % self.shared_rows)
        return np.where(symbols == 0, 0, rows)


def read(tool: Path, data_set: Path) -> list[Program]:
    """Reads `functions.jsonl.xz` in the folder. Records without a function are left out."""
    text = lzma.decompress((data_set / "functions.jsonl.xz").read_bytes())
    written = subprocess.run([tool, "features"], input=text, stdout=subprocess.PIPE, check=True).stdout
    programs = []
    for line, features_line in zip(text.splitlines(), written.splitlines(), strict=True):
        record, features = json.loads(line), json.loads(features_line)
        if features["version"] != FEATURES_VERSION:
            raise ValueError(f"{tool} writes features of version {features['version']}, not {FEATURES_VERSION}")
        if features["functions"]:
            group = f"{data_set.name}/{record['group']}" if "group" in record else None
            programs.append(join(features["functions"], group, record.get("split", "train")))
    return programs


def join(functions: list[dict[str, Any]], group: str | None, split: str) -> Program:
    sizes: list[int] = []
    edges = []
    for function in functions:
        for kind, name in enumerate(["control_edges", "data_edges"]):
            edges += [(kind, source + len(sizes), target + len(sizes)) for source, target in function[name]]
        sizes += function["tree_sizes"]
    return Program(
        group,
        split,
        owners=np.repeat(np.arange(len(sizes)), sizes),
        shapes=np.concatenate([function["tree_shapes"] for function in functions]),
        words=np.concatenate([function["tree_words"] for function in functions]),
        edges=np.array(edges, dtype=np.int64).reshape(-1, 3),
    )

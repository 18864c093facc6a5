"""Data sets, and their features as `clonegate features` writes them."""

import json
import lzma
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

FEATURES_VERSION = 2

Integers = NDArray[np.int64]
Record = dict[str, Any]


def records(data_set: Path, name: str = "functions") -> list[Record]:
    with lzma.open(data_set / f"{name}.jsonl.xz") as lines:
        return [json.loads(line) for line in lines]


def features(tool: Path, programs: Iterable[Record], *flags: str) -> Iterator[Record]:
    """One for each record, which has `lang` and `code`."""
    with tempfile.TemporaryFile("w+") as source, tempfile.TemporaryFile("w+") as written:
        source.writelines(json.dumps({"lang": one["lang"], "code": one["code"]}) + "\n" for one in programs)
        source.seek(0)
        subprocess.run([tool, "features", *flags], stdin=source, stdout=written, check=True)
        written.seek(0)
        for line in map(json.loads, written):
            if line["version"] != FEATURES_VERSION:
                raise ValueError(f"{tool} writes features of version {line['version']}, not {FEATURES_VERSION}")
            yield line


@dataclass
class Vocabulary:
    """Row 0 is padding, the known symbols follow in order, and all others share the rows after them."""

    symbols: Integers
    """Sorted."""
    shared_rows: int

    @classmethod
    def of(cls, programs: Iterable[Integers], size: int, shared_rows: int) -> "Vocabulary":
        """Keeps the symbols that the most programs have."""
        symbols, counts = np.unique(np.concatenate([np.unique(one) for one in programs]), return_counts=True)
        counts[symbols == 0] = 0
        commonest = np.argsort(-counts, kind="stable")[:size]
        return cls(np.sort(symbols[commonest[counts[commonest] > 1]]), shared_rows)

    def __len__(self) -> int:
        return 1 + len(self.symbols) + self.shared_rows

    def rows(self, symbols: Integers) -> Integers:
        at = np.searchsorted(self.symbols, symbols).clip(max=len(self.symbols) - 1)
        rows = 1 + np.where(self.symbols[at] == symbols, at, len(self.symbols) + symbols % self.shared_rows)
        return np.where(symbols == 0, 0, rows)

    def manifest(self) -> Record:
        return {"symbols": self.symbols.tolist(), "shared_rows": self.shared_rows}

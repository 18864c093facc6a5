"""The binary's answers to JSON Lines, and a cache for what is made of them."""

import json
import pickle
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

Json = dict[str, Any]
T = TypeVar("T")

RECORDS_AT_ONCE = 500


def answers(command: Sequence[str | Path], records: Iterable[Json]) -> Iterator[tuple[Json, Any]]:
    pending = iter(records)
    while chunk := list(islice(pending, RECORDS_AT_ONCE)):
        lines = "".join(json.dumps(record) + "\n" for record in chunk).encode()
        written = subprocess.run(command, input=lines, stdout=subprocess.PIPE, check=True).stdout
        yield from zip(chunk, map(json.loads, written.splitlines()), strict=True)


def cached(path: Path, make: Callable[[], T]) -> T:
    if not path.exists():
        made = pickle.dumps(make())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(made)
    value: T = pickle.loads(path.read_bytes())
    return value


def name_of(repository: Path) -> str:
    """A clone is a folder `owner+name`, or `owner+name/repo`."""
    return repository.parent.name if repository.name == "repo" else repository.name

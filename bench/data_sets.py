"""What the model's benchmarks share: public data sets, written out as source files for the binary to read."""

import argparse
import json
import lzma
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Record = dict[str, Any]


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    built = Path(__file__).parents[1] / "target/release/clonegate"
    parser.add_argument("--tool", type=lambda path: Path(path).resolve(), default=built, help="the binary to measure")
    return parser


def records(data_set: Path, name: str = "functions") -> list[Record]:
    with lzma.open(data_set / f"{name}.jsonl.xz") as lines:
        return [json.loads(line) for line in lines]


def write(folder: Path, name: str, record: Record) -> str:
    """Returns the file's path in the folder."""
    path = f"{name}.{record['lang']}"
    (folder / path).parent.mkdir(parents=True, exist_ok=True)
    (folder / path).write_text(record["code"], errors="replace")
    return path


def answers(tool: Path, words: Iterable[str | Path], lines: Iterable[str], folder: Path | None = None) -> list[Any]:
    """Runs a command of the binary that reads lines, and writes a line of JSON for each."""
    given = "".join(line + "\n" for line in lines)
    written = subprocess.run([tool, *words], input=given, cwd=folder, stdout=subprocess.PIPE, text=True, check=True)
    return [json.loads(line) for line in written.stdout.splitlines()]


def outlines(tool: Path, programs: list[Record]) -> list[list[Record]]:
    """The functions that the binary finds in each program, with their lines and sizes."""
    lines = (json.dumps({"lang": one["lang"], "code": one["code"]}) for one in programs)
    return [line["functions"] for line in answers(tool, ["features"], lines)]

"""What a run costs, and tables of it. Needs GNU time."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

Words = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str = ""


def timed(command: Words, folder: Path, runtime: Path | None = None) -> Cost:
    """`runtime` is ONNX Runtime's library. Without it, clonegate uses its embedded engine."""
    environment = os.environ | {"ORT_DYLIB_PATH": str(runtime or "")}
    started = time.perf_counter()
    run = subprocess.run(["time", "--format=%U %S %M", *command], cwd=folder, env=environment, capture_output=True)
    seconds = time.perf_counter() - started
    if run.returncode not in (0, 1):
        raise SystemExit(f"{' '.join(map(str, command))} failed: {run.stderr.decode()}")
    user, system, kibibytes = map(float, run.stderr.split()[-3:])
    return Cost(seconds, user + system, kibibytes * 1024 / 1e6, run.stdout.decode(errors="replace"))


def timed_from(cache: Path | None, command: Words, folder: Path, runtime: Path | None = None) -> Cost:
    """Starts from a copy of `cache`, or from none, so that no run profits from another."""
    with tempfile.TemporaryDirectory(dir=folder.parent) as copy:
        if cache:
            shutil.copytree(cache, copy, dirs_exist_ok=True)
        return timed([*command, "--cache-dir", copy], folder, runtime)


def median(costs: Iterable[Cost]) -> Cost:
    """With the last one's output."""
    runs = list(costs)
    seconds, cpu, memory = zip(*((run.seconds, run.cpu_seconds, run.megabytes) for run in runs), strict=True)
    return Cost(statistics.median(seconds), statistics.median(cpu), statistics.median(memory), runs[-1].output)


def size_of(cache: Path) -> int:
    return sum(file.stat().st_size for file in cache.iterdir())


def print_header(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    print_row(*columns)
    print("|---" * len(columns) + "|")


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)

"""What the benchmarks share: a throwaway repository that holds the sources of a real tree."""

import argparse
import json
import random
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

EXTENSIONS = {".c", ".h", ".java"}
TEST = re.compile(r"^(\s*if ?\()", re.MULTILINE)


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("trees", type=Path, nargs="+", help="folders of source, or clones (their HEAD is used)")
    built = Path(__file__).parents[1] / "target/release/clonegate"
    parser.add_argument("--tool", type=lambda path: Path(path).resolve(), default=built, help="the binary to measure")
    parser.add_argument("--seed", type=int, default=1)
    return parser


def git(repo: Path, *words: str | Path) -> str:
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"]
    run = subprocess.run(["git", "-C", repo, *identity, *words], check=True, capture_output=True)
    return run.stdout.decode(errors="replace")


def clone_of(clones: Path, name: str) -> Path:
    folder = clones / name.replace("/", "+")
    return folder / "repo" if (folder / "repo").is_dir() else folder


def excerpt(repo: Path, revision: str, place: dict[str, Any]) -> str:
    """The function at a finding's place, with its line numbers."""
    lines = enumerate(git(repo, "show", f"{revision}:{place['path']}").split("\n"), 1)
    own = [f"{at} {line.rstrip()}" for at, line in lines if place["start_line"] <= at <= place["end_line"]]
    return "\n".join([f"--- {place['path']}, line {place['line']}", *own])


def commit(repo: Path, *paths: str) -> None:
    git(repo, "add", "--force", *paths)
    git(repo, "commit", "--quiet", "--message=Change")


def create(tree: Path, repo: Path) -> None:
    """Makes `repo` a packed repository with one commit: the tree's Java and C files."""
    if (tree / ".git").exists() or (tree / "objects").is_dir():
        repo.mkdir()
        for path in git(tree, "ls-tree", "-rz", "--name-only", "HEAD").split("\0"):
            if Path(path).suffix in EXTENSIONS:
                (repo / path).parent.mkdir(parents=True, exist_ok=True)
                with (repo / path).open("wb") as file:
                    subprocess.run(["git", "-C", tree, "cat-file", "blob", f"HEAD:{path}"], stdout=file, check=True)
    else:
        shutil.copytree(tree, repo, symlinks=True)
    git(repo, "init", "--quiet", "--initial-branch=main")
    # With this threshold the files go straight into a pack, which saves minutes on a large tree.
    git(repo, "-c", "core.bigFileThreshold=1", "add", "--force", ".")
    git(repo, "commit", "--quiet", "--message=Change")
    git(repo, "repack", "-d", "--quiet")


@contextmanager
def workplace(keep: Path | None) -> Iterator[Path]:
    """A folder that is removed afterwards, unless it is one to keep."""
    with tempfile.TemporaryDirectory() as folder:
        if keep:
            keep.mkdir(parents=True, exist_ok=True)
        yield keep.resolve() if keep else Path(folder)


def repository_of(tree: Path, work: Path) -> Path:
    """The tree as a repository in `work`, at its first commit. One that an earlier run made is used again."""
    repo = work / (tree.resolve().parent.name if tree.name == "repo" else tree.resolve().name)
    if not repo.exists():
        create(tree, repo)
    first = git(repo, "rev-list", "--max-parents=0", "HEAD").strip()
    if first != git(repo, "rev-parse", "HEAD").strip():
        git(repo, "reset", "--quiet", "--hard", first)
    return repo


def commit_beside(repo: Path, parent: str, written: dict[str, str], deleted: list[str] | None = None) -> str:
    """Makes a commit without touching the work tree, and returns its id."""
    header = f"commit refs/bench/last\ncommitter bench <bench@example.invalid> 0 +0000\ndata 6\nChange\nfrom {parent}\n"
    changes = [f"D {path}\n" for path in deleted or []]
    changes += [f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in written.items()]
    stream = "".join([header, *changes]).encode("latin-1")
    subprocess.run(["git", "-C", repo, "fast-import", "--quiet", "--force"], input=stream, check=True)
    return git(repo, "rev-parse", "refs/bench/last").strip()


@dataclass(frozen=True, order=True)
class Function:
    path: str
    first: int
    last: int
    name: str

    def text(self, repo: Path) -> str:
        return "\n".join((repo / self.path).read_text("latin-1").split("\n")[self.first - 1 : self.last])


def functions(repo: Path, folder: str = ".") -> list[Function]:
    """Listed by Universal Ctags, so that what clonegate fails to see still counts against it."""
    options = ["--languages=C,Java", "--map-C=+.h", "--kinds-C=f", "--kinds-Java=m", "--fields=+ne"]
    command = ["ctags", "--recurse", "--output-format=json", *options, folder]
    tags = map(json.loads, subprocess.run(command, cwd=repo, check=True, capture_output=True).stdout.splitlines())
    return sorted({Function(tag["path"], tag["line"], tag["end"], tag["name"]) for tag in tags if "end" in tag})


def with_new_tests(repo: Path, edited: list[Function]) -> dict[str, str]:
    """The files in which the first `if` of each of these functions tests one thing more."""
    files: dict[str, list[str]] = {}
    for function in edited:
        if function.path not in files:
            files[function.path] = (repo / function.path).read_text("latin-1").split("\n")
        span = slice(function.first - 1, function.last)
        files[function.path][span] = TEST.sub(r"\1limit > 0 && ", "\n".join(files[function.path][span]), 1).split("\n")
    return {path: "\n".join(lines) for path, lines in files.items()}


def testing_functions(repo: Path, seed: int, folder: str = ".") -> Iterator[Function]:
    """Functions of ten lines or more that have an `if`, in a random order."""
    long = [function for function in functions(repo, folder) if function.last - function.first >= 9]
    random.Random(seed).shuffle(long)
    return (function for function in long if TEST.search(function.text(repo)))

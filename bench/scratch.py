"""What the benchmarks share: a throwaway repository that holds the sources of a real tree."""

import argparse
import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

EXTENSIONS = {".c", ".h", ".java"}


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("trees", type=Path, nargs="+", help="folders of source, or clones (their HEAD is used)")
    built = Path(__file__).parents[1] / "target/release/clonegate"
    parser.add_argument("--tool", type=lambda path: Path(path).resolve(), default=built, help="the binary to measure")
    parser.add_argument("--seed", type=int, default=1)
    return parser


def git(repo: Path, *words: str | Path) -> str:
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"]
    return subprocess.run(["git", "-C", repo, *identity, *words], check=True, capture_output=True, text=True).stdout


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
    commit(repo, ".")
    git(repo, "gc", "--quiet")


@dataclass(frozen=True, order=True)
class Function:
    path: str
    first: int
    last: int
    name: str

    def text(self, repo: Path) -> str:
        return "\n".join((repo / self.path).read_text("latin-1").split("\n")[self.first - 1 : self.last])


def functions(repo: Path) -> list[Function]:
    """Listed by Universal Ctags, so that what clonegate fails to see still counts against it."""
    options = ["--languages=C,Java", "--map-C=+.h", "--kinds-C=f", "--kinds-Java=m", "--fields=+ne"]
    command = ["ctags", "--recurse", "--output-format=json", *options, "."]
    tags = map(json.loads, subprocess.run(command, cwd=repo, check=True, capture_output=True).stdout.splitlines())
    return sorted({Function(tag["path"], tag["line"], tag["end"], tag["name"]) for tag in tags if "end" in tag})

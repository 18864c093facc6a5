"""Source files and small fixes, read from git repositories."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

LANGUAGES = {".c": "c", ".java": "java"}
LARGEST_FILE = 400_000
MOST_FILES_IN_A_FIX = 3
MOST_CHANGED_BYTES = 240

NOT_THE_PRODUCT = re.compile(r"(?i)(^|/)(\w*tests?\w*|generated|third.?party|vendor|deps|external|contrib)/")
COPYLEFT = re.compile(rb"GNU\s+(\w+\s+)?General\s+Public|\bL?GPL\b")
SAYS_FIX = re.compile(
    r"(?i)\b(fix|bug|wrong|incorrect|correct|crash|npe\b|leak|overflow|regression|off.by|broken|fail|avoid|prevent"
    r"|mistake|invalid|missing|handle|should|instead|past[eo])|[A-Z]{2,}-\d+"
)
SAYS_TIDYING = re.compile(
    r"(?i)javadoc|\bdocs?\b|comment|spelling|warning|style|polish|clean.?up|refactor|renam|whitespace|formatting|indent"
    r"|deprecat|unused|sonar|findbugs|spotbugs|lgtm|simplif|compil|\bbuild\b|\blog(s|ging)?\b|message|revert|upgrade"
)


@dataclass(frozen=True)
class Source:
    path: str
    language: str
    text: str


@dataclass(frozen=True)
class Fix:
    language: str
    buggy: str
    """The blob before the commit."""
    fixed: str
    says_fix: bool


class Repository:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._reader = subprocess.Popen(
            ["git", "-C", path, "cat-file", "--batch"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def __enter__(self) -> "Repository":
        return self

    def __exit__(self, *_: object) -> None:
        self._reader.communicate()

    def read(self, blob: str) -> bytes:
        """Empty for a blob that the clone lacks."""
        assert self._reader.stdin and self._reader.stdout
        self._reader.stdin.write(f"{blob}\n".encode())
        self._reader.stdin.flush()
        header = self._reader.stdout.readline().split()
        return self._reader.stdout.read(int(header[2]) + 1)[:-1] if len(header) == 3 else b""

    def files(self, commit: str) -> dict[str, str]:
        """The blob of each source file that is the project's own product."""
        entries = (entry.split("\t", 1) for entry in self._git("ls-tree", "-r", "-z", commit).split("\0")[:-1])
        return {path: description.split()[2] for description, path in entries if language_of(path)}

    def first_parents(self, commit: str, count: int) -> list[str]:
        return self._git("rev-list", "--first-parent", f"--max-count={count}", commit).split()

    def source(self, path: str, blob: str) -> Source | None:
        """`None` if it may not be learned from."""
        language, text = language_of(path), self.read(blob)
        return Source(path, language, text.decode(errors="replace")) if language and may_be_learned(text) else None

    def sources(self) -> Iterator[Source]:
        """HEAD's files that may be learned from."""
        return filter(None, (self.source(path, blob) for path, blob in self.files("HEAD").items()))

    def fixes(self, commits: int) -> Iterator[Fix]:
        """The small edits among the last commits, except those whose subject says that they only tidy."""
        edits = list(self._edits(commits))
        blobs = "".join(f"{edit.buggy}\n{edit.fixed}\n" for edit in edits)
        sizes = self._git("cat-file", "--batch-check=%(objectsize)", stdin=blobs).splitlines()
        for edit, before, after in zip(edits, sizes[0::2], sizes[1::2], strict=True):
            if before.isdigit() and after.isdigit() and abs(int(before) - int(after)) <= MOST_CHANGED_BYTES:
                yield edit

    def _edits(self, commits: int) -> Iterator[Fix]:
        log = self._git("log", f"-{commits}", "--no-merges", "--no-renames", "--raw", "--no-abbrev", "--format=%x00%s")
        for commit in log.split("\0")[1:]:
            subject, *lines = commit.split("\n")
            changes = [line.split(None, 5) for line in lines if line.startswith(":")]
            sources = [(language, change) for change in changes if (language := language_of(change[5]))]
            says_fix = bool(SAYS_FIX.search(subject))
            if len(sources) <= (MOST_FILES_IN_A_FIX if says_fix else 1) and not SAYS_TIDYING.search(subject):
                yield from (Fix(language, c[2], c[3], says_fix) for language, c in sources if c[4] == "M")

    def _git(self, *words: str, stdin: str = "") -> str:
        command = ["git", "-C", str(self.path), *words]
        return subprocess.run(command, input=stdin.encode(), stdout=subprocess.PIPE, check=True).stdout.decode(
            errors="replace"
        )


def language_of(path: str) -> str | None:
    return None if NOT_THE_PRODUCT.search(path) else LANGUAGES.get(path[path.rfind(".") :])


def may_be_learned(text: bytes) -> bool:
    """A permissively licensed project may still hold a few files under the GPL."""
    return 0 < len(text) <= LARGEST_FILE and not COPYLEFT.search(text, 0, 3000)

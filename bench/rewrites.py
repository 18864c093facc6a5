#!/usr/bin/env python3
"""Lists the type-4 findings of real repositories for a reader to judge. A change adds half of a tree's files."""

import json
import subprocess
import tempfile
import zlib
from pathlib import Path

import data_sets
import scratch
from data_sets import Record


def main() -> None:
    parser = data_sets.argument_parser(__doc__)
    parser.add_argument("clones", type=Path, nargs="+", help="their HEAD is used, without its tests")
    parser.add_argument("--dump", type=Path, help="also append every type-4 finding, notes too, as JSON Lines")
    args = parser.parse_args()

    for clone in args.clones:
        with tempfile.TemporaryDirectory() as folder:
            report = check(args.tool, clone.resolve(), Path(folder))
        found = [finding | {"clone": str(clone)} for finding in report["findings"] if finding["clone_type"] == 4]
        posted = [finding for finding in found if finding["level"] != "note"]
        print(
            f"##### {clone}: {len(posted)} warnings for {report['stats']['functions_scored']} new functions", flush=True
        )
        for finding in posted:
            print(f"===== {finding['id']} {finding['message']}")
            for place in [finding["location"], finding["related"][0]]:
                print(scratch.excerpt(clone, "HEAD", place))
        if args.dump:
            with args.dump.open("a") as dump:
                dump.writelines(json.dumps(finding) + "\n" for finding in found)


def check(tool: Path, clone: Path, repo: Path) -> Record:
    scratch.git(repo, "clone", "--quiet", "--bare", "--shared", clone, ".")
    entries = [entry for entry in scratch.git(repo, "ls-tree", "-rz", "HEAD").split("\0") if entry]
    sources = [entry for entry in entries if Path(entry).suffix in scratch.EXTENSIONS and "test" not in entry.lower()]
    commits: list[str] = []
    for files in [[entry for entry in sources if zlib.crc32(entry.split("\t")[1].encode()) % 2], sources]:
        subprocess.run(
            ["git", "-C", repo, "update-index", "-z", "--index-info"],
            input="\0".join([*files, ""]),
            text=True,
            check=True,
        )
        tree = scratch.git(repo, "write-tree", "--missing-ok").strip()
        commits.append(scratch.git(repo, "commit-tree", tree, "-m", "Add", *(f"-p{it}" for it in commits)).strip())
    words = ["check", "--repo", str(repo), "--base", commits[0], "--head", commits[1], "--format", "json"]
    (repo / "only.yml").write_text("rules: {missed-fix: off, copied-bug: off, paste-slip: off}")
    words += ["--config", str(repo / "only.yml")]
    report: Record = json.loads(subprocess.run([tool, *words], stdout=subprocess.PIPE).stdout)
    return report


if __name__ == "__main__":
    main()

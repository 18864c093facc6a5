#!/usr/bin/env python3
"""How well `search --like` ranks: MAP@R on POJ-104, and how often a true partner comes first among JDK methods."""

import random
import re
import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean
from typing import Any

import data_sets
import scratch
from data_sets import Record

DISTRACTORS = 20_000
MIN_DISTRACTOR_TOKENS = 30
PARTNER_ANSWERS = 10
DIRECT_SAMPLE = 5
"""The ranking by the query alone is measured on one query in so many."""


def main() -> None:
    parser = data_sets.argument_parser(__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--jdk", type=Path, help="the JDK's sources; without it only POJ-104 is measured")
    parser.add_argument("--sets", nargs="*", default=["semanticclonebench-java", "femp"])
    parser.add_argument("--split", choices=["dev", "test", "none"], default="test", help="of POJ-104")
    parser.add_argument("--every", type=int, default=1, help="ask only every so manyth query")
    parser.add_argument("--model", type=lambda path: Path(path).resolve())
    args = parser.parse_args()

    def ranks(repo: Path, queries: list[str], top: int, *flags: str) -> list[Any]:
        model = ["--model", args.model] if args.model else []
        return data_sets.answers(args.tool, ["measure", *model, "ranks", f"--top={top}", *flags], queries, repo)

    programs = [record for record in data_sets.records(args.data / "poj104") if record["split"] == args.split]
    for title, chosen in {"all": programs, "C alone": [one for one in programs if not one["cpp"]]}.items():
        if not chosen:
            continue
        with tempfile.TemporaryDirectory() as folder:
            queries = repository_of_programs(args.tool, Path(folder), chosen)
            sizes = Counter(record["group"] for record in chosen)
            # A program's other functions take up answers too.
            top = 2 * max(sizes.values())
            for way, flags in {"": [], ", by the query alone": ["--direct"]}.items():
                asked = range(0, len(chosen), args.every * (DIRECT_SAMPLE if flags else 1))
                found = iter(ranks(Path(folder), [queries[at] for at in asked if queries[at]], top, *flags))
                scores = [precision(chosen, at, next(found), sizes) if queries[at] else 0 for at in asked]
                print(f"POJ-104, {title}{way}: MAP@R {100 * mean(scores):.1f} ({len(scores)} queries)", flush=True)

    for name in args.sets if args.jdk else []:
        with tempfile.TemporaryDirectory() as folder:
            queries, partners, is_distractor = repository_of_partners(
                args.tool, Path(folder), args.data / name, args.jdk
            )
            asked = range(0, len(queries), args.every)
            found = iter(ranks(Path(folder), [queries[at] for at in asked if queries[at]], PARTNER_ANSWERS))
            rivals = ([file for file, _ in next(found)] if queries[at] else [] for at in asked)
            firsts = [
                [file for file in files if file == partners[at] or is_distractor[file]][:1] == [partners[at]]
                for at, files in zip(asked, rivals, strict=True)
            ]
            print(f"{name}: partner first for {100 * mean(firsts):.1f}% of {len(firsts)} pairs", flush=True)


def commit(repo: Path, *paths: str) -> None:
    scratch.git(repo, "init", "--quiet")
    scratch.commit(repo, *paths)


def target(path: str, functions: list[Record]) -> str:
    """A program is asked for by the function that, with its helpers, is the largest."""
    largest = max(functions, key=lambda one: one["tokens"] + one["helper_tokens"], default=None)
    if largest is None:
        return ""
    is_named_once = [one["name"] for one in functions].count(largest["name"]) == 1
    return f"{path}:{largest['name'] if is_named_once else largest['line']}"


def repository_of_programs(tool: Path, repo: Path, programs: list[Record]) -> list[str]:
    """Ties go by path, so the programs are shuffled, in place."""
    random.Random(1).shuffle(programs)
    paths = [data_sets.write(repo, f"{at:05}", program) for at, program in enumerate(programs)]
    commit(repo, ".")
    return [target(*pair) for pair in zip(paths, data_sets.outlines(tool, programs), strict=True)]


def precision(programs: list[Record], query: int, found: list[list[int]], sizes: Counter[str]) -> float:
    """Average precision over the first R programs, where R others solve the query's problem."""
    group = programs[query]["group"]
    others = [file for file in dict.fromkeys(file for file, _ in found) if file != query][: sizes[group] - 1]
    ranks = [rank for rank, file in enumerate(others, 1) if programs[file]["group"] == group]
    return sum(count / rank for count, rank in enumerate(ranks, 1)) / (sizes[group] - 1)


def repository_of_partners(
    tool: Path, repo: Path, data_set: Path, jdk: Path
) -> tuple[list[str], list[int], list[bool]]:
    """The repository has whole JDK files and every pair's second function. The first functions stay outside it.

    Other pairs' functions may be true answers too, so they count neither for a query nor against it.
    """
    files = sorted(jdk.rglob("*.java"))
    random.Random(1).shuffle(files)
    sources = [{"lang": "java", "code": file.read_text(errors="replace")} for file in files]
    methods, distractors = 0, 0
    while methods < DISTRACTORS:
        for outline in data_sets.outlines(tool, sources[distractors : distractors + 10]):
            methods += sum(function["tokens"] >= MIN_DISTRACTOR_TOKENS for function in outline)
            data_sets.write(repo, f"a/{distractors:05}", sources[distractors])
            distractors += 1
        if distractors == len(sources):
            break
    print(f"{methods} JDK methods of {MIN_DISTRACTOR_TOKENS} tokens or more, and their files' smaller ones")

    functions = {record["id"]: record for record in data_sets.records(data_set)}
    pairs = [
        (functions[pair["a"]], functions[pair["b"]]) for pair in data_sets.records(data_set, "pairs") if pair["label"]
    ]
    seconds = {code: at for at, code in enumerate(dict.fromkeys(second["code"] for _, second in pairs))}
    for _, second in pairs:
        data_sets.write(repo, f"b/{seconds[second['code']]:05}", unnamed(second, "q"))
    firsts = [unnamed(first, "p") for first, _ in pairs]
    paths = [data_sets.write(repo, f"queries/{at}", first) for at, first in enumerate(firsts)]
    commit(repo, "a", "b")
    queries = [target(*pair) for pair in zip(paths, data_sets.outlines(tool, firsts), strict=True)]
    partners = [distractors + seconds[second["code"]] for _, second in pairs]
    return queries, partners, [True] * distractors + [False] * len(seconds)


def unnamed(function: Record, letter: str) -> Record:
    """FEMP calls every method `method`, which would give the partner away. One letter is no word to the model."""
    return function | {"code": re.sub(r"\bmethod(?=\s*\()", letter, function["code"])}


if __name__ == "__main__":
    main()

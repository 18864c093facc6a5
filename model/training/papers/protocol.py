"""The papers' protocols: which pairs train, choose and test. Each also has pairs from problems that it never sees."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .. import corpus
from ..corpus import Integers, Record
from .programs import Programs

UNKNOWN = -1
HELD_OUT_PAIRS = 10_000


@dataclass
class Protocol:
    records: list[Record]
    programs: Programs
    seen: Integers
    """The programs that training may read."""
    labels: np.typing.NDArray[np.int8]
    """For each two programs: 1 for clones, 0 for others, and `UNKNOWN` where training must not learn it."""
    pairs: dict[str, Integers]
    """For `dev`, `test` and `unseen`, rows of two programs and their label."""
    is_balanced: bool
    batch: int


def of_problems(
    tool: Path, seen: list[Record], unseen: list[Record], is_balanced: bool, batch: int, random: np.random.Generator
) -> Protocol:
    """Two programs are clones if they solve one problem. As in the papers, pairs are held out, and programs are not."""
    records = seen + unseen
    programs = Programs(tool, records)
    groups = np.unique([record["group"] for record in records], return_inverse=True)[1]
    usable = np.flatnonzero([program is not None for program in programs.all])
    known, others = usable[usable < len(seen)], usable[usable >= len(seen)]
    held_out = drawn(known, groups, 2 * HELD_OUT_PAIRS, is_balanced, random)
    labels = (groups[: len(seen), None] == groups[: len(seen)]).astype(np.int8)
    labels[held_out[:, 0], held_out[:, 1]] = labels[held_out[:, 1], held_out[:, 0]] = UNKNOWN
    dev, test = np.array_split(held_out, 2)
    pairs = {"dev": dev, "test": test, "unseen": drawn(others, groups, HELD_OUT_PAIRS, is_balanced, random)}
    return Protocol(records, programs, known, labels, pairs, is_balanced, batch)


def drawn(among: Integers, groups: Integers, count: int, is_balanced: bool, random: np.random.Generator) -> Integers:
    """Distinct pairs, drawn evenly: from all of them, or half from the clones and half from the others."""
    first, second = (among[side] for side in np.triu_indices(len(among), 1))
    is_clone = groups[first] == groups[second]
    pools = [np.flatnonzero(is_clone), np.flatnonzero(~is_clone)] if is_balanced else [np.arange(len(first))]
    share = min(count // len(pools), *(len(pool) // 2 for pool in pools))
    chosen = random.permutation(np.concatenate([random.choice(pool, share, replace=False) for pool in pools]))
    return np.stack([first[chosen], second[chosen], is_clone[chosen]], axis=1)


def poj(data: Path, *spans: range, each: int) -> list[list[Record]]:
    by_problem: dict[int, list[Record]] = {}
    for record in corpus.records(data / "poj104"):
        by_problem.setdefault(int(record["group"]), []).append(record)
    return [[record for problem in span for record in by_problem[problem][:each]] for span in spans]


def answers(data: Path) -> list[Record]:
    """Java for questions that neither Code Jam nor BigCloneBench was built from."""
    distinct = {record["code"]: record for record in corpus.records(data / "semanticclonebench-java")}
    return [record | {"group": f"question {record['group']}"} for record in distinct.values()]


def ojclone_15(tool: Path, data: Path, random: np.random.Generator) -> Protocol:
    seen, unseen = poj(data, range(1, 16), range(81, 96), each=500)
    return of_problems(tool, seen, unseen, False, 64, random)


def ojclone_35(tool: Path, data: Path, random: np.random.Generator) -> Protocol:
    seen, unseen = poj(data, range(1, 36), range(81, 105), each=100)
    return of_problems(tool, seen, unseen, True, 256, random)


def code_jam(tool: Path, data: Path, random: np.random.Generator) -> Protocol:
    protocol = of_problems(tool, corpus.records(data / "gcj"), answers(data), False, 48, random)
    protocol.pairs["unseen"] = unseen_answers(protocol.records, protocol.programs, random)
    return protocol


def unseen_answers(records: list[Record], programs: Programs, random: np.random.Generator) -> Integers:
    names = [str(record.get("group")) for record in records]
    among = [at for at, name in enumerate(names) if name.startswith("question") and programs.all[at]]
    return drawn(np.array(among), np.unique(names, return_inverse=True)[1], HELD_OUT_PAIRS, True, random)


def big_clone_bench(tool: Path, data: Path, random: np.random.Generator) -> Protocol:
    """Only listed pairs have labels. They are split 8:1:1."""
    methods = corpus.records(data / "bcb-codexglue")
    records = methods + answers(data)
    programs = Programs(tool, records)
    numbers = {record["id"]: at for at, record in enumerate(methods) if programs.all[at]}
    listed = corpus.records(data / "bcb-codexglue", "pairs")
    rows = {
        (*sorted([numbers[p["a"]], numbers[p["b"]]]),): p["label"] for p in listed if {p["a"], p["b"]} <= numbers.keys()
    }
    pairs = random.permutation(np.array([(*pair, label) for pair, label in rows.items()]))
    training, dev, test = np.split(pairs, [len(pairs) * 8 // 10, len(pairs) * 9 // 10])
    labels = np.full((len(methods), len(methods)), UNKNOWN, dtype=np.int8)
    labels[training[:, 0], training[:, 1]] = labels[training[:, 1], training[:, 0]] = training[:, 2]
    held_out = {"dev": dev, "test": test, "unseen": unseen_answers(records, programs, random)}
    return Protocol(records, programs, np.unique(training[:, :2]), labels, held_out, False, 128)


PROTOCOLS: dict[str, Callable[[Path, Path, np.random.Generator], Protocol]] = {
    "ojclone-15": ojclone_15,
    "ojclone-35": ojclone_35,
    "code-jam": code_jam,
    "big-clone-bench": big_clone_bench,
}

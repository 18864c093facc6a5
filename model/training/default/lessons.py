"""Batches in which some examples belong together, and all the others do not."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from enum import Enum

import numpy as np

from .sources import Example

COMMON_NAME = 40
"""A name that more functions have, such as `run`, says little of what they do."""
PROBLEM_PARTS = {"poj104": (64, 3), "gcj": (6, 2), "codeflaws": (48, 2)}
"""For each data set, how many problems a batch has, and how many solutions of each."""


class View(Enum):
    BODY = 0
    NAME = 1
    WHOLE = 2


@dataclass
class Batch:
    views: list[tuple[int, View]]
    groups: list[int]


def grouped(examples: list[Example], among: Iterable[int], key: Callable[[Example], Hashable]) -> list[list[int]]:
    groups = defaultdict(list)
    for at in among:
        groups[key(examples[at])].append(at)
    return [group for group in groups.values() if len(group) > 1]


class Lessons:
    def __init__(self, examples: list[Example], random: np.random.Generator) -> None:
        self.examples, self.random = examples, random
        solved = [at for at, one in enumerate(examples) if one.problem and one.split == "train"]
        self.problems = defaultdict(list)
        for group in grouped(examples, solved, lambda one: one.problem):
            self.problems[examples[group[0]].origin].append(group)

        real = [at for at, one in enumerate(examples) if not one.problem]
        self.present = [at for at in real if examples[at].version == "head"]
        self.learned = [at for at in self.present if not is_held_out(examples[at])]
        self.siblings = {at: file for file in grouped(examples, self.learned, place) for at in file}
        self.namesakes = self.of_one_name(self.learned)
        self.held_out_namesakes = self.of_one_name([at for at in self.present if is_held_out(examples[at])])
        self.versions = [
            group
            for group in grouped(examples, real, lambda one: (place(one), one.scope, one.name))
            if len({examples[at].version for at in group}) == len(group)
            and not is_held_out(examples[group[0]])
            and not np.array_equal(examples[group[0]].traits, examples[group[1]].traits)
        ]

    def typical(self) -> list[Example]:
        """What rarity is measured on. Contest code counts half, since there is far more of it here than at work."""
        solved = [one for one in self.examples if one.problem and one.split == "train"]
        return solved[::2] + [self.examples[at] for at in self.present]

    def of_one_name(self, among: list[int]) -> list[list[list[int]]]:
        """Functions of one name mostly do one job where they were written apart: in two repositories, or as two
        classes of one file. Each name has a list of functions for each such author.
        """
        found = []
        for group in grouped(self.examples, among, lambda one: plain_name(one)):
            authors = defaultdict(list)
            is_one_file = len({place(self.examples[at]) for at in group}) == 1
            for at in group:
                authors[self.examples[at].scope if is_one_file else self.examples[at].origin].append(at)
            if len(authors) > 1 and len(group) <= COMMON_NAME:
                found.append(list(authors.values()))
        return found

    def pick(self, items: list[int], count: int) -> list[int]:
        return [items[at] for at in self.random.choice(len(items), min(count, len(items)), replace=False)]

    def some(self, size: int, count: int) -> list[int]:
        return [int(at) for at in self.random.choice(size, min(count, size), replace=False)]

    def contests(self) -> Batch:
        groups = []
        for origin, problems in self.problems.items():
            count, each = PROBLEM_PARTS[origin]
            groups += [self.pick(problems[at], each) for at in self.some(len(problems), count)]
        return batch([[(at, View.BODY) for at in group] for group in groups])

    def repositories(self) -> Batch:
        """Namesakes with their names hidden, and versions of one function. The hard negatives are from their files."""
        pairs = [self.two_authors(self.namesakes[at]) for at in self.some(len(self.namesakes), 96)]
        pairs += [self.pick(self.versions[at], 2) for at in self.some(len(self.versions), 24)]
        names = {plain_name(self.examples[pair[0]]) for pair in pairs}
        others = [self.pick(self.siblings[pair[0]], 1) for pair in pairs if pair[0] in self.siblings]
        others = [other for other in others if plain_name(self.examples[other[0]]) not in names]
        return batch([[(at, View.BODY) for at in group] for group in pairs + others])

    def two_authors(self, authors: list[list[int]]) -> list[int]:
        return [self.pick(authors[at], 1)[0] for at in self.some(len(authors), 2)]

    def names(self) -> Batch:
        """A body and its own name, which teaches that different code can do what the same words say."""
        chosen = {plain_name(self.examples[at]): at for at in self.pick(self.learned, 384)}
        return batch([[(at, View.BODY), (at, View.NAME)] for at in chosen.values()])


def batch(groups: list[list[tuple[int, View]]]) -> Batch:
    return Batch([view for group in groups for view in group], [at for at, group in enumerate(groups) for _ in group])


def place(example: Example) -> tuple[str, str]:
    return example.origin, example.file


def plain_name(example: Example) -> str:
    return example.name.lower().replace("_", "")


def is_held_out(example: Example) -> bool:
    return zlib.crc32(plain_name(example).encode()) % 5 == 0

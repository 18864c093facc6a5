"""Programs as statement trees and graphs, and their padded tensors."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from .. import corpus
from ..corpus import Integers, Record, Vocabulary

EDGES = ["control_edges", "data_edges", "control_dependences", "data_dependences"]
FLOW_LABELS = 3
MAX_TREE_NODES = 32


@dataclass
class Program:
    trees: Integers
    """For each statement, its row in the table of distinct trees."""
    symbols: Integers
    flow_labels: Integers
    edges: dict[str, Integers]


class Programs:
    """Most statement trees recur, so each distinct one is kept, and encoded, once."""

    def __init__(self, tool: Path, records: list[Record]) -> None:
        numbers: dict[tuple[tuple[int, ...], tuple[int, ...]], int] = {}
        self.all: list[Program | None] = []
        for line in corpus.features(tool, records, "--kind", "statements"):
            if not (found := line["statements"]):
                self.all.append(None)
                continue
            symbols, ends, bounds = found["tree_symbols"], found["tree_ends"], np.cumsum([0, *found["tree_sizes"]])
            trees = [(tuple(symbols[a:b]), tuple(ends[a:b])) for a, b in zip(bounds, bounds[1:], strict=False)]
            rows = np.array([numbers.setdefault(tree, len(numbers)) for tree in trees])
            edges = {name: np.array(found[name], dtype=np.int64).reshape(-1, 2) for name in EDGES}
            labels = np.array(found["flow_labels"]).reshape(-1, FLOW_LABELS)
            self.all.append(Program(rows, np.array(symbols), labels, edges))
        self.tree_symbols, self.tree_ends = np.zeros((2, len(numbers), MAX_TREE_NODES), dtype=np.int64)
        for row, (symbols, ends) in enumerate(numbers):
            self.tree_symbols[row, : len(symbols)], self.tree_ends[row, : len(ends)] = symbols, ends
        self.tree_sizes: Integers = (self.tree_symbols != 0).sum(1)

    def __getitem__(self, at: int) -> Program:
        program = self.all[at]
        assert program is not None, "a text without a function is in no pair"
        return program


def padded(programs: list[Program], name: str, vocabulary: Vocabulary) -> Tensor:
    """The input of this name, as the binary builds it."""
    length = max(len(program.trees) for program in programs)
    if name == "flow_labels":
        labels = [torch.from_numpy(vocabulary.rows(program.flow_labels)) for program in programs]
        return torch.nn.utils.rnn.pad_sequence(labels, batch_first=True)
    edges = np.zeros((len(programs), length, length), dtype=np.float32)
    for matrix, program in zip(edges, programs, strict=True):
        matrix[tuple(program.edges[name].T)] = 1
    return torch.from_numpy(edges)

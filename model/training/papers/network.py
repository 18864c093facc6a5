"""What the three networks share: a table of symbols, three steps from trees to a pair's score, and the export."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from .. import export
from ..corpus import Integers, Vocabulary
from .programs import EDGES, FLOW_LABELS, MAX_TREE_NODES, Programs, padded

FAR_BELOW = -1e4
"""Added to what a softmax or a maximum must ignore."""

PROGRAMS_PADDED_TOGETHER = 16
TREE_SIZES = [0, 4, 8, 12, 20, MAX_TREE_NODES]


class Network(nn.Module):
    reads_tree_ends = False
    focus = 0.0
    """The gamma of the focal loss. With 0 it is plain cross-entropy."""
    learning_rate = 3e-3
    optimizer: type[torch.optim.Adam | torch.optim.Adamax] = torch.optim.Adam

    def __init__(self, vocabulary: Vocabulary, width: int, dimensions: int, graph_inputs: list[str]) -> None:
        super().__init__()
        self.vocabulary, self.dimensions, self.graph_inputs = vocabulary, dimensions, graph_inputs
        self.symbols = nn.Embedding(len(vocabulary), width, padding_idx=0)

    def read_trees(self, symbols: Tensor, ends: Tensor) -> Tensor:
        """From [..., nodes] to [..., width]."""
        raise NotImplementedError

    def read_program(self, trees: Tensor, present: Tensor, graph: list[Tensor]) -> Tensor:
        """From [programs, statements, width] to [programs, dimensions]. `present` is 0 at padding, else 1."""
        raise NotImplementedError

    def read_pair(self, left: Tensor, right: Tensor) -> Tensor:
        """The logit that each two vectors are clones."""
        raise NotImplementedError

    def score(self, left: Tensor, right: Tensor) -> Tensor:
        """The same whichever comes first."""
        return torch.sigmoid((self.read_pair(left, right) + self.read_pair(right, left)) / 2)

    def forward(self, left: Tensor, right: Tensor, symbols: Tensor, *others: Tensor) -> tuple[Tensor, Tensor]:
        """Takes the padded tensors that the binary builds."""
        ends, *graph = others if self.reads_tree_ends else (symbols, *others)
        present = symbols.float().amax(2).clamp(max=1)
        return self.read_program(self.read_trees(symbols, ends), present, graph), self.score(left, right)

    def embed(self, programs: Programs, chosen: Integers) -> Tensor:
        """Gives the vectors of `forward`, with far less padding."""
        used = np.unique(np.concatenate([programs[at].trees for at in chosen]))
        used = used[np.argsort(programs.tree_sizes[used], kind="stable")]
        bounds = np.searchsorted(programs.tree_sizes[used], TREE_SIZES, side="right")
        parts = []
        for start, end, size in zip(bounds, bounds[1:], TREE_SIZES[1:], strict=False):
            symbols = self.vocabulary.rows(programs.tree_symbols[used[start:end], :size])
            ends = programs.tree_ends[used[start:end], :size]
            parts.append(self.read_trees(torch.from_numpy(symbols), torch.from_numpy(ends)))
        trees = torch.cat(parts)
        position = np.zeros(len(programs.tree_sizes), dtype=np.int64)
        position[used] = np.arange(1, len(used) + 1)

        order = np.argsort([len(programs[at].trees) for at in chosen])
        vectors = []
        for part in np.array_split(chosen[order], -(-len(chosen) // PROGRAMS_PADDED_TOGETHER)):
            alike = [programs[at] for at in part]
            rows = nn.utils.rnn.pad_sequence([torch.from_numpy(position[one.trees]) for one in alike], batch_first=True)
            graph = [padded(alike, name, self.vocabulary) for name in self.graph_inputs]
            statements = nn.functional.embedding((rows - 1).clamp(min=0), trees)
            vectors.append(self.read_program(statements, (rows > 0).float(), graph))
        return torch.cat(vectors)[np.argsort(order)]

    def export(self, path: Path, threshold: float) -> None:
        names = ["tree_symbols", *["tree_ends"] * self.reads_tree_ends, *self.graph_inputs]
        inputs = {side: torch.zeros(4, self.dimensions) for side in ["left", "right"]}
        axes = {side: ["pairs"] for side in inputs}
        for name in names:
            last = {"flow_labels": FLOW_LABELS}.get(name, 6 if name in EDGES else 5)
            inputs[name] = torch.ones(2, 6, last, dtype=torch.float32 if name in EDGES else torch.int32)
            axes[name] = ["functions", "statements", *{5: ["nodes"], 6: ["statements"]}.get(last, [])]
        model = export.trace(self, inputs, axes | {"vector": ["functions"], "score": ["pairs"]})
        manifest = {"inputs": names, "dimensions": self.dimensions, "pair_head": {"threshold": threshold}}
        export.save(model, manifest | {"vocabulary": self.vocabulary.manifest()}, path)


def presence(symbols: Tensor) -> Tensor:
    """[..., 1]: 0 at padding, else 1."""
    return symbols.float().clamp(max=1).unsqueeze(-1)


def hidden(present: Tensor) -> Tensor:
    return (1 - present) * FAR_BELOW

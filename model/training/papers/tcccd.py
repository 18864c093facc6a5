"""TCCCD (Ben, Yang, Zhang and Zhao): statement trees, read by a Transformer and a gated convolution side by side."""

import torch
from torch import Tensor, nn

from ..corpus import Vocabulary
from .network import Network, hidden, presence

HEADS = 8


class Tcccd(Network):
    reads_tree_ends = True
    learning_rate = 6e-3
    optimizer = torch.optim.Adamax

    def __init__(self, vocabulary: Vocabulary, branches: str = "both", width: int = 64, layers: int = 2) -> None:
        kinds = BRANCHES[branches]
        super().__init__(vocabulary, width, len(kinds) * width, [])
        self.node = nn.Linear(width, width)
        self.layers = nn.ModuleList(nn.ModuleList(kind(width) for kind in kinds) for _ in range(layers))
        self.between = nn.ModuleList(nn.Linear(self.dimensions, width) for _ in range(layers - 1))
        self.verdict = nn.Linear(self.dimensions, 1)
        nn.init.constant_(self.verdict.weight, -4 / self.dimensions)
        # sin(x + pi/2) is cos(x).
        self.frequencies = nn.Buffer(10_000 ** (-(torch.arange(width) // 2 * 2) / width))
        self.phases = nn.Buffer(torch.arange(width) % 2 * torch.pi / 2)

    def read_trees(self, symbols: Tensor, ends: Tensor) -> Tensor:
        """A node's state is its own plus its children's, which is the sum over its subtree: a span of the preorder."""
        present = presence(symbols)
        positions = torch.ones_like(present).cumsum(-2)
        across = positions.transpose(-1, -2)
        within = (across - positions + 1).clamp(0, 1) * (ends.float().unsqueeze(-1) - across + 1).clamp(0, 1)
        states: Tensor = within @ self.node(self.symbols(symbols)) + hidden(present)
        return states.amax(-2)

    def read_program(self, trees: Tensor, present: Tensor, graph: list[Tensor]) -> Tensor:
        present = present.unsqueeze(2)
        states = (trees + torch.sin((present.cumsum(1) - 1) * self.frequencies + self.phases)) * present
        for branches, before in zip(self.layers, [nn.Identity(), *self.between], strict=True):
            shared = before(states) * present
            states = torch.cat([branch(shared, present) for branch in branches.children()], dim=2)
        return (states + hidden(present)).amax(1)

    def read_pair(self, left: Tensor, right: Tensor) -> Tensor:
        logits: Tensor = self.verdict((left - right).abs())
        return logits.squeeze(1)


class Attention(nn.Module):
    """One layer of a Transformer's encoder."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.head_width = width // HEADS
        self.projections = nn.ModuleList(nn.Linear(width, width) for _ in range(3))
        self.output = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))

    def forward(self, states: Tensor, present: Tensor) -> Tensor:
        shape = (states.shape[0], states.shape[1], HEADS, self.head_width)
        queries, keys, values = (project(states).reshape(shape).transpose(1, 2) for project in self.projections)
        scores = (queries / self.head_width**0.5) @ keys.transpose(2, 3) + hidden(present).transpose(1, 2).unsqueeze(1)
        states = self.norms[0](states + self.output((scores.softmax(3) @ values).transpose(1, 2).reshape(states.shape)))
        result: Tensor = self.norms[1](states + self.feed_forward(states))
        return result


class Convolution(nn.Module):
    """A convolution over three statements, a gated linear unit, a residual and a linear map."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.values, self.gates = (nn.Conv1d(width, width, kernel_size=3, padding=1) for _ in range(2))
        self.output = nn.Sequential(nn.Linear(width, width), nn.LayerNorm(width))

    def forward(self, states: Tensor, present: Tensor) -> Tensor:
        columns = states.transpose(1, 2)
        result: Tensor = self.output(states + (self.values(columns) * self.gates(columns).sigmoid()).transpose(1, 2))
        return result


BRANCHES: dict[str, list[type[Attention | Convolution]]] = {
    "both": [Attention, Convolution],
    "transformer": [Attention],
    "convolution": [Convolution],
}

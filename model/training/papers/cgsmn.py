"""ECFG-CGSMN (Application Research of Computers, 2025): attention over tokens and a graph, and a Siamese matcher."""

import torch
from torch import Tensor, nn

from ..corpus import Vocabulary
from .network import Network, hidden, presence

GRAPHS = {
    "ecfg": ["control_edges", "data_edges"],
    "cfg": ["control_edges"],
    "pdg": ["control_dependences", "data_dependences"],
}
TOKEN_HEADS = 4
GRAPH_HEADS = 16


class Cgsmn(Network):
    focus = 2.0
    learning_rate = 5e-3

    def __init__(self, vocabulary: Vocabulary, graph: str = "ecfg", width: int = 64) -> None:
        super().__init__(vocabulary, width, 2 * width, GRAPHS[graph])
        self.token_scores = nn.Linear(width, TOKEN_HEADS)
        self.node = nn.Linear(TOKEN_HEADS * width, width)
        self.attention = RelationalAttention(width, len(self.graph_inputs))
        self.pooling = EdgePooling(width, len(self.graph_inputs))
        self.importance = nn.Linear(self.dimensions, self.dimensions)
        self.norm = nn.LayerNorm(self.dimensions)
        self.directions = nn.ModuleList(TwoStepLstm(self.dimensions, width) for _ in range(2))
        self.verdict = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 1))

    def read_trees(self, symbols: Tensor, ends: Tensor) -> Tensor:
        tokens = self.symbols(symbols)
        weights = (self.token_scores(tokens) + hidden(presence(symbols))).transpose(-1, -2).softmax(-1)
        nodes: Tensor = self.node((weights @ tokens).flatten(-2))
        return nodes

    def read_program(self, trees: Tensor, present: Tensor, graph: list[Tensor]) -> Tensor:
        present = present.unsqueeze(2)
        positions = torch.ones_like(present).cumsum(1)
        loops = (1 - (positions - positions.transpose(1, 2)).abs()).clamp(min=0)
        # Each kind of edge is a relation in either direction, and a node's own is the last.
        relations = torch.stack([*graph, *(edges.transpose(1, 2) for edges in graph), loops], dim=3)
        nodes = self.attention(trees, relations)
        layers = torch.cat([nodes, self.pooling(nodes, relations)], dim=2)
        weights = (self.importance(layers) + hidden(present)).transpose(1, 2).softmax(2)
        vector: Tensor = self.norm((weights * layers.transpose(1, 2)).sum(2))
        return vector

    def read_pair(self, left: Tensor, right: Tensor) -> Tensor:
        forwards, backwards = self.directions
        logits: Tensor = self.verdict(torch.cat([forwards(left, right), backwards(right, left)], dim=1))
        return logits.squeeze(1)


class RelationalAttention(nn.Module):
    """Each node attends to its neighbours, by both their states and the kind of edge between them."""

    def __init__(self, width: int, kinds: int) -> None:
        super().__init__()
        self.values = nn.Linear(width, width)
        self.listener, self.speaker = (nn.Linear(width, GRAPH_HEADS) for _ in range(2))
        self.relation = nn.Parameter(torch.zeros(2 * kinds + 1, GRAPH_HEADS))
        self.relation_values = nn.Linear(2 * kinds + 1, width, bias=False)
        self.head_width = width // GRAPH_HEADS

    def forward(self, nodes: Tensor, relations: Tensor) -> Tensor:
        scores = self.listener(nodes).transpose(1, 2).unsqueeze(3) + self.speaker(nodes).transpose(1, 2).unsqueeze(2)
        scores = nn.functional.leaky_relu(scores + (relations @ self.relation).permute(0, 3, 1, 2), 0.2)
        weights = (scores + hidden(relations.amax(3)).unsqueeze(1)).softmax(3)
        values = self.values(nodes).reshape(nodes.shape[0], nodes.shape[1], GRAPH_HEADS, self.head_width)
        heard = (weights @ values.transpose(1, 2)).transpose(1, 2).reshape(nodes.shape)
        return nodes + nn.functional.elu(heard + self.relation_values(relations.amax(2)))


class EdgePooling(nn.Module):
    """Edge pooling contracts the best edges one after another, which a graph of tensors cannot do. Here each node
    merges with all its neighbours at once, each in proportion to its edge's score.
    """

    def __init__(self, width: int, kinds: int) -> None:
        super().__init__()
        self.source, self.target = (nn.Linear(width, 1) for _ in range(2))
        self.relation = nn.Linear(2 * kinds + 1, 1)
        self.output = nn.Linear(width, width)

    def forward(self, nodes: Tensor, relations: Tensor) -> Tensor:
        scores = self.source(nodes) + self.target(nodes).transpose(1, 2) + self.relation(relations).squeeze(3)
        return nn.functional.elu(self.output(nodes + (scores + hidden(relations.amax(3))).softmax(2) @ nodes))


class TwoStepLstm(nn.Module):
    """One direction of the matcher, written out, since its sequence is always one pair."""

    def __init__(self, dimensions: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.from_input, self.from_state = nn.Linear(dimensions, 4 * width), nn.Linear(width, 4 * width, bias=False)

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        enter, _, value, leave = self.from_input(first).split(self.width, dim=1)
        cell = enter.sigmoid() * value.tanh()
        gates = self.from_input(second) + self.from_state(leave.sigmoid() * cell.tanh())
        enter, keep, value, leave = gates.split(self.width, dim=1)
        state: Tensor = leave.sigmoid() * (keep.sigmoid() * cell + enter.sigmoid() * value.tanh()).tanh()
        return state

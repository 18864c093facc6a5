"""FCDetector (Fang et al., ISSTA 2020): a syntax vector and a graph vector of a functionality, and a classifier."""

import torch
from torch import Tensor, nn

from ..corpus import Vocabulary
from .network import Network, presence


class FcDetector(Network):
    """graph2vec learns one vector for each graph that it is trained on, so it cannot be exported. The graph's vector
    is here the mean of the vectors of the same Weisfeiler-Lehman labels that graph2vec reads.
    """

    learning_rate = 1e-2

    def __init__(self, vocabulary: Vocabulary, frozen: bool = False, width: int = 16) -> None:
        super().__init__(vocabulary, width, 2 * width, ["flow_labels"])
        self.symbols.weight.requires_grad = not frozen
        self.scale = nn.BatchNorm1d(self.dimensions)
        self.classifier = nn.Sequential(
            nn.Linear(2 * self.dimensions, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, 1)
        )

    def read_trees(self, symbols: Tensor, ends: Tensor) -> Tensor:
        """The sum of the symbols' vectors, then their count."""
        return torch.cat([self.symbols(symbols), presence(symbols)], dim=-1).sum(-2)

    def read_program(self, trees: Tensor, present: Tensor, graph: list[Tensor]) -> Tensor:
        sums = [(part * present.unsqueeze(2)).sum(1) for part in [trees, self.read_trees(graph[0], graph[0])]]
        width = self.symbols.embedding_dim
        return torch.cat([part[:, :width] / part[:, width:] for part in sums], dim=1)

    def read_pair(self, left: Tensor, right: Tensor) -> Tensor:
        logits: Tensor = self.classifier(torch.cat([self.scale(left), self.scale(right)], dim=1))
        return logits.squeeze(1)

"""The paper's model: a BiGRU with attention for each of a function's four parts, and one for the query."""

from pathlib import Path

import numpy as np
import torch
from onnx import TensorProto
from torch import Tensor, nn

from ..corpus import Vocabulary
from ..graph import Graph
from .corpus import FEATURES_VERSION

DIMENSIONS = 128
HIDDEN = 32
PARTS = {"name": 6, "returns": 2, "parameters": 8, "slice": 24}
"""How many terms of each are read."""
QUERY_TERMS = 20
FUNCTIONS_AT_ONCE = 64
"""The embedded engine runs a GRU only on batches of a fixed size."""
PADDING_LOGIT = -30.0


class Reader(nn.Module):
    """From word vectors of [terms, batch, dimensions] to one vector for each sequence."""

    def __init__(self) -> None:
        super().__init__()
        self.gru = nn.GRU(DIMENSIONS, HIDDEN, bidirectional=True)
        self.attention = nn.Linear(2 * HIDDEN, 1, bias=False)
        self.context = nn.Linear(2 * HIDDEN, DIMENSIONS, bias=False)
        nn.init.zeros_(self.context.weight)

    def forward(self, words: Tensor, padding: Tensor) -> Tensor:
        states, _ = self.gru(words)
        weights = (self.attention(states) + padding).softmax(0)
        # The words themselves are added, so a term that training never saw still finds itself.
        vector: Tensor = (weights * words).sum(0) + self.context((weights * states).sum(0))
        return vector

    def write(self, graph: Graph, name: str, terms: int, batch: int) -> str:
        words = graph.input(name, [terms, batch, DIMENSIONS])
        states = graph.recurrent(self.gru, words, batch)
        padding = graph.input(f"{name}_padding", [terms, batch, 1])
        weights = graph.node("Softmax", graph.node("Add", graph.linear(self.attention, states), padding), axis=0)
        pooled = [
            graph.node("ReduceSum", graph.node("Mul", weights, values), graph.integers(0), keepdims=0)
            for values in [words, states]
        ]
        return graph.node("Add", pooled[0], graph.linear(self.context, pooled[1]))


class Network(nn.Module):
    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.words = nn.Embedding(len(vocabulary), DIMENSIONS, padding_idx=0)
        self.parts = nn.ModuleList(Reader() for _ in PARTS)
        self.query = Reader()
        self.fusion = nn.Linear(len(PARTS) * DIMENSIONS, DIMENSIONS, bias=False)
        with torch.no_grad():
            self.words.weight *= 0.5
            self.fusion.weight.copy_(torch.cat([share * torch.eye(DIMENSIONS) for share in [0.5, 0.1, 0.3, 0.5]], 1))

    def embed_functions(self, rows: Tensor) -> Tensor:
        """`rows` is [functions, terms], with the parts side by side."""
        words, padding = (torch.split(values, list(PARTS.values())) for values in self._look_up(rows))
        parts = [reader(*inputs) for reader, *inputs in zip(self.parts, words, padding, strict=True)]
        return nn.functional.normalize(self.fusion(torch.cat(parts, 1)).tanh())

    def embed_queries(self, rows: Tensor) -> Tensor:
        return nn.functional.normalize(self.query(*self._look_up(rows)))

    def _look_up(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        return self.words(rows.T), (rows.T == 0).unsqueeze(2) * PADDING_LOGIT

    def export(self, folder: Path) -> None:
        """Three files, so that a search with a full cache never loads the readers of code."""
        graph = Graph()
        found, step = graph.look_up(self.words.weight, graph.input("rows", ["terms"], TensorProto.INT32))
        graph.node("Mul", found, graph.constant(np.array([step], np.float32)))
        metadata = {
            "search_features": FEATURES_VERSION,
            "dimensions": DIMENSIONS,
            "known_terms": len(self.vocabulary.symbols),
            "vocabulary": self.vocabulary.manifest(),
        }
        graph.save(folder / "words.onnx", "vectors", ["terms", DIMENSIONS], metadata)

        graph = Graph()
        self.query.write(graph, "query", QUERY_TERMS, 1)
        graph.save(folder / "query.onnx", "vectors", [1, DIMENSIONS], {"batch": 1, "terms": {"query": QUERY_TERMS}})

        graph, parts = Graph(), []
        for reader, (name, terms) in zip(self.parts, PARTS.items(), strict=True):
            assert isinstance(reader, Reader)
            parts.append(reader.write(graph, name, terms, FUNCTIONS_AT_ONCE))
        graph.node("Tanh", graph.linear(self.fusion, graph.node("Concat", *parts, axis=1)))
        metadata = {"batch": FUNCTIONS_AT_ONCE, "terms": PARTS}
        graph.save(folder / "code.onnx", "vectors", [FUNCTIONS_AT_ONCE, DIMENSIONS], metadata)

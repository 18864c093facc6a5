"""A pointer network over a function's operation paths."""

from pathlib import Path

import numpy as np
import torch
from onnx import TensorProto
from torch import Tensor, nn

from ..corpus import Vocabulary
from ..graph import Graph
from .corpus import FEATURES_VERSION, OPERATIONS, WIDTH

DIMENSIONS = 48
MIXED = 96
HIDDEN = 48
POINTER = 32
DROPOUT = 0.15


class Network(nn.Module):
    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.symbols = nn.EmbeddingBag(len(vocabulary), DIMENSIONS, mode="sum")
        self.mix = nn.Linear(DIMENSIONS, MIXED)
        self.encoder = nn.LSTM(MIXED, HIDDEN, bidirectional=True)
        self.keys = nn.Linear(MIXED + 2 * HIDDEN, POINTER)
        self.decoder = nn.Linear(2 * HIDDEN, POINTER, bias=False)
        self.operations = nn.Linear(POINTER, len(OPERATIONS), bias=False)
        with torch.no_grad():
            self.symbols.weight *= 0.05
            self.symbols.weight[0] = 0

    def forward(self, rows: Tensor, counts: Tensor) -> Tensor:
        """`counts` is [tokens, functions], and says how many of `rows` each token has. Gives a logit for each token,
        function and operation."""
        bags = self.symbols(rows, counts.ravel().cumsum(0) - counts.ravel()).view(*counts.shape, DIMENSIONS)
        tokens = self.mix(bags).relu()
        if self.training:
            tokens = tokens * (torch.rand(1, *tokens.shape[1:]) > DROPOUT) / (1 - DROPOUT)
        states, _ = self.encoder(tokens)
        # The pointer takes one step: its query is what the encoder made of the whole function.
        query = self.decoder(states.mean(0))
        logits: Tensor = self.operations((self.keys(torch.cat([tokens, states], 2)) + query).tanh())
        return logits

    def export(self, path: Path) -> None:
        graph = Graph()
        found, step = graph.look_up(self.symbols.weight, graph.input("symbols", ["tokens", WIDTH], TensorProto.INT32))
        bags = graph.node("ReduceSum", found, graph.integers(1), keepdims=1)
        bags = graph.node("Mul", bags, graph.constant(np.array([step], np.float32)))
        tokens = graph.node("Relu", graph.linear(self.mix, bags))
        states = graph.recurrent(self.encoder, tokens, batch=1)
        query = graph.linear(self.decoder, graph.node("ReduceMean", states, graph.integers(0), keepdims=1))
        keys = graph.linear(self.keys, graph.node("Concat", tokens, states, axis=2))
        graph.linear(self.operations, graph.node("Tanh", graph.node("Add", keys, query)))
        metadata = {
            "locate_features": FEATURES_VERSION,
            "vocabulary": self.vocabulary.manifest(),
        }
        graph.save(path, "logits", ["tokens", 1, len(OPERATIONS)], metadata)

"""The network, and its export to ONNX."""

import json
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from .corpus import FEATURES_VERSION, Program, Vocabulary

INPUTS = ["tree_shapes", "tree_words", "control_edges", "data_edges"]


class Network(nn.Module):
    """Sums each statement tree, passes messages once along the ECFG, and sums the statements.

    No layer has a bias, so padding stays zero throughout and needs no mask.
    """

    def __init__(self, vocabulary: Vocabulary, width: int = 48, dimensions: int = 64) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.symbols = nn.Embedding(len(vocabulary), width, padding_idx=0)
        self.symbols.weight.data *= 0.1
        self.messages = nn.Linear(4 * width, width, bias=False)
        self.output = nn.Linear(2 * width, dimensions, bias=False)

    def forward(self, tree_shapes: Tensor, tree_words: Tensor, control_edges: Tensor, data_edges: Tensor) -> Tensor:
        """Takes the padded tensors that the binary builds."""
        trees = self.symbols(tree_shapes).sum(2) + self.symbols(tree_words).sum(2)
        return self.read_graph(trees, control_edges, data_edges)

    def embed(self, programs: list[Program]) -> Tensor:
        """Gives what `forward` does, scaled to length 1, without padding the trees."""
        vectors = torch.zeros(len(programs), self.output.out_features)
        by_size = np.argsort([program.statements for program in programs])
        for part in np.array_split(by_size, max(1, len(programs) // 64)):
            vectors[part] = self.embed_alike([programs[at] for at in part])
        return nn.functional.normalize(vectors, dim=1)

    def embed_alike(self, programs: list[Program]) -> Tensor:
        length = max(program.statements for program in programs)
        owners = np.concatenate([program.owners + at * length for at, program in enumerate(programs)])
        symbols = np.concatenate([np.stack([program.shapes, program.words], axis=1) for program in programs])
        offsets = 2 * np.searchsorted(owners, np.arange(len(programs) * length))
        rows = torch.from_numpy(self.vocabulary.rows(symbols.ravel()))
        trees = nn.functional.embedding_bag(
            rows, self.symbols.weight, torch.from_numpy(offsets), mode="sum", padding_idx=0
        )
        edges = np.zeros((2, len(programs), length, length), dtype=np.float32)
        for at, program in enumerate(programs):
            kinds, sources, targets = program.edges.T
            edges[kinds, at, sources, targets] = 1
        control, data = torch.from_numpy(edges)
        return self.read_graph(trees.view(len(programs), length, -1), control, data)

    def read_graph(self, trees: Tensor, control: Tensor, data: Tensor) -> Tensor:
        own = torch.tanh(trees)
        # Each statement hears from those that follow it, that use its values, and that it takes values from.
        heard = torch.cat([own, control @ own, data @ own, data.transpose(1, 2) @ own], dim=2)
        in_context = torch.tanh(self.messages(heard)) * own
        vector: Tensor = self.output(torch.cat([own, in_context], dim=2).sum(1))
        return vector

    def export(self, path: Path) -> None:
        trees = [torch.zeros(2, 3, 5, dtype=torch.int32) for _ in range(2)]
        edges = [torch.zeros(2, 3, 3) for _ in range(2)]
        functions, statements, nodes = (torch.export.Dim(name) for name in ["functions", "statements", "nodes"])
        shapes = [{0: functions, 1: statements, 2: last} for last in [nodes, nodes, statements, statements]]
        exported = torch.onnx.export(
            self.eval(),
            (*trees, *edges),
            input_names=INPUTS,
            output_names=["vector"],
            dynamic_shapes=shapes,
            opset_version=18,
            verbose=False,
        )
        assert exported is not None
        model = exported.model_proto
        # The exporter notes the source path and stack of every node.
        graph = model.graph
        for part in [graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer]:
            part.ClearField("metadata_props")
        manifest = {
            "features": FEATURES_VERSION,
            "inputs": INPUTS,
            "dimensions": self.output.out_features,
            "vocabulary": {"symbols": self.vocabulary.symbols.tolist(), "shared_rows": self.vocabulary.shared_rows},
        }
        onnx.helper.set_model_props(model, {"clonegate": json.dumps(manifest, separators=(",", ":"))})
        onnx.checker.check_model(model)
        onnx.save(model, path)

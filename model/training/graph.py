"""Writes small ONNX graphs node by node.

The embedded engine's start-up grows with a graph's nodes, and it is most of what `search` and `locate` cost. Tables are
stored as bytes, to keep the crate small. The tests compare these graphs, as the binary runs them, with PyTorch.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

Shape = Sequence[int | str]


class Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, shape: Shape, element: int = TensorProto.FLOAT) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, value: Tensor | NDArray[Any]) -> str:
        array = value.detach().numpy() if isinstance(value, Tensor) else value
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(array), f"c{len(self._constants)}"))
        return self._constants[-1].name

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def look_up(self, table: Tensor, rows: str) -> tuple[str, float]:
        """The rows of a table that is stored as bytes, and the step that they are to be multiplied by."""
        step = step_of(table)
        found = self.node("Gather", self.constant((table / step).round().to(torch.int8)), rows)
        return self.node("Cast", found, to=TensorProto.FLOAT), step

    def linear(self, layer: nn.Linear, values: str) -> str:
        product = self.node("MatMul", values, self.constant(layer.weight.T))
        return product if layer.bias is None else self.node("Add", product, self.constant(layer.bias))

    def recurrent(self, layer: nn.GRU | nn.LSTM, sequence: str, batch: int) -> str:
        """One bidirectional layer, from [steps, batch, inputs] to [steps, batch, both directions' states]."""
        is_gru = isinstance(layer, nn.GRU)
        gates = [1, 0, 2] if is_gru else [0, 3, 1, 2]

        def reordered(name: str) -> Tensor:
            directions = [getattr(layer, f"{name}_l0{suffix}").chunk(len(gates)) for suffix in ["", "_reverse"]]
            return torch.stack([torch.cat([parts[gate] for gate in gates]) for parts in directions])

        bias = torch.cat([reordered("bias_ih"), reordered("bias_hh")], dim=1)
        weights = map(self.constant, [reordered("weight_ih"), reordered("weight_hh"), bias])
        options = {"hidden_size": layer.hidden_size, "direction": "bidirectional"}
        options |= {"linear_before_reset": 1} if is_gru else {}
        states = self.node("GRU" if is_gru else "LSTM", sequence, *weights, **options)
        states = self.node("Transpose", states, perm=[0, 2, 1, 3])
        return self.node("Reshape", states, self.integers(-1, batch, 2 * layer.hidden_size))

    def save(self, path: Path, output: str, shape: Shape, metadata: Mapping[str, object]) -> None:
        """The last node gives the output."""
        self._nodes[-1].output[0] = output
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, shape)]
        graph = helper.make_graph(self._nodes, path.stem, self._inputs, outputs, self._constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8)
        helper.set_model_props(model, {"clonegate": json.dumps(metadata, separators=(",", ":"))})
        onnx.checker.check_model(model)
        onnx.save(model, path)


def step_of(table: Tensor) -> float:
    return float(table.detach().abs().max()) / 127


@torch.no_grad()
def round_to_bytes(table: Tensor) -> None:
    """Afterwards the table is what `Graph.look_up` stores."""
    step = step_of(table)
    table.copy_((table / step).round() * step)

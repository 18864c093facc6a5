"""Writes a network as ONNX, with the manifest that tells the binary how to feed it."""

import io
import json
import warnings
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from .corpus import FEATURES_VERSION, Record


def trace(network: nn.Module, inputs: dict[str, Tensor], axes: dict[str, list[str]]) -> onnx.ModelProto:
    """`axes` names the leading, variable axes of every input and then of every output."""
    written = io.BytesIO()
    with warnings.catch_warnings():
        # The tracer is deprecated, but the embedded engine cannot work out the shapes that its successor writes.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            written,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=[name for name in axes if name not in inputs],
            dynamic_axes={name: dict(enumerate(names)) for name, names in axes.items()},
            opset_version=17,
            dynamo=False,
        )
    return onnx.load_from_string(written.getvalue())


def save(model: onnx.ModelProto, manifest: Record, path: Path) -> None:
    described = json.dumps({"features": FEATURES_VERSION} | manifest, separators=(",", ":"))
    onnx.helper.set_model_props(model, {"clonegate": described})
    onnx.checker.check_model(model)
    onnx.save(model, path)

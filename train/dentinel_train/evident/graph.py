"""Exports a network to ONNX."""

import io
import warnings

import torch
from torch import Tensor, nn


def to_onnx(network: nn.Module, inputs: dict[str, Tensor], outputs: list[str], free: bool = False) -> bytes:
    """Traces a network on example inputs. If free, the graph takes any z, y and x."""
    graph = io.BytesIO()
    axes = {name: {2: f"{name}_z", 3: f"{name}_y", 4: f"{name}_x"} for name in [*inputs, *outputs]}
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            graph,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=axes if free else None,
            opset_version=17,
            dynamo=False,
        )
    return graph.getvalue()

"""Rewrites an ONNX graph's 3D convolutions as 2D ones, for which ONNX Runtime has faster code on a CPU.

The slices of a volume become a batch of images. A convolution across slices reads its neighbours as further channels.
The results are the same but for rounding. The graph must take one volume at a time.
"""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

_PAST_THE_END = 1 << 40
_REPEAT = {"mode": "nearest", "nearest_mode": "floor", "coordinate_transformation_mode": "asymmetric"}


class _Rewriter:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self.weights = {weight.name: numpy_helper.to_array(weight) for weight in graph.initializer}
        self.nodes: list[onnx.NodeProto] = []
        self.batches: dict[str, str] = {}  # the batch of slices that holds each volume

    def add(self, operator: str, *inputs: str | list[int] | np.ndarray, **attributes: Any) -> str:
        """Appends a node, and returns the name of its output."""
        name = f"slicewise_{len(self.nodes)}"
        names = [given if isinstance(given, str) else f"{name}_{n}" for n, given in enumerate(inputs)]
        self.weights |= {key: np.asarray(given) for key, given in zip(names, inputs, strict=True) if key is not given}
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def slices(self, volume: str) -> str:
        """Returns a volume as a batch of slices."""
        if volume not in self.batches:
            self.batches[volume] = self.add("Transpose", self.add("Squeeze", volume, [0]), perm=[1, 0, 2, 3])
        return self.batches[volume]

    def convolve(self, volume: str, kernel: np.ndarray, *bias: str, pads: list[int], strides: list[int]) -> str:
        """Returns the slices of a convolution."""
        slices, depth = self.slices(volume), kernel.shape[2]
        if pads[0] or pads[3]:
            slices = self.add("Pad", slices, [pads[0], 0, 0, 0, pads[3], 0, 0, 0])
        if depth > 1 or strides[0] > 1:
            ends = [*range(1 - depth, 0), _PAST_THE_END]
            shifted = (self.add("Slice", slices, [start], [end], [0], strides[:1]) for start, end in enumerate(ends))
            slices = self.add("Concat", *shifted, axis=1)
        kernel = kernel.swapaxes(1, 2).reshape(len(kernel), -1, *kernel.shape[3:])
        return self.add("Conv", slices, kernel, *bias, pads=pads[1:3] + pads[4:], strides=strides[1:])

    def enlarge(self, volume: str, scales: np.ndarray) -> str:
        """Returns the slices of a volume whose voxels are repeated."""
        slices = self.slices(volume)
        if scales[2] > 1:
            slices = self.add("Resize", slices, "", np.array([scales[2], 1, 1, 1], np.float32), **_REPEAT)
        return self.add("Resize", slices, "", np.array([1, 1, *scales[3:]], np.float32), **_REPEAT)

    def rewrite(self, node: onnx.NodeProto) -> None:
        """Appends nodes that give the same output. They stay with slices for as long as they can."""
        given = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
        if node.op_type == "Conv" and given["dilations"] == [1, 1, 1] and given["group"] == 1:
            volume, kernel, *bias = node.input
            pads = given.get("pads") or [side // 2 for side in given["kernel_shape"]] * 2
            slices = self.convolve(volume, self.weights[kernel], *bias, pads=pads, strides=given["strides"])
        elif node.op_type == "Resize" and given["mode"] == b"nearest":
            slices = self.enlarge(node.input[0], self.weights[node.input[2]])
        elif node.op_type == "Constant":
            self.weights[node.output[0]] = numpy_helper.to_array(given["value"])
            return
        elif node.op_type in ("Relu", "Add") and all(name in self.batches for name in node.input):
            slices = self.add(node.op_type, *map(self.slices, node.input))
        else:
            self.nodes.append(node)
            return
        self.add("Unsqueeze", self.add("Transpose", slices, perm=[1, 0, 2, 3]), [0])
        self.nodes[-1].output[0], self.batches[node.output[0]] = node.output[0], slices


def slicewise(graph: bytes) -> bytes:
    """Returns the rewritten graph."""
    model = onnx.load_from_string(graph)
    rewriter = _Rewriter(model.graph)
    for node in model.graph.node:
        rewriter.rewrite(node)
    needed, nodes = {output.name for output in model.graph.output}, []
    for node in reversed(rewriter.nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            nodes.append(node)
    weights = [numpy_helper.from_array(weight, name) for name, weight in rewriter.weights.items() if name in needed]
    model.graph.CopyFrom(helper.make_graph(nodes[::-1], "slicewise", model.graph.input, model.graph.output, weights))
    return bytes(model.SerializeToString())

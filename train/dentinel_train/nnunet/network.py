"""Rebuilds a trained network without running any code that the model names, and exports it."""

import io
import warnings
from typing import Any

import numpy as np
import torch
from dynamic_network_architectures.architectures.unet import PlainConvUNet, ResidualEncoderUNet
from torch import Tensor, nn

from . import Refused
from .source import Place

# nnU-Net imports whatever its plans name. Only these may be named here.
ARCHITECTURES = {kind.__name__: kind for kind in (PlainConvUNet, ResidualEncoderUNet)}
LAYERS = {
    kind.__name__: kind
    for kind in (nn.Conv3d, nn.InstanceNorm3d, nn.BatchNorm3d, nn.Dropout3d, nn.LeakyReLU, nn.ReLU, nn.GELU)
}
# An ONNX file is one protocol buffer.
MOST_BYTES = 2**31 - 2**24


def read_checkpoint(file: Place) -> dict[str, Any]:
    """Loads tensors and plain data alone. The training log beside the weights holds NumPy's numbers."""
    scalar = np.float64(0).__reduce__()[0]
    numbers: list[Any] = [(scalar, f"numpy.{core}.multiarray.scalar") for core in ("core", "_core")]
    numbers += [np.dtype, *(type(np.dtype(kind)) for kind in ("f2", "f4", "f8", "i4", "i8"))]
    content = io.BytesIO(file.read_bytes())
    try:
        with torch.serialization.safe_globals(numbers):
            checkpoint = torch.load(content, map_location="cpu", weights_only=True)
    except Exception as error:  # A damaged pickle can raise anything.
        raise Refused(f"{file.name} is damaged, or holds more than weights; only weights are loaded") from error
    if not isinstance(checkpoint, dict) or not {"network_weights", "init_args"} <= checkpoint.keys():
        raise Refused(f"{file.name} is no checkpoint of nnU-Net v2")
    return checkpoint


def build(architecture: dict[str, Any], classes: int, checkpoint: dict[str, Any]) -> nn.Module:
    """Returns the network that a configuration describes, with a checkpoint's weights."""
    arguments = architecture["arch_kwargs"] | {"deep_supervision": False}
    for name in architecture["_kw_requires_import"]:
        arguments[name] = arguments[name] and known(arguments[name], LAYERS)
    network = known(architecture["network_class_name"], ARCHITECTURES)(1, num_classes=classes, **arguments)
    try:
        network.load_state_dict(checkpoint["network_weights"])
    except RuntimeError as error:
        raise Refused(
            "the weights do not fit the plans and labels; a trainer that builds its own network cannot be imported"
        ) from error
    return network


def known(path: str, kinds: dict[str, Any]) -> Any:
    if (name := path.rpartition(".")[2]) not in kinds:
        raise Refused(f"the plans name {path}, but only {', '.join(kinds)} can be imported")
    return kinds[name]


class Ensemble(nn.Module):
    """Averages the logits of several folds."""

    def __init__(self, folds: list[nn.Module]) -> None:
        super().__init__()
        self.folds = nn.ModuleList(folds)

    def forward(self, grey: Tensor) -> Tensor:
        logits = [fold(grey) for fold in self.folds]
        return sum(logits[1:], logits[0]) / len(logits)


def to_onnx(folds: list[nn.Module], patch: list[int]) -> bytes:
    """Exports the networks for one size of window."""
    network = folds[0] if len(folds) == 1 else Ensemble(folds)
    if sum(weight.nbytes for weight in network.parameters()) > MOST_BYTES:
        raise Refused("the weights exceed the 2 GB of an ONNX file; give fewer --folds")
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            network.eval(),
            (torch.zeros(1, 1, *patch),),
            graph,  # type: ignore[arg-type]
            input_names=["grey"],
            output_names=["logits"],
            opset_version=17,
            dynamo=False,
        )
    return graph.getvalue()

"""How each fine network is trained, and added to a bundle."""

import io
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .. import bundle
from ..fields import Rng
from ..fit import Trainer
from . import canal, ridge, tooth
from .network import FineNetwork
from .slab import Slab, batches
from .slicewise import slicewise
from .tooth_network import ToothNetwork

type Sample = Slab | tooth.Crop


class _Chances(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.network(*inputs).sigmoid()


@dataclass
class Recipe:
    """One fine network. Its name is its key in a manifest."""

    name: str
    maps: dict[str, float]
    build: Callable[[], nn.Module]
    simulate: Callable[[Rng], Sample]
    mirrors: list[tuple[int, ...]]  # each names the axes that it reverses
    batch: int
    steps: int

    def trainer(self, checkpoint: Path, seed: int = 0) -> Trainer[nn.Module]:
        """Returns a trainer, which resumes from the checkpoint if there is one."""
        return Trainer(self.build, checkpoint, seed)

    def fit(self, checkpoint: Path, steps: int, seed: int = 0, bfloat16: bool = False) -> None:
        """Trains until the given step."""
        trainer = self.trainer(checkpoint, seed)
        stream = batches(self.simulate, self.mirrors, self.batch, seed, trainer.step)
        trainer.fit(partial(self.losses, bfloat16=bfloat16), stream, steps)

    def losses(self, network: nn.Module, batch: list[Sample], bfloat16: bool = False) -> dict[str, Tensor]:
        """Returns the loss of each map: cross-entropy, Dice loss, and how far it falls short of half the truth."""
        *inputs, truth = (torch.from_numpy(np.stack(arrays)) for arrays in zip(*batch, strict=True))
        with torch.autocast("cpu", enabled=bfloat16):
            logits = network(*inputs).contiguous().float()
        chances, cells = logits.sigmoid(), (0, 2, 3, 4)
        entropy = functional.binary_cross_entropy_with_logits(logits, truth, reduction="none").mean(cells)
        dice = (2 * (chances * truth).sum(cells) + 10) / (chances.square().sum(cells) + truth.square().sum(cells) + 10)
        # Neither of those moves a map that is small, rare and still all but empty.
        shortfall = (truth * ((truth + 1e-4).log() - functional.logsigmoid(logits) - 0.7).relu()).sum(cells)
        terms = 12 * entropy + 1 - dice + 0.25 * shortfall / (truth.sum(cells) + 10)
        return {name: self.maps[name] * term for name, term in zip(self.maps, terms, strict=True)}

    def export(self, network: nn.Module, folder: Path, version: str) -> None:
        """Writes the network into a bundle's folder, and names it in the manifest."""
        manifest = json.loads((folder / "manifest.json").read_text())
        files = {name: (folder / name).read_bytes() for name in manifest.pop("sha256")}
        file, graph = f"{self.name}.onnx", io.BytesIO()
        example = self.simulate(np.random.default_rng(0))._asdict()
        inputs = [name for name in example if name != "maps"]
        torch.onnx.export(
            _Chances(network).eval(),
            tuple(torch.from_numpy(example[name][None]) for name in inputs),
            graph,  # type: ignore[arg-type]
            input_names=inputs,
            output_names=["maps"],
            dynamic_axes={name: {n: f"{name}_{n}" for n in (2, 3, 4)} for name in example if name != "token"},
            opset_version=17,
            dynamo=False,
        )
        manifest.setdefault("fine", {})[self.name] = {"file": file, "preprocessing": 1}
        bundle.write(folder, manifest | {"version": version}, files | {file: slicewise(graph.getvalue())})


RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe("canal", canal.MAPS, partial(FineNetwork, len(canal.MAPS), False), canal.simulate, [(-1,)], 4, 8000),
        Recipe("ridge", ridge.MAPS, partial(FineNetwork, len(ridge.MAPS), True), ridge.simulate, [(-1,)], 12, 5000),
        Recipe("teeth", tooth.MAPS, ToothNetwork, tooth.simulate, [(-1,), (-2,), (-1, -2)], 4, 13500),
    )
}

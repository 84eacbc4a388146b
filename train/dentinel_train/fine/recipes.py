"""How each fine network is trained, and added to a bundle."""

import io
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from torch import nn

from .. import bundle
from ..fields import Rng
from ..fit import Trainer
from . import canal, ridge
from .network import FineNetwork, losses
from .slab import Slab, batches


@dataclass
class Recipe:
    """One fine network. Its name is its key in a manifest."""

    name: str
    maps: dict[str, float]
    simulate: Callable[[Rng], Slab]
    flat: bool
    batch: int
    steps: int

    def trainer(self, checkpoint: Path, seed: int = 0) -> Trainer[FineNetwork]:
        """Returns a trainer, which resumes from the checkpoint if there is one."""
        return Trainer(lambda: FineNetwork(len(self.maps), self.flat), checkpoint, seed)

    def fit(self, checkpoint: Path, steps: int, seed: int = 0) -> None:
        """Trains until the given step."""
        trainer = self.trainer(checkpoint, seed)
        trainer.fit(partial(losses, self.maps), batches(self.simulate, self.batch, seed, trainer.step), steps)

    def export(self, network: FineNetwork, folder: Path, version: str) -> None:
        """Writes the network into a bundle's folder, and names it in the manifest."""
        manifest = json.loads((folder / "manifest.json").read_text())
        files = {name: (folder / name).read_bytes() for name in manifest.pop("sha256")}
        file, graph = f"{self.name}.onnx", io.BytesIO()
        torch.onnx.export(
            nn.Sequential(network, nn.Sigmoid()).eval(),
            (torch.zeros(1, 1, 2, 8, 8),),
            graph,  # type: ignore[arg-type]
            input_names=["grey"],
            output_names=["maps"],
            dynamic_axes={
                "grey": {2: "sections", 3: "rows", 4: "columns"},
                "maps": {2: "sections", 3: "half_rows", 4: "half_columns"},
            },
            opset_version=17,
            dynamo=False,
        )
        manifest.setdefault("fine", {})[self.name] = {"file": file, "preprocessing": 1}
        bundle.write(folder, manifest | {"version": version}, files | {file: graph.getvalue()})


RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe("canal", canal.MAPS, canal.simulate, flat=False, batch=4, steps=8000),
        Recipe("ridge", ridge.MAPS, ridge.simulate, flat=True, batch=12, steps=5000),
    )
}

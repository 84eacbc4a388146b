"""Reads the heads that `dentinel phantom --tissues` writes."""

import gzip
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from .fields import VOXEL
from .library import SHAPE
from .tissues import LAYERS, Head, Tissue


def generate(binary: Path, seed: int) -> Head:
    """Has the Go binary make one phantom."""
    size = "x".join(map(str, SHAPE[::-1]))
    with tempfile.TemporaryDirectory() as folder:
        options = ["--out", folder, "--seed", str(seed), "--size", size, "--spacing", str(VOXEL), "--tissues"]
        subprocess.run([binary, "phantom", *options], check=True, capture_output=True)
        legend = json.loads(Path(folder, "tissues.json").read_text())
        tissue, owner = np.frombuffer(gzip.decompress(Path(folder, "tissues.gz").read_bytes()), np.uint8).reshape(
            2, *SHAPE
        )
    table = np.array([_code(name) for name in legend["tissues"]], np.uint8)
    sites = {int(number): np.array(index[::-1]) * VOXEL for number, index in legend["sites"].items()}
    return Head(table[tissue], owner.copy(), sites)


def _code(name: str) -> int:
    """A bone's name ends in its depth, in voxels."""
    tissue, _, layer = name.partition(":")
    return Tissue[tissue.upper()] + min(int(layer or 0), LAYERS - 1)

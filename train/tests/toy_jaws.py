"""Blocks in the places of teeth, in ToothFairy3's layout."""

from pathlib import Path

import nibabel
import numpy as np

# Each label's place as shares of z, y and x, which point to the head, the back and the left.
PLACES = {11: (0.7, 0.2, 0.3), 27: (0.7, 0.7, 0.7), 31: (0.3, 0.2, 0.6), 47: (0.3, 0.7, 0.2), 147: (0.1, 0.7, 0.2)}
PLACES |= {1: (0.1, 0.4, 0.4), 3: (0.1, 0.7, 0.8), 4: (0.1, 0.45, 0.1), 103: (0.1, 0.2, 0.7)}


def write(root: Path, name: str, shape: tuple[int, int, int], spacing_mm: float, stated: str = "RPI") -> None:
    """The files' axes point to the right, the back and the feet, whatever their headers state."""
    ids = np.zeros(shape, np.uint8)
    for label, place in PLACES.items():
        ids[tuple(slice(int(at * n), int((at + 0.17) * n)) for at, n in zip(place, shape, strict=True))] = label
    grey = np.random.default_rng(len(name)).normal(-300, 100, shape) + (ids > 0) * (1000.0 + 25.0 * ids)
    affine = np.diag([*(spacing_mm if end in "RAS" else -spacing_mm for end in stated), 1])
    for file, voxels in ((f"imagesTr/{name}_0000", grey.astype(np.int16)), (f"labelsTr/{name}", ids)):
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        nibabel.save(nibabel.Nifti1Image(voxels[::-1, :, ::-1].T, affine), root / f"{file}.nii.gz")

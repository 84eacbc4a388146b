"""Reads the openly licensed shapes as label maps in LPS, at half a millimetre."""

from pathlib import Path

import nibabel
import numpy as np
from scipy.spatial import KDTree

from .fields import VOXEL, Array

# Teeth keep their FDI numbers.
MANDIBLE, SKULL, CANAL, NECK, UPPER_TEETH, LOWER_TEETH = range(1, 7)
FDI = [10 * quadrant + position for quadrant in (1, 2, 3, 4) for position in range(1, 9)]

# Where teeth 1 to 7 of each quadrant stand in the skull, as voxel y and x. Model-labelled.
SKULL_TEETH = {
    10: [(86, 177), (89, 167), (93, 157), (103, 150), (112, 146), (126, 140), (142, 138)],
    20: [(86, 190), (89, 200), (93, 209), (103, 216), (113, 222), (127, 227), (140, 228)],
    30: [(78, 189), (80, 200), (84, 211), (96, 218), (111, 224), (128, 230), (150, 240)],
    40: [(78, 179), (79, 169), (84, 159), (95, 150), (109, 145), (126, 140), (147, 128)],
}
MESH_TEETH = {
    "central secondary incisor": 1,
    "lateral secondary incisor": 2,
    "secondary canine": 3,
    "first secondary premolar": 4,
    "second secondary premolar": 5,
    "first secondary molar": 6,
    "second secondary molar": 7,
}
MESH_QUADRANTS = {"Right upper": 10, "Left upper": 20, "Left lower": 30, "Right lower": 40}


def jaws(folder: Path) -> Array:
    """Returns the map with jaws, canals and numbered teeth. It ends at the rami."""
    ids = {1: MANDIBLE, 2: SKULL, 3: CANAL, 4: CANAL}
    ids |= {first + i: number for first in (11, 46) for i, number in enumerate(FDI)}
    ids[9] = LOWER_TEETH  # its prosthetic crowns carry no number
    return _read(folder / "jaws-teeth-canals.nii.gz", ids)


def skull(folder: Path) -> Array:
    """Returns the map of a whole skull. Its teeth are split only well enough to trace the arches."""
    ids = {1: SKULL, 2: MANDIBLE, 3: UPPER_TEETH, 4: LOWER_TEETH, 5: CANAL}
    out = _read(folder / "skull-mandible-canals.nii.gz", ids)
    for label, quadrants in (UPPER_TEETH, (10, 20)), (LOWER_TEETH, (30, 40)):
        places = {q + i + 1: place for q in quadrants for i, place in enumerate(SKULL_TEETH[q])}
        _, nearest = KDTree(list(places.values())).query(np.argwhere(out == label)[:, 1:])
        out[out == label] = np.array(list(places))[nearest]
    return out


def teeth(folder: Path) -> Array:
    """Returns the map that holds numbered teeth alone. Its file has the left teeth on the header's right."""
    return np.ascontiguousarray(_read(folder / "teeth-fdi.nii.gz", {number: number for number in FDI})[:, :, ::-1])


def atlas(folder: Path) -> Array:
    """Returns BodyParts3D's skull, neck and numbered teeth."""
    folder = folder / "bodyparts3d"
    rows = (line.split("\t") for line in (folder / "index.tsv").read_text().splitlines())
    parts = [(label, _triangles(folder / row[0])) for row in rows if (label := _mesh_label(row[1]))]
    corners = np.concatenate([t.reshape(-1, 3) for _, t in parts])
    low = corners.min(0) - 10
    out = np.zeros(((corners.max(0) + 10 - low) / VOXEL).astype(int), np.uint8)
    for label, triangles in sorted(parts, key=lambda part: part[0]):
        _fill(out, (triangles - low) / VOXEL, label)
    return out


def _read(path: Path, ids: dict[int, int]) -> Array:
    table = np.zeros(256, np.uint8)
    table[list(ids)] = list(ids.values())
    ras = np.asarray(nibabel.as_closest_canonical(nibabel.Nifti1Image.from_filename(path)).dataobj)
    return np.ascontiguousarray(table[ras.astype(np.uint8)[::-1, ::-1].T])


def _mesh_label(name: str) -> int:
    if name.endswith(" tooth"):
        side, jaw, kind = name.removesuffix(" tooth").split(" ", 2)
        return MESH_QUADRANTS[f"{side} {jaw}"] + MESH_TEETH[kind]
    if name.startswith(("Gingiva", "Tongue", "Lip")):
        return 0
    if name.endswith(("vertebra", "Atlas", "Axis", "Hyoid bone")):
        return NECK
    return MANDIBLE if name == "Mandible" else SKULL


def _triangles(path: Path) -> Array:
    rows = [line.split() for line in path.read_text().splitlines() if line.strip()]
    vertices = np.array([row[3:0:-1] for row in rows if row[0] == "v"], float)
    faces = np.array([[int(word.split("/")[0]) - 1 for word in row[1:4]] for row in rows if row[0] == "f"])
    return vertices[faces]


def _fill(out: Array, triangles: Array, label: int) -> None:
    """Labels the voxels that have an odd number of the mesh's faces below them."""
    low = triangles.min((0, 1)).astype(int)
    triangles = triangles - low + 1e-4  # so that no ray meets an edge exactly
    crossings = np.zeros(triangles.max((0, 1)).astype(int) + 2, bool)
    for a, b, c in triangles:
        corners = np.array([a, b, c])[:, 1:]
        first, last = np.ceil(corners.min(0)).astype(int), corners.max(0).astype(int)
        u, v = b - a, c - a
        area = u[1] * v[2] - u[2] * v[1]
        if (first > last).any() or abs(area) < 1e-9:
            continue
        y, x = np.mgrid[first[0] : last[0] + 1, first[1] : last[1] + 1]
        s = ((y - a[1]) * v[2] - (x - a[2]) * v[1]) / area
        t = ((x - a[2]) * u[1] - (y - a[1]) * u[2]) / area
        hit = (s >= 0) & (t >= 0) & (s + t <= 1)
        crossings[np.ceil(a[0] + s * u[0] + t * v[0]).astype(int)[hit], y[hit], x[hit]] ^= True
    inside = np.logical_xor.accumulate(crossings, 0)
    inside &= ~inside[-1]  # a column that never closes ran through a hole in the mesh
    out[tuple(slice(a, a + n) for a, n in zip(low, inside.shape, strict=True))][inside] = label

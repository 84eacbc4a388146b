"""Cuts training patches out of simulated heads."""

from dataclasses import dataclass

import numba
import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from . import appearance
from .fields import VOXEL, Array, Rng, smooth_noise
from .tissues import PARTS, Head, Part, Tissue

SPACING = 0.7
CLOSE_ZOOM, CLOSE_SHARE = 1.25, 0.15  # the node looks again, this much closer, at teeth that it cannot number
CELLS = 9000  # the loss looks at this many cells of 2×2×2 voxels
OUTSIDE = 255  # the tissue beyond a head's grid
SITE_REACH = 11.0  # bone farther than this from every root belongs to no position


@dataclass
class Patch:
    """A simulated scan, and the truth about a sample of its cells."""

    grey: Array
    cells: Array  # offsets into the grid of cells
    parts: Array  # for each of a cell's eight voxels
    number: Array  # the FDI number of the cell's tooth or bone; 0 for other jaw bone, -1 elsewhere
    on_tooth: Array  # whether the cell is of a tooth, a pontic or an implant
    to_center: Array  # x, y and z in mm from such a cell to the centre of the visible object


def cut(head: Head, shape: tuple[int, int, int], rng: Rng) -> Patch:
    """Scans a randomly posed and deformed part of a head."""
    mirrored = rng.random() < 0.5
    places = _places(head, shape, mirrored, rng)
    colours = appearance.palette(rng)
    grey, tissue, owner = _sample(head.tissue, head.owner, colours.grey, places)
    grey = appearance.scan(grey, tissue, colours, rng)
    unseen = ~_field_of_view(shape, rng) | (tissue == OUTSIDE)
    grey[unseen], tissue[unseen], owner[unseen] = -1, Tissue.AIR, 0

    parts = _cells(PARTS[((owner > 0) & (owner < 30)).view(np.uint8), tissue])
    cells = _choose(parts, rng)
    objects = np.where(parts >= Part.UPPER_TOOTH, _cells(owner), 0)
    number, to_center = _objects(objects, cells, shape)
    on_tooth = number > 0
    in_jaw = ~on_tooth & np.isin(parts[cells], (Part.MANDIBLE, Part.MAXILLA)).any(1)
    number[~on_tooth] = -1
    if in_jaw.any():
        upper = (parts[cells[in_jaw]] == Part.MAXILLA).any(1)
        number[in_jaw] = _nearest_site(head, places[:, ::2, ::2, ::2].reshape(3, -1).T[cells[in_jaw]] * VOXEL, upper)
    if mirrored:
        number = np.where(number > 0, number + np.where(number // 10 % 2, 10, -10), number)
    return Patch(grey, cells, parts[cells], number, on_tooth, to_center)


def _places(head: Head, shape: tuple[int, int, int], mirrored: bool, rng: Rng) -> Array:
    """Returns the head's voxel index under each voxel of the patch."""
    extent = np.array(head.tissue.shape) * VOXEL
    if head.sites and rng.random() < 0.85:
        sites = np.array(list(head.sites.values()))
        center = sites[rng.integers(len(sites))]
        center = center + rng.uniform(0, 0.7) * (sites.mean(0) - center) + rng.normal(0, 5, 3)
        if rng.random() < 0.22:
            center += rng.normal([0, 22, 0], [18, 14, 20])
    else:
        center = rng.uniform(0.17, 0.83, 3) * extent
    angles = rng.normal([0, 0, 6], [6, 4, 9]) * (1.8 if rng.random() < 0.1 else 1)
    zoom = rng.normal(1.03, 0.06) * (CLOSE_ZOOM if rng.random() < CLOSE_SHARE else 1)
    matrix = Rotation.from_rotvec(angles, degrees=True).as_matrix() / (zoom * rng.normal(1, 0.03, 3))
    matrix = (matrix * [1, 1, -1 if mirrored else 1] * SPACING / VOXEL).astype(np.float32)
    z, y, x = (g.astype(np.float32) - n / 2 for g, n in zip(np.ogrid[tuple(map(slice, shape))], shape, strict=True))
    warp = rng.uniform(0.3, 1.5) / VOXEL
    return np.stack(
        [
            (a * z + b * y + np.float32(start / VOXEL)) + c * x + warp * smooth_noise(rng, shape, 36)
            for (a, b, c), start in zip(matrix, center, strict=True)
        ]
    )


@numba.njit(cache=True, nogil=True, fastmath=True)
def _sample(tissues: Array, owners: Array, table: Array, places: Array) -> tuple[Array, Array, Array]:
    shape = places[0].shape
    grey, tissue, owner = np.zeros(shape, np.float32), np.full(shape, OUTSIDE, np.uint8), np.zeros(shape, np.uint8)
    nz, ny, nx = tissues.shape
    for k, j, i in np.ndindex(shape):
        z, y, x = places[0, k, j, i], places[1, k, j, i], places[2, k, j, i]
        if not (0 <= z < nz - 1 and 0 <= y < ny - 1 and 0 <= x < nx - 1):
            continue
        nearest = int(z + 0.5), int(y + 0.5), int(x + 0.5)
        tissue[k, j, i], owner[k, j, i] = tissues[nearest], owners[nearest]
        a, b, c = int(z), int(y), int(x)
        z, y, x = z - a, y - b, x - c
        low = (1 - y) * ((1 - x) * table[tissues[a, b, c]] + x * table[tissues[a, b, c + 1]])
        low += y * ((1 - x) * table[tissues[a, b + 1, c]] + x * table[tissues[a, b + 1, c + 1]])
        high = (1 - y) * ((1 - x) * table[tissues[a + 1, b, c]] + x * table[tissues[a + 1, b, c + 1]])
        high += y * ((1 - x) * table[tissues[a + 1, b + 1, c]] + x * table[tissues[a + 1, b + 1, c + 1]])
        grey[k, j, i] = (1 - z) * low + z * high
    return grey, tissue, owner


def _field_of_view(shape: tuple[int, int, int], rng: Rng) -> Array:
    z, y, x = (g - n / 2 for g, n in zip(np.ogrid[tuple(map(slice, shape))], shape, strict=True))
    seen = np.ones(shape, bool)
    if rng.random() < 0.3:
        radius = rng.uniform(24, 60) / SPACING
        off = rng.normal(0, radius / 4, 2)
        seen &= np.hypot(y - off[0], x - off[1]) < radius
    if rng.random() < 0.35:
        seen &= z * rng.choice([-1, 1]) < rng.uniform(-3, shape[0] / 2)
    return seen


def _cells(voxels: Array) -> Array:
    nz, ny, nx = (n // 2 for n in voxels.shape)
    return voxels.reshape(nz, 2, ny, 2, nx, 2).transpose(0, 2, 4, 1, 3, 5).reshape(-1, 8)


def _choose(parts: Array, rng: Rng) -> Array:
    """Samples cells, favouring the small structures."""
    weights = np.full(len(Part), 8.0)
    weights[[Part.BACKGROUND, Part.SINUS, Part.MANDIBLE, Part.MAXILLA, Part.CONDYLE]] = 1, 1.5, 3, 3, 4
    weights[[Part.CANAL, Part.LESION, Part.FILLING, Part.ROOT_FILLING, Part.IMPLANT]] = 14
    return np.sort(np.argpartition(rng.exponential(size=len(parts)) / weights[parts.max(1)], CELLS)[:CELLS])


def _objects(objects: Array, cells: Array, shape: tuple[int, int, int]) -> tuple[Array, Array]:
    """Returns the object that most of each chosen cell's voxels belong to, and the way to its centre."""
    grid = tuple(n // 2 for n in shape)
    occupied = np.nonzero(objects)
    ids = objects[occupied]
    sums = [np.bincount(ids, index, 49) for index in np.unravel_index(occupied[0], grid)]
    centers = np.stack(sums, 1) / np.bincount(ids, minlength=49).clip(1)[:, None]
    chosen = objects[cells]
    votes = (chosen[:, :, None] == chosen[:, None, :]).sum(2) * (chosen > 0)
    number = chosen[np.arange(len(cells)), votes.argmax(1)].astype(np.int64)
    to_center = (centers[number] - np.stack(np.unravel_index(cells, grid), 1)) * 2 * SPACING
    return number, np.ascontiguousarray(to_center[:, ::-1], np.float32)


def _nearest_site(head: Head, points: Array, upper: Array) -> Array:
    numbers, sites = np.array(list(head.sites)), np.array(list(head.sites.values()))
    # Height counts for little, and a fourth coordinate keeps the jaws apart.
    tree = KDTree(np.c_[sites * [0.6, 1, 1], 100 * (numbers < 30)])
    distance, nearest = tree.query(np.c_[points * [0.6, 1, 1], 100 * upper])
    return np.where(distance < SITE_REACH, numbers[nearest], 0)

"""Assembles a toothless face: skull, mandible, neck, soft tissue and air."""

from dataclasses import dataclass

import numba
import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from .fields import (
    BACK,
    FAR,
    LEFT,
    UP,
    VOXEL,
    Array,
    Box,
    Rng,
    box_around,
    capsule,
    coordinates,
    ellipsoid,
    one_of,
    place,
    resample,
    smooth_noise,
    unit,
)
from .library import BITE, SHAPE, WHOLE, Jaw, Library
from .teeth import Pose
from .tissues import LAYERS, Tissue

MOUTH = box_around(BITE + np.array([[-46, -12, -45], [38, 72, 45]]), 0, SHAPE)
HINGE = BITE + [32, 85, 0]
COARSE = 4  # soft tissue is shaped on voxels this many times as large
SOFT = int(Tissue.SOFT)


@dataclass
class Ridge:
    """The part of a jaw that lies in MOUTH, which the teeth reshape."""

    bone: Array
    cavity: Array  # depth inside the sinuses, or inside the canals
    arch: dict[int, Pose]
    rootward: Array  # normal of the plane of the bite
    gain: Array  # how much deeper than it is each voxel counts, which varies the cortex


@dataclass
class Face:
    """A head in which MOUTH is still without jaws."""

    tissue: Array
    ridges: dict[bool, Ridge]


def assemble(library: Library, rng: Rng) -> Face:
    """Makes a face from a random skull and mandible."""
    skull, mandible = (jaws[rng.integers(len(jaws))] for jaws in (library.uppers, library.lowers))
    gain = np.exp(0.3 * smooth_noise(rng, SHAPE, 24))
    upper, lower = _maxilla(skull, gain, rng), _mandible(mandible, gain, rng)
    tissue = _soft_tissue(upper.bone, lower.bone, rng)
    spine_shift = rng.normal([-2, 0, 0], [3, 3, 1])
    _airways(tissue, upper, lower, spine_shift, rng)
    scale = np.diag(rng.uniform(0.85, 1.05, 3))
    neck = place(library.neck, WHOLE, HINGE + spine_shift, scale, HINGE)
    paint_bone(tissue, np.maximum(neck, upper.bone), gain, Tissue.OTHER_BONE)
    _air_cells(tissue, upper.bone, rng)
    for _ in range(rng.integers(4)):
        _distractor(tissue, rng)
    _chin_rest(tissue, rng)

    backdrop = np.where(tissue[MOUTH] >= Tissue.OTHER_BONE, SOFT, tissue[MOUTH])
    paint_bone(tissue, lower.bone, gain, Tissue.MANDIBLE)
    paint_canal(tissue, lower.cavity, lower.bone)
    _condyles(tissue)
    tissue[MOUTH] = backdrop
    above = box_around(BITE + np.array([[0, 0, -45], [60, 62, 45]]), 0, SHAPE)
    paint_sinus(tissue[above], upper.cavity[above], np.zeros(1))
    for ridge in upper, lower:
        ridge.bone, ridge.cavity, ridge.gain = (a[MOUTH].copy() for a in (ridge.bone, ridge.cavity, gain))
    return Face(tissue, {True: upper, False: lower})


@numba.njit(cache=True, nogil=True)
def paint_bone(tissue: Array, bone: Array, gain: Array, first_layer: int) -> None:
    """Paints bone with its depth."""
    for k in range(bone.shape[0]):
        for j in range(bone.shape[1]):
            for i in range(bone.shape[2]):
                if bone[k, j, i] > 0:
                    tissue[k, j, i] = first_layer + min(int(bone[k, j, i] * gain[k, j, i] / VOXEL), LAYERS - 1)


def paint_canal(tissue: Array, canal: Array, bone: Array) -> None:
    """Paints the canals where they run in bone."""
    tissue[(canal > -0.6) & (bone > 1.5)] = Tissue.CANAL_WALL
    tissue[(canal > 0) & (bone > 0)] = Tissue.CANAL


def paint_sinus(tissue: Array, sinus: Array, mucosa: Array) -> None:
    """Paints the sinuses with a lining of the given thickness."""
    tissue[sinus > 0] = Tissue.MUCOSA
    tissue[sinus > mucosa.clip(0)] = Tissue.SINUS_AIR


def _maxilla(skull: Jaw, gain: Array, rng: Rng) -> Ridge:
    bone = skull.bone + 0.35 * smooth_noise(rng, SHAPE, 20) + rng.uniform(-0.2, 0.3)
    sinus = np.full(SHAPE, FAR, np.float32)
    floor, wall = rng.uniform(12, 22), rng.uniform(0.6, 1.4)
    for side in -1, 1:
        radii = rng.uniform([14, 15, 10], [18, 20, 14])
        center = BITE + [floor + radii[0], 32, 24.5 * side] + rng.normal(0, 1.2, 3)
        box = box_around(center, 27, SHAPE)
        hollow = ellipsoid(box, center, radii) + 0.8 * smooth_noise(rng, bone[box].shape, 16)
        hollow += 0.12 * coordinates(box, center)[0].clip(-99, 0) * (abs(coordinates(box, center)[2]) / 8)
        hollow = np.maximum(hollow, np.minimum(hollow + 2.5, -bone[box]))
        sinus[box] = np.maximum(sinus[box], hollow)
        bone[box] = np.maximum(bone[box], hollow + wall)
    return Ridge(np.minimum(bone, -sinus), sinus, skull.arch, UP, gain)


def _mandible(jaw: Jaw, gain: Array, rng: Rng) -> Ridge:
    assert jaw.canal is not None
    opening = one_of(rng, [0, rng.uniform(1, 5), rng.uniform(4, 11)], [0.45, 0.35, 0.2])
    turn = Rotation.from_rotvec(LEFT * np.radians(-opening)).as_matrix()
    bite = BITE + rng.normal([0.8, 2.5, 0], [0.5, 1.8, 0.7])
    front = HINGE + turn @ (bite - HINGE)
    forward = turn * rng.uniform([0.92, 0.96, 0.96], [1.2, 1.06, 1.05])
    bone, canal = (place(field, WHOLE, front, np.linalg.inv(forward), BITE) for field in (jaw.bone, jaw.canal))
    bone += 0.6 * smooth_noise(rng, SHAPE, 28) + rng.uniform(-0.5, 0.7)
    bone += ((coordinates(WHOLE, front)[1] - 45) / 15).clip(0, 1) * rng.uniform(
        0.2, 1.3
    )  # the sources' rami are slight
    arch = {n: Pose(front + forward @ (p.tip - BITE), unit(forward @ p.axis)) for n, p in jaw.arch.items()}
    return Ridge(bone, _reroute(canal, bone, rng), arch, turn @ -UP, gain)


def _reroute(canal: Array, bone: Array, rng: Rng) -> Array:
    """Lays each canal higher or lower through the bone, so that the network must look for it."""
    out, middle = np.full(SHAPE, FAR, np.float32), SHAPE[2] // 2
    rise, radius = rng.uniform([-1.5, -2, -2], [4, 5, 9]), rng.uniform(1.1, 1.8)
    for first, half in (0, slice(0, middle)), (middle, slice(middle, None)):
        planes = np.flatnonzero((canal[:, :, half] > 0).any((0, 2)))[::5]
        lift = np.interp(planes, planes[[0, len(planes) // 3, -1]], rise + rng.normal(0, 1, 3)) / VOXEL
        aside, path = rng.uniform(-0.6, 0.6), []
        for y, by in zip(planes, lift, strict=True):
            z = round(np.nonzero(canal[:, y, half] > 0)[0].mean() + by)
            across = bone[z, y, half]
            path.append([z, y, first + across.argmax() + aside * max(across.max() - radius, 0) / VOXEL])
        points = ndimage.gaussian_filter1d(np.array(path) * VOXEL, 1, axis=0, mode="nearest")
        foramen = points[0] + [2, 0, 6 if first else -6]
        for start, end in zip([foramen, *points], points, strict=False):
            box = box_around(np.array([start, end]), 5, SHAPE)
            out[box] = np.maximum(out[box], capsule(box, start, end, radius))
    return out


def _soft_tissue(upper: Array, lower: Array, rng: Rng) -> Array:
    step, pad = COARSE * VOXEL, 14
    sparse = (slice(None, None, COARSE),) * 3
    core = (upper[sparse] > -1) | (lower[sparse] > -1)
    z, y, x = (c - b for c, b in zip(np.ogrid[tuple(map(slice, core.shape))], BITE / step, strict=True))
    core |= np.hypot(y - 85 / step, x) < rng.uniform(32, 46) / step
    core |= (np.hypot(y - 22 / step, x) < 21 / step) & (z > -18 / step) & (z < 12 / step)
    core |= (np.hypot(y - 2 / step, 1.5 * x) < 12 / step) & (abs(z - 36 / step) < 8 / step)
    core = np.pad(np.pad(core, ((pad, pad), (0, pad), (0, 0)), "edge"), ((0, 0), (pad, 0), (pad, pad)))
    skin = ndimage.distance_transform_edt(ndimage.distance_transform_edt(~core) < 10)[(slice(pad, -pad),) * 3]
    skin = (skin - 10) * step + rng.uniform(6, 13) + smooth_noise(rng, skin.shape, 8)
    skin = np.pad(ndimage.gaussian_filter(skin, 1), (0, 1), "edge").astype(np.float32)
    return (resample(skin, np.eye(3) / COARSE, np.zeros(3), SHAPE, FAR) > 0).astype(np.uint8)


def _airways(tissue: Array, upper: Ridge, lower: Ridge, spine_shift: Array, rng: Rng) -> None:
    def hollow(offset: Array, radii: Array, roughness: float, period: float) -> None:
        box = box_around(BITE + offset + np.array([-radii, radii]), 4, SHAPE)
        air = ellipsoid(box, BITE + offset, radii) + roughness * smooth_noise(rng, tissue[box].shape, period) > 0
        tissue[box][air & (np.maximum(upper.bone[box], lower.bone[box]) < -rng.uniform(1, 2.5))] = Tissue.AIR

    hollow(spine_shift + [-15, 73, 0], rng.uniform([45, 4, 9], [55, 9, 16]), 1.2, 14)
    hollow(np.array([30, 68, 0]), rng.uniform([8, 9, 10], [12, 14, 14]), 1.0, 14)
    for side in -1, 1:
        hollow(np.array([38, 25, 6.5 * side]), np.array([18, 42, 5.5]), 2.5, 7)
        if rng.random() < 0.5:
            hollow(rng.normal([0, 18, 25 * side], 3), rng.uniform([5, 10, 4], [12, 22, 9]), 1.2, 10)
    gap = BITE[0] - next(iter(lower.arch.values())).tip[0]
    if rng.random() < 0.7:
        hollow(np.array([rng.uniform(3, 12), 25, 0]), rng.uniform([4, 15, 12], [14, 38, 24]), 1.5, 16)
    if rng.random() < (0.8 if gap > 1.5 else 0.3):
        hollow(
            np.array([-gap / 2, rng.uniform(0, 18), 0]),
            rng.uniform([gap / 2 + 3, 18, 22], [gap / 2 + 10, 38, 38]),
            1.5,
            14,
        )


def _air_cells(tissue: Array, bone: Array, rng: Rng) -> None:
    """Adds the sphenoid, ethmoid and mastoid cells, which must not be taken for the maxillary sinus."""
    for offset, size in ([50, 68, 0], 13), ([56, 35, 0], 12), ([28, 110, 52], 14), ([28, 110, -52], 14):
        box = box_around(BITE + offset, size + 3, SHAPE)
        cells = ellipsoid(box, BITE + offset, (size,) * 3).clip(-9, 1.5) + 1.5 * smooth_noise(rng, bone[box].shape, 7)
        tissue[box][(cells > 0.5) & (abs(bone[box] - 0.4) > 0.4) & (bone[box] > -6)] = Tissue.AIR


def _distractor(tissue: Array, rng: Rng) -> None:
    """Adds a stone, an earring or a calcified ligament."""
    start = BITE + rng.uniform([-50, 30, -70], [40, 110, 70])
    end = start + rng.normal(0, 6, 3)
    box = box_around(np.array([start, end]), 6, SHAPE)
    solid = capsule(box, start, end, rng.uniform(1, 4)) + 0.6 * smooth_noise(rng, tissue[box].shape, 6) > 0
    tissue[box][solid] = rng.choice([Tissue.DENSE, Tissue.METAL], p=[0.8, 0.2])


def _chin_rest(tissue: Array, rng: Rng) -> None:
    if rng.random() < 0.5:
        return
    center = BITE + rng.uniform([-60, 0, -3], [-50, 25, 3])
    box: Box = box_around(center + np.array([UP * 10, -UP * 10]) + np.array([BACK + LEFT, -BACK - LEFT]) * 50, 0, SHAPE)
    z, y, x = coordinates(box, center)
    slab = np.minimum(rng.uniform(2, 7) - abs(z - rng.uniform(0, 0.008) * x * x), rng.uniform(20, 45) - np.hypot(x, y))
    solid = (slab > 0) & (slab < rng.uniform(1.5, 6)) & (tissue[box] == Tissue.AIR)
    tissue[box][solid] = rng.choice([Tissue.PLASTIC, Tissue.DENSE])


def _condyles(tissue: Array) -> None:
    """Relabels the top of each ramus's rear process."""
    behind, middle = round((BITE[1] + 68) / VOXEL), SHAPE[2] // 2
    for half in tissue[:, behind:, :middle], tissue[:, behind:, middle:]:
        ramus = (half >= Tissue.MANDIBLE) & (half < Tissue.MAXILLA)
        ramus[: np.flatnonzero(ramus.any((1, 2)))[-1] - round(12 / VOXEL)] = False
        half[ramus] += Tissue.CONDYLE - Tissue.MANDIBLE

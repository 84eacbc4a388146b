"""Brings the jaws of all the sources into one frame, so that any mandible fits any skull."""

import pickle
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import ndimage

from . import shapes, teeth
from .fields import LEFT, UP, Array, Box, coordinates, depth, place, unit
from .teeth import Pose, Shape

SHAPE = (270, 310, 310)
WHOLE: Box = tuple(slice(0, n) for n in SHAPE)
BITE = np.array([65.0, 25.0, 77.5])  # where the upper incisors' edges meet
FIRST_MOLAR = {True: (29.0, 24.5), False: (26.5, 23.0)}  # behind and beside the incisors, in each jaw


@dataclass
class Jaw:
    """A jaw without its teeth."""

    bone: Array
    arch: dict[int, Pose]
    canal: Array | None = None


@dataclass
class Library:
    """All that heads are assembled from."""

    uppers: list[Jaw]
    lowers: list[Jaw]
    neck: Array
    teeth: dict[tuple[bool, int], list[Shape]]


def load(folder: Path, cache: Path) -> Library:
    """Builds the library from a folder of shapes, or reads it from the cache."""
    if not cache.exists():
        cache.write_bytes(pickle.dumps(build(folder)))
    library: Library = pickle.loads(cache.read_bytes())
    return library


def build(folder: Path) -> Library:
    """Builds the library from a folder of shapes."""
    skull, atlas, partial = shapes.skull(folder), shapes.atlas(folder), shapes.jaws(folder)
    uppers = [_jaw(skull, True), _jaw(atlas, True)]
    uppers.append(_graft(partial, True, uppers[0]))
    # The atlas's mandible is too shallow and has no canals.
    lowers = [_jaw(skull, False)]
    lowers.append(_graft(partial, False, lowers[0]))
    donors = defaultdict(list)
    for labels in shapes.teeth(folder), partial, np.where(atlas // 10 % 2, atlas, 0):
        for number, shape in teeth.cut_out(labels):
            donors[teeth.is_upper(number), min(number % 10, 7)].append(shape)
    neck = depth(_Alignment(atlas, True).mask(atlas == shapes.NECK))
    return Library(uppers, lowers, neck, dict(donors))


class _Alignment:
    """Levels a jaw's bite, and scales its arch to the mean."""

    def __init__(self, labels: Array, upper: bool) -> None:
        self.poses = {n: p for n, p in teeth.poses(labels).items() if teeth.is_upper(n) == upper}
        self.quadrants = (10, 20) if upper else (40, 30)
        front = np.mean([self.poses[q + 1].tip for q in self.quadrants], 0)
        right, left = (self._molar(q) for q in self.quadrants)
        sideways = unit(left - right)
        back = (left + right) / 2 - front
        back -= sideways * (back @ sideways)
        length, half_width = FIRST_MOLAR[upper]
        scale = np.array([1, np.linalg.norm(back) / length, np.linalg.norm(left - right) / 2 / half_width])
        self.front = front
        self.axes = np.array([np.cross(unit(back), sideways), unit(back), sideways]).T * scale.clip(0.92, 1.08)

    def _molar(self, quadrant: int) -> Array:
        if quadrant + 6 in self.poses:
            return self.poses[quadrant + 6].tip
        return 0.55 * self.poses[quadrant + 5].tip + 0.45 * self.poses[quadrant + 7].tip

    def mask(self, mask: Array) -> Array:
        return place(ndimage.gaussian_filter(mask.astype(np.float32), 0.5), WHOLE, BITE, self.axes, self.front) > 0.45

    def arch(self) -> dict[int, Pose]:
        inverse, mirror = np.linalg.inv(self.axes), 1 - 2 * LEFT
        moved = {n: (inverse @ (p.tip - self.front), unit(inverse @ p.axis)) for n, p in self.poses.items()}
        arch = {}
        for own, other in self.quadrants, self.quadrants[::-1]:
            for i in range(1, 8):
                tip, axis = moved.get(own + i) or (v * mirror for v in moved[other + i])
                arch[own + i] = Pose(BITE + tip * (1 - UP), axis)
        return arch


def _jaw(labels: Array, upper: bool) -> Jaw:
    alignment = _Alignment(labels, upper)
    arch = alignment.arch()
    height = coordinates(WHOLE, BITE)[0] * (1 if upper else -1)
    roots = alignment.mask((labels > 10) & ((labels < 30) == upper)) & (height > 11)
    if upper:
        bone = alignment.mask(labels == shapes.SKULL) | roots
        bone |= _closed(bone, 2.0) & (height < 24)
        return Jaw(depth(bone), arch)
    canal = alignment.mask(labels == shapes.CANAL)
    bone = _closed(alignment.mask(labels == shapes.MANDIBLE) | canal | roots, 3.0)
    return Jaw(depth(ndimage.binary_fill_holes(bone), 1.0), arch, depth(canal))


def _closed(mask: Array, radius: float) -> Array:
    return mask | (depth(depth(mask) > -radius) > radius)


def _graft(partial: Array, upper: bool, whole: Jaw) -> Jaw:
    """Completes a jaw that its scan cut short with the rest of another."""
    alignment, jaw = _Alignment(partial, upper), _jaw(partial, upper)
    seen = np.zeros(partial.shape, bool)
    seen[12:141, :150] = True
    own = (depth(alignment.mask(seen)) / 8).clip(0, 1)
    if not upper:
        own = np.maximum(own, (55 - coordinates(WHOLE, BITE)[1]).clip(0, 8) / 8)
    seam = 4 * own * (1 - own)
    jaw.bone = depth(own * jaw.bone + (1 - own) * whole.bone + seam > 0)
    if jaw.canal is not None and whole.canal is not None:
        jaw.canal = own * jaw.canal + (1 - own) * whole.canal + seam / 2
    return jaw

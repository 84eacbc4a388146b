"""Simulated sections for the ridge network: a toothless ridge with its crest upward, in either jaw.

The images hold what looks like the ridge's outline or the sinus floor and is not: fatty marrow as dark as a
lining, the surface of the gum, a pontic or an opposing tooth, and the mandibular canal.
"""

import math

import numpy as np

from ..fields import Array, Rng
from .imaging import marrow, scan
from .slab import DARKEST, Grid, Slab, log_uniform, paint, within

# The network's maps in their order, with the weight of each in the loss. The nose counts as a sinus.
MAPS = {"bone": 0.5, "sinus": 0.5}
GRID = Grid(1, 96)
FAR = np.full(GRID.shape, 99, np.float32)


def simulate(rng: Rng) -> Slab:
    """Draws one section."""
    uniform, upper = rng.uniform, rng.random() < 0.62
    turn = rng.normal(0, 0.22)
    v, u = uniform(3, 12) - GRID.axes[1], GRID.axes[2] - uniform(-4, 4)
    depth, aside = v * math.cos(turn) + u * math.sin(turn), u * math.cos(turn) - v * math.sin(turn)
    bone, sinus = _maxilla(rng, depth, aside) if upper else (_mandible(rng, depth, aside), FAR)

    air = uniform(-0.9, -0.35)
    grey = paint(_soft_tissue(rng, depth, aside, bone, air), within(bone), _bone(rng, depth, aside, bone, upper))
    floor = within(np.abs(sinus - 0.3) - uniform(0.15, 0.45)) * np.clip(0.9 + 0.3 * _noise(rng, 4), 0.2, 1.3)
    grey = paint(grey, floor.clip(0, 1), np.maximum(grey, log_uniform(rng, 0.16, 0.9)))
    grey = paint(grey, within(sinus), _sinus_content(rng, depth, sinus, air))
    if rng.random() < 0.35:
        grey = _crown(rng, grey, depth, aside, bone)
    grey, in_view = scan(rng, GRID, grey + uniform(0, 0.05) * _noise(rng, 14))
    if rng.random() < 0.12:
        # A scan of the mandible often ends just past the upper ridge.
        in_view = in_view * within(v - uniform(5, 16) + uniform(-0.2, 0.2) * u)
        grey = paint(grey, 1 - in_view, DARKEST)
    maps = np.stack([within(np.maximum(bone, -sinus)), within(sinus)]) * in_view
    side = slice(None, None, rng.choice([-1, 1]))
    return Slab.of(grey[..., side], maps[..., side])


def _noise(rng: Rng, length: float) -> Array:
    return GRID.noise(rng, 1, length)


def _ridge(rng: Rng, depth: Array, aside: Array, flare: float) -> Array:
    """Returns the signed distance to a ridge that is sharp, round, flat or hollow on top, and widens below."""
    uniform = rng.uniform
    half = uniform(0.9, 3) if rng.random() < 0.3 else uniform(3, 8.5)
    rounding = half * uniform(0.3, 1)
    slope = np.where(aside > 0, uniform(-0.05, flare), uniform(-0.05, flare))
    widening = slope * np.clip(depth, 0, uniform(8, 25)) * np.clip(depth / uniform(1, 12), 0, 1)
    hollow = uniform(0, 3) * (rng.random() < 0.25) * np.exp(-((aside / half * 1.6) ** 2))
    x, y = np.abs(aside) - half - widening + rounding, rounding - depth + hollow + uniform(-0.4, 0.4) * aside
    distance = np.hypot(np.maximum(x, 0), np.maximum(y, 0)) + np.minimum(np.maximum(x, y), 0) - rounding
    return distance / np.hypot(1, slope * (x > y)) + uniform(0.05, 0.4) * _noise(rng, 6)


def _mandible(rng: Rng, depth: Array, aside: Array) -> Array:
    """Returns the bone, with its lower border in view where it is atrophic."""
    ridge = _ridge(rng, depth, aside, 0.55)
    border = depth - rng.uniform(7, 35) + rng.uniform(0.03, 0.12) * aside**2
    return np.logaddexp(ridge, border)


def _maxilla(rng: Rng, depth: Array, aside: Array) -> tuple[Array, Array]:
    """Returns the bone with the palate on one side, and the sinus and nose."""
    uniform = rng.uniform
    bone, sinus = _ridge(rng, depth, aside, 0.9), FAR
    if rng.random() < 0.6:
        level, half = uniform(4, 16) + uniform(0, 0.3) * aside, uniform(1, 3.5)
        bone = -np.logaddexp(-bone, -np.maximum(np.abs(depth - level - half) - half, -aside))
        if rng.random() < 0.6:
            sinus = np.logaddexp(level + 2 * half - 0.6 - depth, uniform(0, 9) - aside)
    if rng.random() < 0.85:
        floor, width, height = uniform(0.8, 8) if rng.random() < 0.6 else uniform(6, 18), uniform(4, 18), 22
        x, y = aside - uniform(-7, 4) + uniform(-0.3, 0.3) * (depth - floor), depth - floor - height
        radius = np.hypot(x / width, y / height) + 1e-6
        cavity = (radius - 1) * radius / (np.hypot(x / width**2, y / height**2) + 1e-6)
        sinus = np.minimum(np.maximum(sinus, 1.2 - cavity), cavity + uniform(0, 0.4) * _noise(rng, 7))
    return np.minimum(bone, sinus - uniform(0.6, 1.6)), sinus


def _bone(rng: Rng, depth: Array, aside: Array, bone: Array, upper: bool) -> Array:
    """Returns marrow inside a cortex that is thin and patchy in the maxilla, and may be missing at a healing crest."""
    uniform = rng.uniform
    grey = marrow(rng, GRID, uniform(3, 12) - depth) * (uniform(0.4, 1) if upper else 1)
    usual = log_uniform(rng, 0.35, 1.6) if upper else uniform(0.8, 3)
    thickness = usual * (1 + 0.3 * _noise(rng, 6) + uniform(-0.5, 0.5) * np.clip(aside / 2, -1, 1)).clip(0.4)
    density = (uniform(0.35, 1) if upper else uniform(0.7, 1.1)) * (1 + 0.2 * _noise(rng, 5))
    if rng.random() < 0.35:
        socket = within(np.hypot(aside, depth * uniform(0.3, 1)) - uniform(2, 5), 1.2)
        density, grey = paint(density, socket, uniform(0.15, 0.4)), paint(grey, socket, uniform(0.08, 0.35))
    grey = paint(grey, within(-bone - thickness, uniform(0.15, 0.6)), density)
    if not upper and rng.random() < 0.6:
        canal = np.hypot(aside - uniform(-3, 3), depth - uniform(2, 18)) - uniform(1, 1.8)
        grey = paint(paint(grey, within(canal - 0.4), np.maximum(grey, uniform(0.2, 0.9))), within(canal), 0)
    if rng.random() < 0.15:
        # The edge of a neighbour's root or implant, or a graft.
        dense = np.hypot(aside - uniform(-2, 2), (depth - uniform(0, 6)) * uniform(0.3, 1)) - uniform(1, 3)
        grey = paint(grey, within(dense, 0.5), log_uniform(rng, 0.6, 2.5))
    return grey


def _soft_tissue(rng: Rng, depth: Array, aside: Array, bone: Array, air: float) -> Array:
    """Returns gum, cheek and tongue, with air between them."""
    uniform = rng.uniform
    grey = uniform(-0.05, 0.05) + uniform(0, 0.05) * _noise(rng, 5)
    if rng.random() < 0.7:
        gum = log_uniform(rng, 0.7, 5) * (1 + 0.25 * _noise(rng, 8))
        mouth = np.minimum(depth - uniform(-4, 8), aside * float(rng.choice([-1, 1])) + uniform(0, 25))
        pocket = np.maximum(np.maximum(gum - bone, mouth), bone - gum - uniform(0.5, 14) + 3 * _noise(rng, 8))
        grey = paint(grey, within(pocket, uniform(0.2, 0.9)), air)
    return grey


def _sinus_content(rng: Rng, depth: Array, sinus: Array, air: float) -> Array:
    """Returns air under a lining that may be thin, thick, domed or fill all."""
    uniform, kind = rng.uniform, rng.random()
    lining = uniform(0, 0.6) if kind < 0.45 else log_uniform(rng, 1, 9) * (1 + 0.3 * _noise(rng, 9))
    aerated = sinus + lining if kind < 0.8 else np.maximum(sinus + 0.4, uniform(6, 30) - depth + 2 * _noise(rng, 12))
    return paint(uniform(-0.1, 0.05) + 0.03 * _noise(rng, 4), within(aerated, 0.3), air * uniform(0.7, 1))


def _crown(rng: Rng, grey: Array, depth: Array, aside: Array, bone: Array) -> Array:
    """Adds a pontic, a denture's tooth or the opposing tooth over the crest."""
    uniform = rng.uniform
    radius = uniform(2, 5.5)
    crown = np.hypot(aside - uniform(-3, 3), np.maximum(depth + radius + uniform(0.5, 7), 0)) - radius
    return paint(grey, within(np.maximum(crown, 0.6 - bone)), log_uniform(rng, 0.4, 4))

"""Simulated slabs for the canal network.

The images hold what looks like a canal and is none: fatty marrow, hollows, septa, pulp and the incisive canal.
"""

import numpy as np

from ..fields import Array, Rng
from .canal_shapes import ALONG, GRID, Jaw, Region, noise, shape
from .imaging import marrow, scan
from .slab import Slab, log_uniform, paint, within

# The network's maps in their order, with the weight of each in the loss.
MAPS = {"centre": 1.0, "lumen": 0.5, "foramen": 0.4, "bone": 0.1, "tooth": 0.35}
CENTRE_RADIUS, FORAMEN_RADIUS = 1.1, 1.6


def simulate(rng: Rng) -> Slab:
    """Draws one slab."""
    jaw = shape(rng)
    erased = _erased(rng)
    # A line still holds for two millimetres past the last section that shows it.
    shown, known = within(erased, 1), within(erased - 2.5, 1)
    cortex = rng.uniform(0.85, 1.1)
    grey = paint(
        marrow(rng, GRID, jaw.height), within(-jaw.marrow, rng.uniform(0.15, 0.7)), cortex + 0.05 * noise(rng, 4, 3)
    )
    grey = _wall(rng, grey, jaw, shown, cortex)
    grey = paint(grey, within(-jaw.bone), _soft_tissue(rng, jaw))
    teeth = np.zeros(GRID.shape, np.float32)
    for tooth in jaw.teeth:
        grey = _tooth(rng, grey, tooth, jaw)
        teeth = np.maximum(teeth, within(tooth))
    lumen = within(jaw.lumen, 0.15) * shown
    in_bone = within(jaw.bone - 0.5)
    nerve = rng.uniform(-0.04, 0.08) if rng.random() < 0.8 else rng.uniform(0.05, 0.25)
    grey = paint(grey, np.maximum(lumen, within(jaw.incisive, 0.15)) * in_bone, nerve)
    grey, in_view = scan(rng, GRID, grey)

    maps = [
        within(jaw.axis - CENTRE_RADIUS) * known,
        lumen * within(jaw.axis - 3.2),
        within(jaw.foramen - FORAMEN_RADIUS) * shown,
        within(jaw.bone),
        teeth * (1 - lumen),
    ]
    flips = (slice(None, None, rng.choice([-1, 1])), slice(None), slice(None, None, rng.choice([-1, 1])))
    return Slab.of(grey[flips], np.stack([(m * in_view)[flips] for m in maps]))


def _erased(rng: Rng) -> Array:
    """Returns how far each section lies inside the stretch in which no canal is drawn."""
    kind = rng.random()
    if kind < 0.11:
        return np.full_like(ALONG, 99)
    if kind < 0.16:
        return ALONG * float(rng.choice([-1, 1])) - rng.uniform(-7, 2)
    return np.full_like(ALONG, -99)


def _wall(rng: Rng, grey: Array, jaw: Jaw, shown: Array, cortex: float) -> Array:
    """Adds the canal's thin wall, which fades in and out and often shows only its floor."""
    uniform = rng.uniform
    half = uniform(0.12, 0.42)
    patchy = uniform(0.4, 1.1) + uniform(0.1, 0.6) * noise(rng, uniform(2, 7), uniform(1.5, 4))
    floor = uniform(0, 0.45) * np.clip(-jaw.height, -2, 2)
    faintest = 0.12 if jaw.region is Region.BODY else 0.18
    strength = np.minimum(log_uniform(rng, faintest, 1) * np.clip(patchy + floor, 0, 1.5), 1)
    ring = np.maximum(within(np.abs(jaw.lumen - half) - half) * shown, within(np.abs(jaw.incisive - 0.2) - 0.2) * 0.6)
    return grey + ring * strength * np.maximum(cortex - grey, 0)


def _soft_tissue(rng: Rng, jaw: Jaw) -> Array:
    """Returns muscle and fat around the bone, and sometimes air or another bone beyond them."""
    grey = rng.uniform(-0.04, 0.04) + rng.uniform(0, 0.05) * noise(rng, 6, 4)
    if rng.random() < 0.25:
        beyond = within(rng.uniform(2, 8) + 1.5 * noise(rng, 10, 8) - jaw.bone, 0.4)
        grey = paint(grey, beyond, rng.uniform(-1, -0.5) if rng.random() < 0.85 else 0.9)
    return grey


def _tooth(rng: Rng, grey: Array, tooth: Array, jaw: Jaw) -> Array:
    """Adds a tooth with its socket's wall, its ligament or follicle, and its pulp or root filling."""
    uniform = rng.uniform
    space = uniform(0.1, 0.3) if rng.random() < 0.88 else np.maximum(uniform(0, 1) + noise(rng, 6, 6), 0.15)
    socket = within(np.abs(tooth - space - 0.2) - 0.2) * within(jaw.bone)
    if rng.random() < 0.3:
        grey = paint(grey, within(tooth - uniform(1, 3), 1) * within(jaw.marrow) * uniform(0.3, 0.8), 0.8)
    grey = paint(grey, socket, np.maximum(grey, uniform(0.3, 0.9)))
    grey = paint(grey, within(tooth - space) * uniform(0.4, 1), 0.05)
    grey = paint(grey, within(tooth), uniform(0.62, 1.1) if rng.random() < 0.92 else 3)
    deepest = tooth.min(axis=(0, 2), keepdims=True)
    if tooth.min() < -3.4:
        deepest = tooth.min(axis=(1, 2), keepdims=True)
        crown = within(ALONG - float(ALONG.flat[deepest.argmin()]) - uniform(-2, 2), 1)
        grey = paint(grey, within(np.abs(tooth - 0.4) - 0.4) * crown * uniform(0, 1), 0.05)
        grey = paint(grey, within(np.abs(tooth + 0.7) - 0.7) * crown, uniform(1.3, 2))
    pulp = within(np.maximum(tooth - deepest * uniform(0.6, 1) - 0.1, tooth + 0.7))
    return paint(grey, pulp, uniform(0.1, 0.6) if rng.random() < 0.8 else 2.5)

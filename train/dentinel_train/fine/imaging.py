"""What every simulated slab has: marrow, and a scanner's blur, noise and streaks."""

import numpy as np
from scipy import ndimage

from ..fields import Array, Rng
from .slab import BRIGHTEST, DARKEST, PIXEL, Grid, log_uniform, paint, within


def marrow(rng: Rng, grid: Grid, height: Array, islands: float = 0.08) -> Array:
    """Returns cancellous bone, from nearly empty to dense, with hollows, septa and sometimes a dense island."""
    uniform, noise = rng.uniform, grid.noise
    grain = noise(rng, uniform(1, 3), uniform(0.7, 2.2))
    struts = np.exp(-np.minimum((grain / uniform(0.25, 0.6)) ** 2, 20)) if rng.random() < 0.6 else within(grain, 1.2)
    if rng.random() < 0.65:
        # Bone is usually denser around the roots than below them.
        level = uniform(-2, 6) + uniform(0.5, 3) * noise(rng, 7, 4)
        density = uniform(0, 0.28) + uniform(0.1, 0.7) * within(level - height, uniform(0.3, 4))
    else:
        density = uniform(0.05, 0.7) * within(noise(rng, 6, 4) + uniform(-1.5, 1), uniform(0.5, 3))
    if rng.random() < 0.5:
        density = density * within(noise(rng, uniform(4, 10), uniform(3, 6)) - uniform(0, 1), 0.33)
    unresolved = uniform(0, 0.8)
    grey = uniform(-0.12, 0.08) + density * (0.7 * unresolved + 1.3 * (1 - unresolved) * struts)
    for _ in range(rng.integers(3)):
        sheet = within(np.abs(noise(rng, uniform(3, 9), uniform(4, 9))) - 0.06, uniform(0.05, 0.12))
        grey = np.maximum(grey, uniform(0.1, 0.6) * sheet * within(noise(rng, 4, 4) + uniform(-0.3, 0.7), 0.7) - 0.1)
    if rng.random() < islands:
        island = grid.distance_to(rng.uniform(-6, 6, 3) + rng.uniform(-2, 2, (2, 3))) - uniform(1, 3)
        grey = paint(grey, within(island + 0.4 * noise(rng, 3, 2), 0.4), uniform(0.7, 1))
    return grey


def scan(rng: Rng, grid: Grid, grey: Array) -> tuple[Array, Array]:
    """Adds what a scanner does, and returns the image and where it is in the field of view."""
    uniform, noise = rng.uniform, grid.noise
    along, up, across = grid.axes
    grey = grey + log_uniform(rng, 0.01, 0.14) * noise(rng, uniform(1, 1.5), uniform(0.35, 0.9))
    if rng.random() < 0.15:
        # Streaks from metal lie in axial planes.
        streaks = noise(rng, uniform(1, 5), uniform(0.6, 3), uniform(1, 8))
        grey = grey + uniform(0.05, 0.3) * streaks * within(uniform(-8, 6) - up, 3)
    blur = uniform(0.1, 0.45) if rng.random() < 0.75 else uniform(0.4, 0.62)
    sigma = (uniform(0.3, 0.4 + blur / 2), blur * uniform(0.8, 1.35) / PIXEL, blur / PIXEL)
    grey = ndimage.gaussian_filter(grey, sigma, truncate=2.5) + uniform(0, 0.07) * noise(rng, 5, 8)
    if rng.random() < 0.25:
        grey = grey + uniform(0.3, 1) * (grey - ndimage.uniform_filter(grey, (1, 5, 5)))
    grey = grey * log_uniform(rng, 0.7, 1.5) + uniform(-0.14, 0.14)
    in_view = np.ones(grid.shape, np.float32)
    if rng.random() < 0.1:
        s, v, u = rng.normal(size=3).tolist()
        in_view = within((s * along + v * up + u * across) / (s * s + v * v + u * u) ** 0.5 - uniform(0, 7))
        grey = paint(grey, 1 - in_view, DARKEST)
    return np.clip(grey, DARKEST, BRIGHTEST), in_view

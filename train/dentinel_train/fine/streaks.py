"""Streaks from metal, by projecting it and reconstructing what a scanner gets wrong about those rays."""

from functools import cache

import numpy as np
from scipy import ndimage, sparse

from ..fields import Array, Rng
from .slab import PIXEL, log_uniform

ANGLES = 36


@cache
def _projector(pixels: int) -> sparse.csr_array:
    """Returns the matrix that sums a square slice along the rays of every angle."""
    bins = 3 * pixels // 2
    y, x = np.indices((pixels, pixels)).reshape(2, -1) - (pixels - 1) / 2
    angles = np.linspace(0, np.pi, ANGLES, endpoint=False)[:, None] + 0.03
    at = x * np.cos(angles) + y * np.sin(angles) + (bins - 1) / 2
    first, share = at.astype(int) + bins * np.arange(ANGLES)[:, None], at % 1
    columns = np.tile(np.arange(pixels**2), 2 * ANGLES)
    weights = np.r_[1 - share, share].ravel().astype(np.float32)
    return sparse.csr_array((weights, (np.r_[first, first + 1].ravel(), columns)), shape=(ANGLES * bins, pixels**2))


def streaks(rng: Rng, metal: Array, bite: Array) -> Array:
    """Returns the error that metal causes. More metal may stand outside the image, in the slices that `bite` weighs."""
    slices, pixels = metal.shape[:2]
    # A tooth leans against the scanner's slices.
    lean = rng.normal(0, 0.2) * (np.arange(pixels) - pixels / 2)
    rows = (np.arange(slices)[:, None] + lean.round().astype(int)).clip(0, slices - 1), np.arange(pixels)
    projector = _projector(pixels)
    paths = PIXEL * (projector @ metal[rows].reshape(slices, -1).T).reshape(ANGLES, -1, slices)
    for _ in range(rng.integers(1, 4) if bite.any() else 0):
        offset = np.arange(paths.shape[1]) - rng.uniform(0, paths.shape[1])
        offset = offset + rng.uniform(4, 12) * (np.arange(ANGLES)[:, None] - rng.uniform(0, ANGLES))
        chord = np.sqrt(np.maximum(1 - (offset / rng.uniform(5, 16)) ** 2, 0)).astype(np.float32)
        paths = paths + log_uniform(rng, 10, 70) * chord[..., None] * bite
    # Hardening takes from the longest paths, which also let the fewest photons through.
    excess = paths * paths / (paths + rng.uniform(15, 60))
    noise = ndimage.uniform_filter1d(rng.standard_normal(paths.shape, np.float32), 3, axis=2)
    error = excess * (rng.uniform(0.03, 0.25) * noise - 1)
    filtered = ndimage.convolve1d(error, _ramp(), axis=1, mode="nearest")
    image = (projector.T @ filtered.reshape(-1, slices)).T.reshape(metal.shape) * (np.pi / ANGLES / PIXEL)
    return image[(2 * np.arange(slices)[:, None] - rows[0]).clip(0, slices - 1), rows[1]]


@cache
def _ramp() -> Array:
    """Returns Shepp and Logan's reconstruction filter."""
    return 2 / (np.pi**2 * (1 - 4 * np.arange(-12, 13) ** 2))

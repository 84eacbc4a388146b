"""A slab is a stack of cross-sections, one for each millimetre along the jaw. Lengths are in millimetres."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..fields import Array, Rng, unit

PIXEL, STEP = 0.3, 1.0  # within a section, and between sections
DARKEST, BRIGHTEST = -0.6, 1.8  # Soft tissue is 0, and cortical bone or dentine about 1.
MIRROR_DELAY = 300  # samples


class Slab(NamedTuple):
    """An image of one channel, and the maps that a network should answer with, at half its resolution."""

    grey: Array
    maps: Array

    @classmethod
    def of(cls, grey: Array, maps: Array) -> "Slab":
        """Returns the slab for an image, and maps of the same resolution."""
        *outer, rows, columns = maps.shape
        halved = maps.reshape(*outer, rows // 2, 2, columns // 2, 2).mean((-3, -1))
        return cls(grey[None].astype(np.float32), halved.astype(np.float32))


def batches[Sample: tuple[Array, ...]](
    simulate: Callable[[Rng], Sample], mirrors: list[tuple[int, ...]], size: int, seed: int, start: int
) -> Iterator[list[Sample]]:
    """Yields batches from step `start` on. To save time, each sample comes back later in each of some mirrors."""

    @lru_cache(2 * (MIRROR_DELAY + size))
    def nth(n: int) -> Sample:
        return simulate(np.random.default_rng([seed, n]))

    fresh = size // (1 + len(mirrors))
    for step in range(start, 1 << 62):
        numbers = range(step * fresh, (step + 1) * fresh)
        batch = [nth(n) for n in numbers]
        for turn, axes in enumerate(mirrors, 1):
            earlier = (nth(max(n - MIRROR_DELAY * turn // len(mirrors), 0)) for n in numbers)
            batch += [type(sample)(*(np.flip(array, axes) for array in sample)) for sample in earlier]
        yield batch


class Grid:
    """The voxels of a slab. Its axes run along the jaw, up and across, and are zero at its middle."""

    def __init__(self, sections: int, pixels: int, step: float = STEP, pixel: float = PIXEL) -> None:
        self.shape, self.step, self.pixel = (sections, pixels, pixels), step, pixel
        spacings = zip(self.shape, (step, pixel, pixel), strict=True)
        self.axes = np.ix_(*(((np.arange(n) - (n - 1) / 2) * step).astype(np.float32) for n, step in spacings))

    def noise(self, rng: Rng, along: float, up: float, across: float | None = None) -> Array:
        """Returns noise of unit variance that changes over the given lengths."""
        periods = (along / self.step, up / self.pixel, (across or up * rng.uniform(0.75, 1.3)) / self.pixel)
        axes = list(zip(self.shape, periods, strict=True))
        field = rng.standard_normal([int(n / period) + 4 for n, period in axes], np.float32)
        for n, period in axes:
            at = np.arange(n)[:, None] / period + 1 + rng.random()
            weights = np.exp(-2.5 * (at - np.arange(field.shape[0])) ** 2)
            # Denormal weights would slow the product a hundredfold.
            field = np.tensordot(field, unit(np.where(weights > 1e-4, weights, 0)).astype(np.float32), axes=(0, 1))
        return field

    def distance_to(self, line: Array) -> Array:
        """Returns each voxel's distance to a polyline."""
        nearest = np.full(self.shape, np.inf, np.float32)
        for start, span in zip(line[:-1].tolist(), np.diff(line, axis=0).tolist(), strict=True):
            s, v, u = (axis - at for axis, at in zip(self.axes, start, strict=True))
            t = np.clip((s * span[0] + v * span[1] + u * span[2]) / max(sum(x * x for x in span), 1e-6), 0, 1)
            np.minimum(nearest, (s - t * span[0]) ** 2 + (v - t * span[1]) ** 2 + (u - t * span[2]) ** 2, out=nearest)
        return np.sqrt(nearest)


def within(distance: Array, softness: float = 0.2) -> Array:
    """Returns 1 inside a surface, where the signed distance is negative, and 0 outside it."""
    return np.clip(0.5 - distance * (0.5 / softness), 0, 1)


def paint(image: Array, share: Array | float, value: Array | float) -> Array:
    """Blends a value into an image."""
    return image + share * (value - image)


def log_uniform(rng: Rng, low: float, high: float) -> float:
    """Draws a number whose logarithm is uniform."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))

"""Scalar fields on a voxel grid. Arrays and points are ordered z, y, x, in LPS millimetres."""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Array = NDArray[Any]
Box = tuple[slice, ...]
Rng = np.random.Generator

VOXEL = 0.5
FAR = -9.0  # the depth of any place well outside a shape
UP, BACK, LEFT = np.eye(3)


def depth(mask: Array, smooth: float = 0.7) -> Array:
    """Returns millimetres below the mask's surface, negative outside it."""
    out = np.full(mask.shape, FAR, np.float32)
    box = bounds(mask, round(-FAR / VOXEL))
    part = mask[box]
    inside, outside = ndimage.distance_transform_edt(part), ndimage.distance_transform_edt(~part)
    signed = np.where(part, inside - 0.5, 0.5 - outside).astype(np.float32) * VOXEL
    out[box] = np.maximum(ndimage.gaussian_filter(signed, smooth), FAR)
    return out


def bounds(mask: Array, margin: int = 0) -> Box:
    """Returns the box around a mask, with a margin in voxels."""
    (box,) = ndimage.find_objects(mask.astype(np.uint8))
    return tuple(slice(max(s.start - margin, 0), min(s.stop + margin, n)) for s, n in zip(box, mask.shape, strict=True))


def box_around(points: Array, margin: float, shape: tuple[int, ...]) -> Box:
    """Returns the box around some points, with a margin in millimetres."""
    points = np.atleast_2d(points)
    low = np.clip((points.min(0) - margin) / VOXEL, 0, np.array(shape) - 1).astype(int)
    high = np.clip((points.max(0) + margin) / VOXEL + 1, low + 1, shape).astype(int)
    return tuple(slice(a, b) for a, b in zip(low, high, strict=True))


def coordinates(box: Box, origin: Array) -> list[Array]:
    """Returns z, y and x relative to an origin, shaped to broadcast over the box."""
    return [(g * VOXEL - o).astype(np.float32) for g, o in zip(np.ogrid[box], origin, strict=True)]


def local(box: Box, origin: Array, axes: Array) -> list[Array]:
    """Returns each voxel's coordinate along each of the given axes."""
    z, y, x = coordinates(box, origin)
    return [z * a + y * b + x * c for a, b, c in axes.astype(np.float32)]


def ellipsoid(box: Box, center: Array, radii: Any) -> Array:
    """Returns the approximate depth inside an axis-aligned ellipsoid."""
    z, y, x = (c / np.float32(r) for c, r in zip(coordinates(box, center), radii, strict=True))
    return (1 - np.sqrt(z * z + y * y + x * x)) * np.float32(min(radii))


def capsule(box: Box, start: Array, end: Array, radius: float) -> Array:
    """Returns the depth inside a rod with round ends."""
    z, y, x = coordinates(box, start)
    a, b, c = span = (end - start).astype(np.float32)
    t = np.clip((z * a + y * b + x * c) / max(span @ span, 1e-6), 0, 1)
    return float(radius) - np.sqrt((z - t * a) ** 2 + (y - t * b) ** 2 + (x - t * c) ** 2)


def unit(v: Array) -> Array:
    """Scales vectors to length one."""
    return v / np.linalg.norm(v, axis=-1, keepdims=True)


def one_of(rng: Rng, values: list[float], chances: list[float]) -> float:
    """Draws one of some numbers."""
    return values[rng.choice(len(values), p=chances)]


def smooth_noise(rng: Rng, shape: tuple[int, ...], period: float) -> Array:
    """Returns noise of about unit variance that changes over the given number of voxels."""
    out = rng.standard_normal([int(n / period) + 4 for n in shape], np.float32)
    for n in shape:
        at = np.arange(n)[:, None] / period + 1 + rng.random()
        weights = np.exp(-1.6 * (at - np.arange(out.shape[0])) ** 2).astype(np.float32)
        out = np.tensordot(out, unit(weights), axes=(0, 1))
    return out


@numba.njit(cache=True, nogil=True, fastmath=True)
def resample(field: Array, matrix: Array, offset: Array, shape: tuple[int, int, int], outside: float) -> Array:
    """Interpolates the field at matrix @ index + offset, for each index of the shape."""
    out = np.full(shape, outside, np.float32)
    nz, ny, nx = field.shape
    for k in range(shape[0]):
        for j in range(shape[1]):
            z0 = matrix[0, 0] * k + matrix[0, 1] * j + offset[0]
            y0 = matrix[1, 0] * k + matrix[1, 1] * j + offset[1]
            x0 = matrix[2, 0] * k + matrix[2, 1] * j + offset[2]
            for i in range(shape[2]):
                z, y, x = z0 + matrix[0, 2] * i, y0 + matrix[1, 2] * i, x0 + matrix[2, 2] * i
                if 0 <= z < nz - 1 and 0 <= y < ny - 1 and 0 <= x < nx - 1:
                    a, b, c = int(z), int(y), int(x)
                    z, y, x = z - a, y - b, x - c
                    low = (1 - y) * ((1 - x) * field[a, b, c] + x * field[a, b, c + 1])
                    low += y * ((1 - x) * field[a, b + 1, c] + x * field[a, b + 1, c + 1])
                    high = (1 - y) * ((1 - x) * field[a + 1, b, c] + x * field[a + 1, b, c + 1])
                    high += y * ((1 - x) * field[a + 1, b + 1, c] + x * field[a + 1, b + 1, c + 1])
                    out[k, j, i] = (1 - z) * low + z * high
    return out


def place(field: Array, box: Box, origin: Array, axes: Array, anchor: Array) -> Array:
    """Samples a field over a box, with its point `anchor` at `origin` and its axes along the given rows."""
    start = np.array([s.start for s in box])
    offset = axes @ (start - origin / VOXEL) + anchor / VOXEL
    nz, ny, nx = (s.stop - s.start for s in box)
    return resample(field, np.ascontiguousarray(axes), offset, (nz, ny, nx), FAR)

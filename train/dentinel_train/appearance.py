"""Turns tissues into grey values as some scanner might. Air is near -1 and soft tissue near 0."""

from dataclasses import dataclass

import numba
import numpy as np
from scipy import ndimage

from .fields import Array, Rng, one_of, smooth_noise
from .tissues import LAYERS, Tissue

VIEWS = 72


@dataclass
class Palette:
    """The grey value and the strength of the texture of each tissue, in one scan."""

    grey: Array
    texture: Array
    dentine: float


def palette(rng: Rng) -> Palette:
    """Draws a scanner's contrast and a patient's bone density."""
    grey, texture = np.zeros((2, 256), np.float32)
    dentine = _spread(rng, 0.9, 2.6)
    cortex, marrow = dentine * rng.uniform(0.78, 1.3), dentine * rng.uniform(0.02, 0.6)
    thickness, grain = rng.uniform(1.0, 3.8), dentine * rng.uniform(0.03, 0.17)
    depths = (np.arange(LAYERS) + 0.5) / 2
    for first, thin, pale in (
        (Tissue.MANDIBLE, 1, 1),
        (Tissue.CONDYLE, 0.5, 0.9),
        (Tissue.MAXILLA, rng.uniform(0.3, 0.7), rng.uniform(0.65, 1.05)),
        (Tissue.OTHER_BONE, rng.uniform(0.35, 1.2), rng.uniform(0.65, 1.05)),
    ):
        compact = 1 / (1 + np.exp((depths - thickness * thin - 0.2) * 4))
        grey[first : first + LAYERS] = pale * (marrow + (cortex - marrow) * compact)
        texture[first : first + LAYERS] = grain * (1.15 - compact)
    metal = dentine * _spread(rng, 3, 14)
    crown = metal if rng.random() < 0.6 else dentine * rng.uniform(2.0, 3.5)
    inner_air = -1 + one_of(rng, [0, rng.uniform(0, 0.4)], [0.5, 0.5])
    for tissue, value in {
        Tissue.AIR: inner_air,
        Tissue.SINUS_AIR: inner_air,
        Tissue.MUCOSA: rng.uniform(-0.25, 0.08),
        Tissue.CANAL: marrow * rng.uniform(0, 0.85),
        Tissue.CANAL_WALL: marrow + (cortex - marrow) * rng.uniform(0.1, 0.75),
        Tissue.LIGAMENT: dentine * rng.uniform(0.15, 0.7),
        Tissue.LAMINA: marrow + (cortex - marrow) * rng.uniform(0.1, 0.8),
        Tissue.ENAMEL: dentine * rng.uniform(1.3, 2.05),
        Tissue.DENTINE: dentine,
        Tissue.PULP: dentine * rng.uniform(0.05, 0.55),
        Tissue.ROOT_FILLING: dentine * rng.uniform(2, 4.5),
        Tissue.AMALGAM: metal,
        Tissue.COMPOSITE: dentine * rng.uniform(2.4, 3.6),
        Tissue.CROWN: crown,
        Tissue.PONTIC: crown,
        Tissue.IMPLANT: dentine * _spread(rng, 2.5, 7),
        Tissue.LESION: dentine * rng.uniform(0, 0.12),
        Tissue.METAL: dentine * _spread(rng, 2.2, 10),
        Tissue.PLASTIC: rng.uniform(-0.2, 0.45),
        Tissue.POST: dentine * _spread(rng, 3, 12),
        Tissue.TEMPLATE: dentine * rng.uniform(0.6, 1.5),
        Tissue.DENSE: dentine * rng.uniform(0.4, 1.4),
    }.items():
        grey[tissue] = value
    texture[[Tissue.DENTINE, Tissue.ENAMEL]] = 0.035 * dentine
    texture[[Tissue.CANAL_WALL, Tissue.LAMINA, Tissue.DENSE]] = grain
    return Palette(grey, texture, dentine)


def scan(grey: Array, tissue: Array, colours: Palette, rng: Rng) -> Array:
    """Adds texture, motion, streaks, blur, shading, noise and saturation to a patch of plain grey values."""
    shape = grey.shape
    streaks = _streaks(np.maximum(grey / colours.dentine - 2.0, 0), rng) * colours.dentine
    grey += colours.texture[tissue] * (smooth_noise(rng, shape, rng.uniform(1.2, 2.5)) + smooth_noise(rng, shape, 7))
    grey += (tissue == Tissue.SOFT) * np.float32(rng.uniform(0, 0.07)) * np.tanh(3 * smooth_noise(rng, shape, 12))
    if rng.random() < 0.08:
        grey = _moved(grey, rng)
    grey += streaks + rng.standard_normal(shape, np.float32) * _spread(rng, 0.015, 0.26)
    blur = rng.uniform(0.25, 0.8)
    grey = ndimage.gaussian_filter(grey, (blur * one_of(rng, [1, 1.6], [0.85, 0.15]), blur, blur), truncate=2.5)
    if rng.random() < 0.15:  # an edge-enhancing reconstruction
        grey += rng.uniform(0.3, 0.9) * (grey - ndimage.uniform_filter(grey, 3))
    grey *= 1 + rng.uniform(0, 0.12) * smooth_noise(rng, shape, 40)
    grey += rng.uniform(0, 0.1) * smooth_noise(rng, shape, 36) + rng.normal(0, 0.06)
    ceiling = colours.dentine * _spread(rng, 1.05, 3.2) if rng.random() < 0.35 else np.inf
    return grey.clip(-1 if rng.random() < 0.6 else -9, ceiling).astype(np.float32)


def _spread(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _moved(grey: Array, rng: Rng) -> Array:
    """Doubles every contour, as a head does that shifts during the scan."""
    share = np.float32(rng.uniform(0.2, 0.5))
    return (1 - share) * grey + share * np.roll(grey, rng.integers(-2, 3, 3), (0, 1, 2))


def _streaks(metal: Array, rng: Rng) -> Array:
    """Back-projects the errors that hardened and starved rays make behind metal, slice by slice."""
    slices = np.flatnonzero(metal.sum((1, 2)) > 3)
    out = np.zeros(metal.shape, np.float32)
    if len(slices) == 0:
        return out
    angles = (np.arange(VIEWS) + rng.random()) * np.pi / VIEWS
    paths = _project(metal[slices], np.cos(angles), np.sin(angles))
    starved = 1 - np.exp(-paths / 25)
    speckle = rng.standard_normal(paths.shape[1:]) + 0.5 * rng.standard_normal(paths.shape)
    error = starved**2 * (rng.uniform(0, 0.35) * speckle - 1) * _spread(rng, 6, 70)
    ramp = np.fft.rfftfreq(error.shape[-1])
    error = np.fft.irfft(np.fft.rfft(error) * ramp * np.cos(np.pi * ramp) ** 2, error.shape[-1]) * np.pi / VIEWS
    out[slices] = _back_project(error.astype(np.float32), np.cos(angles), np.sin(angles), *metal.shape[1:])
    return out


@numba.njit(cache=True, nogil=True, fastmath=True)
def _project(metal: Array, cos: Array, sin: Array) -> Array:
    nz, ny, nx = metal.shape
    paths = np.zeros((nz, VIEWS, ny + nx), np.float32)
    for k, j, i in np.argwhere(metal > 0):
        for view in range(VIEWS):
            at = (i - nx / 2) * cos[view] + (j - ny / 2) * sin[view] + (ny + nx) / 2 - 0.5
            paths[k, view, int(at)] += metal[k, j, i] * (1 - at % 1)
            paths[k, view, int(at) + 1] += metal[k, j, i] * (at % 1)
    return paths


@numba.njit(cache=True, nogil=True, fastmath=True)
def _back_project(error: Array, cos: Array, sin: Array, ny: int, nx: int) -> Array:
    rays = np.ascontiguousarray(error.transpose(1, 2, 0))
    out = np.zeros((ny, nx, len(error)), np.float32)
    for j in range(ny):
        for i in range(nx):
            for view in range(VIEWS):
                at = int((i - nx / 2) * cos[view] + (j - ny / 2) * sin[view] + (ny + nx) / 2)
                for k in range(len(error)):
                    out[j, i, k] += rays[view, at, k]
    return out.transpose(2, 0, 1)

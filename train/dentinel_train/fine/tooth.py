"""Simulated crops for the tooth network. A crop's axes run toward the apex, the cheek and the back of the mouth."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..fields import Array, Rng
from .imaging import marrow
from .slab import DARKEST, PIXEL, Grid, log_uniform, paint, within
from .streaks import streaks
from .tooth_jaw import Jaw, shape
from .tooth_shapes import CELLS, FAR, Kind, Unit, ellipse

# The network's maps in their order, with the weight of each in the loss. The first nine are of the crop's own unit.
MAPS = {
    "tooth": 1.0,
    "root": 0.7,
    "pulp": 0.2,
    "filling": 0.5,
    "crown": 0.5,
    "post": 0.8,
    "root_filling": 0.5,
    "implant": 0.5,
    "rootless": 0.6,
    "appliance": 0.4,
    "lesion": 1.0,
    "island": 0.4,
    "bone": 0.3,
    "streaks": 0.15,
}
# The first stage's token holds the root of each of these parts' share of its mask, then the jaw and the kind of tooth.
TOKEN_PARTS, TOKEN_PLACES = ("crown", "filling", "root_filling", "rootless", "implant"), 5
GRID = Grid(96, 48, step=PIXEL)
STREAKED = 0.3  # the error in the grey values from which a filling could be faked or hidden


class Crop(NamedTuple):
    """An image, what the first stage made of it, and the maps that the network should answer with."""

    grey: Array
    mask: Array
    token: Array
    maps: Array


def simulate(rng: Rng) -> Crop:
    """Draws one crop."""
    jaw = shape(rng)
    grey, maps = _surroundings(rng, jaw)
    enamel, dentine = rng.uniform(1.3, 2), rng.uniform(0.75, 1.05)
    grey = _opposing_teeth(rng, grey, jaw, enamel)
    for unit in reversed(jaw.units):
        grey, shares = _unit(rng, grey, unit, dentine * rng.normal(1, 0.04), enamel)
    maps |= {name: _cells(share) for name, share in shares.items()}
    appliance = within(_voxels(jaw.union("appliance")), 0.15)
    if "wire" in jaw.solids:
        appliance = np.maximum(appliance, _tube(jaw.solids["wire"]))
    if appliance.any():
        grey, maps["appliance"] = paint(grey, appliance, log_uniform(rng, 2.3, 11)), _cells(appliance)
    own = jaw.units[0]
    maps["root"] = maps.get("tooth", 0 * FAR) * within(-own.below_neck, 0.3)
    grey, maps["streaks"] = _add_streaks(rng, grey, jaw)
    grey, in_view = _scan(rng, grey)
    stacked = np.stack([maps.get(name, 0 * FAR) * in_view for name in MAPS]).astype(np.float32)
    return Crop(grey[None], (_mask(rng, jaw) * in_view)[None], _token(rng, jaw, maps), stacked)


@cache
def _interpolation(before: int, after: int) -> Array:
    at = ((np.arange(after) + 0.5) * before / after - 0.5).clip(0, before - 1)
    return np.maximum(1 - np.abs(at[:, None] - np.arange(before)), 0).astype(np.float32)


def _resized(image: Array, shape: tuple[int, ...]) -> Array:
    """Interpolates by three products of matrices, which is ten times as fast as SciPy's or PyTorch's way."""
    z, y, x = (_interpolation(before, after) for before, after in zip(image.shape, shape, strict=True))
    return np.tensordot(z, y @ (image.astype(np.float32) @ x.T), 1)


def _voxels(cells: Array) -> Array:
    return _resized(cells, GRID.shape)


def _cells(voxels: Array) -> Array:
    return _resized(voxels, CELLS.shape)


def _tube(squares: Array) -> Array:
    """Returns each voxel's share of a tube. Interpolation adds a constant to a square."""
    return within(_voxels(squares) - 0.135, 0.14)


def _surroundings(rng: Rng, jaw: Jaw) -> tuple[Array, dict[str, Array]]:
    """Returns the jaw with empty sockets and the soft tissue around it, and their maps."""
    uniform, solids = rng.uniform, jaw.solids
    teeth = jaw.union("tooth")
    outline = np.maximum(solids["bone"], -solids["sinus"])
    bone, lesion, cortex = _voxels(outline), _voxels(solids["lesion"]), uniform(0.75, 1.1)

    grey = marrow(rng, GRID, jaw.units[0].length - 3 - _voxels(jaw.depth), islands=0)
    grey = paint(grey, uniform(0, 0.55) * (rng.random() < 0.4), uniform(0.3, 0.8))
    if rng.random() < 0.7:
        # Bone reacts to a lesion with a thin rim or a broad dense margin.
        grey = paint(grey, within(lesion - log_uniform(rng, 0.4, 3), 0.4) * uniform(0.25, 0.8), 0.8)
    thick = (log_uniform(rng, 0.4, 1.5) if jaw.upper else uniform(0.8, 2.6)) * (1 + 0.25 * CELLS.noise(rng, 7, 6))
    thick = thick * ((jaw.depth - jaw.units[0].neck) / 9).clip(0.25, 1)
    if rng.random() < 0.35:
        # One plate, such as the back of the chin, may be as thick as a dense island.
        thick = thick * (1 + uniform(0.4, 1.5) * within(jaw.aside * (1 if rng.random() < 0.75 else -1), 2))
    if healed := [unit.natural for unit in jaw.units if unit.kind in (Kind.GAP, Kind.PONTIC, Kind.TEMPLATE)]:
        socket = np.minimum.reduce(healed) + uniform(0, 1) * CELLS.noise(rng, 3, 3) - uniform(-0.5, 1.5)
        grey = paint(grey, _voxels(within(socket, 1)) * uniform(0, 0.8), uniform(0.5, 0.9))
    shell = np.minimum(-solids["bone"] - thick, solids["sinus"] - uniform(0.3, 0.8))
    grey = paint(grey, within(_voxels(shell), uniform(0.15, 0.5)), cortex * (uniform(0.55, 1) if jaw.upper else 1))
    island = within(_voxels(solids["island"]), uniform(0.2, 0.7))
    grey = paint(grey, island, uniform(0.75, 1.15))

    healing = [unit.natural for unit in jaw.units if unit.kind is Kind.SOCKET]
    spaces = [teeth - log_uniform(rng, 0.08, 0.35), jaw.union("follicle"), solids["canal"], *healing]
    space = _voxels(np.minimum.reduce(spaces))
    lamina = (uniform(0.3, 1) + 0.25 * _voxels(CELLS.noise(rng, 4, 3))).clip(0, 1)
    grey = paint(grey, within(space - uniform(0.2, 0.5)) * lamina, np.maximum(grey, uniform(0.5, 0.95)))
    grey = paint(grey, within(space, 0.15) * uniform(0.6, 1), uniform(0, 0.12))
    grey = paint(grey, within(lesion, log_uniform(rng, 0.15, 0.7)) * uniform(0.85, 1), uniform(-0.05, 0.14))
    grey = paint(grey, within(-bone), _voxels(_soft_tissue(rng, jaw, outline)))

    free = within(outline, 0.3) * within(-np.minimum(teeth, jaw.union("implant")), 0.3)
    hollow = within(solids["lesion"], 0.3)
    maps = {"lesion": hollow * free, "island": _cells(island) * free * within(-shell - 0.5, 0.5)}
    return grey, maps | {"bone": free * (1 - hollow) * within(-jaw.union("follicle"), 0.3)}


def _soft_tissue(rng: Rng, jaw: Jaw, bone: Array) -> Array:
    """Returns gum, cheek and tongue with air between them, and the sinus with its lining."""
    uniform, noise, air = rng.uniform, CELLS.noise, rng.uniform(-0.9, -0.35)
    grey = uniform(-0.05, 0.08) + uniform(0, 0.05) * noise(rng, 5, 5)
    if rng.random() < 0.8:
        gum = np.minimum(bone - uniform(0.7, 2.5), jaw.units[0].neck + uniform(-2, 1) - jaw.depth + 0.2 * jaw.aside**2)
        cheeks = uniform(-4, 4) + 3 * noise(rng, 14, 9) + uniform(0, 0.6) * (jaw.depth - 6) + 0.3 * np.abs(jaw.aside)
        grey = paint(grey, within(np.maximum(-gum, cheeks - 2), 0.4), air)
    lining = uniform(0, 0.6) if rng.random() < 0.45 else log_uniform(rng, 1, 10) * (1 + 0.3 * noise(rng, 9, 9))
    return paint(grey, within(jaw.solids["sinus"] + lining, 0.4), air * uniform(0.7, 1))


def _opposing_teeth(rng: Rng, grey: Array, jaw: Jaw, enamel: float) -> Array:
    uniform = rng.uniform
    if rng.random() < 0.3:
        return grey
    radius = uniform(4, 5.5)
    row = ellipse(jaw.depth + 4 + uniform(-1.2, 3), jaw.aside - uniform(-3, 3), 4, radius * uniform(0.5, 1))
    row = row + 0.8 * np.sin(jaw.along * uniform(0.3, 0.5) + uniform(0, 6)) ** 4 + 0.4 * CELLS.noise(rng, 3, 3)
    row = _voxels(np.maximum(row, 0.1 - np.minimum.reduce([unit.body() for unit in jaw.units])))
    return paint(paint(grey, within(row), enamel if rng.random() < 0.8 else uniform(3, 12)), within(row + 1.2), 0.9)


def _unit(rng: Rng, grey: Array, unit: Unit, dentine: float, enamel: float) -> tuple[Array, dict[str, Array]]:
    """Paints a unit, and returns each voxel's share of its parts."""
    uniform = rng.uniform
    shares = {name: within(_voxels(solid), 0.15) for name, solid in unit.solids.items() if name not in _PAINTED_APART}
    for name, tube in unit.tubes.items():
        shares[name] = np.maximum(shares.get(name, 0), _tube(tube))
    if "pulp" in shares:
        shares["pulp"] = shares["pulp"] * shares["tooth"]
    metal, gutta_percha = log_uniform(rng, 4, 22), log_uniform(rng, 1.9, 7)
    filling = metal if rng.random() < 0.5 else enamel * uniform(1.15, 2)
    # Porcelain covers a metal coping, zirconia is as dense as metal, and glass ceramic is a little denser than enamel.
    crown, coping = [(uniform(1, 1.6), metal), (metal, metal), (enamel * uniform(1.1, 1.5),) * 2][
        rng.choice(3, p=[0.35, 0.5, 0.15])
    ]
    values = {
        "tooth": dentine,
        "enamel": enamel,
        "pulp": uniform(0.05, 0.5),
        "core": filling if "filling" in shares and rng.random() < 0.7 else uniform(0.4, 3),
        "root_filling": gutta_percha,
        "filling": filling,
        "post": max(metal * (rng.random() < 0.6), gutta_percha * uniform(1.5, 2.6)),
        "implant": log_uniform(rng, 2.6, 9),
        "rootless": coping if unit.kind is Kind.PONTIC else log_uniform(rng, 0.5, 1.4 if rng.random() < 0.8 else 3),
        "crown": crown,
        "coping": coping if "crown" in shares else metal,
        "hole": uniform(-0.4, 0.1) if unit.kind is Kind.TEMPLATE else uniform(1, 3),
    }
    for name, value in values.items():
        if name in shares:
            grey = paint(grey, shares[name], value)
    if "core" in shares and "filling" in shares and values["core"] == filling:
        shares["filling"] = np.maximum(shares["filling"], shares["core"])
    for name, over in ("pulp", "root_filling"), ("pulp", "filling"), ("root_filling", "post"), ("pulp", "post"):
        if name in shares and over in shares:
            shares[name] = shares[name] * (1 - shares[over])
    return grey, {name: share for name, share in shares.items() if name in MAPS}


_PAINTED_APART = ("follicle", "appliance")


def _add_streaks(rng: Rng, grey: Array, jaw: Jaw) -> tuple[Array, Array]:
    """Returns the image with streaks, and the map of the cells that they spoil."""
    metal, bite = np.maximum(grey - 2.3, 0), np.zeros(GRID.shape[0], np.float32)
    if rng.random() < 0.2:
        level = float(jaw.frame.origin[0]) + rng.uniform(-2, 5)
        bite = within(np.abs(GRID.axes[0].ravel() - level) - rng.uniform(1, 4.5), 0.7)
    if not metal.any() and not bite.any():
        return grey, 0 * FAR
    error = streaks(rng, metal, bite) * log_uniform(rng, 0.2, 1.3)
    if rng.random() < 0.5:
        # Scatter and motion smear metal over what lies beside it.
        dense = np.maximum(grey - 2, 0)
        glare = _voxels(ndimage.gaussian_filter(_cells(dense), rng.uniform([0.5, 0.8, 0.8], [1.5, 2.4, 2.4])))
        error = error + rng.uniform(0.2, 0.8) * (np.minimum(glare, 2.5) - 0.5 * dense)
    spoilt = ndimage.uniform_filter(np.abs(_cells(error * (metal == 0))).clip(0, 3 * STREAKED), (1, 5, 5))
    return grey + np.maximum(error, -np.maximum(0.6 * metal, 1.6)), within(STREAKED - spoilt, 0.1)


def _scan(rng: Rng, grey: Array) -> tuple[Array, Array]:
    """Adds what a scanner does, and returns the image and the cells that are in its field of view."""
    uniform = rng.uniform
    grain = uniform(0.35, 0.8)
    grey = grey + log_uniform(rng, 0.015, 0.16) * GRID.noise(rng, grain, grain)
    blur = uniform(0.08, 0.3) if rng.random() < 0.6 else uniform(0.25, 0.55)
    blurs = np.array([max(blur, uniform(0.3, 0.55) * (rng.random() < 0.15)), blur, blur]) / PIXEL
    grey = ndimage.gaussian_filter(grey, blurs, truncate=2.5)
    if rng.random() < 0.35:
        edges = grey - ndimage.uniform_filter(grey, 3 if blur < 0.25 else 5)
        grey = grey + uniform(0.3, 1.3) * edges.clip(-0.5, 0.5)
    if rng.random() < 0.3:
        # The scan's voxels are larger than the crop's.
        pixel = uniform(0.38, 0.85)
        spacings = (uniform(pixel, 1.05), pixel, pixel)
        grey = _voxels(_resized(grey, tuple(int(n * PIXEL / s) for n, s in zip(GRID.shape, spacings, strict=True))))
    gain = log_uniform(rng, 0.78, 1.55) * (1 + uniform(0, 0.08) * CELLS.noise(rng, 9, 12))
    grey = grey * _voxels(gain) + uniform(-0.14, 0.14)
    if rng.random() < 0.3:
        # Many scanners cannot store metal's value, and a medical CT barely stores enamel's.
        grey = np.minimum(grey, float(np.median(gain)) * log_uniform(rng, 1.65, 4.5))
        grey = grey * (uniform(0.7, 1) if grey.max() < 2.2 else 1)
    in_view = np.ones(CELLS.shape, np.float32)
    if rng.random() < 0.12:
        z, y, x = (rng.normal(size=3) * [3, 1, 1]).tolist()
        plane = sum(axis * n for axis, n in zip(CELLS.axes, (z, y, x), strict=True)) / (z * z + y * y + x * x) ** 0.5
        in_view = within(plane - uniform(2, 11), 0.3)
        grey = paint(grey, 1 - _voxels(in_view), DARKEST)
    return np.maximum(grey, DARKEST).astype(np.float32), in_view


def _mask(rng: Rng, jaw: Jaw) -> Array:
    """Returns a segmenter's mask, which may miss the roots, invent them, or take in part of a neighbour."""
    own, uniform = jaw.units[0], rng.uniform
    solid = own.body()
    if own.kind is Kind.GAP or (own.kind is not Kind.IMPLANT and rng.random() < 0.3):
        solid = np.minimum(solid, own.natural)
    if own.kind is Kind.GAP:
        solid = np.maximum(solid, jaw.solids["bone"])
    elif rng.random() < (0.6 if own.kind is Kind.UNERUPTED else 0.3):
        solid = np.maximum(solid, own.below_neck - uniform(0, 11))
    if rng.random() < 0.6:
        solid = np.minimum(solid, own.solids.get("appliance", FAR) - uniform(0, 0.6))
    if rng.random() < 0.1:
        solid = np.minimum(solid, np.maximum(jaw.units[1].body(), solid - uniform(1, 3)))
    solid = np.roll(solid, rng.normal(0, 0.5, 3).round().astype(int), (0, 1, 2))
    return (solid < rng.normal(0, 0.25) + uniform(0.1, 0.6) * CELLS.noise(rng, 4, 3)).astype(np.float32)


def _token(rng: Rng, jaw: Jaw, maps: dict[str, Array]) -> Array:
    """Returns what a segmenter makes of the tooth. It is often wrong, so that the network learns to check it."""
    whole = within(jaw.units[0].body(), 0.3).sum() + 1
    shares = np.array([maps.get(name, 0 * FAR).sum() / whole for name in TOKEN_PARTS]) * (rng.random(5) < 0.55)
    shares = shares * rng.lognormal(0, 0.5, 5) + rng.exponential(0.15, 5) * (rng.random(5) < 0.12)
    if jaw.units[0].kind is Kind.TEMPLATE and rng.random() < 0.85:
        shares[TOKEN_PARTS.index("rootless")] = 0
    if "appliance" in jaw.units[0].solids and rng.random() < 0.5:
        shares[TOKEN_PARTS.index(rng.choice(["crown", "filling"]))] += rng.uniform(0, 0.2)
    position = jaw.position if rng.random() < 0.85 else rng.integers(1, 9)
    place = [jaw.upper, position < 3, position == 3, position in (4, 5), position > 5]
    return np.r_[np.sqrt(shares.clip(0, 1)), place].astype(np.float32).reshape(-1, 1, 1, 1)

"""One simulated tooth, implant or rootless tooth, with its dental work.

Shapes come from formulas, so that each root's canal is known. Each is a signed distance in millimetres, negative
inside, at the cells of a crop. Tubes are thinner than a cell, so they are a squared distance less a squared radius,
which can be interpolated without loss.
"""

from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from ..fields import Array, Rng
from ..teeth import SIZES
from .slab import Grid

CELLS = Grid(48, 24, step=0.6, pixel=0.6)
FAR: Array = np.full(CELLS.shape, 9, np.float32)


class Kind(Enum):
    TOOTH = auto()
    UNERUPTED = auto()
    REMNANT = auto()
    IMPLANT = auto()
    PONTIC = auto()
    TEMPLATE = auto()  # a radiopaque tooth of a scan template or a denture
    SOCKET = auto()  # that is still healing
    GAP = auto()


NATURAL = (Kind.TOOTH, Kind.UNERUPTED, Kind.REMNANT)


@dataclass
class Frame:
    """An origin, and three directions from it: toward the apex, the cheek and the back of the mouth."""

    origin: Array
    axes: Array

    def coordinates(self) -> list[Array]:
        """Returns where each cell lies in this frame."""
        z, y, x = (axis - at for axis, at in zip(CELLS.axes, self.origin.tolist(), strict=True))
        return [z * a + y * b + x * c for a, b, c in self.axes.tolist()]

    def point(self, *local: float) -> Array:
        """Returns a place of this frame in the crop."""
        return self.origin + np.array(local) @ self.axes


@dataclass
class Work:
    """What was done to a tooth."""

    crown: bool = False
    filling: bool = False
    root_filling: bool = False
    post: bool = False
    bracket: bool = False


@dataclass
class Unit:
    """What stands at one position. Its frame begins at the biting surface."""

    kind: Kind
    frame: Frame
    length: float
    neck: float
    below_neck: Array  # the distance toward the apex from where the enamel ends
    natural: Array  # the tooth that stands or once stood there
    apices: list[Array]
    solids: dict[str, Array] = field(default_factory=dict)
    tubes: dict[str, Array] = field(default_factory=dict)

    def body(self) -> Array:
        """Returns all of the unit that shows in a scan."""
        return np.minimum.reduce([self.solids.get(name, FAR) for name in ("tooth", "implant", "crown", "rootless")])


def size_of(rng: Rng, upper: bool, position: int, scale: float) -> list[float]:
    """Draws a tooth's length, its depth across the jaw, its width along it, and its crown's height."""
    return (SIZES[upper][position - 1] * scale * rng.normal(1, [0.08, 0.04, 0.03, 0.05])).tolist()


def make_unit(rng: Rng, kind: Kind, frame: Frame, upper: bool, position: int, size: list[float], work: Work) -> Unit:
    """Draws a unit."""
    t, b, d = frame.coordinates()
    length, _, width, neck = size
    below_neck = t - neck + (2.2 if position < 4 else 0.6) * np.minimum((2 * d / width) ** 2, 1)
    trunk = _trunk(rng, t, b, d, position, size)
    roots = [_Root(rng, t, b, d, size, *plan) for plan in _root_plans(rng, upper, position, size)]
    natural = _blend([_cut(trunk, t - neck - rng.uniform(1.5, 4.5)), *(root.solid for root in roots)])
    unit = Unit(kind, frame, length, neck, below_neck, natural, [frame.point(*root.apex) for root in roots])
    if kind in NATURAL:
        _natural(rng, unit, trunk, roots, t, work)
        if work.filling:
            unit.solids["filling"] = np.maximum(_cavity(rng, t, b, d, position, size), natural)
    elif kind is Kind.IMPLANT:
        _implant(rng, unit, t, b, d, work.crown)
    elif kind is Kind.PONTIC:
        connector = np.hypot(t - 0.5 * neck, np.hypot(b, np.maximum(np.abs(d) - width / 2 - 0.8, 0))) - 1.6
        unit.solids["rootless"] = _blend([_cut(trunk, t - neck - rng.uniform(-1, 2.5)), connector])
    elif kind is Kind.TEMPLATE:
        _template(rng, unit, trunk, t, b, d)
    if work.crown and kind in (Kind.TOOTH, Kind.IMPLANT):
        outside = np.maximum(trunk - rng.uniform(0, 0.35), below_neck - rng.uniform(-0.8, 1))
        stump = np.maximum(trunk + rng.uniform(0.9, 2.6), rng.uniform(1.5, 4) - t)
        unit.solids["crown"] = np.maximum(outside, -stump)
        unit.solids["coping"] = np.maximum(unit.solids["crown"], stump - rng.uniform(0.35, 0.7))
        if kind is Kind.IMPLANT or work.post:
            core = "implant" if kind is Kind.IMPLANT else "post"
            if kind is Kind.IMPLANT or rng.random() < 0.6:
                unit.solids[core] = np.minimum(unit.solids.get(core, FAR), np.maximum(stump, t - neck - 0.5))
    if work.bracket and kind is Kind.TOOTH:
        unit.solids["appliance"] = _bracket(rng, trunk, t, b, d, position)
    return unit


def ellipse(u: Array, v: Array, half_u: Array | float, half_v: Array | float) -> Array:
    """Returns nearly the signed distance to an ellipse."""
    u, v = u / half_u, v / half_v
    radius = np.sqrt(u * u + v * v) + 1e-3
    return (radius - 1) * radius / (np.sqrt((u / half_u) ** 2 + (v / half_v) ** 2) + 1e-3 / np.minimum(half_u, half_v))


def _profile(at: Array, places: list[float], values: list[float]) -> Array:
    return np.interp(at, places, values).astype(np.float32)


def _cut(solid: Array, beyond: Array, rounding: float = 0.8) -> Array:
    """Returns what two solids share, with a rounded edge."""
    overlap = np.maximum(2 * rounding - np.abs(solid - beyond), 0)
    return np.maximum(solid, beyond) + overlap * overlap / (8 * rounding)


def _blend(solids: list[Array]) -> Array:
    whole = solids[0]
    for solid in solids[1:]:
        whole = -_cut(-whole, -solid, 0.3)
    return whole


def _trunk(rng: Rng, t: Array, b: Array, d: Array, position: int, size: list[float]) -> Array:
    """Returns a crown that goes on past its neck without end."""
    _, depth, width, neck = size
    levels = [0, 0.33 * neck, 0.72 * neck, neck, 1.5 * neck]
    if position < 4:
        depths, widths = [rng.uniform(0.15, 0.35), 0.55, 0.98, 0.94, 0.8], [0.92, 1, 0.84, 0.68, 0.56]
        top = (0.55 if position == 3 else 0.05) * np.abs(d)
    else:
        depths, widths = [0.66, 0.93, 1, 0.88, 0.8], [0.85, 1, 0.9, 0.76, 0.68 if position > 5 else 0.55]
        top = rng.uniform(0.5, 2.4) * np.exp(-((b / 1.9) ** 2)) + rng.uniform(0, 0.2) * b
        top = top + (rng.uniform(0.2, 0.6) * (1 + np.cos(1.25 * d)) if position > 5 else 0.12 * d * d)
    side = ellipse(b, d, _profile(t, levels, depths) * (depth / 2), _profile(t, levels, widths) * (width / 2))
    corners = (0.055 if position > 5 else 0.02) * np.minimum(np.abs(b * d), 16)
    return _cut(side - corners, top - t)


def _root_plans(rng: Rng, upper: bool, position: int, size: list[float]) -> list[tuple[float, float, float, float]]:
    """Returns each root's offset to the cheek and to the back, and its half depth and half width."""
    _, depth, width, _ = size
    spread = rng.uniform(0.5, 1.35)
    if position > 5 and rng.random() < (0.04, 0.25, 0.5)[position - 6]:
        spread *= 0.4
    if position > 5 and upper:
        cheek = [(0.27 * depth * spread, side * 0.23 * width * spread, 2.4, 1.6) for side in (-1, 1)]
        return [(-0.42 * depth * spread, 0, 2.2, 2.5), *cheek]
    if position > 5:
        return [(0, side * 0.27 * width * spread, 0.39 * depth, rng.uniform(1.6, 2.1)) for side in (1, -1)]
    if upper and position == 4 and rng.random() < 0.55:
        return [(side * 0.25 * depth * spread, 0, 1.9, 1.8) for side in (-1, 1)]
    return [(0, 0, 0.45 * depth, width * rng.uniform(0.27, 0.35))]


class _Root:
    """A tapering root whose end may curve, with one or two canals."""

    def __init__(
        self, rng: Rng, t: Array, b: Array, d: Array, size: list[float], out: float, back: float, *halves: float
    ) -> None:
        length, neck = size[0] + rng.normal(0, 0.6), size[3]
        self.to_apex = length - t
        self.share = share = ((t - neck) / (length - neck)).clip(0, 1.1)
        bend_out, bend_back = rng.normal(0, 0.6), rng.normal(0.7, 1) - back * rng.uniform(0, 0.7)
        away, curve = 0.55 + 0.9 * share - 0.45 * share * share, share * share * share
        b, d = b - out * away - bend_out * curve, d - back * away - bend_back * curve
        self.apex = (length, out + bend_out, back + bend_back)
        taper = 1 - rng.uniform(0.35, 0.6) * (0.35 * share + 0.65 * share * share)
        side = ellipse(b, d, halves[0] * taper, halves[1] * taper)
        self.solid = _cut(_cut(side, -self.to_apex - 0.2, 1.1), neck - t)
        apart = 0.45 * halves[0] * (halves[0] > 1.7 * halves[1] and rng.random() < 0.6)
        b = np.abs(b) - apart * taper * np.minimum(0.6 + 2 * share, 1)
        self.canal = (b / (1 if apart else rng.uniform(1, 1.6))) ** 2 + d * d

    def tube(self, top: float, tip: float, short_by: float) -> Array:
        """Returns the canal with these two radii, up to some millimetres from the apex."""
        radius = top + (tip - top) * self.share
        return self.canal - radius * radius + np.maximum(short_by + 0.3 - self.to_apex, 0) ** 2


def _natural(rng: Rng, unit: Unit, trunk: Array, roots: list[_Root], t: Array, work: Work) -> None:
    uniform, tooth = rng.uniform, unit.natural
    young = not work.root_filling and rng.random() < (0.35 if unit.kind is Kind.UNERUPTED else 0.06)
    if young:
        # The root is still growing from a papilla, which looks like a lesion.
        unit.length -= uniform(0.5, 8 if unit.kind is Kind.UNERUPTED else 3)
        unit.solids["follicle"] = _cut(tooth - 0.4, np.abs(t - unit.length) - uniform(1, 2.5))
        tooth = np.maximum(tooth, t - unit.length)
    if unit.kind is Kind.REMNANT:
        tooth = np.maximum(tooth, uniform(-1.5, 4) - unit.below_neck + 0.6 * CELLS.noise(rng, 3, 3))
    if unit.kind is Kind.UNERUPTED:
        sac = _cut(trunk - uniform(0.3, 2), unit.below_neck)
        unit.solids["follicle"] = np.minimum(unit.solids.get("follicle", FAR), sac)
    unit.solids["tooth"] = tooth
    thickness = uniform(0.9, 1.7) * (-unit.below_neck / 4).clip(0, 1)
    if not work.crown:
        unit.solids["enamel"] = np.maximum(np.maximum(tooth, -tooth - thickness), unit.below_neck)

    roof, floor = unit.neck - uniform(0, 2.5), unit.neck + uniform(0.6, 2)
    chamber = _cut(trunk + uniform(2, 3.2), np.maximum(roof - t, t - floor), 0.5)
    above = np.maximum(roof + 1 - t, 0) ** 2
    wide = uniform(0.8, 1.3) if young else uniform(0.15, 0.9)
    tip = wide * uniform(0.6, 1) if young else uniform(0.05, 0.25)
    unit.tubes["pulp"] = np.minimum.reduce([root.tube(wide, tip, -0.5) for root in roots]) + above
    if not work.root_filling:
        unit.solids["pulp"] = chamber
        return
    filled = [root.tube(uniform(0.4, 1.0), uniform(0.2, 0.45), rng.exponential(1.7) - 0.4) for root in roots]
    unit.tubes["root_filling"] = np.minimum.reduce(filled) + above
    unit.solids["core"] = np.maximum(_cut(trunk + uniform(1.5, 2.6), t - floor), tooth)
    if work.post:
        radius, short_by = uniform(0.6, 1.15), (unit.length - unit.neck) * uniform(0.28, 0.6)
        post = roots[0].tube(radius, radius * uniform(0.6, 1), short_by) + np.maximum(3 - t, 0) ** 2
        unit.tubes["post"] = np.maximum(post, tooth)


def _cavity(rng: Rng, t: Array, b: Array, d: Array, position: int, size: list[float]) -> Array:
    """Returns the room of a filling: in the biting surface, down one side, or at the neck."""
    uniform, (_, depth, width, neck) = rng.uniform, size
    large, side = uniform(0, 1) ** 1.5, float(rng.choice([-1, 1]))
    wall = np.hypot(ellipse(t - uniform(2, 4), b, uniform(1.8, 3.5), uniform(1.3, 2.6)).clip(0), 0)
    box = np.maximum(wall - 0.2, width / 2 - uniform(1.5, 3) - side * d)
    if rng.random() < 0.04:
        return np.maximum(ellipse(t - neck, d, uniform(1, 2), uniform(1.5, 3)), depth * 0.45 - uniform(1.2, 2.2) - b)
    if position < 4:
        return box
    outline = ellipse(b, d - rng.normal(0, 0.8), 1.1 + 0.45 * depth * large, uniform(1.5, 2.5) + 0.5 * width * large)
    cavity = _cut(outline + 0.35 * CELLS.noise(rng, 5, 2.5), t - uniform(3, 4.5) - 2 * large, 0.5)
    return np.minimum(cavity, box) if rng.random() < 0.5 else cavity


def _implant(rng: Rng, unit: Unit, t: Array, b: Array, d: Array, crowned: bool) -> None:
    uniform = rng.uniform
    top, length, radius = unit.neck + uniform(1, 4), uniform(6, 14), uniform(1.5, 2.7)
    off_axis = np.hypot(b - (t - top) * rng.normal(0, 0.1), d - (t - top) * rng.normal(0, 0.1))
    taper = 1 - uniform(0, 0.4) * ((t - top) / length).clip(0, 1) ** 2
    threads = uniform(0, 0.2) * np.sin(t * uniform(3.5, 5))
    abutment = top - unit.neck + 1 if crowned else uniform(0, 6) * (rng.random() < 0.7)
    screw = _cut(off_axis - radius * taper + threads, np.maximum(top - abutment - t, t - top - length), 0.4)
    unit.solids["implant"], unit.length, unit.apices = screw, top + length, []
    if rng.random() < 0.5:
        unit.solids["hole"] = np.maximum(np.maximum(off_axis - 0.7, screw), np.abs(t - top - uniform(0, 5)) - 1.5)


def _template(rng: Rng, unit: Unit, trunk: Array, t: Array, b: Array, d: Array) -> None:
    """Draws a tooth that rests on the gum, which may have a flange, a drilled hole and a sleeve."""
    uniform = rng.uniform
    unit.neck += uniform(-0.5, 5)
    flange = uniform(0, 0.5) * (t - 6).clip(0, 4)
    saddle = t - unit.neck - uniform(-0.06, 0.15) * np.minimum(b * b, 25)
    body = _cut(trunk - flange - uniform(0, 0.7), saddle, 0.5) + uniform(0, 0.3) * CELLS.noise(rng, 4, 3)
    unit.solids["rootless"] = body
    if rng.random() < 0.65:
        # A hole that is narrow or ends blind looks like a pulp.
        hole = np.hypot(b - rng.normal(0, 0.15) * (t - 5), d - rng.normal(0, 0.7)) - uniform(0.4, 1.4)
        hole = np.maximum(hole, t - unit.neck * uniform(0.6, 2))
        unit.solids["hole"] = np.maximum(hole, body - 0.3)
        if rng.random() < 0.2:
            unit.solids["coping"] = np.maximum(np.abs(hole - 0.2) - 0.3, body)


def _bracket(rng: Rng, trunk: Array, t: Array, b: Array, d: Array, position: int) -> Array:
    """Returns a bracket on the cheek side, and on some molars a band around the crown."""
    uniform = rng.uniform
    level = np.abs(t - uniform(3.5, 5))
    face = np.maximum(np.maximum(level - uniform(0.8, 1.9), np.abs(d) - uniform(1.1, 2.2)), -b)
    bracket = np.maximum(face, np.maximum(-trunk - uniform(0, 0.6), trunk - uniform(0.6, 2)))
    if position > 5 and rng.random() < 0.5:
        return np.minimum(bracket, np.maximum(np.abs(trunk - 0.15) - 0.15, level - 2))
    return bracket

"""The shapes in one simulated crop: a tooth, its neighbours, and the jaw around them.

The jaw holds what looks like a periapical lesion and is none: fatty marrow, the mandibular and incisive canals, the
mental foramen, the sinus, a follicle, an open apex and a healing socket.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

from ..fields import Array, Rng
from .tooth_shapes import CELLS, FAR, NATURAL, Frame, Kind, Unit, Work, ellipse, make_unit, size_of

noise = CELLS.noise

# How often each kind stands in the middle of a crop, and beside it. A segmenter may take a gap's bone for a tooth.
SHARES = {
    Kind.TOOTH: (0.615, 0.8),
    Kind.UNERUPTED: (0.14, 0.03),
    Kind.REMNANT: (0.025, 0.01),
    Kind.IMPLANT: (0.05, 0.03),
    Kind.PONTIC: (0.05, 0.02),
    Kind.TEMPLATE: (0.09, 0.01),
    Kind.SOCKET: (0, 0.04),
    Kind.GAP: (0.03, 0.06),
}


@dataclass
class Jaw:
    """A stretch of either jaw. The first unit is the one that the crop is of."""

    upper: bool
    position: int
    frame: Frame
    units: list[Unit]
    depth: Array  # from the bite into the jaw
    aside: Array  # from the arch toward the cheek
    along: Array
    solids: dict[str, Array] = field(default_factory=dict)

    def union(self, name: str) -> Array:
        """Returns one solid of all the units together."""
        return np.minimum.reduce([unit.solids.get(name, FAR) for unit in self.units])


def shape(rng: Rng) -> Jaw:
    """Draws a stretch of jaw."""
    upper, kind = bool(rng.random() < 0.5), _kind(rng, 0)
    position = int(rng.choice([1, 2, 3, 4, 5, 6, 6, 7, 8]))
    if kind is Kind.UNERUPTED and rng.random() < 0.7:
        position = 8
    scale = rng.normal(1, 0.05)
    size = size_of(rng, upper, position, scale)
    own, frame = _frames(rng, kind, position, size[0])
    bend = rng.uniform(0.01, 0.05) if position < 4 else rng.uniform(-0.003, 0.012)
    braces = rng.random() < 0.16
    work = _work(rng, kind, position, braces, 1)
    units = [make_unit(rng, kind, own, upper, position, size, work)]
    for side in -1, 1:
        beside = max(position + side, 1)
        other = Kind.GAP if beside > 8 or (beside == 8 and rng.random() < 0.5) else _neighbour(rng, kind)
        beside = min(beside, 8)
        other_size = size_of(rng, upper, beside, scale)
        along = side * ((size[2] + other_size[2]) / 2 + rng.uniform(-0.6, 0.1) + rng.exponential(0.2))
        turn = Rotation.from_rotvec([2 * bend * along, 0, 0]).as_matrix() @ _turn(rng, 0.07)
        tip = frame.point(rng.normal(0, 0.5), rng.normal(-bend * along**2, 0.6), along)
        if other is Kind.UNERUPTED:
            tip, turn = tip + frame.axes[0] * rng.uniform(6, 16), _turn(rng, 0.5)
        other_work = _work(rng, other, beside, braces, 0.7)
        other_work.crown |= kind is Kind.PONTIC or (work.crown and rng.random() < 0.4)
        units.append(make_unit(rng, other, Frame(tip, turn @ frame.axes), upper, beside, other_size, other_work))
    depth, aside, along_arch = frame.coordinates()
    jaw = Jaw(upper, position, frame, units, depth, aside + bend * along_arch**2, along_arch)
    _bone(rng, jaw, size)
    _cavities(rng, jaw, size[0])
    _disease(rng, jaw, work)
    if braces or (position < 4 and rng.random() < 0.04):
        # An arch wire, or a retainer behind the front teeth.
        out = size[1] * (0.5 if position > 3 else 0.33) + 1 if braces else -0.42 * size[1] - 0.3
        jaw.solids["wire"] = (depth - 4.3) ** 2 + (jaw.aside - out) ** 2 - rng.uniform(0.22, 0.4) ** 2
    return jaw


def _kind(rng: Rng, column: int) -> Kind:
    return list(SHARES)[rng.choice(len(SHARES), p=[shares[column] for shares in SHARES.values()])]


def _neighbour(rng: Rng, of: Kind) -> Kind:
    alike = of in (Kind.TEMPLATE, Kind.PONTIC, Kind.IMPLANT, Kind.GAP) and rng.random() < 0.45
    return of if alike else _kind(rng, 1)


def _turn(rng: Rng, deviation: float) -> Array:
    return Rotation.from_rotvec(rng.normal(0, deviation, 3) * [1.6, 1, 1]).as_matrix()


def _frames(rng: Rng, kind: Kind, position: int, length: float) -> tuple[Frame, Frame]:
    """Returns the frames of the tooth and of the jaw, in which a buried tooth may lie on its side or upside down."""
    axes = _turn(rng, 0.11)
    # The crop is shorter than some teeth, so it shows the whole crown or the bone past the apex.
    middle = np.array([rng.uniform(-4.5, 1.5), *rng.normal(0, 0.6, 2)])
    own = Frame(middle - axes[0] * length / 2, axes)
    if kind is not Kind.UNERUPTED:
        axes = _turn(rng, 0.05 if rng.random() < 0.85 else 0.16) @ axes
        return own, Frame(own.point(5, 0, 0) - 5 * axes[0], axes)
    lean = rng.uniform(-0.7, 2.1) if position == 8 else rng.normal(0, 0.5)
    tilt = Rotation.from_rotvec([0, lean, rng.normal(0, 0.2)]).as_matrix()
    if rng.random() < 0.5:
        # A segmenter may find little but the crown, and the first crop then stands upright in the jaw.
        middle[0] = rng.uniform(-8, -4)
        own = Frame(middle - (tilt @ axes)[0] * rng.uniform(4, 8), tilt @ axes)
    axes = tilt.T @ own.axes
    sunk = rng.uniform(4.5, 13) if position == 8 else rng.uniform(10, 22)
    return own, Frame(own.point(4, 0, 0) - sunk * axes[0] - axes[2] * rng.uniform(0, 2), axes)


def _work(rng: Rng, kind: Kind, position: int, braces: bool, rate: float) -> Work:
    if kind is not Kind.TOOTH:
        filled = kind is Kind.REMNANT and rng.random() < 0.4
        return Work(crown=kind is Kind.IMPLANT and rng.random() < 0.6, root_filling=filled)
    crown = rng.random() < (0.04 if braces else 0.18) * rate
    root_filling = rng.random() < (0.7 if crown else 0.22 * rate)
    filling = not crown and rng.random() < (0.7 if root_filling else (0.33 if position > 3 else 0.1) * rate)
    post = root_filling and rng.random() < (0.55 if crown else 0.42)
    return Work(crown, filling, root_filling, post, braces and rng.random() < 0.9)


def _bone(rng: Rng, jaw: Jaw, size: list[float]) -> None:
    """Draws a ridge that widens or is undercut below the roots, and is lower at each gap."""
    uniform, depth, front = rng.uniform, jaw.depth, jaw.position < 4
    levels = [size[3], size[3] + 7, size[0] + 1, size[0] + 9]
    half = 0.42 * size[1]
    if front:
        cheek = [half + 0.4, half + uniform(-0.6, 1), uniform(1.2, 4.5), uniform(0, 7)]
        tongue = [half + 0.4, half + uniform(0, 4 if jaw.upper else 2), uniform(3, 13 if jaw.upper else 7)]
    else:
        shelf = uniform(0, 5) * (jaw.position > 6 and not jaw.upper)
        cheek = [half + 0.7, half + uniform(0.3, 2) + shelf, uniform(2.5, 8) + shelf, uniform(2, 9)]
        tongue = [half + 0.7, half + uniform(0.5, 3), uniform(4.5, 11) if jaw.upper else uniform(1.5, 7)]
    tongue.append(tongue[-1] + (uniform(0, 10) if jaw.upper else uniform(-4, 2)))
    sides = np.maximum(jaw.aside - np.interp(depth, levels, cheek), -jaw.aside - np.interp(depth, levels, tongue))
    sides = 0.9 * sides.astype(np.float32) + uniform(0.1, 0.4) * noise(rng, 7, 6)

    loss = uniform(0.7, 2) + (rng.exponential(3) if rng.random() < 0.35 else 0)
    crest = size[3] + loss + uniform(0.1, 0.3 + 0.15 * loss) * noise(rng, 30, 5) + uniform(0, 0.05) * jaw.aside**2
    if jaw.position > 6 and not jaw.upper:
        crest = crest - uniform(0, 0.7) * np.maximum(jaw.along - 4, 0)  # The ramus rises.
    for unit in jaw.units:
        if unit.kind in (Kind.PONTIC, Kind.TEMPLATE, Kind.GAP, Kind.IMPLANT):
            place = float((unit.frame.origin - jaw.frame.origin) @ jaw.frame.axes[2])
            gum = uniform(-1.5, 1.5) if unit.kind is Kind.IMPLANT else uniform(0.5, 6)
            reach = size[2] * (0.55 if unit is jaw.units[0] else 0.42)
            hollow = (1.5 - np.abs(jaw.along - place) / reach).clip(0, 1)
            crest = crest + hollow * np.maximum(unit.neck + 1.5 + gum + uniform(0, 0.2) * jaw.aside**2 - crest, 0)
    buried = [unit.natural - uniform(0.5, 2.5) for unit in jaw.units if unit.kind is Kind.UNERUPTED]
    plates = np.minimum(jaw.union("tooth"), jaw.union("implant")) - uniform(-0.2, 1.3)
    bone = np.maximum(np.minimum.reduce([sides, plates, *buried]), crest - depth)
    if not jaw.upper:
        bone = np.logaddexp(bone, depth - size[0] - uniform(6, 20) + 0.1 * jaw.aside**2)
    jaw.solids["bone"] = bone


def _cavities(rng: Rng, jaw: Jaw, length: float) -> None:
    """Adds the sinus or the nose, and the canals with their openings."""
    uniform, depth, aside, along = rng.uniform, jaw.depth, jaw.aside, jaw.along
    teeth, sinus, canal = np.minimum(jaw.union("tooth"), jaw.union("implant")), FAR, FAR
    if jaw.upper and rng.random() < 0.8:
        floor = length + (uniform(-6, 5) if jaw.position > 4 else uniform(1, 9))
        bowl = uniform(0.01, 0.12) * (aside - uniform(-3, 2)) ** 2 + uniform(0, 0.06) * (along - uniform(-7, 7)) ** 2
        sinus = (floor + bowl - depth) / np.sqrt(1 + 0.2 * bowl) + uniform(0, 0.8) * noise(rng, 7, 6)
        sinus = np.maximum(np.maximum(sinus, uniform(0.1, 1.2) - teeth), jaw.solids["bone"] + uniform(0.6, 1.4))
    if jaw.upper and jaw.position < 3 and rng.random() < 0.7:
        behind = aside + uniform(3.5, 6.5) + uniform(0, 0.3) * (depth - length + 5)
        canal = ellipse(behind, along + uniform(3.5, 6) * jaw.position, uniform(1, 2.4), uniform(1.2, 3))
    if not jaw.upper and rng.random() < 0.85:
        down = depth - length - uniform(-0.5, 7) + rng.normal(0.1, 0.2) * along
        radius = uniform(1, 2) if jaw.position > 3 else uniform(0.3, 1)
        canal = np.hypot(down, aside - uniform(-3, 2.5)) - radius
        if jaw.position in (4, 5) and rng.random() < 0.6:
            mouth = np.hypot(down + uniform(0, 0.8) * aside, along - uniform(-5, 5)) - uniform(1.2, 2.2)
            canal = np.minimum(canal, np.maximum(mouth, -aside))
    jaw.solids["sinus"], jaw.solids["canal"] = sinus, np.maximum(canal, 0.2 - teeth)


def _disease(rng: Rng, jaw: Jaw, work: Work) -> None:
    """Adds lesions around some apices, and sometimes a dense island."""
    uniform, lesion, island = rng.uniform, FAR, FAR
    for unit in jaw.units:
        chance = 0.05 if unit is not jaw.units[0] else 0.45 if work.root_filling else 0.27
        if unit.kind in NATURAL and "follicle" not in unit.solids and rng.random() < chance:
            radius, apex = uniform(1.4, 3) if rng.random() < 0.5 else uniform(2.5, 5.5), rng.choice(unit.apices)
            centre = apex + radius * (uniform(-0.2, 0.7) * unit.frame.axes[0] + rng.normal(0, 0.15, 3))
            lesion = np.minimum(lesion, _lump(rng, centre, radius))
    if rng.random() < 0.13:
        radius = uniform(1.5, 5)
        centre = jaw.units[0].frame.point(jaw.units[0].length + uniform(-3, 4), rng.normal(0, 1), rng.normal(0, 3))
        island = np.maximum(_lump(rng, centre, radius) + uniform(0, 0.5) * noise(rng, 2, 2), -lesion)
    # A lesion lifts the floor of the sinus.
    jaw.solids["sinus"] = np.maximum(jaw.solids["sinus"], uniform(0.3, 1) - np.minimum(lesion, island))
    jaw.solids["lesion"], jaw.solids["island"] = lesion, island


def _lump(rng: Rng, centre: Array, radius: float) -> Array:
    stretch = rng.uniform(0.85, 1.2, 3).tolist()
    z, y, x = ((axis - at) * s for axis, at, s in zip(CELLS.axes, centre.tolist(), stretch, strict=True))
    return np.sqrt(z * z + y * y + x * x) - radius + rng.uniform(0, 0.12) * radius * noise(rng, 4, 4)

"""The shapes in one simulated slab: a stretch of mandible, its canal and the teeth above it.

They come from formulas, not from anatomical models, so that the network cannot learn where a canal usually lies
and has to see it. Each shape is a signed distance, negative inside.
"""

import math
from dataclasses import dataclass
from enum import Enum

import numpy as np

from ..fields import Array, Rng
from .slab import Grid

GRID = Grid(16, 64)
ALONG, UP, ACROSS = GRID.axes
noise, distance_to = GRID.noise, GRID.distance_to


class Region(Enum):
    """A part of the canal's way, with the share of slabs that show it."""

    BODY = 0.41
    MENTAL_FORAMEN = 0.22
    RAMUS = 0.09
    MANDIBULAR_FORAMEN = 0.12
    ATROPHIC = 0.06
    # These two hold no mandibular canal.
    CHIN = 0.045
    UPPER_RAMUS = 0.055


RAMI = (Region.RAMUS, Region.MANDIBULAR_FORAMEN, Region.UPPER_RAMUS)


@dataclass
class Jaw:
    """A stretch of mandible. The front of the mouth is toward the first section."""

    region: Region
    height: Array  # above the canal, along the jaw's own upward direction
    bone: Array
    marrow: Array
    axis: Array  # the distance to the canal's centre line
    lumen: Array
    incisive: Array  # the thin canal that runs on past the mental foramen, which is not to be marked
    foramen: Array  # the distance to the middle of either foramen
    teeth: list[Array]


@dataclass
class _Course:
    """The canal's centre line, and the turn of the jaw around it."""

    up: list[float]  # a polynomial of the distance along the slab
    across: list[float]
    turn: float

    def point(self, along: float, height: float = 0, width: float = 0) -> Array:
        """Returns the place in the slab that lies at a height and a width from the canal."""
        sin, cos = math.sin(self.turn), math.cos(self.turn)
        up = np.polyval(self.up, along) + height * cos + width * sin
        return np.array([along, up, np.polyval(self.across, along) - height * sin + width * cos])

    def offsets(self) -> tuple[Array, Array]:
        """Returns each voxel's height and width from the canal."""
        v = UP - np.polyval(self.up, ALONG).astype(np.float32)
        u = ACROSS - np.polyval(self.across, ALONG).astype(np.float32)
        sin, cos = math.sin(self.turn), math.cos(self.turn)
        return v * cos - u * sin, v * sin + u * cos


def shape(rng: Rng) -> Jaw:
    """Draws a stretch of mandible."""
    region = list(Region)[rng.choice(len(Region), p=[r.value for r in Region])]
    reach = 6.0 if rng.random() < 0.6 else 2.0  # The second pass is centred on the canal.
    bend, slope = (0.016, 0.05 * reach) if rng.random() < 0.75 else (0.04, 0.45)

    def curve() -> list[float]:
        return [rng.uniform(-bend, bend), rng.uniform(-slope, slope), rng.uniform(-reach, reach)]

    course = _Course(curve(), curve(), rng.uniform(-0.65, 0.65))
    height, width = course.offsets()
    radius = rng.uniform(0.9, 1.9)
    bone, marrow = _shell(rng, region, height, width, radius)
    far = np.full(GRID.shape, 99, np.float32)
    axis = np.hypot(height, width)
    jaw = Jaw(region, height, bone, marrow, axis, _oval(rng, height, width) - radius, far, far, [])
    if region is Region.MENTAL_FORAMEN:
        _open_mental_foramen(rng, jaw, course, radius)
    elif region is Region.MANDIBULAR_FORAMEN:
        _open_mandibular_foramen(rng, jaw)
    elif region is Region.UPPER_RAMUS:
        jaw.axis = jaw.lumen = far
    elif region is Region.CHIN:
        jaw.incisive, jaw.axis, jaw.lumen = axis - rng.uniform(0, 0.8), far, far
    jaw.lumen = jaw.lumen + rng.uniform(0.04, 0.2) * noise(rng, 4, 2)
    if region in (Region.BODY, Region.MENTAL_FORAMEN, Region.CHIN):
        jaw.teeth = [_root(rng, course, radius) for _ in range(rng.integers(4))]
    if region in (Region.BODY, Region.MENTAL_FORAMEN, Region.RAMUS) and rng.random() < 0.25:
        jaw.teeth = [*jaw.teeth[:1], _impacted_tooth(rng, course, radius)]
        # The jaw bulges around the tooth.
        bulge = jaw.teeth[-1] - rng.uniform(0.5, 3)
        jaw.bone, jaw.marrow = np.minimum(jaw.bone, bulge), np.minimum(jaw.marrow, bulge + rng.uniform(1, 2.5))
    if jaw.teeth and rng.random() < 0.6:
        # A tooth that touches the canal may press it flat, though never shut.
        jaw.lumen = np.maximum(jaw.lumen, np.minimum(-np.minimum.reduce(jaw.teeth), jaw.axis - 0.55))
    return jaw


def _oval(rng: Rng, height: Array, width: Array) -> Array:
    """Returns a distance whose contours are ovals. A few are as flat as a canal under an impacted tooth."""
    stretch = rng.uniform(1, 1.3) if rng.random() < 0.85 else rng.uniform(1.3, 1.6)
    angle = rng.normal(0, 0.7)
    sin, cos = math.sin(angle), math.cos(angle)
    return np.hypot((height * cos + width * sin) / stretch, (width * cos - height * sin) * stretch)


def _shell(rng: Rng, region: Region, height: Array, width: Array, radius: float) -> tuple[Array, Array]:
    """Returns the outer and inner surfaces of the cortex, placed around the canal."""
    uniform = rng.uniform
    half, cortex, tall = uniform(3.8, 8.5), uniform(1, 3.2), uniform(4, 26)
    level = uniform(-1.5, min(tall, 11))  # of the canal, above the centre of the lower border's curve
    room = max(half - radius - cortex * uniform(0.35, 1.1), 0)
    aside = room * (1 if rng.random() < 0.55 else uniform(-1, 1))
    flare, drift = uniform(-0.1, 0.25), uniform(-0.12, 0.12)
    if region in RAMI:
        half, cortex, tall, level = uniform(2.8, 5.5), uniform(0.8, 2.2), uniform(24, 34), uniform(6, 16)
        aside, flare = max(half - radius - cortex * uniform(0.3, 1), 0) * uniform(0.3, 1), uniform(-0.15, 0.2)
        if region is Region.MANDIBULAR_FORAMEN:
            aside, drift = half - radius * uniform(0, 1), uniform(0.08, 0.35)
        elif region is Region.UPPER_RAMUS and rng.random() < 0.5:
            tall, level = uniform(2, 12), uniform(0, 4)  # the neck of the condyle
    elif region is Region.ATROPHIC:
        half, tall = uniform(3.5, 6.5), uniform(0, 3)
        level, aside = tall + half - radius * uniform(0, 2.8), uniform(-0.35, 0.35) * half
    elif region is Region.MENTAL_FORAMEN:
        aside = room * (-1 if rng.random() < 0.2 else uniform(-1, 0.8))
    elif level < 0:
        aside /= 2
    x, y = width + aside + drift * ALONG, height + level + uniform(-0.2, 0.2) * ALONG
    x = x + uniform(-0.02, 0.02) * height * np.clip(height, -10, 10)
    bone = np.hypot(x, y - np.clip(y, 0, tall)) - half - flare * np.clip(height, 0, 12)
    bone = bone + uniform(0.1, 0.55) * noise(rng, 12, 7)
    if region in RAMI:
        # The ramus thins to one plate behind the canal.
        bone = bone + np.minimum(uniform(0, 0.35) * np.maximum(-height - radius, 0), half - 1.2)
    lower_border = uniform(0, 1.5) * np.clip(0.5 - y / 6, 0, 1)
    thickness = cortex * (1 + 0.22 * noise(rng, 8, 4) + uniform(-0.25, 0.25) * np.clip(x, -1, 1)) + lower_border
    return bone, bone + thickness + uniform(0, 0.25) * noise(rng, 2, 1)


def _open_mental_foramen(rng: Rng, jaw: Jaw, course: _Course, radius: float) -> None:
    """Turns the canal out through the buccal cortex, often after an anterior loop."""
    uniform = rng.uniform
    start, rise = uniform(-5, 5), uniform(-0.1, 1.25)
    outward = np.array([math.sin(rise), -math.cos(rise)])
    along = start + uniform(-5, 3.5)  # A foramen behind the turn makes a loop.
    ray = [course.point(along, *(t * outward)) for t in np.arange(1.5, 14, 0.3)]
    reach = 1.5 + 0.3 * next((n for n, point in enumerate(ray) if _value(jaw.bone, point) > -0.3), len(ray))
    bend = course.point(min(start, along) - uniform(0, 3), *(uniform(0.1, 0.5) * reach * outward))
    ends = course.point(start), course.point(along, *(reach * outward))
    t = np.linspace(0, 1, 5)[:, None]
    branch = (1 - t) ** 2 * ends[0] + 2 * t * (1 - t) * bend + t**2 * ends[1]
    to_branch = distance_to(branch)
    beyond = distance_to(np.array([branch[-1], course.point(along + uniform(0, 1), *((reach + 4) * outward))]))

    past = np.maximum(start - ALONG, 0)
    if rng.random() < 0.75:
        jaw.incisive = np.hypot(jaw.axis, np.maximum(ALONG - start, 0)) - uniform(0.3, 0.6) * radius + 0.03 * past
    mouth = radius * uniform(0.65, 1.05)
    jaw.axis = np.minimum(np.hypot(jaw.axis, past), to_branch)
    jaw.lumen = np.minimum(np.hypot(jaw.lumen + radius, past) - radius, to_branch - mouth)
    funnel = beyond - mouth * uniform(1, 1.4)
    jaw.bone = np.maximum(jaw.bone, np.minimum(-funnel, 1))
    jaw.foramen = distance_to(branch[[-1, -1]])


def _open_mandibular_foramen(rng: Rng, jaw: Jaw) -> None:
    """Ends the canal at the lingula, behind which it goes on as an open groove."""
    end = rng.uniform(-4, 5)
    past = np.maximum(ALONG - end + rng.uniform(0, 0.8) * np.clip(-jaw.height, -2, 2), 0)
    jaw.bone = np.minimum(jaw.bone, jaw.lumen - rng.uniform(0.5, 1.4) + past)
    jaw.bone = np.maximum(jaw.bone, np.minimum(-jaw.lumen + rng.uniform(0, 0.25) * past, past - 1))
    jaw.foramen = np.hypot(jaw.axis, (ALONG - end) / 2)
    jaw.axis = np.hypot(jaw.axis, np.maximum(ALONG - end - 1, 0))


def _root(rng: Rng, course: _Course, canal_radius: float) -> Array:
    """Returns a tapering root, which may touch the canal. A molar's is much wider across the jaw than along it."""
    uniform = rng.uniform
    along, side, height = uniform(-8, 8), uniform(-3.5, 3.5), canal_radius + uniform(-1, 7)
    if rng.random() < 0.15:
        side, height = float(rng.choice([-1, 1])) * (canal_radius + uniform(1, 2.5)), uniform(-3, 1)  # beside it
    apex = course.point(along, height, side)
    neck = course.point(along + uniform(-9, 9), 22, side + uniform(-5, 5))
    spread = np.array([0, 0, uniform(0, 3.5) if rng.random() < 0.6 else 0])
    to_axis = distance_to(np.array([neck - spread, apex, neck + spread]))
    tip, full = uniform(0.7, 1.7), uniform(1.7, 3.2)
    radius = np.clip(tip + uniform(0.1, 0.45) * (UP - float(apex[1])), tip, full)
    return to_axis - radius + uniform(0, 0.25) * noise(rng, 4, 4)


def _impacted_tooth(rng: Rng, course: _Course, canal_radius: float) -> Array:
    """Returns a tooth that lies along the canal, with its crown in front and one or two roots behind."""
    uniform = rng.uniform
    thick, angle, along = uniform(3.5, 5.5), rng.normal(0, 0.5), uniform(-13, 5)
    gap = thick + canal_radius + uniform(-1.5, 2.5)
    crown = course.point(along, gap * math.cos(angle), gap * math.sin(angle))
    tooth = distance_to(np.array([crown, crown + [uniform(1, 4), 0, 0]])) - thick
    for _ in range(rng.integers(1, 3)):
        length, tip = uniform(10, 16), uniform(1, 2)
        apex = crown + [length, uniform(-7, 1), uniform(-2.5, 2.5)]
        radius = np.clip(tip + (thick - 1 - tip) * (1 - (ALONG - along) / length), tip, thick - 1)
        tooth = np.minimum(tooth, distance_to(np.array([crown, apex])) - radius)
    return tooth + 0.25 * noise(rng, 4, 4)


def _value(field: Array, point: Array) -> float:
    """Returns the field at the voxel nearest to a point."""
    return float(field[tuple(np.abs(a.ravel() - x).argmin() for a, x in zip((ALONG, UP, ACROSS), point, strict=True))])

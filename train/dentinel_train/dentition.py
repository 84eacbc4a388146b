"""Decides what stands at each position of an arch, and where."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation

from . import teeth
from .face import Ridge
from .fields import BACK, LEFT, UP, Array, Rng, one_of, unit

LOSS = np.array([0.35, 0.45, 0.25, 0.8, 1.1, 1.6, 1.4, 0])  # how readily each position is lost
DISTAL_LEAN = np.radians([2, 5, 7, 4, 5, 6, 9, 12])  # of the apex


class Kind(Enum):
    TOOTH = auto()
    UNERUPTED = auto()
    REMNANT = auto()
    GAP = auto()
    IMPLANT = auto()
    PONTIC = auto()


@dataclass
class Site:
    """One position of an arch."""

    number: int
    kind: Kind
    size: Array  # length, depth and width of its tooth, and height of the crown
    tip: Array
    axes: Array  # apical, buccal, distal
    root: Array  # the middle of the socket, had the tooth stood upright
    crest: float  # distance from the plane of the bite to the bone
    crowned: bool = False


def plan(ridge: Ridge, upper: bool, loss: float, young: bool, rng: Rng) -> list[Site]:
    """Returns the sixteen sites of a jaw from right to left. `loss` is near 0 for sound jaws, and 9 for toothless."""
    sizes = teeth.SIZES[upper] * rng.normal(1, 0.035) * rng.normal(1, [0.06, 0.035, 0.02, 0.05])
    sizes *= rng.normal(1, 0.03, sizes.shape)
    style = _Style(
        spacing=one_of(rng, [rng.uniform(-0.3, 0.15), rng.uniform(0.2, 1.0)], [0.8, 0.2]),
        disorder=one_of(rng, [0.5, 1, 2], [0.4, 0.4, 0.2]),
        flare=rng.normal(0, 0.12),
        recession=0 if young else rng.exponential(0.7 + 2 * min(loss, 1)),
        atrophy=rng.uniform(1, 9 if upper else 16) if loss > 2 else rng.uniform(0.5, 4),
        curve=rng.uniform(0, 0.002),
    )
    third = rng.choice(3, p=[0.35, 0.05, 0.6] if young else [0.5, 0.27, 0.23])
    implants = one_of(rng, [0, 0.35, 0.7], [0.4, 0.35, 0.25]) * (0.7 if loss > 2 else 1)
    halves = []
    for quadrant in (10, 20) if upper else (40, 30):
        kinds = _kinds(upper, loss, young, implants, third if rng.random() < 0.7 else int(rng.integers(3)), rng)
        halves.append(_quadrant(ridge, quadrant, kinds, sizes, style, rng))
    sites = halves[0][::-1] + halves[1]
    _bridges(sites, 0 if young else one_of(rng, [0, 0.1, 0.6], [0.45, 0.4, 0.15]), rng)
    return sites


@dataclass
class _Style:
    spacing: float
    disorder: float
    flare: float
    recession: float
    atrophy: float
    curve: float


def _kinds(upper: bool, loss: float, young: bool, implants: float, third: int, rng: Rng) -> list[Kind]:
    lost = rng.random(8) < loss * LOSS
    if rng.random() < loss:
        lost[rng.integers(3, 7) :] = True
    kinds = [Kind.TOOTH] * 7 + [Kind.GAP if lost[7] or loss > 2 else (Kind.GAP, Kind.TOOTH, Kind.UNERUPTED)[third]]
    for i in np.flatnonzero(lost[:7]):
        kinds[i] = (
            Kind.IMPLANT
            if rng.random() < implants
            else Kind.REMNANT
            if rng.random() < (0.02 if loss > 2 else 0.12)
            else Kind.GAP
        )
    if young and rng.random() < 0.35:
        kinds[6], kinds[7] = Kind.UNERUPTED, Kind.GAP if rng.random() < 0.6 else Kind.UNERUPTED
    if upper and loss < 2 and rng.random() < 0.03:
        kinds[2] = Kind.UNERUPTED
    return kinds


def _quadrant(ridge: Ridge, quadrant: int, kinds: list[Kind], sizes: Array, style: _Style, rng: Rng) -> list[Site]:
    upper, side = teeth.is_upper(quadrant), teeth.side(quadrant)
    poses = [ridge.arch[quadrant + i] for i in range(1, 7)]
    middle = np.mean([pose.tip for number, pose in ridge.arch.items() if number % 10 == 1], 0)
    onward = unit(BACK + LEFT * side * rng.normal(0.12 if upper else 0.3, 0.06))
    onward = unit(onward - ridge.rootward * (onward @ ridge.rootward))
    tips = np.array([middle, *(pose.tip for pose in poses), poses[-1].tip + 12 * onward, poses[-1].tip + 40 * onward])
    along = np.r_[0, np.linalg.norm(np.diff(tips, axis=0), axis=1).cumsum()]
    line = make_interp_spline(along, tips, k=1)
    lean = make_interp_spline(along, [poses[i].axis for i in (0, 0, 1, 2, 3, 4, 5, 5, 5)], k=1)

    sites, reached, tilt = [], 0.0, 0.0
    for i, kind in enumerate(kinds):
        size = sizes[i] * rng.normal(1, 0.07 if i == 7 else 0.015, 4)
        width = size[2] + style.spacing + 0.1
        closure = one_of(rng, [0, rng.uniform(0, 0.55), 0.9], [0.5, 0.46, 0.04]) if kind is Kind.GAP else 0
        if i < 7 and kinds[i + 1] is Kind.TOOTH:
            width *= 1 - closure
        s, reached = reached + width / 2, reached + width
        distal, axis = line(s + 4) - line(max(s - 4, 0)), lean(s)
        distal = unit(distal)
        axis = unit(unit(axis - distal * (axis @ distal)) + distal * DISTAL_LEAN[i] + BACK * style.flare * (i < 3))
        tip = (line(max(s - 2, 0)) + line(s + 2)) / 2 + UP * style.curve * max(s - 22, 0) ** 2
        tip += ridge.rootward * ((0.6 if upper else 0.2) if i < 3 else -0.2)
        crest = (tip - middle) @ ridge.rootward + size[3] * (axis @ ridge.rootward) + 1.3 + style.recession
        axes = teeth.frame(axis, distal, quadrant)
        site = Site(quadrant + i + 1, kind, size, tip, axes, tip + axis * 14, crest)
        if kind in (Kind.GAP, Kind.IMPLANT, Kind.PONTIC):
            site.crest += style.atrophy * rng.uniform(0.8, 1.1) * (1, 1, 1, 1, 1, 1, 0.75, 0.3)[i] * (1 - closure)
        elif kind is Kind.UNERUPTED:
            _bury(site, rng)
        else:
            _jostle(site, style.disorder, tilt, rng)
        tilt = closure * rng.uniform(0.2, 1.0) * (i > 3) * (0.5 if upper else 1) + 0.5 * tilt
        sites.append(site)
    return sites


def _turn(site: Site, angles: Array) -> None:
    """Turns a tooth about the middle of its crown: about its long axis, then mesially, then to the cheek."""
    pivot = site.tip + site.axes[0] * 5
    apical, _, distal = site.axes
    mesially = np.cross(apical, distal)
    site.axes = Rotation.from_rotvec(angles @ np.array([apical, mesially, distal])).apply(site.axes)
    site.tip = pivot - site.axes[0] * 5


def _jostle(site: Site, disorder: float, tilt: float, rng: Rng) -> None:
    site.tip = site.tip + disorder * rng.normal(0, [0.35, 0.45, 0.1]) @ site.axes
    _turn(site, disorder * rng.normal(0, [0.1, 0.04, 0.04]) + [0, tilt, 0])


def _bury(site: Site, rng: Rng) -> None:
    position, upper = site.number % 10, teeth.is_upper(site.number)
    if position == 3:
        sink, angles = rng.uniform(9, 15), rng.normal([0, 0.6, 0], 0.3)
    elif upper:
        sink, angles = rng.uniform(5, 15), rng.normal([0, -0.2, 0], 0.3)
    else:
        sink, angles = rng.uniform(2, 8), rng.normal([0, rng.uniform(-0.5, 1.9) if position == 8 else 0.2, 0], 0.15)
    site.tip = site.tip + np.array([sink, 0, -0.15 * sink if upper else 0.5]) @ site.axes
    _turn(site, angles)


def _bridges(sites: list[Site], crowns: float, rng: Rng) -> None:
    for site in sites:
        site.crowned = rng.random() < {Kind.TOOTH: crowns, Kind.IMPLANT: 0.5}.get(site.kind, 0)
    pillars = [i for i, site in enumerate(sites) if site.kind in (Kind.TOOTH, Kind.IMPLANT)]
    for first, last in zip(pillars, pillars[1:], strict=False):
        if 1 < last - first < 5 and rng.random() < 0.12 + crowns:
            sites[first].crowned = sites[last].crowned = True
            for site in sites[first + 1 : last]:
                site.kind = Kind.PONTIC if site.kind is Kind.GAP else site.kind

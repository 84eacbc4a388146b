"""Sets teeth and dental work into a face."""

from dataclasses import dataclass

import numba
import numpy as np
from scipy.spatial import KDTree

from . import dentition, teeth
from .dentition import Kind, Site
from .face import MOUTH, Face, Ridge, paint_bone, paint_canal, paint_sinus
from .fields import VOXEL, Array, Box, Rng, box_around, capsule, coordinates, local, one_of, place, smooth_noise
from .library import BITE, Library
from .tissues import LAYERS, Head, Tissue

CORNER = np.array([s.start for s in MOUTH]) * VOXEL
LOOK_ALIKE = {4: 5, 5: 4, 6: 7, 7: 6, 8: 7}


@dataclass
class _Tooth:
    """A site's tooth, sampled over a box of the mouth."""

    site: Site
    box: Box
    depth: Array
    rim: Array
    along: Array  # distance from the tip towards the apex


@dataclass
class _History:
    """How much dental work a patient has had."""

    fillings: float
    root_fillings: float
    braces: bool
    pulp: float


def furnish(face: Face, library: Library, rng: Rng) -> Head:
    """Gives a face a random dentition."""
    head = Head(face.tissue.copy(), np.zeros(face.tissue.shape, np.uint8), {})
    tissue, owner = head.tissue[MOUTH], head.owner[MOUTH]
    young = rng.random() < 0.22
    loss = rng.uniform(0, 0.02) if young else one_of(rng, [0.02, 0.1, 0.22, 0.5, 9], [0.17, 0.33, 0.26, 0.13, 0.11])
    history = _History(
        fillings=rng.uniform(0, 0.2 if young else 0.6),
        root_fillings=rng.uniform(0, 0.3),
        braces=rng.random() < (0.55 if young else 0.04),
        pulp=rng.uniform(0.5, 0.9) if young else rng.uniform(0.2, 0.7),
    )
    arches = []
    for upper, ridge in face.ridges.items():
        sites = dentition.plan(
            ridge, upper, loss if young or rng.random() < 0.85 else one_of(rng, [0.1, 9], [0.5, 0.5]), young, rng
        )
        head.sites |= {site.number: site.root for site in sites}
        arches.append([_sample(site, library, tissue.shape, young, rng) for site in sites])
        _paint_jaw(tissue, ridge, upper, arches[-1], rng)
    for arch in arches:
        toothless = not any(tooth.site.kind is Kind.TOOTH for tooth in arch)
        denture = Tissue.PLASTIC if toothless and rng.random() < 0.4 else None
        if not young and rng.random() < 0.12:
            denture = Tissue.TEMPLATE
        for tooth in arch:
            _paint_socket(tissue[tooth.box], owner[tooth.box], tooth, history, rng)
        for tooth in arch:
            _paint_site(tissue, owner, tooth, history, denture, rng)
        if history.braces:
            _paint_braces(tissue, [tooth.site for tooth in arch if tooth.site.kind is Kind.TOOTH], rng)
    return head


def _sample(site: Site, library: Library, shape: tuple[int, ...], young: bool, rng: Rng) -> _Tooth:
    upper, position = teeth.is_upper(site.number), site.number % 10
    donor = LOOK_ALIKE[position] if position == 8 or (position > 3 and rng.random() < 0.25) else position
    choices = library.teeth[upper, donor]
    template = choices[rng.integers(len(choices))]
    tip = site.tip - CORNER
    box = box_around(np.array([tip, tip + site.axes[0] * site.size[0]]), 8, shape)
    axes = site.axes * (teeth.SIZES[upper][donor - 1, :3] / site.size[:3])[:, None]
    depth = place(template.depth, box, tip, axes, teeth.TIP)
    depth += 0.15 * smooth_noise(rng, depth.shape, 7) + rng.uniform(-0.1, 0.15)
    (along,) = local(box, tip, site.axes[:1])
    if site.kind is Kind.UNERUPTED and young:
        depth = np.minimum(depth, rng.uniform(7, 18) - along)
    elif site.kind is Kind.REMNANT:
        depth = np.minimum(depth, along - site.size[3] - rng.uniform(0, 4))
    return _Tooth(site, box, depth, place(template.rim, box, tip, axes, teeth.TIP), along)


def _paint_jaw(tissue: Array, ridge: Ridge, upper: bool, arch: list[_Tooth], rng: Rng) -> None:
    """Wraps each root in bone, and lowers the ridge to each site's crest."""
    bone, cavity = ridge.bone.copy(), ridge.cavity.copy()
    plate = rng.uniform(0.7, 1.6)
    for tooth in arch:
        socket = tooth.depth + plate
        if tooth.site.kind in (Kind.TOOTH, Kind.UNERUPTED, Kind.REMNANT, Kind.IMPLANT):
            bone[tooth.box] = np.maximum(bone[tooth.box], socket)
            cavity[tooth.box] = np.minimum(cavity[tooth.box], -socket if upper else -tooth.depth)
    _lower_ridge(bone, _crest(ridge, [tooth.site for tooth in arch], bone.shape, rng), ridge.rootward[0] > 0)
    tissue[(bone > -rng.uniform(1, 2.5)) & (tissue == Tissue.AIR)] = Tissue.SOFT
    paint_bone(tissue, bone, ridge.gain, Tissue.MAXILLA if upper else Tissue.MANDIBLE)
    if upper:
        height = coordinates(MOUTH, BITE)[0]
        lining = one_of(rng, [0.2, rng.uniform(1, 7)], [0.5, 0.5]) * (1 + 0.7 * smooth_noise(rng, bone.shape, 30))
        paint_sinus(tissue, cavity, lining * ((38 - height) / 14).clip(0, 1))
    else:
        paint_canal(tissue, cavity, bone)


def _crest(ridge: Ridge, sites: list[Site], shape: tuple[int, ...], rng: Rng) -> Array:
    """Returns the z of the ridge's top over each column of the mouth. It falls away from the arch."""
    middle = np.mean([site.tip for site in sites[7:9]], 0)
    tops = np.array(
        [
            s.root + ridge.rootward * (s.crest - (s.root - middle) @ ridge.rootward) - 3 * s.axes[0] * (0, 1, 1)
            for s in sites
        ]
    )
    steps = np.linspace(0, 15, 150)
    line = np.stack([np.interp(steps, np.arange(16), column) for column in (tops - CORNER).T], 1)
    distance, nearest = KDTree(line[:, 1:]).query(np.moveaxis(np.indices(shape[1:]), 0, -1) * VOXEL)
    rounding = np.minimum(rng.uniform(0.03, 0.14) * distance**2, 3) - 1.5 * (distance - 9).clip(0)
    beyond = (nearest == 0) | (nearest == len(steps) - 1)
    rounding = np.where(beyond, np.minimum(rounding, 3 - 0.9 * distance), rounding)
    return (line[nearest, 0] + np.sign(ridge.rootward[0]) * rounding).astype(np.float32)


@numba.njit(cache=True, nogil=True)
def _lower_ridge(bone: Array, crest: Array, upper: bool) -> None:
    for k in range(bone.shape[0]):
        for j in range(bone.shape[1]):
            for i in range(bone.shape[2]):
                below = k * VOXEL - crest[j, i]
                # The crest has a thinner cortex than the plates.
                bone[k, j, i] = min(bone[k, j, i], 1.5 * (below if upper else -below))


def _paint_socket(tissue: Array, owner: Array, tooth: _Tooth, history: _History, rng: Rng) -> None:
    site = tooth.site
    if site.kind not in (Kind.TOOTH, Kind.UNERUPTED, Kind.REMNANT):
        return
    in_bone = (tissue >= Tissue.MANDIBLE) & (tissue < Tissue.MAXILLA + LAYERS)
    marrow = in_bone & ((tissue - Tissue.MANDIBLE) % LAYERS > 2)
    follicle = (tooth.along < site.size[3]) * rng.uniform(0.4, 1.3) if site.kind is Kind.UNERUPTED else 0
    lamina, ligament = marrow & (tooth.depth > -0.85 - follicle), in_bone & (tooth.depth > -0.35 - follicle)
    tissue[lamina], tissue[ligament] = Tissue.LAMINA, Tissue.LIGAMENT
    owner[lamina | ligament] = site.number
    if site.kind is not Kind.UNERUPTED and rng.random() < 0.55 * history.root_fillings:
        apex = site.tip - CORNER + site.axes[0] * (site.size[0] - 0.5)
        lesion = capsule(tooth.box, apex, apex + rng.normal(0, 1, 3), rng.uniform(2, 4.5))
        tissue[in_bone & (lesion > 0)] = Tissue.LESION


def _paint_site(
    tissue: Array, owner: Array, tooth: _Tooth, history: _History, denture: Tissue | None, rng: Rng
) -> None:
    site = tooth.site
    paint = np.zeros(tooth.depth.shape, np.uint8)
    crown = (tooth.depth > 0) & (tooth.along < site.size[3])
    if site.kind is Kind.IMPLANT:
        _implant(paint, tooth, crown, rng)
    elif site.kind is Kind.PONTIC:
        paint[crown | ((tooth.depth > -0.9) & (abs(tooth.along - 3.5) < 1.5))] = Tissue.PONTIC
    elif site.kind is not Kind.GAP:
        _natural(paint, tooth, history, rng)
    if denture is Tissue.PLASTIC and site.number % 10 < 8:
        paint[crown & (paint == 0)] = denture
    elif denture is Tissue.TEMPLATE and site.kind is Kind.GAP and site.number % 10 < 8:
        drilled = (tooth.rim < rng.uniform(-0.5, 1.2)) & (tooth.depth > 0)
        paint[(tooth.depth > -0.2) & (tooth.along < site.size[3] + rng.uniform(0, 3)) & ~drilled] = denture
    tissue[tooth.box][paint > 0] = paint[paint > 0]
    owner[tooth.box][paint > 0] = site.number


def _natural(paint: Array, tooth: _Tooth, history: _History, rng: Rng) -> None:
    site, depth, along = tooth.site, tooth.depth, tooth.along
    neck, molar = site.size[3], site.number % 10 > 5
    paint[depth > 0] = Tissue.DENTINE
    cap = ((neck - along) / 4).clip(0, 1) * rng.uniform(0.8, 1.25) * (1.6 if site.number % 10 > 3 else 1.0)
    paint[(depth > 0) & (depth < cap)] = Tissue.ENAMEL
    treated = site.kind is not Kind.UNERUPTED and rng.random() < history.root_fillings * (3 if site.crowned else 0.6)
    chamber = np.exp(-(((along - neck - 0.5) / 2.5) ** 2)) * (1.0 if molar else 0.5)
    width = (rng.uniform(0.5, 1.0) if treated else history.pulp) * (0.7 + chamber)
    pulp = (tooth.rim < width) & (depth > np.interp(along, [neck, site.size[0]], [1.7, 0.5])) & (along > neck - 2.5)
    paint[pulp] = Tissue.ROOT_FILLING if treated else Tissue.PULP
    if treated and rng.random() < (0.5 if site.crowned else 0.1):
        reach = neck + (site.size[0] - neck) * rng.uniform(0.4, 0.7)
        paint[(tooth.rim < rng.uniform(0.6, 1.1)) & (depth > 0.8) & (along > 3) & (along < reach)] = Tissue.POST
    if history.braces and site.number % 10 == 6 and site.kind is Kind.TOOTH and rng.random() < 0.5:
        paint[(abs(depth + 0.15) < 0.2) & (abs(along - 4) < 2)] = Tissue.METAL  # an orthodontic band
    if site.crowned:
        paint[(depth > -0.2) & (along < neck) & ((depth < rng.uniform(1, 2.5)) | (along < 2.5))] = Tissue.CROWN
    elif site.kind is Kind.TOOTH and (
        treated or rng.random() < history.fillings * (1 if site.number % 10 > 3 else 0.25)
    ):
        spot = site.tip - CORNER + np.array([rng.uniform(1, 3), 0, rng.normal(0, 1.5)]) @ site.axes
        end = spot + (
            site.axes[0] * 5 if treated else site.axes[2] * rng.normal(0, 3) + site.axes[0] * rng.uniform(0, 2)
        )
        cavity = capsule(tooth.box, spot, end, rng.uniform(1.5, 3.6 if molar else 2.3))
        paint[(cavity > 0) & (depth > 0)] = rng.choice([Tissue.AMALGAM, Tissue.COMPOSITE])


def _implant(paint: Array, tooth: _Tooth, crown: Array, rng: Rng) -> None:
    site = tooth.site
    top = (site.crest - 0.5) / abs(site.axes[0, 0])
    along, buccal, distal = local(tooth.box, site.tip - CORNER, site.axes)
    off_axis = np.hypot(buccal - (along - top) * rng.normal(0, 0.1), distal - (along - top) * rng.normal(0, 0.1))
    radius, length = rng.uniform(1.6, 2.7), rng.uniform(7, 14)
    taper = radius * (1 - rng.uniform(0, 0.4) * ((along - top) / length).clip(0, 1) ** 2)
    paint[(along > top) & (along < top + length) & (off_axis < taper)] = Tissue.IMPLANT
    if site.crowned:
        paint[crown] = Tissue.CROWN
    abutment = top - 3 if site.crowned else one_of(rng, [0, rng.uniform(2, 8)], [0.35, 0.65])
    paint[(along <= top) & (along > top - abutment) & (off_axis < radius)] = Tissue.IMPLANT
    if not site.crowned and rng.random() < 0.3:
        paint[(along > top - abutment) & (along < top + length / 2) & (off_axis < 0.7)] = Tissue.METAL


def _paint_braces(tissue: Array, sites: list[Site], rng: Rng) -> None:
    def rod(start: Array, end: Array, radius: float) -> None:
        box = box_around(np.array([start, end]), radius + 1, tissue.shape)
        free = (tissue[box] <= Tissue.SOFT) & (capsule(box, start, end, radius) > 0)
        tissue[box][free] = Tissue.METAL

    spots = [
        s.tip - CORNER + np.array([4, s.size[1] * (0.5 if s.number % 10 > 3 else 0.35) + 0.7, 0]) @ s.axes
        for s in sites
    ]
    size = rng.uniform(1.0, 1.7)
    for site, spot in zip(sites, spots, strict=True):
        rod(spot - site.axes[2], spot + site.axes[2], size)
    for start, end in zip(spots, spots[1:], strict=False):
        if np.linalg.norm(end - start) < 16:
            rod(start, end, 0.4)

"""Reads ToothFairy3's layout, and prepares each scan as the node will."""

import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import nibabel
import numpy as np
from nibabel import orientations
from nibabel.filebasedimages import ImageFileError
from numpy.typing import NDArray
from scipy import ndimage

from ..nnunet.labels import BACKGROUND, LEFT_CANAL, RIGHT_CANAL, TEETH, UNNUMBERED, swap_sides
from . import Refused

GREY = {"low": -997.0, "high": 3558.0, "mean": 809.5, "deviation": 1014.369}
# The node's label for the background and each of the 46 classes. It does not use the incisive and lingual canals.
CLASSES = [*range(11), *TEETH, BACKGROUND, BACKGROUND, BACKGROUND, UNNUMBERED]
LEFT_INCISIVE, RIGHT_INCISIVE, LINGUAL, PULP = range(43, 47)
CLASS_OF_ID = (
    {label: index for index, label in enumerate(CLASSES[:LEFT_INCISIVE])}
    | {103: LEFT_INCISIVE, 104: RIGHT_INCISIVE, 105: LINGUAL}
    | {100 + tooth: PULP for tooth in TEETH}
)
# Each class as a mirror shows it.
TWINS = np.array(
    [*map(CLASSES.index, swap_sides(CLASSES[:LEFT_INCISIVE])), RIGHT_INCISIVE, LEFT_INCISIVE, LINGUAL, PULP], np.uint8
)


@dataclass(frozen=True)
class Reading:
    """How to read the files, where their headers or labels are wrong."""

    orientation: str | None = None
    swap_sides: bool = False


AS_STATED = Reading()


@dataclass(frozen=True)
class Scan:
    """Arrays of z, y, x, which point to the head, the back and the left."""

    grey: NDArray[np.float16]
    classes: NDArray[np.uint8]
    landmarks: NDArray[np.int64]  # some voxels, equally many of each class


def find(root: Path, excluded: Sequence[str] = ()) -> list[tuple[Path, Path]]:
    """Pairs each image with its labels."""
    pairs = []
    for labels in sorted((root / "labelsTr").glob("[!.]*.nii.gz")):
        name = labels.name.removesuffix(".nii.gz")
        if not (image := root / "imagesTr" / f"{name}_0000.nii.gz").exists():
            raise Refused(f"{labels.name} has no image {image}; add it, or remove the labels")
        pairs.append((name, image, labels))
    if strays := set(excluded) - {name for name, *_ in pairs}:
        raise Refused(f"there is no case {', '.join(sorted(strays))} to exclude; name each as its file in labelsTr")
    if len(kept := [(image, labels) for name, image, labels in pairs if name not in excluded]) < 2:
        raise Refused(f"{root} holds under two cases; it needs imagesTr/NAME_0000.nii.gz and labelsTr/NAME.nii.gz")
    return kept


def prepare(
    image: Path, labels: Path, spacing_mm: float, reading: Reading = AS_STATED
) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
    """Turns, crops, normalises and resamples one case."""
    (grey, spacing), (ids, _) = _turned(image, reading.orientation), _turned(labels, reading.orientation)
    if grey.shape != ids.shape or not grey.any():
        raise Refused(f"{image.name} is blank, or differs from its labels in size; remove the case")
    if strays := set(np.unique(ids).tolist()) - CLASS_OF_ID.keys():
        raise Refused(f"{labels.name} holds {min(strays)}, which is no label of ToothFairy3; map it to 0")
    table = np.array([CLASS_OF_ID.get(label, 0) for label in range(256)], np.uint8)
    box = ndimage.find_objects((grey != 0).astype(np.uint8))[0]
    classes = (TWINS[table] if reading.swap_sides else table)[ids[box].astype(np.uint8)]
    _check_axes(classes, labels.name)
    grey = (grey[box].astype(np.float32).clip(GREY["low"], GREY["high"]) - GREY["mean"]) / GREY["deviation"]
    zoom = np.maximum(np.rint(spacing / spacing_mm * grey.shape), 1) / grey.shape
    return (
        ndimage.zoom(grey, zoom, order=1, mode="nearest", grid_mode=True),
        ndimage.zoom(classes, zoom, order=0, mode="nearest", grid_mode=True),
    )


def load(image: Path, labels: Path, spacing_mm: float, reading: Reading, cache: Path) -> Scan:
    """Is prepare, but once only: the arrays stay on disk."""
    stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in (image, labels)]
    key = hashlib.sha256(repr((stamps, spacing_mm, reading)).encode()).hexdigest()[:16]
    files = [cache / f"{key}.{part}.npy" for part in ("grey", "classes", "landmarks")]
    if not (done := cache / key).exists():
        grey, classes = prepare(image, labels, spacing_mm, reading)
        random = np.random.default_rng(0)
        landmarks = [random.choice(np.flatnonzero(classes == c), 64) for c in np.unique(classes)]
        cache.mkdir(parents=True, exist_ok=True)
        np.save(files[0], grey.astype(np.float16))
        np.save(files[1], classes)
        np.save(files[2], np.concatenate(landmarks))
        done.touch()
    return Scan(np.load(files[0], mmap_mode="r"), np.load(files[1], mmap_mode="r"), np.load(files[2]))


def _turned(file: Path, orientation: str | None) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    try:
        image = nibabel.Nifti1Image.from_filename(file)
        voxels = np.asarray(image.dataobj)
    except (ImageFileError, OSError, EOFError, zlib.error) as error:
        raise Refused(f"{file.name} is no whole NIfTI file; copy it again") from error
    if voxels.ndim != 3 or not (orientation or image.header["qform_code"] or image.header["sform_code"]):
        raise Refused(f"{file.name} is no 3D image with a stated orientation; for the latter, give --orientation")
    stated = orientations.axcodes2ornt(orientation) if orientation else orientations.io_orientation(image.affine)
    turn = orientations.ornt_transform(stated, orientations.axcodes2ornt("LPS"))
    spacing = np.array(image.header.get_zooms(), float)[np.argsort(turn[:, 0])]
    return orientations.apply_orientation(voxels, turn).T, spacing[::-1]


def _check_axes(classes: NDArray[np.uint8], name: str) -> None:
    """Tests the labels against patient space. Data sets have been published mirrored and upside down."""

    def beyond(axis: int, these: list[int], those: list[int]) -> bool:
        places = [np.nonzero(np.isin(sample, [CLASSES.index(c) for c in group]))[axis] for group in (these, those)]
        return not all(map(len, places)) or bool(places[0].mean() > places[1].mean())

    sample = classes[::2, ::2, ::2]
    left, right = TEETH[8:24], TEETH[:8] + TEETH[24:]
    molars, incisors = [t for t in TEETH if t % 10 > 5], [t for t in TEETH if t % 10 < 3]
    if not beyond(0, TEETH[:16], TEETH[16:]) or not beyond(1, molars, incisors):
        raise Refused(f"{name} is upside down or back to front; give the --orientation in which its axes truly point")
    if not beyond(2, [*left, LEFT_CANAL], [*right, RIGHT_CANAL]):
        raise Refused(
            f"in {name} the left teeth lie on the right; "
            "correct --orientation if the headers are wrong, or --swap-sides if the labels are"
        )

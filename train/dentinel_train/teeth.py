"""Cuts single teeth out of the label maps, to be set into other jaws."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from .fields import LEFT, UP, VOXEL, Array, Box, bounds, depth, place, unit

# Mean adult sizes in mm of positions 1 to 8: whole length, buccolingual depth, mesiodistal width, crown height.
SIZES = {
    True: np.array(
        [
            [23.5, 22.0, 26.5, 21.5, 21.5, 20.5, 20.0, 18.0],
            [7.2, 6.4, 8.2, 9.2, 9.2, 11.3, 11.2, 10.6],
            [8.6, 6.7, 7.7, 7.1, 6.8, 10.3, 9.7, 8.9],
            [10.5, 9.2, 10.0, 8.2, 7.6, 7.2, 7.0, 6.5],
        ]
    ).T,
    False: np.array(
        [
            [21.0, 22.5, 25.5, 22.0, 22.3, 21.2, 20.0, 18.0],
            [5.9, 6.3, 7.6, 7.8, 8.4, 10.5, 10.2, 9.9],
            [5.3, 5.9, 6.8, 7.0, 7.2, 11.1, 10.7, 10.5],
            [8.8, 9.3, 10.5, 8.3, 7.8, 7.3, 7.0, 7.0],
        ]
    ).T,
}
TEMPLATE: Box = (slice(0, 76), slice(0, 48), slice(0, 48))
TIP = np.array([4.0, 12.0, 12.0])


@dataclass
class Pose:
    """Where a tooth's biting surface is, and the direction from there to its apex."""

    tip: Array
    axis: Array


@dataclass
class Shape:
    """A tooth of mean size. Its axes run to the apex, to the cheek and distally, with its tip at TIP."""

    depth: Array
    rim: Array  # how far each voxel is from the middle of its root or crown, within its cross-section


def is_upper(number: int) -> bool:
    """Tells whether an FDI number belongs to the upper jaw."""
    return number < 30


def side(number: int) -> int:
    """Returns +1 on the patient's left and -1 on the right, as x grows."""
    return 1 if number // 10 in (2, 3) else -1


def frame(axis: Array, distal: Array, number: int) -> Array:
    """Returns a tooth's apical, buccal and distal directions."""
    distal = unit(distal - axis * (distal @ axis))
    handedness = side(number) * (1 if is_upper(number) else -1)
    return np.array([axis, np.cross(axis, distal) * handedness, distal])


def poses(labels: Array) -> dict[int, Pose]:
    """Measures each whole tooth of a map."""
    found = {}
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        if box is None or number < 11:
            continue
        points = (np.argwhere(labels[box] == number) + [s.start for s in box]) * VOXEL
        axis = UP if is_upper(number) else -UP
        for _ in range(4):
            along = points @ axis
            in_crown = along < np.median(along)
            crown = points[in_crown].mean(0)
            axis = unit(points[~in_crown].mean(0) - crown)
        if len(points) * VOXEL**3 > 0.18 * SIZES[is_upper(number)][number % 10 - 1, :3].prod():
            found[number] = Pose(crown + axis * ((points - crown) @ axis).min(), axis)
    return found


def cut_out(labels: Array) -> list[tuple[int, Shape]]:
    """Returns the teeth of a map with their numbers. Each second and third molar also comes with fused roots."""
    found, out = poses(labels), []
    for number, pose in found.items():
        before = number - 1 if number % 10 > 1 else {11: 21, 21: 11, 31: 41, 41: 31}[number]
        distal = found.get(number + 1, pose).tip - found.get(before, pose).tip
        axes = frame(pose.axis, distal if distal.any() else LEFT, number)
        mask = labels == number
        box = bounds(mask, 20)
        tip = pose.tip - np.array([s.start for s in box]) * VOXEL
        field, size = depth(mask[box]), SIZES[is_upper(number)][number % 10 - 1]
        upright = place(field, TEMPLATE, TIP, axes.T, tip) > 0
        crown = upright[: round((TIP[0] + size[3]) / VOXEL)]
        extent = [upright.any((1, 2)).sum(), crown.any((0, 2)).sum(), crown.any((0, 1)).sum()]
        solid = place(field, TEMPLATE, TIP, axes.T * (np.array(extent) * VOXEL / size[:3]), tip) > 0
        out.append((number, _shape(solid)))
        if number % 10 > 6:
            out.append((number, _shape(depth(depth(solid) > -3) > 3.1)))
    return out


def _shape(solid: Array) -> Shape:
    across = np.stack([ndimage.distance_transform_edt(section) for section in solid]) * VOXEL
    across = ndimage.gaussian_filter(across, (1, 0.5, 0.5))
    return Shape(depth(solid), (ndimage.maximum_filter(across, (1, 7, 7)) - across).astype(np.float32))

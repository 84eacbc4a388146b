"""Makes scans with no jaws in them, so that the network learns that bone alone proves nothing."""

import numpy as np

from .face import HINGE, paint_bone
from .fields import VOXEL, Rng, box_around, capsule, coordinates, ellipsoid, place, smooth_noise
from .library import BITE, SHAPE, WHOLE, Library
from .tissues import Head, Tissue


def trunk(library: Library, rng: Rng) -> Head:
    """Returns something like a chest or a limb: lungs, a spine, and curved long bones."""
    tissue = np.ones(SHAPE, np.uint8)
    middle = np.array(SHAPE) * VOXEL / 2
    vessels = smooth_noise(rng, SHAPE, 5) < 1.7
    for side in -1, 1:
        tissue[
            (ellipsoid(WHOLE, middle + [0, 0, 48 * side], rng.uniform([50, 35, 22], [90, 60, 36])) > 0) & vessels
        ] = 0
    tissue[np.broadcast_to(coordinates(WHOLE, BITE)[1] < -rng.uniform(5, 25), SHAPE)] = Tissue.AIR
    scale = rng.uniform(0.5, 0.8)
    bone = place(library.neck, WHOLE, middle + [0, 25, 0], np.eye(3) * scale, HINGE + [-60, 15, 0]) / scale
    for _ in range(16):
        point, heading, radius = rng.uniform(0, 2 * middle), rng.normal(0, [5, 10, 10]), rng.uniform(2.5, 8)
        bend = rng.normal(0, 2.5, 3)
        for _ in range(6):
            box = box_around(np.array([point, point + heading]), radius + 4, SHAPE)
            bone[box] = np.maximum(bone[box], capsule(box, point, point + heading, radius))
            point, heading = point + heading, heading + bend
    tissue[bone > -3] = Tissue.SOFT
    paint_bone(tissue, bone, np.ones(SHAPE, np.float32), Tissue.OTHER_BONE)
    return Head(tissue, np.zeros(SHAPE, np.uint8), {})

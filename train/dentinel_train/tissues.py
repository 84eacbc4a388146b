"""What a simulated head is made of, and the class that the network should give each tissue."""

from dataclasses import dataclass
from enum import IntEnum, auto

import numpy as np

from .fields import Array

LAYERS = 12  # bone is coded by its depth in voxels, so that each scan can choose its cortex


class Tissue(IntEnum):
    AIR = 0
    SOFT = auto()
    SINUS_AIR = auto()
    MUCOSA = auto()
    CANAL = auto()
    CANAL_WALL = auto()
    LIGAMENT = auto()
    LAMINA = auto()
    ENAMEL = auto()
    DENTINE = auto()
    PULP = auto()
    ROOT_FILLING = auto()
    AMALGAM = auto()
    COMPOSITE = auto()
    CROWN = auto()
    PONTIC = auto()
    IMPLANT = auto()
    LESION = auto()
    METAL = auto()
    PLASTIC = auto()
    DENSE = auto()
    POST = auto()
    TEMPLATE = auto()  # a radiopaque tooth that rests on the gum
    MANDIBLE = 32
    MAXILLA = MANDIBLE + LAYERS
    CONDYLE = MAXILLA + LAYERS
    OTHER_BONE = CONDYLE + LAYERS


class Part(IntEnum):
    BACKGROUND = 0
    MANDIBLE = auto()
    MAXILLA = auto()
    CONDYLE = auto()
    CANAL = auto()
    SINUS = auto()
    LESION = auto()
    UPPER_TOOTH = auto()
    LOWER_TOOTH = auto()
    CROWN = auto()
    FILLING = auto()
    ROOT_FILLING = auto()
    PONTIC = auto()
    IMPLANT = auto()


@dataclass
class Head:
    """A simulated patient, at half a millimetre."""

    tissue: Array
    owner: Array  # the FDI number of the position to which a voxel belongs, or 0
    sites: dict[int, Array]  # where the root of each position is, or would be


def _parts() -> Array:
    table = np.zeros((2, 256), np.uint8)
    for bone in Tissue.MANDIBLE, Tissue.MAXILLA, Tissue.CONDYLE:
        table[:, bone : bone + LAYERS] = Part[bone.name]
    for same in Tissue.CANAL, Tissue.LESION, Tissue.CROWN, Tissue.ROOT_FILLING, Tissue.PONTIC, Tissue.IMPLANT:
        table[:, same] = Part[same.name]
    table[:, Tissue.POST], table[:, Tissue.TEMPLATE] = Part.ROOT_FILLING, Part.PONTIC
    table[:, [Tissue.SINUS_AIR, Tissue.MUCOSA]] = Part.SINUS
    table[:, [Tissue.AMALGAM, Tissue.COMPOSITE]] = Part.FILLING
    table[:, [Tissue.ENAMEL, Tissue.DENTINE, Tissue.PULP]] = [[Part.LOWER_TOOTH], [Part.UPPER_TOOTH]]
    table[:, [Tissue.LIGAMENT, Tissue.LAMINA, Tissue.CANAL_WALL]] = [[Part.MANDIBLE], [Part.MAXILLA]]
    return table


PARTS = _parts()  # by whether the voxel's owner is an upper position, and by tissue

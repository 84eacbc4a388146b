"""Maps a model's classes to dentinel's label scheme, which is ToothFairy2's."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from ..bundle import COURSES
from . import Refused

BACKGROUND, MANDIBLE, MAXILLA, LEFT_CANAL, RIGHT_CANAL, LEFT_SINUS, RIGHT_SINUS = range(7)
PHARYNX, PONTIC, CROWN, IMPLANT = range(7, 11)
TEETH = [10 * quadrant + position for quadrant in (1, 2, 3, 4) for position in range(1, 9)]
UNNUMBERED = 50
SCHEME = {*range(11), *TEETH, UNNUMBERED}

QUADRANTS = ["upper right", "upper left", "lower left", "lower right"]
POSITIONS = [
    "central incisor",
    "lateral incisor",
    "canine",
    "first premolar",
    "second premolar",
    "first molar",
    "second molar",
    "third molar",
]
# Each pattern must match a whole name, in lower case with spaces between its words.
NAMES = {
    r"background|na ?\d*|.*(incisive|lingual) canal( fdi\d+)?": BACKGROUND,
    r"mandible|lower jaw(bone)?": MANDIBLE,
    r"maxilla|upper jaw(bone)?|upper skull": MAXILLA,
    r"(left )?(inferior alveolar|mandibular) canal": LEFT_CANAL,
    r"right (inferior alveolar|mandibular) canal": RIGHT_CANAL,
    r"(left )?maxillary sinus": LEFT_SINUS,
    r"right maxillary sinus": RIGHT_SINUS,
    r"pharynx": PHARYNX,
    r"bridge|pontic": PONTIC,
    r"crown": CROWN,
    r"implant": IMPLANT,
    r"((upper|lower) )?teeth|pulp": UNNUMBERED,
} | {
    rf"{QUADRANTS[tooth // 10 - 1]} {POSITIONS[tooth % 10 - 1]}( wisdom tooth)?( pulp)?( fdi\d+)?": tooth
    for tooth in TEETH
}

# The findings that follow directly from some classes. A site can switch on others.
COVERAGE = {
    "maxilla_partially_included": {MAXILLA, *TEETH},
    "maxilla_not_included": {MAXILLA},
    "maxillary_sinuses_not_included": {LEFT_SINUS},
}
# The canal network finds the canals behind any segmenter that finds the mandible.
NEEDS = COVERAGE | {
    "missing": set(TEETH),
    "implant": {IMPLANT},
    "crown": {CROWN, *TEETH},
    "prosthesis_related": {PONTIC, CROWN, *TEETH},
    "38_close_to_left_IAC": set(TEETH),
    "48_close_to_right_IAC": set(TEETH),
    "any_tooth_close_to_IAC": set(TEETH),
    **{label: {MANDIBLE} for label in COURSES},
}


def class_names(dataset: dict[str, Any]) -> list[str]:
    """Returns the name of each of the network's classes."""
    labels = {name: value for name, value in dataset["labels"].items() if name != "ignore"}
    if any(isinstance(value, list) and len(value) > 1 for value in labels.values()):
        raise Refused("the model was trained on overlapping regions; only one class for each voxel can be imported")
    names = {int(value[0] if isinstance(value, list) else value): name for name, value in labels.items()}
    if sorted(names) != list(range(len(names))) or not 2 <= len(names) <= 255:
        raise Refused("the labels of dataset.json must count up from 0, with no gap, to at most 254")
    return [names[index] for index in sorted(names)]


def translate(names: list[str], given: Mapping[str, int]) -> list[int]:
    """Returns the label of each class: the one given for its name or number, or else the one that its name tells."""
    if strays := given.keys() - {*names, *map(str, range(len(names)))}:
        raise Refused(f"the model has no class {', '.join(sorted(strays))}; check --labels or --preset")
    if not all(type(label) is int and label in SCHEME for label in given.values()):
        raise Refused("each value of --labels must be 0 to 10, an FDI number or 50")
    labels = [given.get(name, given.get(str(index), recognise(name))) for index, name in enumerate(names)]
    if unknown := [repr(name) for name, label in zip(names, labels, strict=True) if label is None]:
        raise Refused(f"no label is known for {', '.join(unknown)}; map each in --labels, to 0 to leave it out")
    classes = [label or BACKGROUND for label in labels]
    if not {MANDIBLE, MAXILLA} <= set(classes):
        raise Refused("the model must have a class for each jaw (labels 1 and 2), since positions are found on bone")
    if 0 < len(lacking := set(TEETH) - set(classes)) < len(TEETH):
        raise Refused(
            f"the model has no class for {' '.join(map(str, sorted(lacking)))}, which would always be called missing; "
            f"map its teeth to {UNNUMBERED} in --labels"
        )
    return classes


def recognise(name: str) -> int | None:
    words = " ".join(re.findall(r"[a-z0-9]+", name.lower()))
    return next((label for pattern, label in NAMES.items() if re.fullmatch(pattern, words)), None)


def swap_sides(classes: Iterable[int]) -> list[int]:
    """Gives each class the label of its twin on the other side."""
    pairs = [(LEFT_CANAL, RIGHT_CANAL), (LEFT_SINUS, RIGHT_SINUS)]
    pairs += [(tooth, tooth + 10) for tooth in TEETH if tooth // 10 in (1, 3)]
    twins = dict(pairs) | {b: a for a, b in pairs}
    return [twins.get(label, label) for label in classes]


def policy(classes: Iterable[int]) -> dict[str, list[str]]:
    """Returns the manifest's lists of the findings to state, and to deny."""
    # The side of a sinus is told by its place, so one class can serve for both.
    have = {LEFT_SINUS if label == RIGHT_SINUS else label for label in classes}
    asserts = [finding for finding, needs in NEEDS.items() if needs <= have]
    return {"asserts": asserts, "denies": [finding for finding in asserts if finding in [*COVERAGE, *COURSES]]}

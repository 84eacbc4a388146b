"""Writes a trained segmenter as a bundle that the node loads."""

import io
from pathlib import Path

import torch

from . import bundle
from .dense import Dense
from .network import STRIDE, Segmenter
from .patches import SPACING
from .tissues import Part

VALIDATION = (
    "The model was trained on simulated scans only. "
    "It was checked on seven real scans during development, and has had no clinical validation."
)
COVERAGE = [
    "maxilla_partially_included",
    "maxilla_not_included",
    "maxillary_sinuses_not_included",
    "mandibular_condyles_not_included",
]
# The model card gives the figures that earn a label its place here.
ASSERTS = [
    "missing",
    "implant",
    "crown",
    "restoration",
    "endodontic_treatment",
    "prosthesis_related",
    "impacted_or_disodontiasis",
    "periodontitis_present",
    "atrophy_maxilla",
    "atrophy_mandible",
    "atrophy_severe",
    "sinus_pathology_present",
    "poor_quality_or_artifact",
    "38_close_to_left_IAC",
    "48_close_to_right_IAC",
    "any_tooth_close_to_IAC",
    "lesion_related",
    "osteolytic_lesion_present",
    "lesion_close_to_IAC",
    "rootless_tooth",
    "post",
    "orthodontic_appliance",
    "bone_loss",
    "extra_tooth",
]


def export(network: Segmenter, folder: Path, version: str) -> None:
    """Writes the network and its manifest into a folder."""
    graph = io.BytesIO()
    torch.onnx.export(
        Dense(network).eval(),
        (torch.zeros(1, 1, STRIDE, STRIDE, STRIDE),),
        graph,  # type: ignore[arg-type]
        input_names=["grey"],
        output_names=["parts", "attributes", "features"],
        dynamic_axes={
            "grey": {2: "z", 3: "y", 4: "x"},
            "parts": {0: "cells"},
            "attributes": {0: "cells"},
            "features": {2: "slabs", 3: "rows", 4: "columns"},
        },
        opset_version=17,
        dynamo=False,
    )
    manifest = {
        "name": "dentinel-builtin",
        "version": version,
        "licence": "CC-BY-SA-4.0",
        "population": "Permanent dentition, 12 years and older.",
        "validation": VALIDATION,
        "asserts": COVERAGE + ASSERTS + bundle.COURSES,
        # Seven real scans cannot show that a finding is never missed, so no other is ruled out.
        "denies": COVERAGE + bundle.COURSES,
        "segmenter": {
            "kind": "cells",
            "preprocessing": 1,
            "file": "segmenter.onnx",
            "orientation": "LPS",
            "spacing_mm": [SPACING] * 3,
            "normalisation": "air_and_soft_tissue",
            "stride": STRIDE,
            "window": [144, 144, 128],
            "labels": {part.name.lower(): part.value for part in Part},
        },
    }
    bundle.write(folder, manifest, {"segmenter.onnx": graph.getvalue()})

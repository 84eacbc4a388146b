"""Prints as JSON what highdicom reads from result objects. Usage: read_back.py SR SEG..."""

import json
import sys

import highdicom
import numpy as np


def findings(path):
    for group in highdicom.sr.srread(path).content.get_image_measurement_groups():
        site = group.finding_sites[0]
        points = [item.value[0].tolist() for item in group[0].ContentSequence if item.name.value == "111030"]
        yield {
            "Tracking": group.tracking_identifier,
            "Code": group.finding_type.value,
            "Site": site.value.value,
            "Side": site.laterality.meaning if site.laterality else "",
            "At": points[0] if points else None,
            "Numbers": {number.name.value: number.value for number in group.get_measurements()},
            "Details": {each.name.value: each.value.value for each in group.get_qualitative_evaluations()},
            "Lines": {
                number.name.value: place.value.tolist()
                for number in group.get_measurements()
                for place in number.referenced_coordinates
                if place.graphic_type == highdicom.sr.GraphicTypeValues3D.POLYLINE
            },
        }


def segments(path):
    mask = highdicom.seg.segread(path)
    volume = mask.get_volume(combine_segments=True)
    for number in mask.segment_numbers:
        points = volume.map_indices_to_reference(np.argwhere(volume.array == number))
        yield {
            "Label": mask.get_segment_description(number).segment_label,
            "Volume": len(points) * float(np.prod(volume.spacing)),
            "Centre": points.mean(axis=0).tolist(),
            "Points": points[:: max(1, len(points) // 200)].tolist(),
        }


print(json.dumps({"Findings": list(findings(sys.argv[1])), "Masks": [list(segments(path)) for path in sys.argv[2:]]}))

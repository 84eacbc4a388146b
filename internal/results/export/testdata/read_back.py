"""Prints as JSON what trimesh and nibabel read from a folder of exports. Usage: read_back.py FOLDER"""

import json
import sys
from pathlib import Path

import nibabel
import numpy as np
import trimesh


def shape(path):
    mesh = trimesh.load_mesh(path)
    return {
        "Solid": bool(mesh.is_volume),  # It is watertight, and its triangles all face outwards.
        "Volume": mesh.volume,
        "Centre": mesh.center_mass.tolist(),
        "Pieces": int(mesh.body_count),
        "Roughness": float(np.degrees(mesh.face_adjacency_angles.mean())),
    }


def labels(path):
    image = nibabel.load(path)
    voxels = np.asanyarray(image.dataobj)
    found, values = np.argwhere(voxels), voxels[voxels > 0]
    for value in np.unique(values):
        indices = found[values == value]
        centre = nibabel.affines.apply_affine(image.affine, indices.mean(axis=0)) * [-1, -1, 1]
        yield int(value), {"Volume": len(indices) * abs(np.linalg.det(image.affine)), "Centre": centre.tolist()}


folder = Path(sys.argv[1])
meshes = {path.stem: shape(path) for path in folder.glob("*.stl")}
print(json.dumps({"Meshes": meshes, "Labels": dict(labels(folder / "labels.nii.gz"))}))

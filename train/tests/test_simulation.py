import numpy as np
import pytest

from dentinel_train import face, library, mouth, shapes, stranger, teeth
from dentinel_train.fields import VOXEL
from dentinel_train.tissues import PARTS, Part, Tissue


@pytest.fixture(scope="module")
def shelf(shapes_folder):
    return library.build(shapes_folder)


@pytest.mark.parametrize("source", [shapes.jaws, shapes.skull, shapes.teeth, shapes.atlas])
def test_each_source_is_read_in_lps(shapes_folder, source):
    tips = {number: pose.tip for number, pose in teeth.poses(source(shapes_folder)).items()}
    assert tips[25][2] > tips[15][2] and tips[35][2] > tips[45][2]
    assert tips[25][1] > tips[21][1]
    assert tips[25][0] > tips[35][0] - 3


def test_heads_show_every_part_with_teeth_at_their_sites(shelf):
    rng = np.random.default_rng(0)
    bare, seen = face.assemble(shelf, rng), set()
    for _ in range(12):
        head = mouth.furnish(bare, shelf, rng)
        seen |= set(np.flatnonzero(np.bincount(head.tissue.ravel())))
        for number in 16, 21, 34, 47:
            dentine = np.argwhere((head.owner == number) & (head.tissue == Tissue.DENTINE)) * VOXEL
            if len(dentine):
                assert np.linalg.norm(dentine.mean(0) - head.sites[number]) < 16
        assert head.sites[36][2] > head.sites[31][2] > head.sites[46][2]
    assert set(PARTS[:, list(seen)].ravel()) == set(Part)


def test_a_trunk_has_bone_but_no_jaw(shelf):
    tissue = stranger.trunk(shelf, np.random.default_rng(0)).tissue
    assert (tissue >= Tissue.OTHER_BONE).mean() > 0.01
    assert not PARTS[0, tissue].any()

import numpy as np
import pytest

from dentinel_train import patches
from dentinel_train.tissues import Part

SHAPE = (48, 112, 112)


def places(patch):
    """Returns each cell's x, y and z in millimetres."""
    return np.stack(np.unravel_index(patch.cells, [n // 2 for n in SHAPE]), 1)[:, ::-1] * 2 * patches.SPACING


@pytest.fixture(scope="module")
def samples(head):
    return [patches.cut(head, SHAPE, np.random.default_rng(seed)) for seed in range(16)]


def test_a_seed_gives_the_same_patch(head, samples):
    again = patches.cut(head, SHAPE, np.random.default_rng(0))
    assert np.array_equal(again.grey, samples[0].grey)
    assert not np.array_equal(again.grey, samples[1].grey)


def test_left_teeth_lie_at_larger_x_in_mirrored_patches_too(samples):
    compared = 0
    for patch in samples:
        x = places(patch)[:, 0]
        left = patch.on_tooth & np.isin(patch.number // 10, (2, 3))
        right = patch.on_tooth & ~left
        if min(left.sum(), right.sum()) > 100:
            assert x[left].mean() > x[right].mean()
            compared += 1
    assert compared >= 6


def test_the_cells_of_a_tooth_point_at_one_centre(samples):
    checked = 0
    for patch in samples:
        for number in np.unique(patch.number[patch.on_tooth]):
            own = patch.on_tooth & (patch.number == number)
            assert np.ptp((places(patch) + patch.to_center)[own], axis=0).max() < 1e-3
            checked += 1
    assert checked > 100


def test_upper_teeth_have_upper_numbers(samples):
    for part, upper in (Part.UPPER_TOOTH, True), (Part.LOWER_TOOTH, False):
        numbers = np.concatenate([patch.number[(patch.parts == part).all(1)] for patch in samples])
        assert set(numbers < 30) == {upper}

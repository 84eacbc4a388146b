import itertools
import json
import shutil
import subprocess
from functools import cache, partial

import numpy as np
import onnxruntime
import pytest
import torch
from conftest import ROOT

from dentinel_train.fine import canal, tooth
from dentinel_train.fine.recipes import RECIPES
from dentinel_train.fine.slab import BRIGHTEST, DARKEST, batches
from dentinel_train.fine.streaks import streaks
from dentinel_train.fine.tooth_network import channels

BUILT_IN = ROOT / "internal" / "analysis" / "model" / "builtin"


@cache
def samples(name):
    """Returns samples that no training has seen, since its seeds are pairs."""
    return [RECIPES[name].simulate(np.random.default_rng(n)) for n in range(10**6, 10**6 + 60)]


def answers(folder, name, some):
    session = onnxruntime.InferenceSession(folder / f"{name}.onnx")
    inputs = [tensor.name for tensor in session.get_inputs()]
    return np.stack([session.run(None, {key: getattr(sample, key)[None] for key in inputs})[0][0] for sample in some])


@pytest.mark.parametrize("name", RECIPES)
def test_samples_are_in_range_and_show_every_map(name):
    grey, maps = np.stack([s.grey for s in samples(name)]), np.stack([s.maps for s in samples(name)])
    assert grey.min() >= np.float32(DARKEST) and (name == "teeth" or grey.max() <= np.float32(BRIGHTEST))
    assert maps.min() == 0 and maps.max() < 1.001 and (maps.max(axis=(0, 2, 3, 4)) > 0.9).all()


def test_the_lumen_is_dark_and_some_slabs_hold_no_canal():
    centre, lumen, bone = (list(canal.MAPS).index(name) for name in ("centre", "lumen", "bone"))
    drawn = samples("canal")
    assert 4 <= sum(slab.maps[centre].max() == 0 for slab in drawn) <= 24
    inside = np.concatenate([slab.grey[0, :, ::2, ::2][slab.maps[lumen] == 1] for slab in drawn])
    around = np.concatenate([s.grey[0, :, ::2, ::2][(s.maps[bone] == 1) & (s.maps[lumen] == 0)] for s in drawn])
    assert np.median(inside) < np.median(around) - 0.2


def test_each_part_of_a_tooth_is_as_dense_as_it_should_be():
    def grey(name):
        index = list(tooth.MAPS).index(name)
        return np.median(np.concatenate([c.grey[0, ::2, ::2, ::2][c.maps[index] > 0.9] for c in samples("teeth")]))

    assert grey("lesion") < grey("pulp") + 0.1 < grey("root") < grey("root_filling") < grey("implant")
    assert grey("lesion") + 0.1 < grey("bone") < grey("island")


def test_streaks_are_dark_between_two_metals_and_stay_in_their_slices():
    metal = np.zeros((40, 48, 48), np.float32)
    metal[18:22, 21:27, 6:14] = metal[18:22, 21:27, 34:42] = 10
    error = streaks(np.random.default_rng(0), metal, np.zeros(40, np.float32))
    assert error[19:21, 22:26, 20:28].mean() < -0.3 and not error[:5].any()


def test_the_metal_channel_shows_only_what_is_nearly_the_densest():
    grey = torch.tensor([0, 1, 1.6, 5, 9, 10]).reshape(1, 1, 1, 1, -1)
    assert channels(grey)[0, 1].flatten().tolist() == pytest.approx([0, 0, 0, 0, 0.75, 1])


def test_a_batch_depends_on_its_step_and_seed_alone():
    stream = partial(batches, RECIPES["ridge"].simulate, [(-1,)], 4)
    later, resumed, other = next(itertools.islice(stream(1, 0), 3, None)), next(stream(1, 3)), next(stream(2, 3))
    assert all(np.array_equal(a.grey, b.grey) for a, b in zip(later, resumed, strict=True))
    assert not np.array_equal(later[0].grey, other[0].grey)


@pytest.mark.parametrize("name", RECIPES)
def test_training_lowers_the_loss_and_the_node_loads_the_export(name, binary, tmp_path):
    recipe, batch = RECIPES[name], samples(name)[:1]
    trainer = recipe.trainer(tmp_path / "run.pt")
    before = sum(recipe.losses(trainer.network, batch).values())
    trainer.fit(recipe.losses, itertools.repeat(batch), 40)
    assert sum(recipe.losses(trainer.network, batch).values()) < 0.9 * before

    folder = shutil.copytree(BUILT_IN, tmp_path / "bundle")
    recipe.export(trainer.network, folder, "test")
    assert set(json.loads((folder / "manifest.json").read_text())["fine"]) == set(RECIPES)
    # The node's samples have other sizes than the one that was exported.
    smaller = type(batch[0])(*(np.ascontiguousarray(a[..., : max(a.shape[-1] // 2, 1)]) for a in batch[0]))
    with torch.no_grad():
        want = trainer.network(*(torch.from_numpy(a[None]) for a in smaller[:-1])).sigmoid()
    np.testing.assert_allclose(answers(folder, name, [smaller]), want, atol=1e-4)
    subprocess.run([binary, "analyze-job", "--check", "--bundle", folder], check=True)


def test_the_built_in_canal_network_marks_canals_and_little_else():
    centre, hits, false_alarms = list(canal.MAPS).index("centre"), [], []
    for slab, maps in zip(samples("canal"), answers(BUILT_IN, "canal", samples("canal")), strict=True):
        if slab.maps[centre].max() == 0:
            false_alarms.extend(maps[centre].max(axis=(1, 2)) > 0.4)
        else:
            hits.extend(maps[centre][slab.maps[centre] == 1] > 0.4)
    assert np.mean(hits) > 0.7
    assert len(false_alarms) > 100 and np.mean(false_alarms) < 0.2


def test_the_built_in_tooth_network_outlines_each_part():
    truth, found = np.stack([crop.maps for crop in samples("teeth")]), answers(BUILT_IN, "teeth", samples("teeth"))
    cells = (0, 2, 3, 4)
    dice = dict(zip(tooth.MAPS, 2 * (truth * found).sum(cells) / (truth**2 + found**2).sum(cells), strict=True))
    assert dice["tooth"] > 0.93 and dice["root"] > 0.9 and min(dice.values()) > 0.4, dice

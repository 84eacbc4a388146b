import itertools
import json
import shutil
import subprocess
from functools import partial

import numpy as np
import onnxruntime
import pytest
import torch
from conftest import ROOT

from dentinel_train.fine import canal
from dentinel_train.fine.network import losses
from dentinel_train.fine.recipes import RECIPES
from dentinel_train.fine.slab import BRIGHTEST, DARKEST, batches

BUILT_IN = ROOT / "internal" / "analysis" / "model" / "builtin"


def slabs(name, count):
    """Returns slabs that no training has seen, since its seeds are pairs."""
    return [RECIPES[name].simulate(np.random.default_rng(n)) for n in range(10**6, 10**6 + count)]


def answer(folder, name, grey):
    return onnxruntime.InferenceSession(folder / f"{name}.onnx").run(None, {"grey": grey[None, None]})[0][0]


@pytest.mark.parametrize("name", RECIPES)
def test_slabs_are_in_range_and_show_every_map(name):
    grey, maps = (np.stack(arrays) for arrays in zip(*slabs(name, 30), strict=True))
    assert grey.min() >= np.float32(DARKEST) and grey.max() <= np.float32(BRIGHTEST)
    assert maps.min() == 0 and maps.max(axis=(0, 2, 3, 4)).tolist() == [1] * len(RECIPES[name].maps)


def test_the_lumen_is_dark_and_some_slabs_hold_no_canal():
    centre, lumen, bone = (list(canal.MAPS).index(name) for name in ("centre", "lumen", "bone"))
    drawn = slabs("canal", 40)
    assert 3 <= sum(slab.maps[centre].max() == 0 for slab in drawn) <= 16
    inside = np.concatenate([slab.grey[slab.maps[lumen] == 1] for slab in drawn])
    around = np.concatenate([slab.grey[(slab.maps[bone] == 1) & (slab.maps[lumen] == 0)] for slab in drawn])
    assert np.median(inside) < np.median(around) - 0.2


def test_a_batch_depends_on_its_step_and_seed_alone():
    stream = partial(batches, RECIPES["ridge"].simulate, 4)
    later, resumed, other = next(itertools.islice(stream(1, 0), 3, None)), next(stream(1, 3)), next(stream(2, 3))
    assert all(np.array_equal(a.grey, b.grey) for a, b in zip(later, resumed, strict=True))
    assert not np.array_equal(later[0].grey, other[0].grey)


@pytest.mark.parametrize("name", RECIPES)
def test_training_lowers_the_loss_and_the_node_loads_the_export(name, binary, tmp_path):
    recipe, batch = RECIPES[name], slabs(name, 2)
    trainer, loss = recipe.trainer(tmp_path / "run.pt"), partial(losses, recipe.maps)
    before = sum(loss(trainer.network, batch).values())
    trainer.fit(loss, itertools.repeat(batch), 20)
    assert sum(loss(trainer.network, batch).values()) < 0.9 * before

    folder = shutil.copytree(BUILT_IN, tmp_path / "bundle")
    recipe.export(trainer.network, folder, "test")
    assert set(json.loads((folder / "manifest.json").read_text())["fine"]) == set(RECIPES)
    grey = np.ascontiguousarray(batch[0].grey[:4, :48, :56])
    with torch.no_grad():
        want = trainer.network(torch.from_numpy(grey)[None, None]).sigmoid()[0]
    np.testing.assert_allclose(answer(folder, name, grey), want, atol=1e-4)
    subprocess.run([binary, "analyze-job", "--check", "--bundle", folder], check=True)


def test_the_built_in_canal_network_marks_canals_and_little_else():
    centre, hits, false_alarms = list(canal.MAPS).index("centre"), [], []
    for slab in slabs("canal", 60):
        chance = answer(BUILT_IN, "canal", slab.grey)[centre]
        truth = slab.maps[centre].reshape(16, 32, 2, 32, 2).mean(axis=(2, 4))
        if truth.max() == 0:
            false_alarms.extend(chance.max(axis=(1, 2)) > 0.4)
        else:
            hits.extend(chance[truth == 1] > 0.4)
    assert np.mean(hits) > 0.7
    assert len(false_alarms) > 100 and np.mean(false_alarms) < 0.2

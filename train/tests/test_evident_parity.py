"""Each network of each profile takes a step, is exported, and must answer in Go as it does here."""

import json
import shutil
import subprocess
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
import toy_jaws

from dentinel_train.evident import branches, site, stage1, stage2, toothfairy
from dentinel_train.evident.data import POSITIONS, State
from dentinel_train.evident.graph import to_onnx
from dentinel_train.evident.profiles import PROFILES
from dentinel_train.evident.umamba import TokenEncoder

ROOT = Path(__file__).resolve().parents[2]
TEXTS = dict.fromkeys(("name", "version", "validation"), "test")
# Every width and depth is the profile's. The two seven-stage networks get a small input, to save hours.
PATCH = {"small": (32, 32, 48), "paper": (32, 64, 64)}
VIEWS = {
    "small": {"tooth": [32, 24, 24], "global": [48, 48, 32], "relation": [32, 48, 32]},
    "paper": {"tooth": [96, 64, 64], "global": [64, 64, 32], "relation": [128, 128, 80]},
}
# Each branch's sides, planes and labels.
SHAPES = {"tooth": (1, 3, 11), "global": (1, 2, 12), "relation": (2, 2, 8)}
TOOTH = 47


def pool(levels: tuple[torch.Tensor, ...], labels: np.ndarray) -> torch.Tensor:
    tokens = []
    for label in [*POSITIONS, 1, 2, 3, 4, 5, 6, 8, 9, 10]:
        voxels = torch.from_numpy(np.argwhere(labels == label)).T
        under = [level[0, :, *(voxels * level.shape[2] // labels.shape[0])] for level in levels]
        under = [features if features.numel() else torch.zeros(len(features), 1) for features in under]
        tokens.append(torch.cat([torch.cat([features.mean(1), features.amax(1)]) for features in under]))
    return torch.stack(tokens)


def changes(network: torch.nn.Module, step) -> bool:
    first = next(network.parameters())
    before = first.detach().clone()
    step()
    return not torch.equal(first, before)


@pytest.mark.parametrize("name", PROFILES)
def test_go_agrees_with_pytorch(name, tmp_path):
    profile = replace(PROFILES[name], patch=PATCH[name])
    # The scan is coarser than the network's grid and lies the other way round, so both languages must resample it.
    for case in "a", "bb":
        toy_jaws.write(tmp_path, case, tuple(3 * n // 4 for n in profile.patch), profile.spacing_mm * 4 / 3)
    pair = toothfairy.find(tmp_path)[0]
    trainer = stage1.Trainer(profile, tmp_path / "run.pt")
    scan = toothfairy.load(*pair, profile.spacing_mm, toothfairy.AS_STATED, tmp_path / "cache")
    assert changes(trainer.network, partial(trainer.take_step, [scan], 1, batch=1))
    stage1.export(trainer.network, profile, tmp_path / "bundle", TEXTS)
    grey, classes = toothfairy.prepare(*pair, profile.spacing_mm)
    labels, window = np.array(toothfairy.CLASSES)[classes], torch.from_numpy(grey)[None, None]
    with torch.no_grad():
        tokens = pool(TokenEncoder(trainer.network)(window), labels)
        arrays = {"grey": grey, "labels": labels, "logits": trainer.network(window), "tokens": tokens}
    assert tokens.shape[1] == {"paper": 1408, "small": 288}[name]
    del trainer

    graphs = {}
    for branch, (sides, planes, count) in SHAPES.items():
        view = torch.randint(-4096, 8192, (1, sides, planes, *VIEWS[name][branch][::-1])).float()
        view[:, :, -1] %= 256
        inputs = {"view": view, "tokens": tokens[None], "position": torch.tensor([float(POSITIONS.index(TOOTH))])}
        network = branches.build(branch, profile, count, tokens.shape[1], stage2.MAIN_FUSION[branch])
        optimiser, states = torch.optim.SGD(network.parameters(), 0.01), torch.full((1, count), State.POSITIVE)
        assert changes(network, partial(stage2.take_step, network, optimiser, inputs, states, torch.ones(1, count)))
        graphs[f"{branch}.onnx"] = to_onnx(network, inputs, ["logits"])
        with torch.no_grad():
            arrays |= {f"{branch}.view": view, f"{branch}.logits": network.eval()(*inputs.values())}
    pin = json.loads((tmp_path / "bundle" / "manifest.json").read_text())["sha256"]["encoder.onnx"]
    views = VIEWS[name] | {"preprocessing": 1, "encoder_sha256": pin}
    described = {"views": views, "thresholds": {"caries": 0.5}}
    site.add_branches(tmp_path / "bundle", tmp_path / "bundle", graphs, described, [], {})
    for file, array in arrays.items():
        np.asarray(array, "<f4").tofile(tmp_path / file)

    command = [
        "go",
        "test",
        "./internal/analysis/branches",
        "-count=1",
        "-v",
        "-run",
        "PyTorch",
        "-pytorch",
        str(tmp_path),
    ]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    print(result.stdout)
    assert result.returncode == 0 and "--- PASS" in result.stdout, result.stdout + result.stderr
    shutil.rmtree(tmp_path / "bundle")  # a gigabyte, which pytest would keep

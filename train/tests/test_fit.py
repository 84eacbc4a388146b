import hashlib
import itertools
import json
import subprocess

import numpy as np
import onnxruntime
import pytest
import torch

from dentinel_train import patches
from dentinel_train.dense import Dense
from dentinel_train.export import export
from dentinel_train.fit import Trainer
from dentinel_train.loss import losses
from dentinel_train.network import Segmenter


@pytest.fixture(scope="module")
def batch(head):
    return [patches.cut(head, (48, 48, 48), np.random.default_rng(seed)) for seed in (1, 2)]


@pytest.fixture(scope="module")
def trainer(batch, tmp_path_factory):
    trainer = Trainer(Segmenter, tmp_path_factory.mktemp("run") / "checkpoint.pt")
    trainer.fit(losses, itertools.repeat(batch), 25)
    return trainer


def test_training_lowers_the_loss(batch, trainer, tmp_path):
    before, after = (sum(losses(t.network, batch).values()) for t in (Trainer(Segmenter, tmp_path / "none"), trainer))
    assert after < 0.8 * before


def test_a_resumed_run_equals_an_unbroken_one(batch, tmp_path):
    whole = Trainer(Segmenter, tmp_path / "whole")
    whole.fit(losses, itertools.repeat(batch), 4)
    Trainer(Segmenter, tmp_path / "broken").fit(losses, itertools.repeat(batch), 2)
    resumed = Trainer(Segmenter, tmp_path / "broken")
    assert resumed.step == 2
    resumed.fit(losses, itertools.repeat(batch), 4)
    torch.testing.assert_close(resumed.average.state_dict(), whole.average.state_dict())


def test_the_bundle_answers_as_pytorch_does_and_the_node_loads_it(batch, trainer, binary, tmp_path):
    export(trainer.network, tmp_path, "test")
    graph = (tmp_path / "segmenter.onnx").read_bytes()
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert manifest["sha256"]["segmenter.onnx"] == hashlib.sha256(graph).hexdigest()

    grey = batch[0].grey[None, None, :32]
    parts, attributes, features = onnxruntime.InferenceSession(graph).run(None, {"grey": grey})
    with torch.no_grad():
        want_parts, want_attributes, want_features = Dense(trainer.network).eval()(torch.from_numpy(grey))
    assert (parts == want_parts.numpy()).mean() > 0.999
    np.testing.assert_allclose(attributes, want_attributes, atol=1e-3)
    np.testing.assert_allclose(features, want_features, atol=1e-3)
    subprocess.run([binary, "analyze-job", "--check", "--bundle", tmp_path], check=True)

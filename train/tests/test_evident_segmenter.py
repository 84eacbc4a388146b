import json
from dataclasses import replace

import numpy as np
import pytest
import torch
import toy_jaws

from dentinel_train.evident import Refused, mamba, stage1, toothfairy
from dentinel_train.evident.__main__ import main
from dentinel_train.evident.profiles import PROFILES
from dentinel_train.evident.toothfairy import CLASSES, Reading

TINY = replace(PROFILES["small"], patch=(16, 32, 32))


def test_the_dual_form_solves_the_recurrence():
    torch.manual_seed(0)
    x, log_decay, write, read = torch.randn(2, 9, 3, 4), -torch.rand(2, 9, 3), *torch.randn(2, 2, 9, 5)
    state, steps = torch.zeros(2, 3, 4, 5), []
    for t in range(9):
        state = log_decay[:, t, :, None, None].exp() * state + x[:, t, ..., None] * write[:, t, None, None]
        steps.append((state * read[:, t, None, None]).sum(3))
    torch.testing.assert_close(mamba.scan(x, log_decay, write, read), torch.stack(steps, 1))


def prepared(root, stated="RPI", reading=toothfairy.AS_STATED):
    for name in "a", "bb":
        toy_jaws.write(root, name, (16, 32, 32), 0.7, stated)
    return toothfairy.prepare(*toothfairy.find(root)[0], 0.7, reading)[1]


def test_labels_become_the_46_classes_in_patient_space(tmp_path):
    classes = prepared(tmp_path)
    assert len(CLASSES) == 1 + 46
    found = {
        label: classes[int(16 * z) + 1, int(32 * y) + 1, int(32 * x) + 1]
        for label, (z, y, x) in toy_jaws.PLACES.items()
    }
    assert found == {11: 11, 27: 25, 31: 27, 47: 41, 147: 46, 1: 1, 3: 3, 4: 4, 103: 43}
    assert toothfairy.TWINS[[11, 25, 3, 43, 45, 46]].tolist() == [19, 17, 4, 44, 45, 46]


@pytest.mark.parametrize(("stated", "cause"), [("LPI", "left teeth lie on the right"), ("RPS", "upside down")])
def test_wrong_headers_are_refused_until_corrected(tmp_path, stated, cause):
    with pytest.raises(Refused, match=cause):
        prepared(tmp_path, stated)
    assert np.array_equal(prepared(tmp_path, stated, Reading("RPI")), prepared(tmp_path))


def test_swapped_labels(tmp_path):
    assert np.array_equal(
        prepared(tmp_path, "LPI", Reading(swap_sides=True)), toothfairy.TWINS[prepared(tmp_path)][..., ::-1]
    )


def test_the_loss_falls_and_a_stopped_run_goes_on_alike(tmp_path):
    prepared(tmp_path)
    scans = [toothfairy.load(*pair, 0.7, Reading(), tmp_path / "cache") for pair in toothfairy.find(tmp_path)]
    whole = stage1.Trainer(TINY, tmp_path / "run.pt")
    losses = [whole.take_step(scans, 1000) for _ in range(14)]
    assert losses[-1] < 0.9 * losses[0]
    whole.fit(scans, scans, 15)
    resumed = stage1.Trainer(TINY, tmp_path / "run.pt")
    assert [resumed.take_step(scans, 1000) for _ in range(2)] == [whole.take_step(scans, 1000) for _ in range(2)]


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(PROFILES, "small", TINY)
    prepared(tmp_path)
    command = [
        "segmenter",
        str(tmp_path),
        "--run",
        str(tmp_path / "run"),
        "--out",
        str(tmp_path / "out"),
        "--steps",
        "1",
    ]
    main([*command, "--name", "ours"])
    manifest = json.loads((tmp_path / "out" / "manifest.json").read_text())
    assert (manifest["name"], set(manifest["sha256"])) == ("ours", {"segmenter.onnx", "encoder.onnx"})
    (tmp_path / "labelsTr" / "a.nii.gz").write_bytes(b"cut short")
    for more, cause in ([], "no whole NIfTI"), (["--exclude", "a"], "under two"), (["--exclude", "c"], "no case c"):
        with pytest.raises(SystemExit, match="3"):
            main(command + more)
        assert cause in capsys.readouterr().err

"""From phantoms with simulated reports to a bundle that the node loads, in a tiny form."""

import json
import subprocess

import pytest
import torch

from dentinel_train.evident import stage2
from dentinel_train.evident.__main__ import main
from dentinel_train.evident.data import TrainingSet

FORCED = ["restoration", "osteosclerotic_lesion_present", "left_IAC_predominantly_lingual"]


@pytest.fixture(scope="module")
def simulated(binary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    places = ["--dentinel", str(binary), "--data", str(folder / "data"), "--out", str(folder / "bundle")]
    main(["simulate", *places, "--phantoms", "3", "--epochs", "2", "--use", *FORCED])
    return folder


def test_the_node_runs_the_branches(simulated, binary):
    manifest = json.loads((simulated / "bundle" / "manifest.json").read_text())
    assert list(manifest["branches"]["thresholds"]) == FORCED and set(FORCED) <= set(manifest["asserts"])
    assert manifest["branches"]["labels"]["tooth"][:2] == ["missing", "implant"]
    assert "simulated scans and reports" in manifest["validation"]
    # So low that even these branches find each label.
    manifest["branches"]["thresholds"] = dict.fromkeys(FORCED, 1e-6)
    (simulated / "bundle" / "manifest.json").write_text(json.dumps(manifest))
    subprocess.run([binary, "phantom", "--out", simulated, "--size", "130x130x110", "--spacing", "0.7"], check=True)
    analyze = [binary, "analyze", simulated / "dicom", "--bundle", simulated / "bundle", "--out", simulated / "out"]
    subprocess.run(analyze, check=True)
    record = json.loads((simulated / "out" / "evidence.json").read_text())
    learned = [finding for finding in record["findings"] if finding["source"] == "network"]
    assert {"restoration"} < {finding["label"] for finding in learned} <= set(FORCED)
    assert {record["teeth"][str(f["tooth"])]["state"] for f in learned if "tooth" in f} == {"present"}


def test_a_branch_that_wins_nothing_stays_out(simulated, tmp_path):
    main(["branches", str(simulated / "data"), "--only", "relation", "--epochs", "1", "--out", str(tmp_path)])
    assert {file.stem for file in tmp_path.iterdir()} == {"manifest", "segmenter", "canal", "ridge", "teeth"}


def test_a_seed_gives_one_result(simulated):
    data = TrainingSet(simulated / "data")
    runs = [stage2.fit(data, "tooth", stage2.Recipe(epochs=1, seed=seed)) for seed in (1, 1, 2)]
    first, again, other = (run.chances(data.examples("tooth", "test")) for run in runs)
    assert torch.equal(first, again) and not torch.equal(first, other)


def test_the_ablation(simulated, capsys):
    main(["ablate", str(simulated / "data"), "--seeds", "2", "--epochs", "1", "--fusions", "visual"])
    rows = capsys.readouterr().out.splitlines()[2:]
    assert len(rows) == 3 * 2 + 1 and all(row.count("±") == 6 for row in rows)


@pytest.mark.parametrize(("data", "use", "cause"), [("bundle", "crown", "no finished"), ("data", "missing", "--use")])
def test_refusals(simulated, tmp_path, capsys, data, use, cause):
    with pytest.raises(SystemExit, match="3"):
        main(["branches", str(simulated / data), "--use", use, "--out", str(tmp_path)])
    assert cause in capsys.readouterr().err

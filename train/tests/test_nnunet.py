"""The importer's sources, labels and refusals. Its preprocessing is held to nnU-Net's in test_nnunet_parity."""

import functools
import hashlib
import io
import json
import shutil
import threading
import zipfile
from collections.abc import Callable, Iterator
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from typing import Any

import pytest
import torch

# This comes first, since it skips where nnU-Net is absent.
from test_nnunet_parity import ROOT, Case, make_model

from dentinel_train.bundle import COURSES
from dentinel_train.nnunet import Refused, labels, network, plans
from dentinel_train.nnunet.__main__ import main
from dentinel_train.nnunet.presets import TOTALSEGMENTATOR_TEETH

type Json = dict[str, Any]

JAWS = ["background", "Mandible", "Maxilla"]


@pytest.fixture(scope="module")
def original(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return make_model(Case(patch=(8, 8, 12), spacing=(1.5, 1.25, 1.0)), tmp_path_factory.mktemp("results"))


@pytest.fixture
def model(original: Path, tmp_path: Path) -> Path:
    return shutil.copytree(original, tmp_path / "models" / "Dataset999_Tiny" / original.name)


@pytest.fixture
def server(tmp_path: Path) -> Iterator[str]:
    with HTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)) as http:
        threading.Thread(target=http.serve_forever).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


def imported(out: Path, *arguments: object) -> Json:
    main([*map(str, arguments), "--out", str(out / "bundle")])
    return json.loads((out / "bundle" / "manifest.json").read_text())


def refused(cause: str, out: Path, *arguments: object) -> None:
    with pytest.raises(SystemExit, match=cause):
        imported(out, *arguments)
    assert not (out / "bundle").exists()


def edit(file: Path, change: Callable[[Json], object]) -> None:
    content = json.loads(file.read_text())
    change(content)
    file.write_text(json.dumps(content))


def pack(folder: Path) -> Path:
    return Path(shutil.make_archive(str(folder / "model"), "zip", folder / "models"))


def test_folder_zip_and_url_give_the_same_bundle(model: Path, tmp_path: Path, server: str) -> None:
    manifest, archive = imported(tmp_path, model), pack(tmp_path)
    checksum = hashlib.sha256(archive.read_bytes()).hexdigest()
    assert imported(tmp_path, tmp_path / "models") == manifest
    assert imported(tmp_path, archive) == manifest
    assert imported(tmp_path, f"{server}/model.zip", "--sha256", checksum) == manifest
    assert manifest["segmenter"]["window"] == [12, 8, 8]
    assert manifest["segmenter"]["classes"] == [0, 1, 2, 3, 50, 9, 10]
    assert manifest["asserts"] == ["maxilla_not_included", "implant", *COURSES]


def test_bad_sources(model: Path, tmp_path: Path, server: str) -> None:
    archive = pack(tmp_path)
    refused("does not exist", tmp_path, tmp_path / "none")
    refused("404", tmp_path, f"{server}/none.zip")
    refused("not cf28693e", tmp_path, f"{server}/model.zip", "--preset", "totalsegmentator-teeth")
    refused("no class 10, ", tmp_path, model, "--preset", "totalsegmentator-teeth")
    refused("no nnU-Net v2 model", tmp_path, model / "fold_0")
    refused("folds are 0;", tmp_path, model, "--folds", "3")
    refused("no fold of the model holds best.pth", tmp_path, model, "--checkpoint", "best.pth")
    archive.write_bytes(archive.read_bytes()[:-100])
    refused("whole zip", tmp_path, archive)
    (model / "plans.json").write_text("{")
    refused("plans.json is no JSON", tmp_path, model)


def test_one_of_several_models_is_chosen(model: Path, tmp_path: Path) -> None:
    other = shutil.copytree(model, model.with_name("nnUNetTrainer__nnUNetPlans__other"))
    edit(other / "plans.json", lambda p: p.update(dataset_name="Other"))
    refused("choose one with --model", tmp_path, model.parent)
    assert imported(tmp_path, model.parent, "--model", "other")["name"] == "Other"


class Touch:
    """Makes a file when it is unpickled."""

    def __init__(self, file: Path) -> None:
        self.file = file

    def __reduce__(self) -> tuple[Any, ...]:
        return Path.touch, (self.file,)


def test_a_checkpoint_runs_no_code(model: Path, tmp_path: Path) -> None:
    file, witness = model / "fold_0" / "checkpoint_final.pth", tmp_path / "witness"
    torch.save(network.read_checkpoint(file) | {"logging": Touch(witness)}, file)
    refused("holds more than weights", tmp_path, model)
    assert not witness.exists()
    for content in (b"", b"junk", file.read_bytes()[:5000]):
        file.write_bytes(content)
        refused("damaged", tmp_path, model)


def test_a_checkpoint_from_numpy_1(model: Path, tmp_path: Path) -> None:
    file, older = model / "fold_0" / "checkpoint_final.pth", io.BytesIO()
    manifest = imported(tmp_path, model)
    with zipfile.ZipFile(file) as source, zipfile.ZipFile(older, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"numpy._core.", b"numpy.core."))
    assert b"numpy.core.multiarray" in older.getvalue()
    file.write_bytes(older.getvalue())
    assert imported(tmp_path, model) == manifest


@pytest.mark.parametrize(
    ("cause", "change"),
    [
        ("2D configuration", lambda c: c.update(patch_size=[8, 8])),
        ("cascade", lambda c: c.update(previous_stage="3d_lowres")),
        ("several images", lambda c: c["normalization_schemes"].append("NoNormalization")),
        ("RGBTo01", lambda c: c.update(normalization_schemes=["RGBTo01Normalization"])),
        ("own preprocessor", lambda c: c.update(preprocessor_name="Mine")),
        ("resamples with", lambda c: c["resampling_fn_data_kwargs"].update(order_z=1)),
        ("must be linear", lambda c: c["resampling_fn_probabilities_kwargs"].update(order=3)),
        ("name builtins.print", lambda c: c["architecture"].update(network_class_name="builtins.print")),
        ("name builtins.print", lambda c: c["architecture"]["arch_kwargs"].update(nonlin="builtins.print")),
        ("do not fit", lambda c: c["architecture"]["arch_kwargs"].update(features_per_stage=[2, 2, 2])),
        ("lack 'patch_size'", lambda c: c.pop("patch_size")),
    ],
)
def test_plans_that_are_refused(model: Path, tmp_path: Path, cause: str, change: Callable[[Json], object]) -> None:
    edit(model / "plans.json", lambda p: change(p["configurations"]["3d_fullres"]))
    refused(cause, tmp_path, model)


def test_orientation_is_never_guessed(model: Path, tmp_path: Path) -> None:
    edit(model / "plans.json", lambda p: p.update(image_reader_writer="SimpleITKIO", transpose_forward=[1, 0, 2]))
    refused("give --orientation", tmp_path, model)
    refused("one each", tmp_path, model, "--orientation", "RLS")
    assert imported(tmp_path, model, "--orientation", "lpi")["segmenter"]["orientation"] == "LIP"


def test_labels_from_a_file_and_swapped(model: Path, tmp_path: Path) -> None:
    edit(model / "dataset.json", lambda d: d["labels"].update(Kanal=d["labels"].pop("Mandibular canal")))
    refused("no label is known for 'Kanal'", tmp_path, model)
    (tmp_path / "labels.json").write_text('{"Kanal": 4, "6": 0}')
    manifest = imported(tmp_path, model, "--labels", tmp_path / "labels.json", "--swap-sides")
    assert manifest["segmenter"]["classes"] == [0, 1, 2, 3, 50, 9, 0]
    assert manifest["asserts"] == ["maxilla_not_included", *COURSES]


@pytest.mark.parametrize(
    ("cause", "names", "given"),
    [
        ("each jaw", JAWS[:2], {}),
        ("always be called missing", [*JAWS, "Upper Left Canine"], {}),
        ("an FDI number", JAWS, {"0": 19}),
    ],
)
def test_labels_that_are_refused(cause: str, names: list[str], given: dict[str, int]) -> None:
    with pytest.raises(Refused, match=cause):
        labels.translate(names, given)


def test_regions_are_refused_and_ignore_is_no_class() -> None:
    assert labels.class_names({"labels": {"jaw": 1, "background": 0, "ignore": 2}}) == ["background", "jaw"]
    with pytest.raises(Refused, match="regions"):
        labels.class_names({"labels": {"background": 0, "jaw": [1, 2], "tooth": 2}})


def test_the_preset_and_the_sides() -> None:
    classes = TOTALSEGMENTATOR_TEETH
    assert [classes[index] for index in (18, 19, 27, 42, 43, 46, 62, 77)] == [18, 21, 31, 48, 0, 11, 31, 48]
    assert labels.recognise("lower_left_central_incisor_pulp_fdi131") == 31
    assert labels.policy(classes)["asserts"] == list(labels.NEEDS)
    assert labels.swap_sides([1, 3, 6, 11, 28, 36, 47, 50]) == [1, 4, 5, 21, 18, 46, 37, 50]


@pytest.mark.parametrize("name", ["nnUNetPlans.json", "nnUNetResEncUNetLPlans.json"])
def test_the_plans_and_labels_of_toothfairy2(name: str) -> None:
    folder = ROOT.parent / "shared" / "reference" / "nnunet"
    if not folder.is_dir():
        pytest.skip("../shared is absent")
    classes = labels.translate(labels.class_names(json.loads((folder / "dataset.json").read_text())), {})
    assert classes == [label if label in labels.SCHEME else 0 for label in range(49)]
    published = json.loads((folder / name).read_text())
    configuration = plans.configuration(published, "3d_fullres")
    assert plans.preprocessing(published, configuration, "RPI")["normalisation"] == "z_score"
    with torch.device("meta"), pytest.raises(Refused, match="do not fit"):
        network.build(configuration["architecture"], len(classes), {"network_weights": {}})

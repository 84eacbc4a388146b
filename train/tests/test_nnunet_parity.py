"""Makes tiny models with nnU-Net itself, and holds the Go code to the answers of nnU-Net's predictor.

To renew the cases that the Go tests keep: python -m tests.test_nnunet_parity ../internal/analysis/nnunet/testdata
"""

import copy
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest import mock

import nibabel
import numpy as np
import pytest
import torch
from scipy import ndimage

if os.environ.get("DENTINEL_TEST_PEERS") != "required":
    pytest.importorskip("nnunetv2", reason="install requirements-nnunet.txt")

from acvl_utils.cropping_and_padding.padding import pad_nd_image
from nnunetv2.imageio.nibabel_reader_writer import NibabelIOWithReorient
from nnunetv2.inference.predict_from_raw_data import nnUNetPredictor
from nnunetv2.training.nnUNetTrainer.nnUNetTrainer import nnUNetTrainer

from dentinel_train.nnunet.__main__ import main

ROOT = Path(__file__).parents[2]
STRUCTURES = ["background", "Mandible", "Upper Skull", "Mandibular canal", "Upper Teeth", "Crown", "Implant"]

NO_REAL_MODEL = ["--name", "tiny", "--version", "1", "--licence", "Apache-2.0", "--validation", "It is a test's model."]


@dataclass
class Case:
    """A model, and a scan for it. The model's triples are in nnU-Net's order, the scan's in its file's."""

    architecture: str = "PlainConvUNet"
    names: list[str] = field(default_factory=lambda: STRUCTURES)
    transpose: tuple[int, ...] = (0, 1, 2)
    spacing: tuple[float, ...] = (0.5, 0.5, 0.5)
    patch: tuple[int, ...] = (16, 24, 20)
    normalisation: str = "CTNormalization"
    masked: bool = False
    order: int = 3
    by_torch: bool = False
    folds: int = 1
    scan_axes: str = "LPS"
    scan_size: tuple[int, ...] = (41, 46, 37)
    scan_spacing: tuple[float, ...] = (0.375, 0.375, 0.4375)
    options: tuple[str, ...] = ()


CASES = {
    "plain_78_classes": Case(
        names=[f"class {index}" for index in range(78)],
        options=("--preset", "totalsegmentator-teeth"),
    ),
    "residual_transposed": Case(
        architecture="ResidualEncoderUNet",
        transpose=(1, 0, 2),
        spacing=(0.43, 0.31, 0.36),
        normalisation="ZScoreNormalization",
        scan_axes="AIL",
        scan_size=(34, 30, 27),
        scan_spacing=(0.5, 0.4375, 0.5625),
    ),
    # The scan is thinner than a window, so it is padded.
    "thick_slices_two_folds": Case(
        transpose=(2, 0, 1),
        spacing=(0.6, 1.1, 0.45),
        normalisation="ZScoreNormalization",
        masked=True,
        folds=2,
        scan_axes="RPI",
        scan_size=(40, 44, 17),
        scan_spacing=(0.375, 0.375, 1.5),
    ),
    "linear": Case(normalisation="RescaleTo01Normalization", order=1, scan_axes="SLA", scan_size=(36, 33, 38)),
    "torch_resampler": Case(by_torch=True, scan_size=(38, 35, 16), scan_spacing=(0.375, 0.375, 1.375)),
}


def make_plans(case: Case) -> dict[str, Any]:
    blocks = "n_conv_per_stage" if case.architecture == "PlainConvUNet" else "n_blocks_per_stage"
    architecture = {
        "network_class_name": f"dynamic_network_architectures.architectures.unet.{case.architecture}",
        "arch_kwargs": {
            "n_stages": 3,
            "features_per_stage": [8, 4, 4],
            "conv_op": "torch.nn.modules.conv.Conv3d",
            "kernel_sizes": [[3, 3, 3], [3, 3, 3], [1, 3, 3]],
            "strides": [[1, 1, 1], [2, 2, 2], [1, 2, 2]],
            blocks: [1, 1, 1],
            "n_conv_per_stage_decoder": [1, 1],
            "conv_bias": True,
            "norm_op": "torch.nn.modules.instancenorm.InstanceNorm3d",
            "norm_op_kwargs": {"eps": 1e-05, "affine": True},
            "dropout_op": None,
            "dropout_op_kwargs": None,
            "nonlin": "torch.nn.LeakyReLU",
            "nonlin_kwargs": {"inplace": True},
        },
        "_kw_requires_import": ["conv_op", "norm_op", "dropout_op", "nonlin"],
    }
    configuration = {
        "data_identifier": "nnUNetPlans_3d_fullres",
        "preprocessor_name": "DefaultPreprocessor",
        "batch_size": 2,
        "batch_dice": False,
        "patch_size": list(case.patch),
        "normalization_schemes": [case.normalisation],
        "use_mask_for_norm": [case.masked],
        "architecture": architecture,
    }
    for what, order in {"data": case.order, "seg": 1, "probabilities": 1}.items():
        options = {"is_seg": what == "seg", "order": order, "order_z": 0, "force_separate_z": None}
        function = "resample_data_or_seg_to_shape"
        if case.by_torch:
            function, options = "resample_torch_fornnunet", {"is_seg": what == "seg", "force_separate_z": None}
        configuration[f"resampling_fn_{what}"] = function
        configuration[f"resampling_fn_{what}_kwargs"] = options
    grey = {"mean": 600.0, "std": 700.0, "percentile_00_5": -900.0, "percentile_99_5": 1900.0}
    return {
        "dataset_name": "Dataset999_Tiny",
        "plans_name": "nnUNetPlans",
        "image_reader_writer": "NibabelIOWithReorient",
        "label_manager": "LabelManager",
        "transpose_forward": list(case.transpose),
        "transpose_backward": np.argsort(case.transpose).tolist(),
        "foreground_intensity_properties_per_channel": {"0": grey},
        "configurations": {
            "3d_fullres": configuration,
            "3d_lowres_high": {"inherits_from": "3d_fullres", "spacing": list(case.spacing)},
        },
    }


def make_scan(case: Case) -> nibabel.Nifti1Image:
    """A mottled ball in air. Zeros frame it unevenly, fill a hole, and cut an edge off for a mask.

    The corners are air, since nnU-Net's half-precision weights run out of digits there.
    """
    random = np.random.default_rng(1)
    mottle = ndimage.gaussian_filter(random.normal(size=case.scan_size), 1.2 / np.array(case.scan_spacing))
    x, y, z = np.meshgrid(*(np.linspace(-1, 1, size) for size in case.scan_size), indexing="ij")
    grey = np.where(x**2 + y**2 + z**2 < 0.62, 900 + 700 * mottle / mottle.std(), -1000)
    grey = np.round(grey / 50) * 50 + 1
    grey[(x < -0.9) | (y > 0.85) | (z > 0.95) | (case.masked & (x + y > 1.3)) | (abs(x) + abs(y) + abs(z) < 0.3)] = 0
    affine = np.diag([0.0, 0, 0, 1])
    for index, (axis, sign) in enumerate(nibabel.orientations.axcodes2ornt(case.scan_axes)):
        affine[int(axis), index] = sign * case.scan_spacing[index]
    return nibabel.Nifti1Image(grey.astype(np.int16), affine)


def fit_head(trainer: nnUNetTrainer, scan: Path) -> None:
    """Fits the last layer to the random features before it, which is quicker than training.

    The background is the air, and each other class the part of the ball whose features point one way.
    """
    configuration = trainer.configuration_manager
    preprocessor = configuration.preprocessor_class(verbose=False)
    grey = preprocessor.run_case([str(scan)], None, trainer.plans_manager, configuration, trainer.dataset_json)[0]
    windows = torch.from_numpy(pad_nd_image(grey, configuration.patch_size))[0]
    for axis, size in enumerate(configuration.patch_size):
        windows = windows.unfold(axis, size, size // 2)
    windows = windows.flatten(0, 2)[:, None]
    head, seen = trainer.network.decoder.seg_layers[-1], []
    with torch.no_grad(), head.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0])):
        trainer.network(windows)
        features, ball = seen[0].movedim(1, -1).flatten(0, 3), windows.flatten() > float(grey.mean())
        centre = features[ball].mean(0)
        ways = torch.nn.functional.normalize(torch.randn(head.out_channels, head.in_channels))
        layer = 4 * torch.cat([ways, -(ways @ centre)[:, None]], 1)
        target = torch.where(ball, -10.0, 25.0)[:, None]
        layer[0] = torch.linalg.lstsq(torch.nn.functional.pad(features, (0, 1), value=1), target).solution[:, 0]
        head.weight.copy_(layer[:, :-1].view_as(head.weight))
        head.bias.copy_(layer[:, -1])


def make_model(case: Case, folder: Path) -> Path:
    """Writes scan.nii.gz and a model, through nnU-Net's trainer, and returns the model's folder."""
    torch.set_num_threads(1)
    nibabel.save(make_scan(case), folder / "scan.nii.gz")
    plans = make_plans(case)
    labels = {name: index for index, name in enumerate(["background", *case.names[1:]])}
    dataset = {"labels": labels, "channel_names": {"0": "CBCT"}, "file_ending": ".nii.gz"}
    places = {"nnUNet_results": str(folder), "nnUNet_preprocessed": str(folder), "nnUNet_compile": "false"}
    for fold in range(case.folds):
        torch.manual_seed(fold)
        with mock.patch.dict(os.environ, places):
            own_plans = copy.deepcopy(plans) | {"continue_training": False}
            trainer = nnUNetTrainer(own_plans, "3d_lowres_high", fold, dataset, torch.device("cpu"))
        data = Path(trainer.preprocessed_dataset_folder)
        data.mkdir(parents=True, exist_ok=True)
        (data / "case.b2nd").touch()
        trainer.initialize()
        fit_head(trainer, folder / "scan.nii.gz")
        trainer.logger.log("train_losses", np.float32(0.5), 0)
        trainer.logger.log("mean_fg_dice", np.float64(0.5), 0)
        trainer.save_checkpoint(f"{trainer.output_folder}/checkpoint_final.pth")
    model = Path(trainer.output_folder_base)
    (model / "plans.json").write_text(json.dumps(plans))
    (model / "dataset.json").write_text(json.dumps(dataset))
    return model


def make_case(case: Case, out: Path) -> None:
    """Writes a bundle, a scan, and the classes that nnU-Net predicts for it."""
    folds = [str(fold) for fold in range(case.folds)]
    with TemporaryDirectory() as folder:
        model = make_model(case, Path(folder))
        main([str(model), "--out", str(out), "--folds", *folds, *case.options, *NO_REAL_MODEL])
        shutil.copy(Path(folder) / "scan.nii.gz", out)
        predictor = nnUNetPredictor(use_mirroring=False, device=torch.device("cpu"), allow_tqdm=False)
        predictor.initialize_from_trained_model_folder(str(model), folds)
    files = NibabelIOWithReorient()
    image, properties = files.read_images([str(out / "scan.nii.gz")])
    files.write_seg(predictor.predict_single_npy_array(image, properties), str(out / "classes.nii.gz"), properties)


def test_go_agrees_with_the_predictor(tmp_path: Path) -> None:
    for name, case in CASES.items():
        make_case(case, tmp_path / name)
    command = [
        "go",
        "test",
        "./internal/analysis/nnunet",
        "-count=1",
        "-v",
        "-run",
        "Predictor",
        "-cases",
        str(tmp_path),
    ]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count("    --- PASS") == len(CASES), result.stdout


if __name__ == "__main__":
    for name, case in CASES.items():
        make_case(case, Path(sys.argv[1]) / name)

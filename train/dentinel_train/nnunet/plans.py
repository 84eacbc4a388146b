"""States nnU-Net's plans in the manifest's terms."""

import warnings
from typing import Any

from nnunetv2.utilities.plans_handling.plans_handler import PlansManager

from . import Refused

NORMALISATIONS = {
    "CTNormalization": "ct",
    "ZScoreNormalization": "z_score",
    "RescaleTo01Normalization": "zero_to_one",
    "NoNormalization": "none",
}


def configuration(plans: dict[str, Any], name: str) -> dict[str, Any]:
    """Returns a configuration with all that it inherits, in today's format."""
    if name not in plans["configurations"]:
        raise Refused(f"the checkpoint was trained with the configuration {name}, which plans.json lacks")
    with warnings.catch_warnings(action="ignore"):
        found: dict[str, Any] = PlansManager(plans).get_configuration(name).configuration
    if len(found["patch_size"]) != 3:
        raise Refused(f"{name} is a 2D configuration; import a 3D one")
    if found.get("previous_stage"):
        raise Refused(f"{name} is the second stage of a cascade; import 3d_lowres or 3d_fullres")
    if len(found["normalization_schemes"]) != 1:
        raise Refused("the model takes several images of a patient, and a scan is one")
    if found["preprocessor_name"] != "DefaultPreprocessor":
        raise Refused(f"the model needs its own preprocessor, {found['preprocessor_name']}, which dentinel lacks")
    return found


def preprocessing(plans: dict[str, Any], found: dict[str, Any], orientation: str | None) -> dict[str, Any]:
    """Returns what the node must do to a scan. nnU-Net lists axes from the slowest, a manifest from the fastest."""
    slowest_first = training_orientation(plans, orientation)[::-1]
    return {
        "orientation": "".join(slowest_first[axis] for axis in plans["transpose_forward"])[::-1],
        "spacing_mm": found["spacing"][::-1],
        "window": found["patch_size"][::-1],
        **normalisation(plans, found),
        **resampling(found),
    }


def training_orientation(plans: dict[str, Any], given: str | None) -> str:
    if given is None and plans["image_reader_writer"].endswith("WithReorient"):
        return "RAS"
    if given is None:
        raise Refused(
            "the plans do not say how the training scans lay, and a guess could swap left and right; "
            "give --orientation, as nibabel.aff2axcodes prints it for one of them"
        )
    if len(given) != 3 or not all(set(given) & set(ends) for ends in ("LR", "AP", "SI")):
        raise Refused(f"--orientation {given} must hold one each of L or R, A or P, and S or I, as in RAS")
    return given


def normalisation(plans: dict[str, Any], found: dict[str, Any]) -> dict[str, Any]:
    scheme = found["normalization_schemes"][0]
    if scheme not in NORMALISATIONS:
        raise Refused(f"the model needs {scheme}, but dentinel has only {', '.join(NORMALISATIONS)}")
    if scheme == "ZScoreNormalization" and found["use_mask_for_norm"][0]:
        return {"normalisation": "masked_z_score"}
    if scheme != "CTNormalization":
        return {"normalisation": NORMALISATIONS[scheme]}
    grey = plans["foreground_intensity_properties_per_channel"]["0"]
    names = {"low": "percentile_00_5", "high": "percentile_99_5", "mean": "mean", "deviation": "std"}
    return {"normalisation": "ct", "grey": {ours: grey[theirs] for ours, theirs in names.items()}}


def resampling(found: dict[str, Any]) -> dict[str, Any]:
    order, separate = resampler(found, "resampling_fn_data")
    if resampler(found, "resampling_fn_probabilities") != (1, separate):
        raise Refused("the model resamples its answers in a way that dentinel lacks; they must be linear")
    return {"interpolation": "cubic" if order == 3 else "linear", "nearest_across_thick_slices": separate}


def resampler(found: dict[str, Any], key: str) -> tuple[int, bool]:
    """Returns the order of the splines, and whether thick slices are resampled apart."""
    options = found[key + "_kwargs"]
    orders = {"resample_data_or_seg_to_shape": options.get("order", 3), "resample_torch_fornnunet": 1}
    usual = {"order_z": 0, "mode": "linear", "aniso_axis_mode": "nearest-exact", "separate_z_anisotropy_threshold": 3}
    forced = options.get("force_separate_z", False if found[key] == "resample_data_or_seg_to_shape" else None)
    if orders.get(found[key]) not in (1, 3) or forced or any(options.get(k, v) != v for k, v in usual.items()):
        raise Refused(f"the model resamples with {found[key]} and {options}, which dentinel lacks")
    return orders[found[key]], forced is None

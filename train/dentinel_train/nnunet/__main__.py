"""Turns a trained nnU-Net v2 model into a bundle that dentinel can run."""

import argparse
import hashlib
import json
import sys
from pathlib import Path
from typing import Any

from .. import bundle
from . import Refused, labels, network, plans, source
from .presets import PRESETS

VALIDATION = "The model was imported from nnU-Net. Its use in this program has had no clinical validation."


def label_file(path: str) -> dict[str, int]:
    try:
        return dict(json.loads(Path(path).read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError) as error:
        raise argparse.ArgumentTypeError(f"cannot read {path} as a JSON object ({error})") from error


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m dentinel_train.nnunet", description=__doc__)
    add = parser.add_argument
    add("source", nargs="?", metavar="SOURCE", help="a folder, a zip or the URL of a zip; a preset knows its own")
    add("--out", type=Path, required=True, metavar="DIR", help="folder for the bundle")
    add("--preset", choices=PRESETS, help="take the defaults from what is known of a published model")
    add("--sha256", metavar="HEX", help="the checksum that the zip must have; '' for any")
    add("--model", default="", metavar="NAME", help="how the model's folder ends, where there are several: 3d_fullres")
    add("--folds", nargs="+", metavar="FOLD", help="the folds to average (default: 'all', or else the first)")
    add("--checkpoint", default="checkpoint_final.pth", metavar="FILE", help="(default: %(default)s)")
    add("--orientation", type=str.upper, metavar="RAS", help="where the axes of the training scans' files point")
    add("--labels", type=label_file, default={}, metavar="FILE", help="JSON from class names or numbers to labels")
    add("--swap-sides", action="store_true", help="for a model whose left is the patient's right")
    add("--name", help="(default: that of the data set)")
    add("--version", help="(default: the start of the weights' checksum)")
    add("--licence", help="(default: that of the data set)")
    add("--population", default="Permanent dentition.", metavar="TEXT", help="whom the model is meant for")
    add("--validation", default=VALIDATION, metavar="TEXT", help="what each report says of the model")
    parser.set_defaults(**PRESETS.get(parser.parse_args(arguments).preset, {}))
    options = parser.parse_args(arguments)
    if not options.source:
        parser.error("give a SOURCE or a --preset")
    return options


def read_json(file: source.Place) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()))
    except (ValueError, TypeError) as error:
        raise Refused(f"{file.name} is no JSON object ({error})") from error


def convert(model: source.Place, options: argparse.Namespace) -> tuple[dict[str, Any], bytes]:
    """Returns the manifest and the network of a model's bundle."""
    all_plans, dataset = read_json(model / "plans.json"), read_json(model / "dataset.json")
    classes = labels.translate(labels.class_names(dataset), options.labels)
    if options.swap_sides:
        classes = labels.swap_sides(classes)
    files = source.find_checkpoints(model, options.folds, options.checkpoint)
    checkpoints = [network.read_checkpoint(file) for file in files]
    configuration = plans.configuration(all_plans, checkpoints[0]["init_args"]["configuration"])
    preprocessing = plans.preprocessing(all_plans, configuration, options.orientation)
    folds = [network.build(configuration["architecture"], len(classes), checkpoint) for checkpoint in checkpoints]
    graph = network.to_onnx(folds, configuration["patch_size"])
    return {
        "name": options.name or all_plans["dataset_name"],
        "version": options.version or hashlib.sha256(graph).hexdigest()[:8],
        "licence": options.licence or str(dataset.get("licence") or dataset.get("license") or "not stated"),
        "population": options.population,
        "validation": options.validation,
        **labels.policy(classes),
        "segmenter": {
            "kind": "nnunet",
            "preprocessing": 1,
            "file": "segmenter.onnx",
            **preprocessing,
            "classes": classes,
        },
    }, graph


def main(arguments: list[str] | None = None) -> None:
    options = parse(arguments)
    try:
        with source.opened(options.source, options.sha256) as top:
            manifest, graph = convert(source.find_model(top, options.model), options)
        bundle.write(options.out, manifest, {manifest["segmenter"]["file"]: graph})
    except KeyError as error:
        sys.exit(f"cannot import the model: its plans, data set or checkpoint lack {error}")
    except (Refused, OSError) as error:
        sys.exit(f"cannot import the model: {error}")
    print(f"wrote {manifest['name']} {manifest['version']}; now run: dentinel models verify {options.out}")


if __name__ == "__main__":
    main()

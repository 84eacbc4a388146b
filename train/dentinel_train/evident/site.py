"""From a training set to a bundle: trains the branches, gives each label its better source, and exports."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import torch

from .. import bundle
from . import Refused, scores, stage2
from .data import BRANCHES, TrainingSet
from .graph import to_onnx

# Published detectors of these fail on real scans, so a win does not switch them on.
DOUBTED = ("caries", "root_fracture", "root_remnant")
NOTE = " Its learned findings come from "


def train(
    data: TrainingSet, recipes: Mapping[str, stage2.Recipe], forced: Collection[str], out: Path, texts: dict[str, str]
) -> None:
    """A branch that decides no label stays out of the bundle."""
    allowed = {label for branch in recipes for label in data.index["labels"][branch]} - scores.ANATOMICAL
    if strays := set(forced) - allowed:
        raise Refused(f"no branch of this run may decide {', '.join(sorted(strays))}; take it out of --use")
    judges = f"{len(data.cases(data.judged_on))} {data.judged_on} cases"
    print(f"judged on {'the truth' if data.simulated else 'the reports'} of {judges}")
    print(f"{'LABEL':34}{'TRUE':>4}  {'MEASURED':27}{'NETWORK':27}SOURCE", flush=True)
    graphs, thresholds = {}, {}
    for branch, recipe in recipes.items():
        held_out = data.examples(branch, data.judged_on)
        trained = stage2.fit(data, branch, recipe)
        for contest in scores.contests(trained.chances(held_out), trained.thresholds, held_out):
            if taken := contest.won or contest.label in forced:
                thresholds[contest.label] = contest.threshold
            figures = f"{contest.network.true:4}  {contest.measured!s:27}{contest.network!s:27}"
            print(f"{contest.label:34}{figures}{'network' if taken else 'measured'}", flush=True)
        if thresholds.keys() & held_out.labels:
            graphs[f"{branch}.onnx"] = to_onnx(trained.network.cpu(), held_out.batch(torch.tensor([0])), ["logits"])
    stated = [label for label in thresholds if label in forced or label not in DOUBTED]
    origin = "simulated scans and reports" if data.simulated else "scans and their routine reports"
    note = f"{NOTE}{len(data.cases('train'))} {origin}, and have had no clinical validation."
    branches = {"views": data.index["views"], "labels": data.index["labels"], "thresholds": thresholds}
    add_branches(data.folder / "bundle", out, graphs, branches, stated, texts, note)


def add_branches(
    base: Path,
    out: Path,
    graphs: dict[str, bytes],
    branches: dict[str, Any],
    stated: list[str],
    texts: dict[str, str],
    note: str = "",
) -> None:
    """Writes a bundle that has another's segmenter, and none of its branches."""
    manifest = json.loads((base / "manifest.json").read_bytes())
    earlier = manifest.pop("branches", {}).get("thresholds", {})
    kept = manifest.pop("sha256").keys() - {f"{branch}.onnx" for branch in BRANCHES}
    files = {name: (base / name).read_bytes() for name in sorted(kept)}
    # What an earlier branch stated must not fall to a measurement that lost to it.
    manifest["asserts"] = [label for label in manifest["asserts"] if label not in earlier]
    manifest["validation"] = manifest["validation"].partition(NOTE)[0]
    if graphs:
        manifest["branches"] = branches
        manifest["asserts"] += [label for label in stated if label not in manifest["asserts"]]
        manifest["denies"] = [label for label in manifest["denies"] if label not in branches["thresholds"]]
        manifest["validation"] += note
        manifest["name"] = manifest["name"].removesuffix("-site") + "-site"
    bundle.write(out, manifest | texts, files | graphs)

"""Trains the networks of EviDent-CBCT on a site's own scans and reports."""

import argparse
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from . import Refused, ablation, site, stage1, toothfairy
from .branches import FUSIONS
from .data import BRANCHES, TrainingSet
from .profiles import PROFILES
from .stage2 import Recipe
from .supervision import POLICIES

TEXTS = ("name", "version", "licence", "population", "validation")
EXIT_FAILED, EXIT_REFUSED = 1, 3


def at_least(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"give {least} or more")
        return int(text)

    return number


def axes(text: str) -> str:
    if len(text) != 3 or not all(set(ends) & set(text.upper()) for ends in ("LR", "AP", "SI")):
        raise argparse.ArgumentTypeError("give one each of L or R, A or P, and S or I")
    return text.upper()


def line(text: str) -> str:
    if not text.strip() or not text.isprintable():
        raise argparse.ArgumentTypeError("give one line of text")
    return text


def parser() -> argparse.ArgumentParser:
    run, export, recipe, choice = (argparse.ArgumentParser(add_help=False) for _ in range(4))
    run.add_argument("--seed", type=at_least(0), default=0)
    run.add_argument("--device", choices=("cpu", "cuda"), default="cuda" if torch.cuda.is_available() else "cpu")
    export.add_argument("--out", type=Path, required=True, metavar="DIR", help="folder for the bundle")
    for text in TEXTS:
        export.add_argument(f"--{text}", type=line, metavar="TEXT", help="for the manifest")
    recipe.add_argument("--epochs", type=at_least(1), help="(default: the profile's)")
    add = choice.add_argument
    add("--only", nargs="+", choices=BRANCHES, default=BRANCHES, help="the branches to train")
    add("--policy", choices=POLICIES, default=Recipe.policy, help="what a tooth's non-mention counts for")
    add("--no-metal", dest="metal", action="store_false", help="leave the metal-sensitive channel out")
    add("--use", nargs="+", default=[], metavar="LABEL", help="let the network decide and state these, even if it lost")
    for branch in BRANCHES:
        add(f"--{branch}-fusion", choices=FUSIONS, help="(default: the paper's)")

    top = argparse.ArgumentParser(prog="python -m dentinel_train.evident", description=__doc__)
    commands = top.add_subparsers(required=True)

    def command(
        action: Callable[[argparse.Namespace], None], *parents: argparse.ArgumentParser
    ) -> Callable[..., object]:
        sub = commands.add_parser(action.__name__, help=action.__doc__, parents=[run, *parents])
        sub.set_defaults(action=action)
        return sub.add_argument

    option = command(segmenter, export)
    option("source", type=Path, metavar="SOURCE", help="the folder with imagesTr and labelsTr")
    option("--profile", choices=PROFILES, default="small")
    option("--steps", type=at_least(1), help="(default: 250 for each of the profile's epochs)")
    option("--run", type=Path, default=Path("runs/segmenter"), help="folder for the checkpoint and the cache")
    option("--orientation", type=axes, metavar="RPI", help="where the files' axes point, if their headers are wrong")
    option("--swap-sides", action="store_true", help="for labels whose left is the patient's right")
    option("--exclude", nargs="+", default=[], metavar="CASE", help="cases that will validate or test the branches")
    option = command(branches, export, recipe, choice)
    option("data", type=Path, metavar="DATA", help="what 'dentinel dataset' wrote")
    option = command(simulate, export, recipe, choice)
    option("--dentinel", default="dentinel", metavar="FILE", help="the program")
    option("--phantoms", type=at_least(3), default=100)
    option("--data", type=Path, default=Path("runs/phantoms"), help="folder for the training set")
    option = command(ablate, recipe)
    option("data", type=Path, metavar="DATA", help="what 'dentinel dataset' wrote")
    option("--seeds", type=at_least(2), default=3, help="runs of each variant")
    option("--fusions", nargs="+", choices=FUSIONS, default=[], help="further variants")
    return top


def texts(options: argparse.Namespace) -> dict[str, str]:
    return {name: getattr(options, name) for name in TEXTS if getattr(options, name)}


def segmenter(options: argparse.Namespace) -> None:
    """Stage 1: train U-Mamba2 from ToothFairy3's layout"""
    profile, reading = PROFILES[options.profile], toothfairy.Reading(options.orientation, options.swap_sides)
    pairs = toothfairy.find(options.source, options.exclude)
    scans = [toothfairy.load(*pair, profile.spacing_mm, reading, options.run / "cache") for pair in pairs]
    scans, held_out = [scans[i] for i in np.random.default_rng(0).permutation(len(scans))], max(1, len(scans) // 20)
    trainer = stage1.Trainer(profile, options.run / "checkpoint.pt", options.seed, options.device)
    trainer.fit(scans[held_out:], scans[:held_out], options.steps or stage1.EPOCH_STEPS * profile.segmenter_epochs)
    defaults = {
        "name": f"u-mamba2-{options.profile}",
        "version": str(trainer.step),
        "licence": "not stated",
        "population": "Permanent dentition.",
        "validation": f"The model was trained on {len(scans) - held_out} scans, and has had no clinical validation.",
    }
    stage1.export(trainer.network, profile, options.out, defaults | texts(options))


def branches(options: argparse.Namespace) -> None:
    """Stage 2: train the branches from a training set, and add those that win a label to its bundle"""
    recipe = Recipe(options.policy, None, options.metal, options.epochs, options.seed, options.device)
    recipes = {branch: replace(recipe, fusion=getattr(options, f"{branch}_fusion")) for branch in options.only}
    site.train(TrainingSet(options.data), recipes, options.use, options.out, texts(options))


def simulate(options: argparse.Namespace) -> None:
    """Make a training set of phantoms with simulated reports, and train the branches on it"""
    command = [options.dentinel, "dataset", "--phantoms", str(options.phantoms), "--out", options.data]
    if status := subprocess.run([*command, "--validation", "0.15", "--test", "0.25"]).returncode:
        sys.exit(status)
    branches(options)


def ablate(options: argparse.Namespace) -> None:
    """Repeat the ablation of the paper's Table 3"""
    recipe = Recipe(epochs=options.epochs, seed=options.seed, device=options.device)
    for row in ablation.table(TrainingSet(options.data), recipe, options.seeds, options.fusions):
        print(row, flush=True)


def main(arguments: list[str] | None = None) -> None:
    top = parser()
    options = top.parse_args(arguments)
    if options.device == "cuda" and not torch.cuda.is_available():
        top.error("this PyTorch sees no GPU; give --device cpu")
    try:
        if "out" in options:  # A folder that cannot be made should fail now, and not after the training.
            options.out.mkdir(parents=True, exist_ok=True)
        options.action(options)
    except (Refused, OSError) as error:
        print(f"cannot train: {error}", file=sys.stderr)
        sys.exit(EXIT_REFUSED if isinstance(error, Refused) else EXIT_FAILED)
    if "out" in options:
        print(f"wrote the bundle; now run: dentinel models verify {options.out}")


if __name__ == "__main__":
    main()

"""The command line: `fit` trains a fine network, and `export` adds it to a bundle."""

import argparse
from pathlib import Path

from .recipes import RECIPES


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m dentinel_train.fine", description=__doc__)
    parser.add_argument("--run", type=Path, default=Path("runs"), help="folder for the checkpoints")
    parser.add_argument("network", choices=RECIPES)
    commands = parser.add_subparsers(dest="command", required=True)
    fit = commands.add_parser("fit", help="train, or go on training")
    fit.add_argument("--steps", type=int, help="by default, as many as the built-in network had")
    fit.add_argument("--seed", type=int, default=0)
    fit.add_argument("--bfloat16", action="store_true", help="faster on a processor that computes in it")
    write = commands.add_parser("export", help="add the last checkpoint to a bundle")
    write.add_argument("--bundle", type=Path, required=True)
    write.add_argument("--version", required=True, help="the bundle's new version")
    args = parser.parse_args()

    recipe, checkpoint = RECIPES[args.network], args.run / f"{args.network}.pt"
    if args.command == "fit":
        args.run.mkdir(parents=True, exist_ok=True)
        recipe.fit(checkpoint, args.steps or recipe.steps, args.seed, args.bfloat16)
    elif not checkpoint.exists():
        parser.error(f"there is no {checkpoint}: run fit first")
    elif not (args.bundle / "manifest.json").exists():
        parser.error(f"{args.bundle} holds no manifest.json: give the folder of a bundle")
    else:
        recipe.export(recipe.trainer(checkpoint).averaged(), args.bundle, args.version)


main()

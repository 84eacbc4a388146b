"""The command line: `fit` trains the segmenter, and `export` writes it as a bundle."""

import argparse
from pathlib import Path

from . import library
from .export import export
from .fit import Trainer
from .loss import losses
from .network import Segmenter
from .stream import stream


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m dentinel_train", description=__doc__)
    parser.add_argument("--run", type=Path, default=Path("runs"), help="folder for the checkpoint and the cache")
    commands = parser.add_subparsers(dest="command", required=True)
    fit = commands.add_parser("fit", help="train, or go on training")
    fit.add_argument("--shapes", type=Path, required=True, help="folder of the anatomical shapes")
    fit.add_argument("--dentinel", type=Path, help="the binary, to train on its phantoms too")
    fit.add_argument("--steps", type=int, default=12000)
    fit.add_argument("--seed", type=int, default=0)
    write = commands.add_parser("export", help="write the last checkpoint as a bundle")
    write.add_argument("--out", type=Path, required=True)
    write.add_argument("--version", required=True)
    args = parser.parse_args()

    checkpoint = args.run / "checkpoint.pt"
    if args.command == "export":
        if not checkpoint.exists():
            parser.error(f"there is no {checkpoint}: run fit first")
        export(Trainer(Segmenter, checkpoint).averaged(), args.out, args.version)
        return
    args.run.mkdir(parents=True, exist_ok=True)
    trainer = Trainer(Segmenter, checkpoint, args.seed)
    shapes = library.load(args.shapes, args.run / "library.pickle")
    trainer.fit(losses, stream(shapes, args.dentinel, args.seed, trainer.step), args.steps)


main()

"""Distils a rewriter: `teach`, then `fit`, then `export`, then `score` it behind a server."""

import argparse
import os
import sys
from pathlib import Path

from . import Refusal
from .binary import Binary, find_records, read_lines
from .score import table
from .teach import Teacher, teach


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m dentinel_train.rewriter", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    server = argparse.ArgumentParser(add_help=False)
    server.add_argument("records", type=Path, nargs="+", help="evidence.json files, or folders that hold them")
    server.add_argument("--url", required=True, help="of an OpenAI-compatible API, such as http://127.0.0.1:8081/v1")
    server.add_argument("--model", required=True, help="the model's name at that server")
    server.add_argument("--timeout", type=positive, default=300, help="in seconds")
    server.add_argument("--dentinel", default="dentinel", help="the binary")

    gather = commands.add_parser("teach", parents=[server], help="gather a teacher's rewrites, or go on with that")
    gather.add_argument("--out", type=Path, required=True, help="a file of JSON lines")
    gather.add_argument("--with-reports", action="store_true", help="send each case's written report too, for style")
    fit = commands.add_parser("fit", help="train an adapter on the rewrites that the guard passed")
    fit.add_argument("rewrites", type=Path, help="what teach wrote")
    fit.add_argument("--base", default="Qwen/Qwen2.5-7B-Instruct", help="a Hugging Face name or folder")
    fit.add_argument("--out", type=Path, required=True, help="folder for the adapter")
    fit.add_argument("--epochs", type=positive, default=3)
    fit.add_argument("--batch", type=positive, default=4)
    fit.add_argument("--rate", type=float, default=2e-4, help="the peak learning rate")
    fit.add_argument("--seed", type=int, default=0)
    write = commands.add_parser("export", help="write a model for llama.cpp, Ollama or vLLM")
    write.add_argument("source", help="an adapter's folder, or a base model to export as it is")
    write.add_argument("--out", type=Path, required=True, help="a new folder")
    commands.add_parser("score", parents=[server], help="count what passes, through dentinel's own rewriter")
    return parser.parse_args()


def run(args: argparse.Namespace) -> str:
    # PyTorch takes seconds to load, and is not needed to talk to a server.
    if args.command == "fit":
        lines = read_lines(args.rewrites)
        from .fit import fit

        losses = fit(args.base, lines, args.out, args.epochs, args.batch, args.rate, args.seed)
        return f"wrote {args.out}; loss by epoch: " + ", ".join(f"{loss:.3f}" for loss in losses)
    if args.command == "export":
        from .export import export

        return f"wrote {export(args.source, args.out)}"
    binary, records = Binary(args.dentinel), find_records(args.records)
    if args.command == "score":
        return table(binary.rewrite(records, args.url, args.model, args.timeout))
    teacher = Teacher(args.url, args.model, os.environ.get("DENTINEL_TEACHER_KEY", ""), args.timeout)
    return table(teach(binary, teacher, records, args.out, args.with_reports))


try:
    print(run(parse()))
except (Refusal, OSError) as error:
    print("rewriter:", " ".join(str(error).split()), file=sys.stderr)
    sys.exit(3 if isinstance(error, Refusal) else 1)

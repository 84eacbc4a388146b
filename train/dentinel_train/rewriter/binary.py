"""The dentinel binary is the one source of prompts and verdicts, so training and serving cannot differ."""

import json
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import Any

from . import Refusal

# One section of one report: evidence, section, system and draft, and later rewrite, verdict and problems.
type Line = dict[str, Any]

RECORD_NAMES = ("evidence.json", "machine.json")


def find_records(places: Iterable[Path]) -> list[Path]:
    """Returns the files given, and the evidence records below the folders given."""
    records: set[Path] = set()
    for place in places:
        found = [path for name in RECORD_NAMES for path in place.rglob(name)] if place.is_dir() else [place]
        if not found or not found[0].exists():
            raise Refusal(f"{place} holds no evidence.json; give what 'dentinel analyze' wrote")
        records.update(path.resolve() for path in found)
    return sorted(records)


def parse_lines(text: str) -> list[Line]:
    return [json.loads(line) for line in text.split("\n") if line.strip()]


def read_lines(path: Path) -> list[Line]:
    try:
        lines = parse_lines(path.read_text(encoding="utf-8-sig"))
        if all(isinstance(line, dict) and {"system", "draft", "rewrite", "verdict"} <= line.keys() for line in lines):
            return lines
    except ValueError:
        pass
    raise Refusal(f"{path} is damaged, or not a file that 'teach' wrote")


@dataclass
class Binary:
    path: str

    def drafts(self, records: Sequence[Path]) -> list[Line]:
        return self._of_records(["drafts"], records)

    def judge(self, line: Line) -> Line:
        return self._report(["verdicts"], json.dumps(line) + "\n")[0]

    def rewrite(self, records: Sequence[Path], url: str, model: str, timeout: float) -> list[Line]:
        return self._of_records(["rewrite", "--url", url, "--model", model, "--timeout", f"{timeout}s"], records)

    def _of_records(self, arguments: list[str], records: Sequence[Path]) -> list[Line]:
        return [line for some in batched(records, 200) for line in self._report([*arguments, *map(str, some)])]

    def _report(self, arguments: list[str], given: str = "") -> list[Line]:
        done = subprocess.run([self.path, "report", *arguments], input=given, capture_output=True, encoding="utf-8")
        if done.returncode:
            raise Refusal(done.stderr.strip())
        return parse_lines(done.stdout)

"""Reads the training set that `dentinel dataset` writes."""

import enum
import json
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from . import Refused

FORMAT = 1
OPEN_FILES = 128
BRANCHES = ("tooth", "global", "relation")
# The rows of a case's tokens: the positions in the order of the arches, then the other structures.
POSITIONS = [*range(18, 10, -1), *range(21, 29), *range(48, 40, -1), *range(31, 39)]
MANDIBLE, MAXILLA, LEFT_CANAL, RIGHT_CANAL, LEFT_SINUS, RIGHT_SINUS = range(32, 38)


class State(enum.IntEnum):
    """What is known of a label. The last two are non-mentions: of a tooth that is named elsewhere, or nowhere."""

    UNKNOWN = 0
    POSITIVE = 1
    NEGATIVE = 2
    OBSERVED = 3
    SILENT = 4


class Examples:
    """What one branch sees in some cases: each tooth, or each scan. The views stay on disk."""

    def __init__(self, folder: Path, cases: list[dict[str, Any]], branch: str, labels: list[str]) -> None:
        self.branch, self.labels = branch, labels
        self._files = [folder / "cases" / case["id"] / f"{branch}.npy" for case in cases]
        self._open = lru_cache(OPEN_FILES)(partial(np.load, mmap_mode="r"))
        self._tokens = torch.stack([torch.from_numpy(np.load(file.with_stem("tokens"))) for file in self._files])
        self._places = [(i, row) for i, case in enumerate(cases) for row in range(len(case["reported"][branch]))]
        if not self._places:
            raise Refused(f"no case to {cases[0]['split']} has a numbered tooth; add cases, or leave that branch out")
        self.cases = torch.tensor([i for i, _ in self._places])
        self._positions = torch.tensor(
            [POSITIONS.index(cases[i]["positions"][row]) if branch == "tooth" else 0 for i, row in self._places]
        )

        def states(table: str) -> Tensor:
            return torch.tensor([cases[i][table][branch][row] for i, row in self._places])

        self.reported, self.measured = states("reported"), states("measured")
        # Only phantoms have a truth. A site has nothing better than its reports.
        self.truth = states("truth") if "truth" in cases[0] else self.reported

    def __len__(self) -> int:
        return len(self._places)

    def batch(self, chosen: Tensor) -> dict[str, Tensor]:
        """Returns a branch's inputs, as the node gives them."""
        views = [self._open(self._files[i])[row] for i, row in (self._places[c] for c in chosen.tolist())]
        return {
            "view": torch.from_numpy(np.stack(views)).float(),
            "tokens": self._tokens[self.cases[chosen]],
            "position": self._positions[chosen].float(),
        }


class TrainingSet:
    def __init__(self, folder: Path) -> None:
        try:
            self.index: dict[str, Any] = json.loads((folder / "dataset.json").read_bytes())
        except (OSError, ValueError) as error:
            raise Refused(f"{folder} is no finished training set; make it with 'dentinel dataset'") from error
        if not isinstance(self.index, dict) or self.index.get("format") != FORMAT:
            raise Refused(f"{folder} is of another format; make it again with this version's 'dentinel dataset'")
        self.folder = folder
        self.simulated = "truth" in self.index["cases"][0]
        self.token_width: int = np.load(folder / "cases" / self.index["cases"][0]["id"] / "tokens.npy").shape[1]
        # With no test cases, the validation cases must serve twice.
        self.judged_on = "test" if self.cases("test") else "validation"

    def cases(self, split: str) -> list[dict[str, Any]]:
        return [case for case in self.index["cases"] if case["split"] == split]

    def examples(self, branch: str, split: str) -> Examples:
        return Examples(self.folder, self.cases(split), branch, self.index["labels"][branch])

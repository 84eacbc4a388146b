"""Scores claims, tunes thresholds, and decides which source a label takes."""

from dataclasses import dataclass

import torch
from torch import Tensor

from .data import Examples, State

LEAST_PRECISION, LEAST_RIGHT = 0.8, 5
LEAST_F1 = 0.2
# The safety rules rest on these, so the node takes them from the anatomy alone.
ANATOMICAL = {"missing", "maxilla_not_included", "maxilla_partially_included", "maxillary_sinuses_not_included"}


@dataclass(frozen=True)
class Counts:
    right: int
    claimed: int
    true: int

    @property
    def precision(self) -> float:
        return self.right / max(self.claimed, 1)

    @property
    def recall(self) -> float:
        return self.right / max(self.true, 1)

    @property
    def f1(self) -> float:
        return 2 * self.right / max(self.claimed + self.true, 1)

    def __str__(self) -> str:
        return f"{self.right} of {self.claimed} right, F1 {self.f1:.2f}"


def count(claims: Tensor, states: Tensor) -> Counts:
    """Scores on the paper's strict mask, where a claim that the reference does not mention is wrong."""
    true = states == State.POSITIVE
    return Counts(int((claims & true).sum()), int((claims & (states != State.UNKNOWN)).sum()), int(true.sum()))


def set_scores(claims: Tensor, states: Tensor, cases: Tensor) -> tuple[float, float, float]:
    """Returns Eq. 7: the means over the cases of precision and of recall, and their harmonic mean."""
    counts = [count(claims[cases == case], states[cases == case]) for case in cases.unique()]
    precision, recall = sum(c.precision for c in counts) / len(counts), sum(c.recall for c in counts) / len(counts)
    return precision, recall, 2 * precision * recall / max(precision + recall, 1e-12)


def tune(chances: Tensor, states: Tensor) -> Tensor:
    """Returns for each label the threshold with the best F1; of equals, the middle one."""
    candidates = torch.arange(1, 50) / 50
    thresholds = []
    for chance, state in zip(chances.T, states.T, strict=True):
        scores = torch.tensor([count(chance >= candidate, state).f1 for candidate in candidates])
        # A label that was not learned is all but off: its best F1 would come from claiming it everywhere.
        thresholds.append(candidates[scores == scores.max()].median() if scores.max() >= LEAST_F1 else candidates[-1])
    return torch.stack(thresholds)


@dataclass(frozen=True)
class Contest:
    """One label's two sources, on cases that neither learned from."""

    label: str
    threshold: float
    measured: Counts
    network: Counts

    @property
    def won(self) -> bool:
        sure = self.network.precision >= LEAST_PRECISION and self.network.right >= LEAST_RIGHT
        return sure and self.network.f1 > self.measured.f1 and self.label not in ANATOMICAL


def contests(chances: Tensor, thresholds: Tensor, examples: Examples) -> list[Contest]:
    """Counts only the claims that the node would let a branch make."""
    measured = examples.measured == State.POSITIVE
    network = (chances >= thresholds) & (examples.measured != State.UNKNOWN)
    return [
        Contest(label, round(thresholds[i].item(), 2), count(measured[:, i], truth), count(network[:, i], truth))
        for i, (label, truth) in enumerate(zip(examples.labels, examples.truth.T, strict=True))
    ]

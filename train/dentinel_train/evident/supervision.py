"""What a non-exhaustive report teaches: the weights and the sampling of Eq. 4."""

import torch
from torch import Tensor
from torch.nn import functional

from .data import State

POLICIES = ("pu-weak", "hard", "explicit")
# Table 5: the weight of a non-mention where the report names the tooth elsewhere, and where it does not.
NON_MENTION = {
    "missing": (0.95, 0.95),
    "implant": (0.80, 0.50),
    "crown": (0.60, 0.40),
    "restoration": (0.50, 0.30),
    "endodontic_treatment": (0.70, 0.40),
    "prosthesis_related": (0.50, 0.30),
    "impacted_or_disodontiasis": (0.80, 0.50),
    "caries": (0.20, 0.10),
    "root_remnant": (0.70, 0.40),
    "root_fracture": (0.20, 0.10),
    "lesion_related": (0.30, 0.15),
}


def reliability(states: Tensor, labels: list[str], policy: str) -> Tensor:
    """Returns Eq. 4's w. Whatever the policy, an unreported label of the scan or the canals stays unknown."""
    table = torch.zeros(len(labels), len(State))
    table[:, [State.POSITIVE, State.NEGATIVE]] = 1
    for row, label in zip(table, labels, strict=True):
        if label in NON_MENTION and policy != "explicit":
            row[[State.OBSERVED, State.SILENT]] = torch.tensor(NON_MENTION[label]) if policy == "pu-weak" else 1.0
    return table[torch.arange(len(labels)), states]


def prevalence(states: Tensor) -> Tensor:
    """Returns Eq. 4's β, for which the paper gives no formula: rare labels count more, within bounds."""
    positives = (states == State.POSITIVE).sum(0).float().clamp(min=1)
    return (positives.mean() / positives).sqrt().clamp(0.5, 3)


def sample(states: Tensor, weights: Tensor) -> Tensor:
    """Marks one epoch's pairs: for each label all positives, and from half to twice as many negatives."""
    active = states == State.POSITIVE
    for label, positives in enumerate(active.sum(0).tolist()):
        if positives:
            negatives = ((weights[:, label] > 0) & ~active[:, label]).nonzero()[:, 0]
            count = int(torch.randint((positives + 1) // 2, 2 * positives, ()))
            active[negatives[torch.randperm(len(negatives))[:count]], label] = True
    return active


def loss(logits: Tensor, states: Tensor, weights: Tensor) -> Tensor:
    """Returns Eq. 4 for each example, on average."""
    targets = (states == State.POSITIVE).float()
    return functional.binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum") / len(logits)

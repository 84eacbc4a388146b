"""Trains one branch on report-derived labels."""

import copy
import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from . import Refused, branches, scores, supervision
from .data import Examples, TrainingSet
from .profiles import PROFILES

MAIN_FUSION = {"tooth": "gated", "global": "scratch", "relation": "gated"}
# The axes of a view along which a mirror changes no label.
MIRRORS = {"tooth": (-3, -2), "global": (-1,), "relation": ()}
LOOKS = 4  # how often the validation cases are scored


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's main configuration."""

    policy: str = "pu-weak"
    fusion: str | None = None
    metal: bool = True
    epochs: int | None = None
    seed: int = 0
    device: str = "cpu"


@dataclass(frozen=True)
class Trained:
    network: nn.Module
    thresholds: Tensor
    batch: int

    def chances(self, examples: Examples) -> Tensor:
        return predict(self.network, examples, self.batch)


@torch.no_grad()
def predict(network: nn.Module, examples: Examples, batch: int) -> Tensor:
    device = next(network.eval().parameters()).device
    batches = (examples.batch(chosen) for chosen in torch.arange(len(examples)).split(batch))
    return torch.cat(
        [network(*(tensor.to(device) for tensor in inputs.values())).sigmoid().cpu() for inputs in batches]
    )


def fit(data: TrainingSet, branch: str, recipe: Recipe) -> Trained:
    """Returns the branch at its best on the validation cases' reports, with the thresholds tuned on them."""
    profile = PROFILES[data.index["profile"]]
    fusion = recipe.fusion or (MAIN_FUSION[branch] if data.token_width else "scratch")
    if fusion != "scratch" and not data.token_width:
        raise Refused(
            f"the training set's bundle has no encoder, and so no tokens for the fusion {fusion}; use scratch"
        )
    train, validation = data.examples(branch, "train"), data.examples(branch, "validation")
    torch.manual_seed(recipe.seed)
    network = branches.build(branch, profile, len(train.labels), data.token_width, fusion, recipe.metal)
    optimiser = torch.optim.AdamW(network.to(recipe.device).parameters(), weight_decay=0.05)
    weights = supervision.reliability(train.reported, train.labels, recipe.policy)
    weights *= supervision.prevalence(train.reported)
    epochs, batch = recipe.epochs or profile.epochs, profile.batch[branch]
    looks: list[tuple[float, int, Trained]] = []
    for epoch in range(epochs):
        active = supervision.sample(train.reported, weights) if branch == "tooth" else weights > 0
        rows = active.any(1).nonzero()[:, 0]
        if not len(rows):
            raise Refused(f"the training cases' reports state no {branch} finding; add cases, or leave that branch out")
        batches = rows[torch.randperm(len(rows))].split(batch)
        for step, chosen in enumerate(batches):
            done = (epoch + (step + 0.5) / len(batches)) / epochs
            optimiser.param_groups[0]["lr"] = profile.learning_rate * min(20 * done, math.cos(done * math.pi / 2))
            inputs = train.batch(chosen)
            inputs["view"] = inputs["view"].flip([axis for axis in MIRRORS[branch] if torch.rand(()) < 0.5])
            take_step(network, optimiser, inputs, train.reported[chosen], weights[chosen] * active[chosen])
        if (epochs - 1 - epoch) % math.ceil(epochs / LOOKS) == 0 and 2 * (epoch + 1) > epochs:
            chances = predict(network, validation, batch)
            thresholds = scores.tune(chances, validation.reported)
            *_, f1 = scores.set_scores(chances >= thresholds, validation.reported, validation.cases)
            looks.append((f1, epoch, Trained(copy.deepcopy(network), thresholds, batch)))
    return max(looks)[-1]


def take_step(
    network: nn.Module, optimiser: torch.optim.Optimizer, inputs: dict[str, Tensor], states: Tensor, weights: Tensor
) -> None:
    device = next(network.train().parameters()).device
    logits = network(*(tensor.to(device) for tensor in inputs.values()))
    optimiser.zero_grad()
    supervision.loss(logits, states.to(device), weights.to(device)).backward()
    nn.utils.clip_grad_norm_(network.parameters(), 5, error_if_nonfinite=True)
    optimiser.step()

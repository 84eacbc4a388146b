"""What the segmenter is trained to get right."""

import torch
from torch import Tensor
from torch.nn import functional

from .network import ATTRIBUTES, OFFSET_MM, Segmenter
from .patches import Patch
from .tissues import Part

BONE_WEIGHT = 0.3  # of a bone cell's position, beside a tooth's


def losses(network: Segmenter, batch: list[Patch]) -> dict[str, Tensor]:
    """Returns the terms of the loss over patches of one shape."""

    def stacked(field: str) -> Tensor:
        return torch.stack([torch.from_numpy(getattr(patch, field)) for patch in batch])

    logits, attributes = network(stacked("grey")[:, None], stacked("cells"))
    to_center, left, upper, position = attributes.split(list(ATTRIBUTES.values()), 1)

    parts = stacked("parts").long().flatten()
    log_chances = logits.flatten(0, 1).T.contiguous().log_softmax(0)
    log_right = log_chances.gather(0, parts[None])[0]
    sizes = torch.bincount(parts, minlength=len(Part))
    overlap = torch.zeros(len(Part)).index_add(0, parts, log_right.exp())
    dice = (2 * overlap + 30) / (log_chances.exp().sum(1) + sizes + 30)

    number, on_tooth = stacked("number").flatten(), stacked("on_tooth").flatten().float()
    weight = on_tooth + BONE_WEIGHT * (1 - on_tooth) * (number >= 0)
    quadrant, numbered = number // 10, weight * (number > 0)
    miss = functional.smooth_l1_loss(
        to_center * OFFSET_MM, stacked("to_center").flatten(0, 1), reduction="none", beta=0.5
    ) @ torch.tensor([1, 1, 0.4])
    return {
        "parts": -log_right.mean(),
        # Counting the parts that a batch lacks would teach the network never to name the rare ones.
        "dice": ((1 - dice) * (sizes / 100).clamp(max=1))[1:].sum() / 8,
        "center": 0.35 * _mean(miss, on_tooth),
        "position": 0.6 * _mean(functional.cross_entropy(position, number.clamp(0) % 10, reduction="none"), weight),
        "side": 0.2 * _mean(_binary(left, (quadrant == 2) | (quadrant == 3)), numbered),
        "jaw": 0.2 * _mean(_binary(upper, quadrant < 3), numbered),
    }


def _binary(logit: Tensor, truth: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logit[:, 0], truth.float(), reduction="none")


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    """A weighted mean in which a patch with a sliver of tooth counts for little."""
    return values @ weights / weights.sum().clamp(2400)

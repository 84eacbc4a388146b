"""The segmenter as the node runs it: over a whole window, and arranged for speed."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .network import ATTRIBUTES, OFFSET_MM, Segmenter, rows
from .tissues import Part

EMPTY = 0.97  # the chance of background from which the cells around a probe are passed over


class Dense(nn.Module):
    """Answers for every cell of one scan, with chances in place of logits.

    The head is half of the work and most of a scan is background, so it first probes one cell in eight,
    and then runs only near the probes that found something. The other cells get zeros.
    """

    def __init__(self, network: Segmenter) -> None:
        super().__init__()
        self.network = network
        cell, voxel = network.cell_parts, network.voxel_parts
        weight = voxel.weight.reshape(8, len(Part), -1) + cell.weight
        bias = voxel.bias.reshape(8, len(Part)) + cell.bias
        self.each_voxel = _linear(weight.flatten(0, 1), bias.flatten())
        self.whole_cell = _linear(weight.mean(0), bias.mean(0))

    def forward(self, grey: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        detail, fine, coarse, bottleneck = self.network.features(grey)
        own, inherited = rows(torch.cat([detail, fine], 1)), rows(coarse)
        ny, nx = fine.shape[3], fine.shape[4]

        def hidden(cells: Tensor, parents: Tensor) -> Tensor:
            return self.network.mix(torch.cat([own[cells], inherited[parents]], 1))

        def first_cell(parents: Tensor) -> Tensor:
            z, y, x = parents // (ny * nx // 4), parents // (nx // 2) % (ny // 2), parents % (nx // 2)
            return 2 * ((z * ny + y) * nx + x)

        parents = torch.arange(inherited.shape[0])
        doubt = 1 - self.whole_cell(hidden(first_cell(parents), parents)).softmax(1)[:, Part.BACKGROUND.value]
        near = functional.max_pool3d(doubt.reshape(coarse[:, :1].shape), 3, stride=1, padding=1).flatten()
        parents = (near > 1 - EMPTY).nonzero()
        corner = torch.arange(8)
        cells = (first_cell(parents) + (corner // 4 * ny + corner // 2 % 2) * nx + corner % 2).flatten()

        parts, chances = self._answer(hidden(cells, parents.expand(-1, 8).flatten()))
        # Row 0 holds the zeros.
        row = torch.zeros(own.shape[0], dtype=torch.long).scatter(0, cells, torch.arange(cells.shape[0]) + 1)
        parts, chances = (functional.pad(answers, (0, 0, 1, 0))[row] for answers in (parts, chances))
        return parts, chances, bottleneck

    def _answer(self, hidden: Tensor) -> tuple[Tensor, Tensor]:
        parts = self.each_voxel(hidden).reshape(-1, 8, len(Part)).argmax(2).to(torch.uint8)
        to_center, left, upper, position = self.network.attributes(hidden).split(list(ATTRIBUTES.values()), 1)
        canal = self.whole_cell(hidden).softmax(1)[:, Part.CANAL.value, None]
        return parts, torch.cat([to_center * OFFSET_MM, left.sigmoid(), upper.sigmoid(), position.softmax(1), canal], 1)


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0])
    layer.load_state_dict({"weight": weight, "bias": bias})
    return layer

"""The segmenter: a residual U-Net that works on cells of 2×2×2 voxels.

Full-resolution layers are slow on a CPU, so a cell's features decide all eight of its voxels.
It has no normalisation, so it answers the same for a patch as for a whole scan.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .tissues import Part

WIDTHS = (16, 40, 64, 96)
STRIDE = 2 ** len(WIDTHS)  # each side of an input is a multiple of this
POSITIONS = 9  # none, then 1 to 8
# What the network says of each cell, in this order.
ATTRIBUTES = {"to_center": 3, "left": 1, "upper": 1, "position": POSITIONS}
OFFSET_MM = 4.0


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = nn.Conv3d(width, width, 3, padding=1), nn.Conv3d(width, width, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(x + self.second(functional.relu(self.first(x))))


class Segmenter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        fine, hidden = WIDTHS[0], 96
        pairs = list(zip(WIDTHS, WIDTHS[1:], strict=False))
        self.stem = nn.Conv3d(1, fine, 4, stride=2, padding=1)
        self.encode = nn.Conv3d(fine, fine, 3, padding=1)
        self.down = nn.ModuleList(
            nn.Sequential(nn.Conv3d(a, b, 3, stride=2, padding=1), nn.ReLU(), Residual(b)) for a, b in pairs
        )
        self.context = Residual(WIDTHS[-1])
        self.up = nn.ModuleList(nn.ConvTranspose3d(b, a, 2, stride=2) for a, b in pairs)
        self.decode = nn.ModuleList([nn.Conv3d(fine, fine, 3, padding=1), *map(Residual, WIDTHS[1:-1])])
        self.mix = nn.Sequential(
            nn.Linear(2 * fine + WIDTHS[1], hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU()
        )
        self.cell_parts, self.voxel_parts = nn.Linear(hidden, len(Part)), nn.Linear(hidden, 8 * len(Part))
        self.attributes = nn.Linear(hidden, sum(ATTRIBUTES.values()))
        self._initialise()

    def _initialise(self) -> None:
        for layer in self.modules():
            if isinstance(layer, nn.Conv3d | nn.Linear) and layer.bias is not None:
                nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
                nn.init.zeros_(layer.bias)
        quiet: list[nn.Conv3d | nn.Linear] = [m.second for m in self.modules() if isinstance(m, Residual)]
        for last in *quiet, self.cell_parts, self.voxel_parts, self.attributes:
            last.weight.data *= 0.1

    def features(self, grey: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Returns two maps with a value for each cell, one of half that resolution, and the bottleneck."""
        # Metal is up to thirty times as bright as bone.
        grey = grey.clamp(-1.5, 2) + torch.log1p(functional.relu(grey - 2))
        detail = functional.relu(self.stem(grey))
        if self.training:  # faster, but beyond the ONNX exporter
            detail = detail.contiguous(memory_format=torch.channels_last_3d)
        levels = [functional.relu(self.encode(detail))]
        for down in self.down:
            levels.append(down(levels[-1]))
        levels[-1] = self.context(levels[-1])
        for i in reversed(range(len(self.up))):
            levels[i] = self.decode[i](functional.relu(levels[i] + self.up[i](levels[i + 1])))
        return detail, functional.relu(levels[0]), levels[1], levels[-1]

    def head(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Turns a row of features for each cell into its voxels' logits and its attributes."""
        hidden = self.mix(features)
        parts = self.voxel_parts(hidden).reshape(-1, 8, len(Part)) + self.cell_parts(hidden)[:, None]
        return parts, self.attributes(hidden)

    def forward(self, grey: Tensor, cells: Tensor) -> tuple[Tensor, Tensor]:
        """Answers for the chosen cells of each patch, a row for each cell."""
        detail, fine, coarse, _ = self.features(grey)
        z, y, x = torch.unravel_index(cells, fine.shape[2:])
        parents = (z // 2 * coarse.shape[3] + y // 2) * coarse.shape[4] + x // 2
        return self.head(torch.cat([_pick(detail, cells), _pick(fine, cells), _pick(coarse, parents)], 1))


def rows(features: Tensor) -> Tensor:
    """Lays a feature map out with a row for each place."""
    return features.permute(0, 2, 3, 4, 1).reshape(-1, features.shape[1])


def _pick(features: Tensor, places: Tensor) -> Tensor:
    starts = torch.arange(len(places))[:, None] * features[0, 0].numel()
    return rows(features).index_select(0, (places + starts).flatten())

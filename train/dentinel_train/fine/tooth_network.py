"""The tooth network: a small U-Net with EviDent-CBCT's metal-sensitive channel and its gated fusion."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .tooth import MAPS, TOKEN_PARTS, TOKEN_PLACES

FINE, MIDDLE, COARSE = 16, 32, 48


def _convolution(width: int) -> nn.Conv3d:
    return nn.Conv3d(width, width, 3, padding=1)


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = _convolution(width), _convolution(width)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(self.first(x.relu()).relu())


def channels(grey: Tensor) -> Tensor:
    """Returns the anatomical channel, and the metal-sensitive one, whose window ends at the crop's densest voxel."""
    densest = grey.amax((2, 3, 4), keepdim=True).clamp(min=1.3)
    return torch.cat([grey.clamp(max=2) + 0.3 * (grey - 1).clamp(min=1).log(), (2.5 * grey / densest - 1.5).relu()], 1)


class GatedFusion(nn.Module):
    """The paper's Eq. 3, which weighs the crop's appearance against the first stage's token."""

    def __init__(self) -> None:
        super().__init__()
        self.appearance, self.context = nn.Linear(2 * COARSE, COARSE), nn.Linear(len(TOKEN_PARTS), COARSE)
        self.gate = nn.Linear(2 * COARSE + TOKEN_PLACES, COARSE)

    def forward(self, features: Tensor, mask: Tensor, token: Tensor) -> Tensor:
        features, mask = features.flatten(2), mask.flatten(2)
        pooled = [(features * mask).sum(2) / (mask.sum(2) + 1), (features * mask.sqrt()).amax(2)]
        parts, place = token.flatten(1).split([len(TOKEN_PARTS), TOKEN_PLACES], 1)
        r, c = self.appearance(torch.cat(pooled, 1)), self.context(parts)
        gate = self.gate(torch.cat([r, c, place], 1)).sigmoid()
        return (1 - gate) * r + gate * c


class ToothNetwork(nn.Module):
    """Returns the logits of the maps at half the crop's resolution.

    Each side of a crop is a multiple of 8. The first stage's mask has the resolution of the maps.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stem, self.from_mask = nn.Conv3d(2, FINE, 4, 2, 1), nn.Conv3d(1, FINE, 1, bias=False)
        self.fine = _convolution(FINE)
        self.middle = nn.Sequential(nn.ReLU(), nn.Conv3d(FINE, MIDDLE, 2, 2), _Residual(MIDDLE))
        self.coarse = nn.Sequential(nn.ReLU(), nn.Conv3d(MIDDLE, COARSE, 2, 2), _Residual(COARSE), _Residual(COARSE))
        self.fusion = GatedFusion()
        self.coarse_up = nn.Sequential(_Residual(COARSE), nn.ReLU(), nn.Conv3d(COARSE, MIDDLE, 1))
        self.middle_up = nn.Sequential(_Residual(MIDDLE), nn.ReLU(), nn.Conv3d(MIDDLE, FINE, 1))
        self.fine_up = _convolution(FINE)
        self.head = nn.Sequential(nn.ReLU(), nn.Conv3d(FINE, 2 * FINE, 1), nn.ReLU())
        self.logits = nn.Linear(2 * FINE, len(MAPS))
        nn.init.constant_(self.logits.bias, -4)

    def forward(self, grey: Tensor, mask: Tensor, token: Tensor) -> Tensor:
        fine = self.stem(channels(grey)) + self.from_mask(mask)
        if self.training:  # faster, but beyond the ONNX exporter
            fine = fine.contiguous(memory_format=torch.channels_last_3d)
        fine = fine + self.fine(fine.relu())
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        fused = self.fusion(coarse.relu(), functional.avg_pool3d(mask, 4), token)
        coarse = self.coarse_up(coarse + fused[..., None, None, None])
        middle = middle + functional.interpolate(coarse, scale_factor=2.0)
        fine = fine + functional.interpolate(self.middle_up(middle), scale_factor=2.0)
        fine = fine + self.fine_up(fine.relu())
        return self.logits(self.head(fine).movedim(1, 4)).movedim(4, 1)

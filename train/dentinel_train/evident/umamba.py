"""Stage 1's network, U-Mamba2: nnU-Net's residual encoder and plain decoder, with Mamba-2 at the bottleneck."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .mamba import MambaLayer
from .profiles import Stages

# The encoder's levels under which the node pools a structure's token.
TOKEN_LEVELS = (2, 3, 4)


def convolution(before: int, after: int, stride: int = 1, kernel: int = 3) -> nn.Sequential:
    layer = nn.Conv3d(before, after, kernel, stride, padding=kernel // 2, bias=False)
    nn.init.kaiming_normal_(layer.weight, a=0.01)
    return nn.Sequential(layer, nn.InstanceNorm3d(after, affine=True))


class Residual(nn.Module):
    def __init__(self, before: int, after: int, stride: int) -> None:
        super().__init__()
        self.path = nn.Sequential(convolution(before, after, stride), nn.LeakyReLU(), convolution(after, after))
        self.skip = nn.Sequential()
        if stride > 1:
            self.skip.append(nn.AvgPool3d(stride))
        if before != after:
            self.skip.append(convolution(before, after, kernel=1))

    def forward(self, x: Tensor) -> Tensor:
        return functional.leaky_relu(self.path(x) + self.skip(x))


class ResidualEncoder(nn.Module):
    """Gives the features of each level."""

    def __init__(self, channels: int, stages: Stages) -> None:
        super().__init__()
        before = stages.widths[0]
        self.stem = nn.Sequential(convolution(channels, before, stages.strides[0]), nn.LeakyReLU())
        self.levels = nn.ModuleList()
        for width, blocks, stride in zip(stages.widths, stages.blocks, (1, *stages.strides[1:]), strict=True):
            rest = (Residual(width, width, 1) for _ in range(blocks - 1))
            self.levels.append(nn.Sequential(Residual(before, width, stride), *rest))
            before = width

    def forward(self, x: Tensor, depth: int | None = None) -> list[Tensor]:
        features = [self.stem(x)]
        for level in list(self.levels)[:depth]:
            features.append(level(features[-1]))
        return features[1:]


class UMamba2(nn.Module):
    def __init__(self, stages: Stages, classes: int) -> None:
        super().__init__()
        self.encoder = ResidualEncoder(1, stages)
        self.bottleneck = MambaLayer(stages.widths[-1])
        steps = list(zip(stages.widths, stages.widths[1:], stages.strides[1:], strict=False))
        self.up = nn.ModuleList(nn.ConvTranspose3d(below, width, stride, stride) for width, below, stride in steps)
        self.decode = nn.ModuleList(nn.Sequential(convolution(2 * width, width), nn.LeakyReLU()) for width, *_ in steps)
        self.heads = nn.ModuleList(nn.Conv3d(width, classes, 1) for width, *_ in steps)

    def levels(self, grey: Tensor) -> list[Tensor]:
        """Returns the decoder's features, the finest first."""
        features = self.encoder(grey)
        features[-1] = self.bottleneck(features[-1])
        for i in reversed(range(len(self.up))):
            features[i] = self.decode[i](torch.cat([self.up[i](features[i + 1]), features[i]], 1))
        return features[:-1]

    def forward(self, grey: Tensor) -> Tensor:
        return self.heads[0](self.levels(grey)[0])


class TokenEncoder(nn.Module):
    """The part of a segmenter that the tokens need."""

    def __init__(self, segmenter: UMamba2) -> None:
        super().__init__()
        self.encoder = segmenter.encoder

    def forward(self, grey: Tensor) -> tuple[Tensor, ...]:
        features = self.encoder(grey, max(TOKEN_LEVELS) + 1)
        return tuple(features[level] for level in TOKEN_LEVELS)

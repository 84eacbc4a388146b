"""The small U-Net that reads the canal's and the ridge's sections."""

import torch
from torch import Tensor, nn
from torch.nn import functional

POOL = (1, 2, 2)  # The maps have half the image's resolution within a section.


class _Residual(nn.Module):
    def __init__(self, width: int, first_sections: int, second_sections: int) -> None:
        super().__init__()
        self.first = nn.Conv3d(width, width, (first_sections, 3, 3), padding="same")
        self.second = nn.Conv3d(width, width, (second_sections, 3, 3), padding="same")

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(self.first(x.relu()).relu())


class FineNetwork(nn.Module):
    """Returns the logits of some maps, for slabs whose rows and columns are multiples of 8.

    A flat network reads each section by itself. Any other takes an even number of sections.
    """

    def __init__(self, maps: int, flat: bool) -> None:
        super().__init__()
        n = 1 if flat else 3  # the sections that a convolution reads
        self.pool = POOL if flat else (2, 2, 2)
        self.fine = nn.Sequential(nn.Conv3d(1, 16, (1, 6, 6), POOL, (0, 2, 2)), _Residual(16, 1, n))
        self.middle = nn.Sequential(nn.ReLU(), nn.Conv3d(16, 32, (n, 2, 2), POOL, (n // 2, 0, 0)), _Residual(32, 1, n))
        # A flat network is cheap, and needs a wide view to tell marrow from the lining of a sinus.
        blocks = [_Residual(48, n, n) for _ in range(4 if flat else 2)]
        self.coarse = nn.Sequential(
            nn.ReLU(), nn.Conv3d(32, 48, self.pool, self.pool), *blocks, nn.ReLU(), nn.Conv3d(48, 32, 1)
        )
        self.middle_up = nn.Sequential(_Residual(32, 1, n), nn.ReLU(), nn.Conv3d(32, 16, 1))
        self.fine_up = nn.Sequential(_Residual(16, 1, n), nn.ReLU())
        self.head = nn.Linear(16, maps)
        nn.init.constant_(self.head.bias, -3)

    def forward(self, grey: Tensor) -> Tensor:
        if self.training:  # faster, but beyond the ONNX exporter
            grey = grey.contiguous(memory_format=torch.channels_last_3d)
        fine = self.fine(grey)
        middle = self.middle(fine)
        middle = middle + functional.interpolate(self.coarse(middle), scale_factor=tuple(map(float, self.pool)))
        fine = fine + functional.interpolate(self.middle_up(middle), scale_factor=tuple(map(float, POOL)))
        return self.head(self.fine_up(fine).movedim(1, 4)).movedim(4, 1)

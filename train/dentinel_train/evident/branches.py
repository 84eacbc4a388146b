"""Stage 2's networks (Table 9). Each takes a view, all of a scan's tokens, and the row of the tooth in the view."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .data import LEFT_CANAL, LEFT_SINUS, MANDIBLE, MAXILLA, POSITIONS, RIGHT_CANAL, RIGHT_SINUS
from .mamba import MambaLayer
from .profiles import Profile
from .umamba import ResidualEncoder, convolution

FUSIONS = ("gated", "concat", "visual", "scratch")
UNIT = 4096  # a view's grey values and metal count in parts of this
EMBEDDING = 16
# The ten regions: each quadrant's molars and premolars, and each arch's front teeth.
REGIONS = [5 * arch + region for arch in range(2) for region in (0, 0, 0, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 4, 4, 4)]
LEFT_ROWS = [LEFT_CANAL, *map(POSITIONS.index, (38, 37, 36))]
RIGHT_ROWS = [RIGHT_CANAL, *map(POSITIONS.index, (48, 47, 46))]
GLOBAL_ROWS = [MANDIBLE, MAXILLA, LEFT_SINUS, RIGHT_SINUS]


class Channels(nn.Module):
    """Unpacks a view: its first planes as they are, and a channel for each bit of its last."""

    bits: Tensor

    def __init__(self, planes: int, masks: int) -> None:
        super().__init__()
        self.planes, self.count = planes, planes + masks
        self.register_buffer("bits", (torch.arange(256)[:, None] >> torch.arange(masks) & 1).float(), persistent=False)

    def forward(self, view: Tensor) -> Tensor:
        planes = view[:, : self.planes].permute(0, 2, 3, 4, 1) / UNIT
        return torch.cat([planes, functional.embedding(view[:, -1].long(), self.bits)], 4).permute(0, 4, 1, 2, 3)


class CropEncoder(nn.Module):
    def __init__(self, channels: Channels, profile: Profile) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            channels,
            *(convolution(channels.count, 12, profile.crop_stride), nn.LeakyReLU(), nn.MaxPool3d(2)),
            *(convolution(12, 24), nn.LeakyReLU(), nn.MaxPool3d(2)),
            *(convolution(24, 48), nn.LeakyReLU()),
        )
        self.project = nn.Sequential(nn.Linear(2 * 48, profile.feature), nn.LayerNorm(profile.feature))

    def forward(self, view: Tensor) -> Tensor:
        features = self.layers(view).flatten(2)
        return self.project(torch.cat([features.mean(2), features.amax(2)], 1))


class WholeEncoder(nn.Module):
    def __init__(self, profile: Profile) -> None:
        super().__init__()
        self.channels = Channels(1, 5)
        self.encoder = ResidualEncoder(self.channels.count, profile.whole)
        self.mamba = MambaLayer(profile.whole.widths[-1])

    def forward(self, view: Tensor) -> Tensor:
        return self.mamba(self.encoder(self.channels(view))[-1]).flatten(2).mean(2)


class Fusion(nn.Module):
    """Joins a view's appearance r, its tokens' context c and its place's embedding s.

    `gated` is Eq. 3. Of Table 3's alternatives, `visual` has only Stage 1's tokens, and `scratch` only the view.
    """

    def __init__(self, kind: str, encoder: nn.Module, token_width: int, places: int, width: int) -> None:
        super().__init__()
        self.kind = kind
        if kind != "visual":
            self.appearance = encoder
        if kind != "scratch":
            self.context = nn.Sequential(nn.LayerNorm(token_width), nn.Linear(token_width, width), nn.LayerNorm(width))
        if kind in ("gated", "concat"):
            self.place, self.join = nn.Embedding(places, EMBEDDING), nn.Linear(2 * width + EMBEDDING, width)

    def forward(self, view: Tensor, tokens: Tensor, place: Tensor) -> Tensor:
        if self.kind == "scratch":
            return self.appearance(view)
        if self.kind == "visual":
            return self.context(tokens)
        r, c = self.appearance(view), self.context(tokens)
        joined = self.join(torch.cat([r, c, self.place(place)], 1))
        if self.kind == "concat":
            return joined
        gate = joined.sigmoid()
        return (1 - gate) * r + gate * c


def perceptron(width: int, hidden: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, hidden), nn.LeakyReLU(), nn.Dropout(0.1))


class ToothBranch(nn.Module):
    """Its first label is `missing`, whose chance conditions the others and learns nothing from them."""

    regions: Tensor

    def __init__(self, profile: Profile, labels: int, token_width: int, fusion: str, metal: bool) -> None:
        super().__init__()
        encoder, width = CropEncoder(Channels(2 if metal else 1, 8), profile), profile.tooth_feature
        self.register_buffer("regions", torch.tensor(REGIONS), persistent=False)
        self.fusion = Fusion(fusion, encoder, token_width, max(REGIONS) + 1, profile.feature)
        self.feature, self.if_missing = perceptron(profile.feature, width), perceptron(width, width)
        self.missing, self.attributes = nn.Linear(width, 1), nn.Linear(2 * width, labels - 1)

    def forward(self, view: Tensor, tokens: Tensor, position: Tensor) -> Tensor:
        row = position.long()
        token = tokens[torch.arange(row.shape[0], device=row.device), row]
        u = self.feature(self.fusion(view[:, 0], token, self.regions[row]))
        missing = self.missing(u)
        conditioned = torch.cat([u, missing.sigmoid().detach() * self.if_missing(u)], 1)
        return torch.cat([missing, self.attributes(conditioned)], 1)


class GlobalBranch(nn.Module):
    def __init__(self, profile: Profile, labels: int, token_width: int, fusion: str) -> None:
        super().__init__()
        width = profile.whole.widths[-1]
        self.fusion = Fusion(fusion, WholeEncoder(profile), len(GLOBAL_ROWS) * token_width, 1, width)
        self.head = nn.Sequential(perceptron(width, width), nn.Linear(width, labels))

    def forward(self, view: Tensor, tokens: Tensor, position: Tensor) -> Tensor:
        return self.head(self.fusion(view[:, 0], tokens[:, GLOBAL_ROWS].flatten(1), torch.zeros_like(position).long()))


class RelationBranch(nn.Module):
    """Both sides share their weights."""

    def __init__(self, profile: Profile, labels: int, token_width: int, fusion: str) -> None:
        super().__init__()
        width = profile.feature
        self.fusion = Fusion(fusion, CropEncoder(Channels(1, 5), profile), len(LEFT_ROWS) * token_width, 2, width)
        self.head = nn.Sequential(perceptron(2 * width, width), nn.Linear(width, labels))

    def forward(self, view: Tensor, tokens: Tensor, position: Tensor) -> Tensor:
        sides = [
            self.fusion(view[:, side], tokens[:, rows].flatten(1), torch.full_like(position, side).long())
            for side, rows in enumerate((LEFT_ROWS, RIGHT_ROWS))
        ]
        return self.head(torch.cat(sides, 1))


def build(branch: str, profile: Profile, labels: int, token_width: int, fusion: str, metal: bool = True) -> nn.Module:
    if branch == "tooth":
        return ToothBranch(profile, labels, token_width, fusion, metal)
    return (GlobalBranch if branch == "global" else RelationBranch)(profile, labels, token_width, fusion)

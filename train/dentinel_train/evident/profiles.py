"""The sizes of the networks: as published, and small enough for two cores. Shapes are z, y, x."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Stages:
    """A residual encoder."""

    widths: tuple[int, ...]
    blocks: tuple[int, ...]
    strides: tuple[int, ...]


@dataclass(frozen=True)
class Profile:
    # Stage 1.
    segmenter: Stages
    spacing_mm: float
    patch: tuple[int, int, int]
    segmenter_epochs: int
    # Stage 2. The views' sizes come with the training set.
    whole: Stages
    crop_stride: int
    feature: int
    tooth_feature: int
    epochs: int
    batch: dict[str, int]
    learning_rate: float


SEVEN_STAGES = Stages((32, 64, 128, 256, 320, 320, 320), (1, 3, 4, 6, 6, 6, 6), (1, 2, 2, 2, 2, 2, 1))

PROFILES = {
    "paper": Profile(
        segmenter=SEVEN_STAGES,
        spacing_mm=0.3,
        patch=(128, 256, 256),
        segmenter_epochs=1500,
        whole=SEVEN_STAGES,
        crop_stride=1,
        feature=192,
        tooth_feature=256,
        epochs=60,
        batch={"tooth": 32, "global": 2, "relation": 8},
        learning_rate=3e-4,
    ),
    "small": Profile(
        segmenter=Stages((8, 16, 32, 48, 64), (1, 1, 1, 1, 1), (1, 2, 2, 2, 2)),
        spacing_mm=0.7,
        patch=(48, 80, 80),
        segmenter_epochs=20,
        whole=Stages((8, 16, 32, 64), (1, 1, 1, 1), (2, 2, 2, 2)),
        crop_stride=2,
        feature=64,
        tooth_feature=96,
        epochs=12,
        batch={"tooth": 32, "global": 8, "relation": 8},
        learning_rate=3e-3,
    ),
}

"""An endless, seeded supply of batches of patches."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np

from . import face, mouth, patches, phantoms, stranger
from .library import Library
from .patches import Patch
from .tissues import Head

BATCH = 2  # with one patch, PyTorch takes a convolution five times as slow
SHAPES = [(64, 96, 96), (80, 96, 80), (48, 112, 112)]
# Heads and faces are slow to make, so each serves for a while in a pool that turns over steadily.
HEADS, STEPS_PER_HEAD = 32, 7
FACES, HEADS_PER_FACE = 8, 24
PHANTOM_SHARE, STRANGER_SHARE, STRANGERS = 0.2, 0.02, 3
FIRST_PHANTOM = 1_000_000  # smaller seeds are left to tests and evaluation


def stream(library: Library, binary: Path | None, seed: int, start: int) -> Iterator[list[Patch]]:
    """Yields batches from step `start` on. Each depends on its step and the seed alone."""

    def random(*key: int) -> np.random.Generator:
        return np.random.default_rng([seed, *key])

    @lru_cache(FACES + 3)
    def nth_face(n: int) -> face.Face:
        return face.assemble(library, random(0, n))

    @lru_cache(STRANGERS)
    def nth_stranger(n: int) -> Head:
        return stranger.trunk(library, random(1, n))

    def nth_head(n: int) -> Head:
        rng = random(2, n)
        kind = rng.random()
        if kind < STRANGER_SHARE:
            return nth_stranger(int(rng.integers(STRANGERS)))
        if binary and kind < STRANGER_SHARE + PHANTOM_SHARE:
            return phantoms.generate(binary, FIRST_PHANTOM + int(rng.integers(1 << 40)))
        return mouth.furnish(nth_face(n // HEADS_PER_FACE + int(rng.integers(FACES))), library, rng)

    pool: dict[int, Head] = {}
    for n in range(start, 1 << 62):
        rng, oldest = random(3, n), n // STEPS_PER_HEAD
        pool.pop(oldest - 1, None)
        chosen = (oldest + rng.integers(HEADS, size=BATCH)).tolist()
        pool |= {i: nth_head(i) for i in chosen if i not in pool}
        yield [patches.cut(pool[i], SHAPES[n % len(SHAPES)], rng) for i in chosen]

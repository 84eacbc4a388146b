"""Repeats Table 3: the tooth branch under each policy, with and without the metal channel, and with each fusion."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace

from . import scores, stage2
from .data import TrainingSet
from .supervision import POLICIES


def table(data: TrainingSet, base: stage2.Recipe, seeds: int, fusions: Sequence[str]) -> Iterator[str]:
    """Yields the lines of a table in Markdown, with the mean and the sample deviation over the seeds."""
    held_out = data.examples("tooth", data.judged_on)
    references = {"reports": held_out.reported} | ({"truth": held_out.truth} if data.simulated else {})
    columns = ["Policy", "Metal", "Fusion", *(f"{score}, {name}" for name in references for score in ("P", "R", "F1"))]
    yield _row(columns)
    yield _row(["---"] * len(columns))
    base = replace(base, fusion=base.fusion or ("gated" if data.token_width else "scratch"))
    recipes = [replace(base, policy=policy, metal=metal) for policy in POLICIES for metal in (True, False)]
    for recipe in recipes + [replace(base, fusion=fusion) for fusion in fusions]:
        runs = []
        for seed in range(base.seed, base.seed + seeds):
            trained = stage2.fit(data, "tooth", replace(recipe, seed=seed))
            claims = trained.chances(held_out) >= trained.thresholds
            runs.append(
                [s for states in references.values() for s in scores.set_scores(claims, states, held_out.cases)]
            )
        spreads = [f"{statistics.mean(run):.3f} ± {statistics.stdev(run):.3f}" for run in zip(*runs, strict=True)]
        yield _row([f"`{recipe.policy}`", "yes" if recipe.metal else "no", f"`{recipe.fusion}`", *spreads])


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"

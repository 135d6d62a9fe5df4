"""How often a certified threshold falls short, and how much it handles.

python -m benchmarks.thresholds [BANKING77_FOLDER]
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import noworse
from noworse.records.cases import Floats, Mask
from noworse.stats.thresholds import GRID, certified, counts_above

REQUIRED = 0.95
# The chance of a right answer at each confidence, which is uniform.
MODELS: dict[str, Callable[[Floats], Floats]] = {
    "just short everywhere": lambda confidence: np.full_like(confidence, 0.949),
    "rising": lambda confidence: 0.8 + 0.2 * confidence,
    "wrong exactly when unsure": lambda confidence: np.where(confidence > 0.2, 1.0, 0.0),
    "wrong when surest": lambda confidence: 1 - 0.1 * confidence,
}


def simulated_shortfalls(runs: int) -> dict[str, float]:
    random, fine, found = np.random.default_rng(0), np.linspace(0, 1, 100_001), {}
    for name, chance in MODELS.items():
        truth = [chance(fine[fine >= threshold]).mean() for threshold in GRID]
        for size in (100, 400, 2000):
            draws = (random.random(size) for _ in range(runs))
            places = (
                certified(*counts_above(own, random.random(size) < chance(own)), REQUIRED)
                for own in draws
            )
            found[f"{name}, {size} cases"] = (
                sum(p is not None and truth[p] < REQUIRED for p in places) / runs
            )
    return found


def rated_banking77(folder: Path) -> tuple[Floats, Mask]:
    """`local` on the first dozen intents, with five examples each."""
    test, train = (pl.read_csv(folder / f"{part}.csv") for part in ("test", "train"))
    intents = test["category"].unique(maintain_order=True)[:12].to_list()
    rows = (
        pl.concat([train, test])
        .filter(pl.col("category").is_in(intents))
        .unique("text", maintain_order=True)
    )
    is_example = pl.int_range(pl.len()).over("category") < 5
    with TemporaryDirectory() as scratch:
        home = Path(scratch)
        rows.filter(is_example).write_csv(home / "examples.csv")
        rows.filter(~is_example).write_csv(home / "cases.csv")
        arm = {"model": "local", "options": intents, "examples": "examples.csv"}
        (home / "noworse.yaml").write_text(
            json.dumps({"cases": "cases.csv", "expect": "category", "baseline": arm})
        )
        noworse.check(home, out=home / "run")
        answers, scores = (
            pl.read_parquet(home / f"run/run-data/{name}.parquet") for name in ("answers", "scores")
        )
    return answers["confidence"].to_numpy(), scores["value"].to_numpy() == 1


def over_splits(confidence: Floats, is_right: Mask, splits: int = 200) -> tuple[float, list[float]]:
    """From random halves: how often it falls short on the whole, and its share of the best."""
    handled, right = counts_above(confidence, is_right)
    by_confidence = is_right[np.argsort(-confidence)]
    best = (
        np.flatnonzero(by_confidence.cumsum() >= REQUIRED * np.arange(1, len(is_right) + 1))[-1] + 1
    )
    random, short, shares = np.random.default_rng(0), 0, []
    for _ in range(splits):
        half = random.permutation(len(is_right))[: len(is_right) // 2]
        place = certified(*counts_above(confidence[half], is_right[half]), REQUIRED)
        short += place is not None and bool(right[place] < REQUIRED * handled[place])
        shares.append(0.0 if place is None else float(handled[place] / best))
    return short / splits, shares


if __name__ == "__main__":
    for setting, share in simulated_shortfalls(4000).items():
        print(f"{setting}: {share:.1%} fall short")
    for folder in sys.argv[1:]:
        rated = rated_banking77(Path(folder))
        share, coverage = over_splits(*rated)
        print(
            f"Banking77, {len(rated[0]):,} cases, {rated[1].mean():.1%} right: {share:.1%} fall "
            "short"
        )
        print(
            f"Of the best coverage: {np.mean(coverage):.0%} on average, at least "
            f"{min(coverage):.0%}"
        )

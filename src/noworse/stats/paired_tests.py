"""Tests of whether paired scores moved, and the correction for making many of them."""

from collections.abc import Sequence
from math import fsum, sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, ndtr

# Divisible by 2 to 6, 8, 10 and 12, so that means over the usual repeats lie on the grid.
_GRID = 120
_MOST_CHANGES_ENUMERATED = 400


def mcnemar_one_sided(broke: float, fixed: float) -> float:
    """The chance of at least `broke` heads in `broke + fixed` fair tosses."""
    return float(betainc(broke, fixed + 1, 0.5)) if broke > 0 else 1.0


def two_sided(p_fell: float, p_rose: float) -> float:
    return min(1.0, 2 * min(p_fell, p_rose))


def sign_flip(changes: NDArray[np.float64]) -> tuple[float, float]:
    """One-sided p-values that the scores fell, and that they rose (Fisher 1935).

    When all changes have one size, as on pass/fail scores, this is the exact McNemar test.
    Otherwise it is exact for sizes rounded to a grid, and normal past 400 changes.
    """
    changes = changes[changes != 0]
    sizes, fell = np.abs(changes), changes < 0
    if not len(changes) or sizes.min() == sizes.max():
        broke = int(fell.sum())
        fixed = len(changes) - broke
        return mcnemar_one_sided(broke, fixed), mcnemar_one_sided(fixed, broke)

    steps = np.maximum(np.rint(sizes / sizes.max() * _GRID), 1).astype(np.int64)
    shared_step = int(np.gcd.reduce(steps))
    if len(changes) > _MOST_CHANGES_ENUMERATED:
        total, spread = fsum(changes), sqrt(fsum(changes * changes))
        continuity = float(sizes.max()) * shared_step / _GRID
        return (
            float(ndtr((total + continuity) / spread)),
            float(ndtr((continuity - total) / spread)),
        )

    steps //= shared_step
    chances = _chances_of_each_sum(steps)
    lost = int(steps[fell].sum())
    return min(1.0, float(chances[lost:].sum())), min(1.0, float(chances[: lost + 1].sum()))


def _chances_of_each_sum(steps: NDArray[np.int64]) -> NDArray[np.float64]:
    """The distribution of the sum of a random half of `steps`."""
    ways = np.zeros(int(steps.sum()) + 1)
    ways[0], reach = 1.0, 1
    for step in sorted(steps.tolist()):
        ways[step : step + reach] += ways[:reach].copy()
        reach += step
    return ways * 0.5 ** len(steps)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment (Scandinavian Journal of Statistics 6:65, 1979)."""
    adjusted = [1.0] * len(p_values)
    floor = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = max(floor, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = floor
    return adjusted

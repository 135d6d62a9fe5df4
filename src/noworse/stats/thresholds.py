"""Choosing a confidence threshold with a guarantee: Learn then Test (arXiv:2110.01052)."""

from math import ceil, log

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, betaincinv

from noworse.stats.sample_size import smallest_size

_Floats = NDArray[np.float64]
_MOST_STARTS = 4
_NEAR_ONE = [1 - digit * 10.0**-place for place in range(3, 8) for digit in range(1, 10)]
GRID = np.unique(np.round([*np.linspace(0, 1, 101), *_NEAR_ONE], 7))[::-1]
"""Fixed beforehand, the strictest first, and fine where logprobs crowd."""


def exact_lower_bound(right: int, n: int, alpha: float = 0.05) -> float:
    """One-sided (Clopper and Pearson 1934)."""
    return float(betaincinv(right, n - right + 1, alpha)) if right else 0.0


def in_a_row(accuracy: float, alpha: float = 0.05) -> int:
    return ceil(log(alpha) / log(accuracy))


def counts_above(confidence: _Floats, is_right: NDArray[np.bool_]) -> tuple[_Floats, _Floats]:
    """For each threshold of the grid, the cases that reach it, and the right ones among them."""
    handled, right = (
        (len(values) - np.searchsorted(np.sort(values), GRID)).astype(np.float64)
        for values in (confidence, confidence[is_right])
    )
    return handled, right


def certified(handled: _Floats, right: _Floats, accuracy: float, alpha: float = 0.05) -> int | None:
    """The place in the grid that handles most, among those proved to hold the accuracy.

    Exact binomial tests run from strict to lax, until one fails. So that one early mistake does
    not end it, they start at a few places, which share alpha and depend on the confidences alone.
    """
    most = handled[-1]
    starts = int(min(max(most // (2 * in_a_row(accuracy, alpha)), 1), _MOST_STARTS))
    fresh = np.zeros(len(GRID) + 1)
    for start in range(starts):
        size = max(most * (start + 1) / (starts + 1), in_a_row(accuracy, alpha / starts))
        fresh[np.searchsorted(handled, size - 1e-9)] += alpha / starts
    p_values = np.where(
        right > 0, betainc(np.maximum(right, 1e-9), handled - right + 1, accuracy), 1
    )
    level, best = 0.0, None
    for place, p in enumerate(p_values):
        level += fresh[place]
        if not level or p > level:
            level = 0.0
        elif best is None or handled[place] > handled[best]:
            best = place
    return best


def cases_to_certify(n: int, handled: _Floats, right: _Floats, accuracy: float) -> int | None:
    """How many in all, with the counts growing in proportion. None if no number would do."""
    return smallest_size(
        lambda size: certified(handled * size / n, right * size / n, accuracy) is not None, n
    )

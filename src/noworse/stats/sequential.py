"""Evidence about a bounded mean that stays valid however often it is looked at.

A gambler stakes a fixed share of their wealth on each value lying above a supposed mean. If the
true mean is no higher, their wealth ever reaches 1/a with chance at most a (Ville's inequality).
Waudby-Smith and Ramdas, "Estimating means of bounded random variables by betting", 2024.
"""

from math import log

import numpy as np
from numpy.typing import NDArray

from noworse.stats.bisection import furthest_true

# The wealth is averaged over these stakes, so none has to be chosen beforehand.
_STAKES = np.array([0.05, 0.15, 0.3, 0.45, 0.6, 0.72, 0.84, 0.95])[:, None]
_HALVINGS = 30


def log_evidence(nonzero: NDArray[np.float64], n: int, *, above: float, floor: float = -1) -> float:
    """The log e-value that the mean of `n` values, none under `floor`, exceeds `above`."""
    if above <= floor:
        return np.inf
    bets = _STAKES / (above - floor)
    wealth = np.log1p(bets * (nonzero - above)).sum(axis=1)
    wealth += (n - len(nonzero)) * np.log1p(-bets[:, 0] * above)
    return float(np.logaddexp.reduce(wealth)) - log(len(_STAKES))


def anytime_interval(nonzero: NDArray[np.float64], n: int, alpha: float) -> tuple[float, float]:
    """For values from -1 to 1. Each end is ever wrong with chance at most `alpha`."""
    return _lowest_mean(nonzero, n, alpha), -_lowest_mean(-nonzero, n, alpha)


def _lowest_mean(nonzero: NDArray[np.float64], n: int, alpha: float) -> float:
    def is_ruled_out(mean: float) -> bool:
        return log_evidence(nonzero, n, above=mean) >= -log(alpha)

    observed = float(np.sort(nonzero).sum()) / n
    return furthest_true(is_ruled_out, true_at=-1.0, false_at=observed, halvings=_HALVINGS)


def log_evidence_by_draw(
    drawn: NDArray[np.float64], floors: NDArray[np.float64], total: float
) -> NDArray[np.float64]:
    """After each draw without replacement, the log e-value that all add up to more than `total`.

    `floors` are the least that each can be, in the order of drawing, the undrawn included.
    """
    draws = len(drawn)
    supposed = (total - (drawn.cumsum() - drawn)) / (len(floors) - np.arange(draws))
    lowest = np.minimum.accumulate(floors[::-1])[::-1][:draws]
    # Once the rest cannot be as low as is supposed, any stake is safe.
    gains = (drawn - supposed) / np.maximum(supposed - lowest, 1e-9)
    wealth = np.log1p(_STAKES * gains).cumsum(axis=1)
    evidence: NDArray[np.float64] = np.logaddexp.reduce(wealth, axis=0) - log(len(_STAKES))
    return evidence

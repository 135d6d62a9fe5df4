"""Two independent groups: the change from the first to the second, and the power to see one."""

from math import hypot, isnan, sqrt
from statistics import NormalDist
from typing import NamedTuple
from warnings import catch_warnings

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, nctdtr, stdtrit

from noworse.stats.intervals import critical_z, wilson

ALPHA = 0.05
_Z = critical_z(1 - ALPHA)


class Difference(NamedTuple):
    change: float
    low: float
    high: float
    standard_error: float
    p: float


def rate_difference(yes_a: int, n_a: int, yes_b: int, n_b: int) -> Difference:
    """Newcombe's hybrid score interval (Statistics in Medicine 17:873, 1998), and Fisher's test.

    The test is exact, since the interval alone excludes a true zero a little over 5% of the time.
    """
    from scipy.stats import fisher_exact

    a, b = yes_a / n_a, yes_b / n_b
    (low_a, high_a), (low_b, high_b) = wilson(yes_a, n_a), wilson(yes_b, n_b)
    low, high = b - a - hypot(b - low_b, high_a - a), b - a + hypot(high_b - b, a - low_a)
    p = fisher_exact(np.array([[yes_a, n_a - yes_a], [yes_b, n_b - yes_b]])).pvalue
    # From the interval, so that a test with no yes at all does not get an infinite weight.
    return Difference(b - a, low, high, (high - low) / (2 * _Z), float(p))


def mean_difference(a: NDArray[np.float64], b: NDArray[np.float64]) -> Difference:
    """Welch's t test and interval. At least one group must vary."""
    from scipy.stats import ttest_ind

    with catch_warnings(action="ignore", category=RuntimeWarning):  # when the other is constant
        test = ttest_ind(b, a, equal_var=False)
    low, high = test.confidence_interval(1 - ALPHA)
    error = sqrt(a.var(ddof=1) / len(a) + b.var(ddof=1) / len(b))
    return Difference(
        float(b.mean() - a.mean()), float(low), float(high), error, float(test.pvalue)
    )


def even_split_p(n_a: int, n_b: int) -> float:
    """The two-sided exact binomial test of a fair split."""
    return min(1.0, 2 * float(bdtr(min(n_a, n_b), n_a + n_b, 0.5)))


def rate_power(a: float, b: float, each: float) -> float:
    """Fleiss's formula, with the continuity correction that makes it fit Fisher's test."""
    middle = (a + b) / 2
    beyond = (abs(b - a) - 1 / each) * sqrt(each) - _Z * sqrt(2 * middle * (1 - middle))
    spread = sqrt(a * (1 - a) + b * (1 - b))
    return NormalDist().cdf(beyond / spread) if spread else float(beyond > 0)


def mean_power(effect: float, sd: float, each: float) -> float:
    """Of the two-sided t test, from the noncentral t distribution."""
    freedom, shift = 2 * each - 2, effect / sd * sqrt(each / 2)
    missed = float(nctdtr(freedom, shift, stdtrit(freedom, 1 - ALPHA / 2)))
    return 1.0 if isnan(missed) else 1 - missed  # SciPy gives up far out in the tail

"""Several estimates of one change, as one."""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from noworse.stats.intervals import critical_z


class Pooled(NamedTuple):
    change: float
    low: float
    high: float
    heterogeneity_p: float
    i_squared: float


def inverse_variance(changes: Sequence[float], standard_errors: Sequence[float]) -> Pooled:
    """The fixed-effect mean with its 95% interval, Cochran's Q test, and Higgins's I²."""
    weights = 1 / np.square(standard_errors)
    mean = float(np.average(changes, weights=weights))
    half = critical_z(0.95) / sqrt(weights.sum())
    q, freedom = float(weights @ np.square(np.subtract(changes, mean))), len(changes) - 1
    i_squared = 1 - freedom / q if q > freedom else 0.0
    return Pooled(mean, mean - half, mean + half, float(chdtrc(freedom, q)), i_squared)

"""Tango's score test and interval, for changes of any size from -1 to 1.

The variance is that of the likeliest distribution with the mean under test, which may put weight
on -1 even if no case fell that far (Owen, Empirical Likelihood, 2001). With x = change - mean, it
weighs each case by 1 / (1 + tilt * x), and its variance comes to mean(x) / tilt. So the squared
score is sum(x) * tilt, and the test only asks whether the tilt exceeds z * z / sum(x).

A score test passes too easily when a few large gains offset many small losses. So the likelihood
ratio must agree, unless whole flips with the same sums would pass.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from noworse.stats.intervals import critical_z, lower_end, tango_score

_ROUNDING = 1e-12
_Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Changes:
    values: _Floats
    counts: _Floats
    """How many cases have each value. They need not be whole."""

    @classmethod
    def of(cls, changes: _Floats, n: int) -> Self:
        """The rest of the `n` cases did not change."""
        values, counts = np.unique(changes, return_counts=True)
        return cls(np.append(values, 0.0), np.append(counts, n - len(changes)).astype(np.float64))

    @classmethod
    def of_one_size(cls, broke: float, fixed: float, n: float, size: float) -> Self:
        return cls(np.array([-size, size, 0.0]), np.array([broke, fixed, n - broke - fixed]))

    def times(self, factor: float) -> "Changes":
        """As if there were `factor` times as many cases, which behave alike."""
        return Changes(self.values, self.counts * factor)

    def rules_out_drop(self, drop: float, level: float) -> bool:
        """Whether the lower end of the interval lies above -drop."""
        return self._lies_above(-drop, critical_z(level))

    def interval(self, level: float) -> tuple[float, float]:
        z = critical_z(level)
        return self._lower_end(z), -Changes(-self.values, self.counts)._lower_end(z)

    def _lower_end(self, z: float) -> float:
        observed = float(self.counts @ self.values / self.counts.sum())
        return lower_end(lambda mean: self._lies_above(mean, z), observed)

    def _lies_above(self, mean: float, z: float) -> bool:
        excess = self.values - mean
        total = float(self.counts @ excess)
        # No tilt is above 1 / (1 + mean), at which the spare weight lies on -1.
        if total <= z * z * (1 + mean) + _ROUNDING:
            return False
        tilted = z * z / total * excess
        # This sum falls as the tilt grows, and is 0 at the likeliest distribution's.
        if self.counts @ (excess / (1 + tilted)) <= 0:
            return False
        if 2 * self.counts @ np.log1p(tilted) > z * z:
            return True
        broke, fixed = (float(self.counts @ np.maximum(way * self.values, 0)) for way in (-1, 1))
        return tango_score(broke, fixed, float(self.counts.sum()), mean) > z

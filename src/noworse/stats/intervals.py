"""Confidence intervals for one rate, and for the change between two paired rates."""

from collections.abc import Callable
from math import copysign, inf, sqrt
from statistics import NormalDist

from noworse.stats.bisection import furthest_true

_HALVINGS = 50


def critical_z(level: float) -> float:
    """The normal quantile of a two-sided interval."""
    return NormalDist().inv_cdf(0.5 + level / 2)


def wilson(right: float, n: float) -> tuple[float, float]:
    """Wilson's 95% score interval for a rate, with no continuity correction (Wilson 1927)."""
    z = critical_z(0.95)
    centre = (right + z * z / 2) / (n + z * z)
    half = z * sqrt(max(right * (n - right) / n, 0) + z * z / 4) / (n + z * z)
    return (0.0 if right <= 0 else centre - half, 1.0 if right >= n else centre + half)


def tango(broke: float, fixed: float, n: float, level: float = 0.95) -> tuple[float, float]:
    """Tango's score interval for (fixed - broke) / n (Statistics in Medicine 17:891, 1998)."""
    z = critical_z(level)
    return _lower_end(broke, fixed, n, z), -_lower_end(fixed, broke, n, z)


def rules_out_drop(broke: float, fixed: float, n: float, drop: float, level: float) -> bool:
    """Whether the lower end of Tango's interval lies above -drop."""
    return tango_score(broke, fixed, n, -drop) > critical_z(level)


def tango_score(broke: float, fixed: float, n: float, change: float) -> float:
    linear = -fixed - broke + (2 * n - fixed + broke) * change
    constant = -broke * change * (1 - change)
    break_rate = (sqrt(max(linear * linear - 8 * n * constant, 0)) - linear) / (4 * n)
    variance = n * (2 * break_rate + change * (1 - change))
    distance = fixed - broke - n * change
    if variance <= 0:
        return copysign(inf, distance) if distance else 0.0
    return distance / sqrt(variance)


def _lower_end(broke: float, fixed: float, n: float, z: float) -> float:
    return lower_end(lambda change: tango_score(broke, fixed, n, change) > z, (fixed - broke) / n)


def lower_end(is_too_low: Callable[[float], bool], observed: float) -> float:
    """The highest mean change that a test rejects as too low."""
    return furthest_true(is_too_low, true_at=-1.0, false_at=observed, halvings=_HALVINGS)

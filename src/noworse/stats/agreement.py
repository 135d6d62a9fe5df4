"""How far two labellers agree, beyond chance."""

from collections import Counter
from collections.abc import Sequence
from math import fsum, sqrt

from noworse.stats.intervals import critical_z, wilson


def cohen_kappa(first: Sequence[str], second: Sequence[str]) -> tuple[float, float, float] | None:
    """Kappa and its 95% interval (Fleiss, Cohen and Everitt 1969). None with one label only."""
    n = len(first)
    cells = {pair: count / n for pair, count in Counter(zip(first, second, strict=True)).items()}
    ours, theirs = (
        {label: count / n for label, count in Counter(side).items()} for side in (first, second)
    )
    by_chance = fsum(share * theirs.get(label, 0) for label, share in ours.items())
    if by_chance > 1 - 1e-12:
        return None
    agreed = sum(a == b for a, b in zip(first, second, strict=True))
    kappa = (agreed / n - by_chance) / (1 - by_chance)
    second_moment = fsum(
        share * ((a == b) - (theirs.get(a, 0) + ours.get(b, 0)) * (1 - kappa)) ** 2
        for (a, b), share in cells.items()
    )
    variance = max(second_moment - (kappa - by_chance * (1 - kappa)) ** 2, 0) / (
        n * (1 - by_chance) ** 2
    )
    half = critical_z(0.95) * sqrt(variance)
    # That interval vanishes near 100% agreement, or with a constant labeller, so Wilson's backs it.
    low, high = ((end - by_chance) / (1 - by_chance) for end in wilson(agreed, n))
    return kappa, max(min(kappa - half, low), -1.0), min(max(kappa + half, high), 1.0)

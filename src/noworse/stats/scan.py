"""Whether the most harmed of many overlapping groups is more harmed than chance would make it."""

from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import ndtri, rel_entr

_Floats = NDArray[np.float64]
_FLIPS_FOR_EACH_ALPHA, _FEWEST_FLIPS = 10, 1000
_SIGNS_AT_ONCE = 4_000_000


class Peak(NamedTuple):
    group: int
    p: float


def most_harmed(
    losses: csr_array, least: _Floats, among: NDArray[np.bool_], alpha: float
) -> Peak | None:
    """The group, `among` those wanted, that stands out at `alpha` against random signs.

    `losses` has a row for each group, and a column for each unit that is flipped as one. A group
    counts only where its net loss reaches `least`. Its score is that loss over the root of the
    summed squares: (broke - fixed) / sqrt(changed), for single cases that pass or fail.
    """
    spread = np.sqrt(losses.multiply(losses).sum(axis=1)).clip(min=1e-12)

    def scores(nets: _Floats) -> _Floats:
        return np.where(nets >= least - 1e-9, nets / spread, -np.inf).round(9)

    observed = np.where(among, scores(losses.sum(axis=1)), -np.inf)
    if observed.max(initial=-np.inf) < -ndtri(alpha):  # too little even for a single group
        return None
    losses = losses[:, np.unique(losses.indices)]
    units, random = losses.shape[1], np.random.default_rng(0)
    flips = max(ceil(_FLIPS_FOR_EACH_ALPHA / alpha), _FEWEST_FLIPS)
    step, as_high = max(min(_SIGNS_AT_ONCE // units, 100), 1), 1
    for done in range(0, flips, step):
        signs = random.integers(0, 2, (units, min(step, flips - done)), dtype=np.int8) * 2 - 1
        as_high += int((scores((losses @ signs).T).max(axis=1) >= observed.max()).sum())
        if as_high > alpha * (flips + 1):
            return None
    return Peak(int(observed.argmax()), as_high / (flips + 1))


def excess(hits: _Floats, sizes: _Floats, expected: _Floats) -> _Floats:
    """The binomial log likelihood ratio for more hits than expected; 0 where there are fewer."""
    ratio = rel_entr(hits, expected) + rel_entr(sizes - hits, sizes - expected)
    return np.where(hits > expected, ratio, 0)

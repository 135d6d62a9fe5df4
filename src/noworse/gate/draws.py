"""One check's disputed cases in their random order, and what the labels so far prove of them."""

from collections.abc import Callable, Iterable
from math import log
from typing import NamedTuple

import numpy as np

from noworse.records.cases import Floats, Mask, Rows
from noworse.records.disputes import Bounds
from noworse.stats.bisection import furthest_true
from noworse.stats.sequential import log_evidence_by_draw

_HALVINGS = 14


class Claim(NamedTuple):
    """That the changes, each times its weight, add up to more than `total`."""

    weights: Floats
    total: float
    alpha: float
    """The chance with which a false claim may be proven."""


class Draws:
    """What is drawn is a case, or all the cases of a cluster.

    Those that weigh far more than the rest are no part of the sample: each is asked for first,
    and counts against a claim until it has a label.
    """

    def __init__(self, places: Rows, possible: Bounds, claims: Iterable[Claim]) -> None:
        self._places, self._draw = np.unique(places, return_inverse=True)
        self._possible = possible
        self._is_heavy = np.zeros(len(self._places), dtype=np.bool_)
        for claim in claims:
            self._is_heavy |= _heavy(self.sizes(claim.weights), -claim.total)

    @property
    def turns(self) -> Rows:
        """For each case, its place; or -1 if it is asked for first."""
        return np.where(self._is_heavy, -1, self._places)[self._draw]

    def sampled(self, answered: Mask) -> Mask:
        """The unbroken start of the order. A label further on may have been picked by hand."""
        turns = self.turns
        waiting = turns[(turns >= 0) & ~answered]
        return (turns >= 0) & (turns < waiting.min() if len(waiting) else True)

    def proven_at(self, claim: Claim, known: Bounds, sampled: Mask) -> int | None:
        """The place of the draw that proves it, if one does."""
        proving = np.flatnonzero(self._bet(claim, known, sampled)(claim.total))
        return int(self._places[~self._is_heavy][proving[0]]) if len(proving) else None

    def highest_proven(self, claim: Claim, known: Bounds, sampled: Mask) -> float:
        """The highest total for which the claim would be proven, or is certain."""
        least = float(self._least(claim.weights, known).sum())
        if not sampled.any():
            return least
        most = float(-self._least(-claim.weights, known).sum())
        proves = self._bet(claim, known, sampled)
        return furthest_true(
            lambda total: bool(proves(total).any()),
            true_at=least,
            false_at=most,
            halvings=_HALVINGS,
        )

    def sizes(self, weights: Floats) -> Floats:
        return self._sums(abs(weights))

    def _bet(self, claim: Claim, known: Bounds, sampled: Mask) -> Callable[[float], Mask]:
        """Given a total in place of the claim's own, whether it is proven after each draw."""
        light, values = ~self._is_heavy, self._least(claim.weights, known)
        drawn, outright = values[np.unique(self._draw[sampled])], values[self._is_heavy].sum()
        floors, enough = self._least(claim.weights, self._possible)[light], -log(claim.alpha)
        return lambda total: log_evidence_by_draw(drawn, floors, total - outright) >= enough

    def _least(self, weights: Floats, bounds: Bounds) -> Floats:
        return self._sums(np.minimum(weights * bounds.low, weights * bounds.high))

    def _sums(self, values: Floats) -> Floats:
        return np.bincount(self._draw, values, len(self._places)).astype(np.float64)


def _heavy(sizes: Floats, room: float) -> Mask:
    """The largest, where labelling them outright spares more labels than it takes."""
    if room <= 0 or not len(sizes):
        return np.zeros(len(sizes), dtype=np.bool_)
    cuts, counts = np.unique(sizes.round(9), return_counts=True)
    rest, squares = counts.cumsum(), (counts * cuts**2).cumsum()
    # Roughly the sample that a harmless change needs, from its spread and from its range.
    sample = 8 * rest * squares / room**2 + 5 * rest * cuts / room
    labels = len(sizes) - rest + np.minimum(rest, sample)
    is_heavy: Mask = sizes.round(9) > cuts[np.flatnonzero(labels == labels.min())[-1]]
    return is_heavy

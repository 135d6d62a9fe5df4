"""What asking again leaves of the flips that chance makes."""

from math import comb
from typing import NamedTuple

import numpy as np
from scipy.special import beta

from noworse.records.cases import Floats

EASE = (0.42, 0.10)
"""A beta distribution of each case's chance to be right, fitted to reruns of gpt-4o."""


class Damping(NamedTuple):
    flips: float
    """The share of the flip rate that is left."""
    size: float
    """How far a case then typically moves."""


def with_repeats(answers: int) -> Damping:
    before, after, chance = _right_answers(answers)
    return _damping((after - before) / answers, chance)


def with_confirm(answers: int) -> Damping:
    before, after, chance = _right_answers(answers)
    gains, losses = after * (answers - before), before * (answers - after)
    differ_at_first = (gains + losses) / answers**2
    return _damping((gains - losses) / np.maximum(gains + losses, 1), chance * differ_at_first)


def _right_answers(answers: int) -> tuple[Floats, Floats, Floats]:
    """Each pair of counts that two equal arms can get on a case, and its chance."""
    before, after = np.indices((answers + 1, answers + 1), dtype=np.float64)
    ways = [comb(answers, right) for right in range(answers + 1)]
    right = before + after
    chance = np.outer(ways, ways) * beta(EASE[0] + right, EASE[1] + 2 * answers - right)
    return before, after, chance / chance.sum()


def _damping(changes: Floats, chance: Floats) -> Damping:
    before, after, once = _right_answers(1)
    moved = float((chance * abs(changes)).sum())
    return Damping(
        flips=moved / float(once[before != after].sum()),
        size=round(float((chance * changes**2).sum()) / moved, 2),
    )

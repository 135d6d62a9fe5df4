"""A case's change from further answers, which are asked only where the first scores differ.

Such a case was picked for its difference, so the plain mean of its answers is biased toward no
change. The mean difference over the pairs of answers that differ is not: it is the expected first
difference, given all the answers and that the first two differed.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from noworse.records.answers import ScoredArm
from noworse.records.cases import Floats, Mask
from noworse.records.metrics import Metric
from noworse.records.runs import Pair

_DIGITS = 12


class EveryScore(NamedTuple):
    """Of the cases whose first scores differ."""

    chosen: Mask
    before: Floats
    after: Floats

    @property
    def incomplete(self) -> Mask:
        lacking = self.chosen.copy()
        lacking[self.chosen] = np.isnan(self.before + self.after).any(axis=1)
        return lacking


def to_confirm(metric: Metric, first: Pair) -> Mask:
    """Nobody has graded a further answer, so a metric that people grade keeps its first."""
    return (first.broke | first.fixed) & (metric.traits.graded_by != "person")


def every_score(arm: ScoredArm, metric: str, first: Floats, chosen: Mask) -> Floats:
    """A row for each chosen case and a column for each answer, with NaN for a missing score."""
    grid = np.full((int(chosen.sum()), arm.further.answers.repeats if arm.further else 1), np.nan)
    grid[:, 0] = first[chosen]
    if arm.further:
        frame = arm.further.scores[metric].frame
        cases, repeats, values = (frame[name].to_numpy() for name in ("case", "repeat", "value"))
        kept, places = chosen[cases], np.cumsum(chosen) - 1
        grid[places[cases[kept]], repeats[kept]] = values[kept]
    return grid.round(_DIGITS)


def confirmed_change(before: Floats, after: Floats, *, in_step: bool = False) -> Floats:
    """For each row of scores. A missing one is in no pair, which leaves the mean unbiased.

    `in_step` pairs only answers of the same number, for arms that may share them.
    """
    summed, pairs = np.zeros(len(before)), np.zeros(len(before))
    for shift in range(1 if in_step else before.shape[1]):
        differences = np.nan_to_num(np.roll(after, shift, axis=1) - before)
        summed += differences.sum(axis=1)
        pairs += np.count_nonzero(differences, axis=1)
    changes: Floats = (summed / np.maximum(pairs, 1)).round(_DIGITS)
    return changes


def confirmed_pair(first: Pair, scores: EveryScore, *, in_step: bool = False) -> Pair:
    """The arms' own rates stay those of their first answers."""
    chosen, before, after = scores
    change, broke_mostly = first.change.copy(), first.broke_mostly.copy()
    change[chosen] = confirmed_change(before, after, in_step=in_step)
    # Most of the baseline's scores lie at or above the one, and most of the candidate's at or
    # below the other.
    fell = _middle(after) < -_middle(-before)
    broke_mostly[chosen] = fell & (change[chosen] < 0)
    confirmed = chosen & ~scores.incomplete
    return replace(first, change=change, broke_mostly=broke_mostly, confirmed=confirmed)


def _middle(scores: Floats) -> Floats:
    """Of each row's known scores, the lowest that more than half lie at or below."""
    known = np.count_nonzero(~np.isnan(scores), axis=1)
    middle: Floats = np.sort(scores, axis=1)[np.arange(len(scores)), known // 2]
    return middle

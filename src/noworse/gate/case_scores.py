"""From a score for each repeat to one score for each case."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from noworse.records.answers import Scores
from noworse.records.cases import Floats, Mask
from noworse.records.runs import Pair

_DIGITS = 12


@dataclass(frozen=True)
class CaseScores:
    by_repeat: Floats
    """A row for each case, sorted, with NaN for a missing score."""
    applies: Mask
    combine: str = "mean"

    @classmethod
    def gather(
        cls, scores: Scores, applies: Mask, repeats: int, combine: str = "mean"
    ) -> "CaseScores":
        frame = scores.frame.filter(order=0)
        grid = np.full((len(applies), repeats), np.nan)
        grid[frame["case"].to_numpy(), frame["repeat"].to_numpy()] = frame["value"].to_numpy()
        grid[~applies] = np.nan
        return cls(np.sort(grid, axis=1), applies, combine)

    @cached_property
    def mean(self) -> Floats:
        """The case's score: with `combine: all`, its worst. NaN unless every repeat has one."""
        combined = np.min if self.combine == "all" else np.mean
        means: Floats = combined(self.by_repeat, axis=1).round(_DIGITS)
        return means

    @property
    def missing(self) -> Mask:
        lacking: Mask = self.applies & np.isnan(self.by_repeat[:, -1])
        return lacking

    @property
    def unstable(self) -> Mask:
        differing: Mask = self.by_repeat[:, 0] < self.by_repeat[:, -1]
        return differing

    def within(self, cases: Mask) -> "CaseScores":
        """As if the metric applied to no other case."""
        kept = np.where(cases[:, None], self.by_repeat, np.nan)
        return replace(self, by_repeat=kept, applies=self.applies & cases)

    def filled(self, value: float, cases: Mask) -> "CaseScores":
        """With `value` for each missing score of these cases."""
        gaps = np.isnan(self.by_repeat) & (cases & self.applies)[:, None]
        return replace(self, by_repeat=np.sort(np.where(gaps, value, self.by_repeat), axis=1))


def pair(baseline: CaseScores, candidate: CaseScores) -> Pair:
    # More than half of the repeats lie at or below the one in the middle.
    most_repeats = candidate.by_repeat[:, candidate.by_repeat.shape[1] // 2]
    broke = most_repeats < np.median(baseline.by_repeat, axis=1)
    if candidate.combine == "all":
        broke = candidate.mean < baseline.mean
    return Pair(
        change=candidate.mean - baseline.mean,
        levels=(baseline.mean, candidate.mean),
        broke_mostly=broke,
    )

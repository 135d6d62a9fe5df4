"""A candidate's scores beside the baseline's, case by case."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from noworse.gate.case_scores import CaseScores, pair
from noworse.gate.layout import Layout
from noworse.records.answers import ScoredArm
from noworse.records.cases import Mask
from noworse.records.runs import Pair

ByMetric = Mapping[str, CaseScores]


def case_scores(layout: Layout, arm: ScoredArm) -> ByMetric:
    """A skipped case is not missing, so no metric applies to it."""
    asked = arm.sample.asked if arm.sample else np.True_
    return {
        metric: CaseScores.gather(scores, layout.applies[metric] & asked, arm.answers.repeats)
        for metric, scores in arm.scores.items()
    }


def as_counted(layout: Layout, scores: ByMetric, baseline: ByMetric | None) -> ByMetric:
    """With `missing: wrong`, what only the arm under test lacks is wrong."""
    if layout.gate.missing != "wrong":
        return scores
    return {
        metric: own.filled(0, ~baseline[metric].missing if baseline else own.applies)
        for metric, own in scores.items()
    }


def count_in_any(masks: Iterable[Mask]) -> int:
    return int(np.logical_or.reduce(list(masks)).sum())


@dataclass(frozen=True)
class Pairing:
    layout: Layout
    arm: ScoredArm
    baseline: ByMetric

    @cached_property
    def before(self) -> ByMetric:
        if self.arm.sample is None:
            return self.baseline
        return {metric: own.within(self.arm.sample.asked) for metric, own in self.baseline.items()}

    @cached_property
    def after(self) -> ByMetric:
        return case_scores(self.layout, self.arm)

    @cached_property
    def counted(self) -> ByMetric:
        return as_counted(self.layout, self.after, self.before)

    @cached_property
    def pairs(self) -> Mapping[str, Pair]:
        return {metric: pair(self.before[metric], own) for metric, own in self.counted.items()}

"""A candidate's scores beside the baseline's, case by case."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from noworse.gate.case_scores import CaseScores, pair
from noworse.gate.combining import refuse_uncombinable
from noworse.gate.comparison import Comparison, Doubt
from noworse.gate.confirmed import EveryScore, confirmed_pair, every_score, to_confirm
from noworse.gate.disputes import broken_set_up, disputed_pair, has_model_labels
from noworse.gate.doubts import rereadings, ungraded_metrics
from noworse.gate.layout import Layout
from noworse.gate.limits import meets_minimum
from noworse.gate.picks import Picks, picked_metrics
from noworse.gate.pinned import pin_pairs
from noworse.records.answers import ScoredArm
from noworse.records.cases import Mask
from noworse.records.metrics import Metric
from noworse.records.results import Confirmed
from noworse.records.runs import Pair

ByMetric = Mapping[str, CaseScores]


def case_scores(layout: Layout, arm: ScoredArm) -> ByMetric:
    """A skipped case is not missing, so no metric applies to it."""
    asked = arm.sample.asked if arm.sample else np.True_
    by_metric = {}
    for metric, scores in arm.scores.items():
        applies = layout.applies[metric] & asked
        if scores.unlabelled:  # only a case without an answer is missing, and none has a rate
            applies = applies & ~scores.unlabelled.has_answer
        by_metric[metric] = CaseScores.gather(
            scores, applies, arm.answers.repeats, layout.gate.combine
        )
    return by_metric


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


def lacking_an_order(layout: Layout, arm: ScoredArm) -> list[Mask]:
    """A budget for flips needs the answers in every order."""
    if "flip_rate" not in layout.gate.caps or layout.gate.missing == "wrong":
        return []
    asked = arm.sample.asked if arm.sample else np.True_
    return [
        asked & ~Picks.of(arm, metric, len(layout.cases)).is_whole
        for metric in picked_metrics(layout.cases)
    ]


class Pairing:
    def __init__(self, layout: Layout, baseline: ScoredArm, arm: ScoredArm) -> None:
        refuse_uncombinable(layout.gate, {one.name: one.answers.repeats for one in (baseline, arm)})
        self.layout, self.baseline, self.arm = layout, baseline, arm
        self.before, self.after = case_scores(layout, baseline), case_scores(layout, arm)
        if arm.sample:
            self.before = {name: own.within(arm.sample.asked) for name, own in self.before.items()}
        self.counted = as_counted(layout, self.after, self.before)
        self._further = {
            metric.name: self._further_scores(metric)
            for metric in (layout.cases.metrics if baseline.further and arm.further else ())
        }

    @cached_property
    def pairs(self) -> Mapping[str, Pair]:
        pairs = self._pairs(by_people=False)
        for metric, scores in self._further.items():
            if self.layout.gate.missing == "wrong":
                scores = scores._replace(after=np.nan_to_num(scores.after))
            # A router that falls back may give the baseline's very answers.
            in_step = self.arm.sent_on is not None
            pairs[metric] = confirmed_pair(pairs[metric], scores, in_step=in_step)
        return pairs

    @property
    def confirmed(self) -> Confirmed | None:
        if not self._further:
            return None
        pairs = self.pairs.values()
        steady = count_in_any(own.steady for own in pairs)
        return Confirmed(
            answers=self.layout.gate.confirm,
            cases=count_in_any(own.confirmed for own in pairs if own.confirmed is not None),
            steady=steady,
            flaky=count_in_any(own.steady | own.flaky for own in pairs) - steady,
        )

    def comparison(self, level: float, *, is_over_budget: bool = False) -> Comparison:
        layout, arm = self.layout, self.arm
        if arm.unchanged:
            return Comparison(name=arm.name, pairs={})
        before = [own.missing for own in self.before.values()]
        after = [own.missing for own in self.after.values()]
        unconfirmed = [own.incomplete for own in self._further.values()]
        missing = count_in_any([*before, *after, *unconfirmed, *lacking_an_order(layout, arm)])
        only_after = (ours & ~theirs for ours, theirs in zip(after, before, strict=True))
        excused, minimums = layout.gate.missing == "wrong", self._minimums(level)
        doubts = []
        for doubted in rereadings(layout, self.baseline, arm):
            # On first answers: the cases that were asked again were picked by the usual reading.
            reread = Pairing(layout, doubted.baseline, replace(doubted.candidate, further=None))
            then = reread._minimums(level)
            missed = {m for m in then if then[m] is False and minimums[m] is not False}
            doubts.append(Doubt(doubted.hold, reread.pairs, missed))
        return Comparison(
            name=arm.name,
            pairs=self.pairs,
            sample=arm.sample,
            missing=missing,
            counted_wrong=count_in_any(only_after) if excused else 0,
            left_out=count_in_any(before) if excused else missing,
            minimums=minimums,
            is_over_budget=is_over_budget,
            doubts=tuple(doubts),
            ungraded=ungraded_metrics(layout, self.baseline, arm),
            by_people=self._pairs(by_people=True)
            if has_model_labels(arm) and not layout.gate.trust_labeller
            else None,
            broken_set_up={m: broken_set_up(m, self.baseline) for m in layout.cases.unlabelled},
            with_pin=pin_pairs(layout.pin, self.before, self.counted) if layout.pin else None,
        )

    def _pairs(self, *, by_people: bool) -> dict[str, Pair]:
        return {
            metric: self._disputed(metric, by_people=by_people)
            if metric in self.layout.cases.unlabelled
            else pair(self.before[metric], own)
            for metric, own in self.counted.items()
        }

    def _disputed(self, metric: str, *, by_people: bool) -> Pair:
        own = disputed_pair(self.layout, metric, self.baseline, self.arm, by_people=by_people)
        gatherings = (self.layout.gatherings or {}).get((self.arm.name, metric), ())
        return replace(own, gatherings=gatherings)

    def _further_scores(self, metric: Metric) -> EveryScore:
        before, after = self.before[metric.name], self.counted[metric.name]
        chosen = to_confirm(metric, pair(before, after))
        return EveryScore(
            chosen,
            every_score(self.baseline, metric.name, before.mean, chosen),
            every_score(self.arm, metric.name, after.mean, chosen),
        )

    def _minimums(self, level: float) -> dict[str, bool | None]:
        return {
            name: meets_minimum(self.layout, name, self.counted[name], self.arm.sample, level)[0]
            for name in self.layout.minimums
        }

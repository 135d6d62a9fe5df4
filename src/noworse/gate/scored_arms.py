"""The gate on arms that have scores: each arm's own figures, and each candidate's verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from noworse.errors import InputError
from noworse.gate.acting import acting
from noworse.gate.doubts import (
    LIST_GOLD_ADVICE,
    has_values_out_of_range,
    ungraded_metrics,
    with_lists_as_all,
)
from noworse.gate.figures import metric_figures, pooled_change
from noworse.gate.groups.finding import Finder, with_gatherings
from noworse.gate.labelling import labelling_of, queue_of
from noworse.gate.layout import Layout
from noworse.gate.limits import is_newly_over_budget, overruns, shortfalls
from noworse.gate.order_effects import order_effects
from noworse.gate.pairing import (
    ByMetric,
    Pairing,
    as_counted,
    case_scores,
    count_in_any,
    lacking_an_order,
)
from noworse.gate.preferences import preferred
from noworse.gate.status import level_for
from noworse.gate.usage import usage_of
from noworse.gate.verdict import decide, verdict_of
from noworse.records.answers import ScoredArm
from noworse.records.arm_figures import ArmFigures, Usage
from noworse.records.disputes import Queue
from noworse.records.notices import Notice
from noworse.records.results import VERDICTS, Candidate, Verdict
from noworse.records.runs import Pair


@dataclass(frozen=True, kw_only=True)
class Gated:
    """What the gate makes of a run, before the judge and the ledger have their say."""

    layout: Layout
    arms: tuple[ScoredArm, ...]
    """The baseline first."""
    figures: tuple[ArmFigures, ...]
    candidates: tuple[Candidate, ...]
    pairs: Mapping[str, Mapping[str, Pair]]
    """By candidate, then by metric. Unchanged candidates have none."""
    pin_pairs: Mapping[str, Mapping[str, Pair]]
    queue: Queue | None = None
    """What people could still label."""
    searched: tuple[Notice, ...] = ()
    """What the search for unnamed groups covered."""

    @property
    def verdict(self) -> Verdict:
        if self.candidates:
            return min((candidate.verdict for candidate in self.candidates), key=VERDICTS.index)
        return _verdict_alone(self.layout, self.arms[0], self.figures[0], level_for(1))


def gate_arms(layout: Layout, arms: Sequence[ScoredArm], level: float | None = None) -> Gated:
    """`arms` are the baseline, then the candidates."""
    baseline, *others = arms
    others = [
        replace(arm, unchanged=arm.unchanged and not is_newly_over_budget(layout, baseline, arm))
        for arm in others
    ]
    arms = [baseline, *others]
    level = level or level_for(sum(not arm.unchanged for arm in others))
    if ungraded_metrics(layout, *arms) or has_values_out_of_range(layout, *arms):
        layout = layout.excusing_nothing()
    layout = with_gatherings(layout, arms)
    before = case_scores(layout, baseline)
    counted = before if others else as_counted(layout, before, None)
    usual = _arm_figures(
        layout, baseline, before, counted, level, role="baseline" if others else "alone"
    )
    figures, candidates, pairs, pin_pairs = [usual], [], {}, {}
    waiting: list[Mapping[str, Pair]] = []
    queue: Queue | None = None
    finder = Finder(layout)
    for arm in others:
        pairing = Pairing(layout, baseline, arm)
        own = _arm_figures(layout, arm, pairing.after, pairing.counted, level, role="candidate")
        is_over_budget = any(one.kind == "budget" for one in own.shortfalls)
        comparison = pairing.comparison(level, is_over_budget=is_over_budget)
        candidate = decide(layout, comparison, level)
        if comparison.with_pin:
            pin_pairs[arm.name] = comparison.with_pin
        if not arm.unchanged:
            pairs[arm.name] = pairing.pairs
            candidate = _with_figures(candidate, pairing, own.usage, usual.usage)
            candidate = finder.with_found(candidate, pairing.pairs)
        if layout.cases.unlabelled and not arm.unchanged:
            own_pairs = (
                [] if candidate.verdict == "block" else [comparison.by_people or pairing.pairs]
            )
            own_queue = queue_of(layout, own_pairs, level)
            candidate = replace(candidate, labelling=labelling_of(layout, pairing.pairs, own_queue))
            if own_pairs:
                waiting, queue = waiting + own_pairs, own_queue
        figures.append(own)
        candidates.append(candidate)
    return Gated(
        layout=layout,
        arms=tuple(arms),
        figures=tuple(figures),
        candidates=tuple(candidates),
        pairs=pairs,
        pin_pairs=pin_pairs,
        queue=queue_of(layout, waiting, level) if len(waiting) > 1 else queue,
        searched=tuple(finder.notices),
    )


def _arm_figures(
    layout: Layout,
    arm: ScoredArm,
    scores: ByMetric,
    counted: ByMetric,
    level: float,
    *,
    role: Literal["baseline", "candidate", "alone"],
) -> ArmFigures:
    sample = arm.sample
    typical = sample.fair_mask(np.ones_like(sample.asked)) if sample else None
    usage = usage_of(arm.answers, typical, arm.further.answers if arm.further else None)
    fair = {
        metric: own.within(sample.fair_mask(layout.applies[metric])) if sample else own
        for metric, own in counted.items()
    }
    is_judged = role != "baseline" and not arm.unchanged
    orders = order_effects(layout, arm)
    return ArmFigures(
        name=arm.name,
        missing=count_in_any(
            [
                *(own.missing for own in scores.values()),
                *(lacking_an_order(layout, arm) if is_judged else ()),
            ]
        ),
        metrics=tuple(
            metric_figures(
                layout,
                metric,
                arm.scores[metric.name],
                fair[metric.name],
                with_slices=role == "alone",
            )
            for metric in layout.cases.metrics
        ),
        shortfalls=shortfalls(layout, counted, sample, level)
        + overruns(layout, arm, usage, orders, must_know=is_judged),
        usage=usage,
        tool_tokens=arm.tool_tokens,
        orders=orders,
        acting=acting(layout, arm),
        sent_on=arm.sent_on,
    )


def _with_figures(candidate: Candidate, pairing: Pairing, usage: Usage, usual: Usage) -> Candidate:
    layout, arm = pairing.layout, pairing.arm
    return replace(
        candidate,
        pooled=tuple(
            pooled_change(layout, m, pairing.pairs[m.name], arm.scores[m.name], arm.sample)
            for m in layout.cases.metrics
        ),
        confirmed=pairing.confirmed,
        preferences=tuple(
            preferred(metric, own.disputes, own.disputes.preferences)
            for metric, own in pairing.pairs.items()
            if own.disputes and own.disputes.preferences
        ),
        cost_ratio=_ratio(usage.cost_per_1k, usual.cost_per_1k),
        latency_ratio=_ratio(usage.latency_p50_ms, usual.latency_p50_ms),
    )


def _ratio(ours: float | None, theirs: float | None) -> float | None:
    return round(ours / theirs, 4) if ours is not None and theirs else None


def _verdict_alone(layout: Layout, arm: ScoredArm, figures: ArmFigures, level: float) -> Verdict:
    is_unmeasured = bool(layout.gate.caps) and not figures.usage.answers
    lacking = bool(figures.missing) and (layout.gate.missing != "wrong" or is_unmeasured)
    verdict = verdict_of((), blocked=bool(figures.shortfalls), lacking=lacking)
    if verdict == "ship" and any(own.other_reading for own in arm.scores.values()):
        as_all = as_counted(layout, case_scores(layout, with_lists_as_all(arm)), None)
        if shortfalls(layout, as_all, arm.sample, level):
            raise InputError(
                f"{arm.name} meets its minimum only on the milder reading of a list in the gold. "
                + LIST_GOLD_ADVICE
            )
    has_limits = layout.minimums or layout.gate.caps
    return "measured" if verdict == "ship" and not has_limits else verdict

"""From every arm's scores to the verdict and its exit code."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from noworse.errors import InputError
from noworse.gate.acting import acting
from noworse.gate.checks import run_checks
from noworse.gate.doubts import LIST_GOLD_ADVICE, doubts, ungraded_metrics, with_lists_as_all
from noworse.gate.figures import metric_figures, pooled_change
from noworse.gate.layout import Layout
from noworse.gate.limits import overruns, shortfalls
from noworse.gate.order_effects import order_effects
from noworse.gate.pairing import ByMetric, Pairing, as_counted, case_scores, count_in_any
from noworse.gate.picks import Picks, picked_metrics
from noworse.gate.status import level_for
from noworse.gate.stopping import next_cases
from noworse.gate.usage import usage_of
from noworse.records.answers import ScoredArm
from noworse.records.cases import Mask
from noworse.records.results import (
    STATUSES,
    VERDICTS,
    ArmFigures,
    Candidate,
    Check,
    Findings,
    Hold,
    Status,
    Usage,
    Verdict,
    awaits_answers,
)
from noworse.records.runs import Run

EXIT_CODES: dict[Verdict, int] = {
    "block": 1,
    "incomplete": 4,
    "inconclusive": 3,
    "measured": 0,
    "ship": 0,
}


def decide(layout: Layout, arms: Sequence[ScoredArm], level: float | None = None) -> Run:
    """`arms` are the baseline, then the candidates."""
    baseline, *others = arms
    level = level or level_for(sum(not arm.unchanged for arm in others))
    if ungraded_metrics(layout, *arms):
        layout = layout.excusing_nothing()
    before = case_scores(layout, baseline)
    pairings = [Pairing(layout, arm, before) for arm in others]
    counted = before if others else as_counted(layout, before, None)
    figures = [
        _arm_figures(
            layout, baseline, before, counted, level, role="baseline" if others else "alone"
        ),
        *(
            _arm_figures(layout, p.arm, p.after, p.counted, level, role="candidate")
            for p in pairings
        ),
    ]
    candidates = tuple(
        _unchanged(pairing.arm, level)
        if pairing.arm.unchanged
        else _candidate(pairing, baseline, own, figures[0].usage, level)
        for pairing, own in zip(pairings, figures[1:], strict=True)
    )
    if candidates:
        verdict = min((candidate.verdict for candidate in candidates), key=VERDICTS.index)
    else:
        verdict = _verdict_alone(layout, baseline, figures[0], level)
    findings = Findings(
        verdict=verdict,
        exit_code=_exit_code(verdict, candidates, allow_thin=layout.gate.allow_thin),
        baseline=baseline.name,
        cases=len(layout.cases),
        candidates=candidates,
        arms=tuple(figures),
        gate=layout.gate.stored(),
        cheapest=_cheapest(candidates, figures[1:]),
    )
    pairs = {pairing.arm.name: pairing.pairs for pairing in pairings if not pairing.arm.unchanged}
    return Run(
        findings=findings, cases=layout.cases, slices=layout.slices, arms=tuple(arms), pairs=pairs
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
    usage = usage_of(arm.answers, sample.fair_mask(np.ones_like(sample.asked)) if sample else None)
    fair = {
        metric: own.within(sample.fair_mask(layout.applies[metric])) if sample else own
        for metric, own in counted.items()
    }
    is_judged = role != "baseline" and not arm.unchanged
    orders = order_effects(layout, arm)
    return ArmFigures(
        name=arm.name,
        missing=count_in_any(
            [*(own.missing for own in scores.values()), *_unordered(layout, arm, is_judged)]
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


def _candidate(
    pairing: Pairing, baseline: ScoredArm, figures: ArmFigures, usual: Usage, level: float
) -> Candidate:
    layout, arm, pairs = pairing.layout, pairing.arm, pairing.pairs
    before, after, sample = pairing.before, pairing.after, arm.sample
    checks = _checks(pairing, baseline, level)
    lacking = (side[metric].missing for side in (before, after) for metric in pairs)
    missing = count_in_any([*lacking, *_unordered(layout, arm, is_judged=True)])
    excused = layout.gate.missing == "wrong"
    only_after = count_in_any(after[metric].missing & ~before[metric].missing for metric in pairs)
    # Only a run that was stopped from outside leaves a candidate in this state.
    unfinished = sample is not None and bool(
        next_cases(layout, pairs, pairing.counted, sample, level=level, batch=1).any()
    )
    return Candidate(
        name=arm.name,
        verdict=verdict_of(
            checks,
            blocked=bool(figures.shortfalls),
            lacking=unfinished or awaits_answers(checks) or (bool(missing) and not excused),
        ),
        unchanged=False,
        missing=missing,
        counted_wrong=only_after if excused else 0,
        left_out=count_in_any(own.missing for own in before.values()) if excused else missing,
        broken_cases=count_in_any(paired.broke for paired in pairs.values()),
        level=level,
        checks=checks,
        pooled=tuple(
            pooled_change(layout, metric, pairs[metric.name], arm.scores[metric.name], sample)
            for metric in layout.cases.metrics
        ),
        skipped=int((~sample.asked).sum()) if sample else 0,
        cost_ratio=_ratio(figures.usage.cost_per_1k, usual.cost_per_1k),
        latency_ratio=_ratio(figures.usage.latency_p50_ms, usual.latency_p50_ms),
    )


def _checks(pairing: Pairing, baseline: ScoredArm, level: float) -> tuple[Check, ...]:
    layout, arm = pairing.layout, pairing.arm
    checks = run_checks(layout, pairing.pairs, level, arm.sample)
    missed_anyway = {one.name for one in shortfalls(layout, pairing.counted, arm.sample, level)}
    for doubt in doubts(layout, baseline, arm):
        other = Pairing(layout, doubt.candidate, case_scores(layout, doubt.baseline))
        missed = {one.name for one in shortfalls(layout, other.counted, arm.sample, level)}
        reread = run_checks(layout, other.pairs, level, arm.sample)
        checks = tuple(
            _held(check, _in_doubt(then, missed - missed_anyway), doubt.hold)
            for check, then in zip(checks, reread, strict=True)
        )
    ungraded = ungraded_metrics(layout, baseline, arm)
    return tuple(_awaiting_grades(c) if c.metric in ungraded else c for c in checks)


def _in_doubt(reread: Check, missed_minimums: set[str]) -> Status:
    if reread.held_by == "nothing_right":  # a reading that fails both arms whole is not theirs
        return "safe"
    return "worse" if reread.metric in missed_minimums and not reread.slice else reread.status


def _held(check: Check, in_doubt: Status, hold: Hold) -> Check:
    """A doubt holds a check back, and never blocks."""
    status = max(in_doubt, "suspect", key=STATUSES.index)
    if STATUSES.index(status) >= STATUSES.index(check.status):
        return check
    # A watched slice fails only when it is worse, so that is the doubt that must hold it.
    watch = check.watch and in_doubt != "worse"
    hold = "baseline_missing" if check.held_by == "baseline_missing" else hold
    return replace(
        check, status=status, held_by=hold, watch=watch, cases_needed=None, improved=False
    )


def _awaiting_grades(check: Check) -> Check:
    if check.must_pass:
        return check
    status: Status = "suspect" if check.status in ("worse", "suspect") else "thin"
    return replace(check, status=status, held_by="ungraded", cases_needed=None, improved=False)


def _unordered(layout: Layout, arm: ScoredArm, is_judged: bool) -> list[Mask]:
    """A budget for flips needs the answers in every order."""
    if not is_judged or "flip_rate" not in layout.gate.caps or layout.gate.missing == "wrong":
        return []
    asked = arm.sample.asked if arm.sample else np.True_
    return [
        asked & ~Picks.of(arm, metric, len(layout.cases)).is_whole
        for metric in picked_metrics(layout.cases)
    ]


def _ratio(ours: float | None, theirs: float | None) -> float | None:
    return round(ours / theirs, 4) if ours is not None and theirs else None


def _cheapest(candidates: Sequence[Candidate], figures: Sequence[ArmFigures]) -> str | None:
    """None unless the cost of each that ships is known, and some arm costs anything."""
    shipping = [
        own
        for own, c in zip(figures, candidates, strict=True)
        if c.verdict == "ship" and not c.unchanged
    ]
    costs = {
        own.name: own.usage.cost_per_1k for own in shipping if own.usage.cost_per_1k is not None
    }
    if (
        len(candidates) < 2
        or len(costs) < len(shipping)
        or not any(f.usage.cost_per_1k for f in figures)
    ):
        return None
    return min(costs, key=costs.__getitem__, default=None)


def _unchanged(arm: ScoredArm, level: float) -> Candidate:
    return Candidate(
        name=arm.name,
        verdict="ship",
        unchanged=True,
        missing=0,
        counted_wrong=0,
        left_out=0,
        broken_cases=0,
        level=level,
        checks=(),
        pooled=(),
    )


def verdict_of(checks: Sequence[Check], *, blocked: bool, lacking: bool) -> Verdict:
    if blocked or any(check.status == "worse" for check in checks):
        return "block"
    if lacking:
        return "incomplete"
    return "inconclusive" if any(check.is_open for check in checks) else "ship"


def _verdict_alone(layout: Layout, arm: ScoredArm, figures: ArmFigures, level: float) -> Verdict:
    is_unmeasured = bool(layout.gate.caps) and not figures.usage.answers
    lacking = bool(figures.missing) and (layout.gate.missing != "wrong" or is_unmeasured)
    verdict = verdict_of((), blocked=bool(figures.shortfalls), lacking=lacking)
    if verdict == "ship" and any(own.other_reading for own in arm.scores.values()):
        as_all = as_counted(layout, case_scores(layout, with_lists_as_all(arm)), None)
        if shortfalls(layout, as_all, arm.sample, level):
            raise InputError(
                f"{arm.name} meets its minimum only if a list of calls in the gold means any one "
                f"of them. {LIST_GOLD_ADVICE}"
            )
    has_limits = layout.minimums or layout.gate.caps
    return "measured" if verdict == "ship" and not has_limits else verdict


def _exit_code(verdict: Verdict, candidates: Sequence[Candidate], *, allow_thin: bool) -> int:
    open_checks = [check for candidate in candidates for check in candidate.checks if check.is_open]
    if verdict == "inconclusive" and allow_thin and all(c.status == "thin" for c in open_checks):
        return 0
    return EXIT_CODES[verdict]


def exit_code_without_accepted(candidates: Sequence[Candidate], *, allow_thin: bool) -> int:
    standing = [candidate for candidate in candidates if not candidate.accepted]
    if not standing:
        return 0
    verdict = min((candidate.verdict for candidate in standing), key=VERDICTS.index)
    return _exit_code(verdict, standing, allow_thin=allow_thin)

"""From every arm's scores to the verdict and its exit code."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from noworse.gate.case_scores import CaseScores, pair
from noworse.gate.checks import run_checks
from noworse.gate.figures import metric_figures, pooled_change
from noworse.gate.layout import Layout
from noworse.gate.limits import overruns, shortfalls
from noworse.gate.status import ALPHA
from noworse.gate.usage import usage_of
from noworse.records.answers import ScoredArm
from noworse.records.cases import Mask
from noworse.records.results import VERDICTS, ArmFigures, Candidate, Check, Findings, Verdict
from noworse.records.runs import Pair, Run

EXIT_CODES: dict[Verdict, int] = {
    "block": 1,
    "incomplete": 4,
    "inconclusive": 3,
    "measured": 0,
    "ship": 0,
}

_ByMetric = Mapping[str, CaseScores]


def decide(layout: Layout, arms: Sequence[ScoredArm]) -> Run:
    """`arms` are the baseline, then the candidates."""
    baseline, *others = arms
    scores = {arm.name: _case_scores(layout, arm) for arm in arms}
    before = scores[baseline.name]
    counted = {arm.name: _as_counted(layout, scores[arm.name], before) for arm in others}
    counted[baseline.name] = before if others else _as_counted(layout, before, None)
    figures = {
        arm.name: _arm_figures(
            layout,
            arm,
            scores[arm.name],
            counted[arm.name],
            alone=not others,
            judged=not arm.unchanged and (arm is not baseline or not others),
        )
        for arm in arms
    }

    changed = [arm for arm in others if not arm.unchanged]
    level = 1 - ALPHA / max(len(changed), 1)
    pairs = {
        arm.name: {
            metric: pair(before[metric], after) for metric, after in counted[arm.name].items()
        }
        for arm in changed
    }
    candidates = tuple(
        _unchanged(arm, level)
        if arm.unchanged
        else _candidate(
            layout, arm, figures[arm.name], before, scores[arm.name], pairs[arm.name], level
        )
        for arm in others
    )
    if candidates:
        verdict = min((candidate.verdict for candidate in candidates), key=VERDICTS.index)
    else:
        verdict = _verdict_alone(layout, figures[baseline.name])
    findings = Findings(
        verdict=verdict,
        exit_code=_exit_code(verdict, candidates, allow_thin=layout.gate.allow_thin),
        baseline=baseline.name,
        cases=len(layout.cases),
        candidates=candidates,
        arms=tuple(figures.values()),
        gate=layout.gate.stored(),
    )
    return Run(
        findings=findings, cases=layout.cases, slices=layout.slices, arms=tuple(arms), pairs=pairs
    )


def _case_scores(layout: Layout, arm: ScoredArm) -> _ByMetric:
    return {
        metric: CaseScores.gather(scores, layout.applies[metric], arm.answers.repeats)
        for metric, scores in arm.scores.items()
    }


def _as_counted(layout: Layout, scores: _ByMetric, baseline: _ByMetric | None) -> _ByMetric:
    """With `missing: wrong`, what only the arm under test lacks is wrong."""
    if layout.gate.missing != "wrong":
        return scores
    return {
        metric: own.filled(0, ~baseline[metric].missing if baseline else own.applies)
        for metric, own in scores.items()
    }


def _any_of(masks: Iterable[Mask]) -> int:
    return int(np.logical_or.reduce(list(masks)).sum())


def _arm_figures(
    layout: Layout,
    arm: ScoredArm,
    scores: _ByMetric,
    counted: _ByMetric,
    *,
    alone: bool,
    judged: bool,
) -> ArmFigures:
    usage = usage_of(arm.answers)
    return ArmFigures(
        name=arm.name,
        missing=_any_of(own.missing for own in scores.values()),
        metrics=tuple(
            metric_figures(
                layout, metric, arm.scores[metric.name], counted[metric.name], with_slices=alone
            )
            for metric in layout.cases.metrics
        ),
        shortfalls=shortfalls(layout, counted)
        + overruns(layout, arm.name, usage, must_know=judged),
        usage=usage,
    )


def _candidate(
    layout: Layout,
    arm: ScoredArm,
    figures: ArmFigures,
    before: _ByMetric,
    after: _ByMetric,
    pairs: Mapping[str, Pair],
    level: float,
) -> Candidate:
    checks = run_checks(layout, pairs, level)
    missing = _any_of(side[metric].missing for side in (before, after) for metric in pairs)
    excused = layout.gate.missing == "wrong"
    only_after = _any_of(after[metric].missing & ~before[metric].missing for metric in pairs)
    return Candidate(
        name=arm.name,
        verdict=verdict_of(
            checks, blocked=bool(figures.shortfalls), lacking=bool(missing) and not excused
        ),
        unchanged=False,
        missing=missing,
        counted_wrong=only_after if excused else 0,
        left_out=_any_of(own.missing for own in before.values()) if excused else missing,
        broken_cases=_any_of(paired.broke for paired in pairs.values()),
        level=level,
        checks=checks,
        pooled=tuple(
            pooled_change(layout, metric, pairs[metric.name], arm.scores[metric.name])
            for metric in layout.cases.metrics
        ),
    )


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


def _verdict_alone(layout: Layout, figures: ArmFigures) -> Verdict:
    lacking = bool(figures.missing) and layout.gate.missing != "wrong"
    verdict = verdict_of((), blocked=bool(figures.shortfalls), lacking=lacking)
    has_limits = layout.minimums or layout.gate.caps
    return "measured" if verdict == "ship" and not has_limits else verdict


def _exit_code(verdict: Verdict, candidates: Sequence[Candidate], *, allow_thin: bool) -> int:
    open_checks = [check for candidate in candidates for check in candidate.checks if check.is_open]
    if verdict == "inconclusive" and allow_thin and all(c.status == "thin" for c in open_checks):
        return 0
    return EXIT_CODES[verdict]

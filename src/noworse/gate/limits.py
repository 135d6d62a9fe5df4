"""The limits that an arm must meet on its own, whatever the baseline does."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from noworse.errors import InputError
from noworse.gate.case_scores import CaseScores
from noworse.gate.early import EarlyRule
from noworse.gate.layout import Layout
from noworse.gate.tally import total
from noworse.gate.usage import usage_of
from noworse.records.answers import TIMED_OUT, Answers, ScoredArm
from noworse.records.arm_figures import Shortfall, Usage
from noworse.records.samples import Sample
from noworse.records.trust import OrderEffects
from noworse.records.wording import quoted

_SLOWEST_SHARE = 0.05
_HOW_TO_MEASURE = {
    "tool_tokens": "Give the arm `tools`.",
    "flip_rate": "Set `orders: 3`, or give a file with answers in several orders.",
    "cost_per_1k": (
        "Give the arm a `price`; a program or a file of answers may give each `cost`. "
        "To price a file by tokens, give its `input_tokens` and `output_tokens`."
    ),
    "latency_p95_ms": "Use a hosted model or a program, or a file with a `latency_ms` column.",
}
_MEASURED_FROM = {
    "cost_per_1k": ("cost", "input_tokens", "output_tokens"),
    "latency_p95_ms": ("latency_ms",),
}


def meets_minimum(
    layout: Layout, metric: str, scores: CaseScores, sample: Sample | None, level: float
) -> tuple[bool | None, float]:
    """With the observed rate. None if cases were skipped, and those asked do not settle it."""
    minimum, applies = layout.minimums[metric], layout.applies[metric]
    seen = sample.fair_mask(applies) if sample else applies
    # A missing case might be right, unless no later run is going to ask for it.
    counted = seen & ~scores.missing if layout.gate.missing == "wrong" else seen
    best_case = scores.filled(1, counted).mean[counted]
    rate = round(total(best_case) / len(best_case), 9) if len(best_case) else 1.0
    if (seen == applies).all():
        return rate >= minimum, rate
    if layout.clusters is not None:  # the early rule takes cases to be independent
        return None, rate
    early = EarlyRule(layout.rule(layout.slices[0], level), layout.tests)
    return early.meets(best_case, minimum), rate


def shortfalls(
    layout: Layout, scores: Mapping[str, CaseScores], sample: Sample | None, level: float
) -> tuple[Shortfall, ...]:
    found = []
    for metric, minimum in layout.minimums.items():
        is_met, rate = meets_minimum(layout, metric, scores[metric], sample, level)
        if is_met is False:
            found.append(Shortfall(kind="minimum", name=metric, limit=minimum, observed=rate))
    return tuple(found)


def overruns(
    layout: Layout, arm: ScoredArm, usage: Usage, orders: Sequence[OrderEffects], *, must_know: bool
) -> tuple[Shortfall, ...]:
    """A budget that cannot be measured must not pass for one that is kept."""
    figures = {
        **asdict(usage),
        "tool_tokens": sum(arm.tool_tokens.values()) if arm.tool_tokens else None,
        "flip_rate": max((_flip_rate(layout, own) for own in orders), default=None),
    }
    found = []
    for name, cap in layout.gate.caps.items():
        observed = figures[name]
        if arm.sample and name != "tool_tokens":
            continue
        if observed is None and must_know and usage.answers:
            gaps = filter(None, map(arm.answers.gaps.get, _MEASURED_FROM.get(name, ())))
            raise unmeasurable(name, arm.name, next(gaps, None))
        if observed is not None and observed > cap:
            found.append(Shortfall(kind="budget", name=name, limit=cap, observed=observed))
        elif name == "latency_p95_ms" and must_know and layout.gate.missing == "wrong":
            _refuse_short_timeout(arm.name, arm.answers.in_given_order(), cap)
    return tuple(found)


def _refuse_short_timeout(arm: str, answers: Answers, cap: float) -> None:
    """A call that was given up within the budget might have ended on either side of it."""
    given_up = answers.column("error").cast(str).str.starts_with(TIMED_OUT).fill_null(value=False)
    waits = answers.column("latency_ms")
    slow = given_up | (waits > cap).fill_null(value=False)
    if given_up.any() and slow.sum() > _SLOWEST_SHARE * waits.count():
        advice = "Calls ran into a `timeout` that is within the budget. Make it longer."
        raise unmeasurable("latency_p95_ms", arm, advice)


def is_newly_over_budget(layout: Layout, baseline: ScoredArm, arm: ScoredArm) -> bool:
    """The baseline's very requests may have another `price`."""
    if not layout.gate.caps:
        return False
    usual, usage = usage_of(baseline.answers), usage_of(arm.answers)
    if "cost_per_1k" in layout.gate.caps and usual.cost is not None and usage.cost is None:
        raise unmeasurable("cost_per_1k", arm.name)
    before = {over.name for over in overruns(layout, baseline, usual, (), must_know=False)}
    after = {over.name for over in overruns(layout, arm, usage, (), must_know=False)}
    return bool(after - before)


def _flip_rate(layout: Layout, effects: OrderEffects) -> float:
    """A case that lacks an order might not flip, unless no later run is going to ask for it."""
    flips, n = (effects.rates[0].flips, effects.rates[0].n) if effects.rates else (0, 0)
    if layout.gate.missing == "wrong":
        flips += effects.missing
    return round(flips / max(n + effects.missing, 1), 9)


def unmeasurable(budget: str, arm: str, cause: str | None = None) -> InputError:
    return InputError(
        f"There is a budget for {budget}, which is unknown for arm {quoted(arm)}. "
        f"{cause or _HOW_TO_MEASURE[budget]}"
    )

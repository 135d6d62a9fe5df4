"""The tables that set what an arm costs beside how it does."""

from collections.abc import Sequence

from noworse.records.arm_figures import ArmFigures
from noworse.records.results import Candidate, Check, Findings
from noworse.records.wording import money, shortened
from noworse.reports.numbers import ABSENT, in_unit, milliseconds, percent, points, whole
from noworse.reports.screen import Screen
from noworse.reports.sentences import check_name

_COST = "cost per 1k"


def usage_table(screen: Screen, findings: Findings) -> None:
    usages = {arm.name: arm.usage for arm in findings.arms if arm.usage.answers}
    if not any(u.cost or u.input_tokens or u.latency_p50_ms is not None for u in usages.values()):
        return
    screen.gap()
    screen.columns(
        "a request",
        list(usages),
        {
            "tokens in": [whole(u.mean_input_tokens) for u in usages.values()],
            "out": [whole(u.mean_output_tokens) for u in usages.values()],
            _COST: [
                _price(u.cost_per_1k, "unknown" if u.input_tokens else ABSENT)
                for u in usages.values()
            ],
            "latency p50": [milliseconds(u.latency_p50_ms) for u in usages.values()],
            "p95": [milliseconds(u.latency_p95_ms) for u in usages.values()],
        },
    )


def choices_table(screen: Screen, findings: Findings) -> None:
    """Cheapest first."""
    costs = {arm.name: arm.usage.cost_per_1k for arm in findings.arms}
    about = "~" * any(candidate.skipped for candidate in findings.candidates)
    candidates = {c.name: c for c in findings.candidates}
    verdicts = {name: "unchanged" if c.unchanged else c.verdict for name, c in candidates.items()}
    names = sorted(
        [findings.baseline, *candidates], key=lambda name: (costs[name] is None, costs[name])
    )
    worst = [worst_check(candidates[name].checks) if name in candidates else None for name in names]
    screen.gap()
    screen.columns(
        "arm",
        names,
        {
            _COST: [
                _price(costs[name], "unknown", about) if any(costs.values()) else ABSENT
                for name in names
            ],
            "score": [_only_score(findings.arm(name)) for name in names],
            **_worst_columns(findings, worst),
            "verdict": [verdicts.get(name, "(baseline)") for name in names],
        },
    )


def parents_table(screen: Screen, findings: Findings, router: Candidate) -> None:
    if not router.parents:
        return
    own = findings.arm(router.name).usage.cost_per_1k
    overall = [[check for check in parent.checks if not check.slice] for parent in router.parents]
    screen.gap()
    screen.columns(
        f"{router.name} against",
        [parent.name for parent in router.parents],
        {
            **{
                shortened(checks[0].metric, 14) if len(overall[0]) > 1 else "change": [
                    points(c.change) for c in checks
                ]
                for checks in zip(*overall, strict=True)
            },
            _COST: [
                ABSENT
                if own is None or p.cost_per_1k is None
                else f"{money(p.cost_per_1k)} → {money(own)}"
                for p in router.parents
            ],
            "would be": [parent.verdict for parent in router.parents],
        },
    )
    if (share := findings.arm(router.name).sent_on) is not None:
        screen.paragraph(
            f"{percent(share)} of cases fall below its confidence, and pay for both arms."
        )


def worst_check(checks: Sequence[Check]) -> Check | None:
    """Among checks that show no harm, the one that fell most."""
    scored = [check for check in checks if check.n]
    harmed = [check for check in scored if check.status in ("worse", "suspect")]
    if harmed:
        return min(harmed, key=lambda check: check.severity)
    return min(scored, key=lambda check: check.change or 0, default=None)


def _worst_columns(findings: Findings, worst: Sequence[Check | None]) -> dict[str, list[str]]:
    return {
        "worst slice": [
            shortened(check_name(findings, check), 36) if check else ABSENT for check in worst
        ],
        "change": [points(check.change if check else None) for check in worst],
    }


def _only_score(arm: ArmFigures) -> str:
    figures, *others = arm.metrics
    return ABSENT if others else in_unit(figures.rate, figures.scale)


def _price(cost: float | None, unknown: str, about: str = "") -> str:
    return unknown if cost is None else about + money(cost)

"""The screen's sections on option order and on confidence."""

from collections.abc import Sequence

from noworse.records.arm_figures import ArmFigures
from noworse.records.results import Findings
from noworse.records.trust import Acting, Handled, OrderEffects
from noworse.records.wording import amount, counted, listed, quoted, shortened
from noworse.reports.numbers import percent, rate_interval
from noworse.reports.screen import Row, Screen
from noworse.reports.trust_words import (
    acting_words,
    certificate_words,
    flip_words,
    order_words,
    policy_name,
    position_words,
)

_MOST_SLICES = 5
_MOST_SAMPLES = 3


def trust_sections(screen: Screen, findings: Findings, *, details: bool) -> None:
    """In full for one arm, or a single candidate; for the others, the first lines."""
    unchanged = {candidate.name for candidate in findings.candidates if candidate.unchanged}
    arms = [arm for arm in findings.arms if arm.name not in unchanged and arm.usage.answers]
    for arm in arms:
        is_full = details or (arm is arms[-1] and len(arms) <= 2)
        for effects in arm.orders:
            _orders(screen, arm, effects, is_full=is_full, details=details)
        if arm.acting:
            _acting(screen, arm.name, arm.acting, is_full=is_full, details=details)


def _orders(
    screen: Screen, arm: ArmFigures, effects: OrderEffects, *, is_full: bool, details: bool
) -> None:
    who = arm.name + f", {effects.metric}" * (len(arm.orders) > 1)
    screen.gap()
    if effects.rates:
        screen.paragraph(f"Option order in {who}: {flip_words(effects)}", "bold")
    for words in order_words(effects):
        screen.paragraph(words)
    if not is_full or not effects.cases:
        return
    if effects.positions:
        screen.paragraph(position_words(effects))
    ranked = sorted(effects.rates[1:], key=lambda rate: -rate.rate)[
        : None if details else _MOST_SLICES
    ]
    if rows := [
        Row(
            shortened(r.slice_name),
            (f"{r.n:,}", amount(r.flips), percent(r.rate), rate_interval(r.low, r.high)),
        )
        for r in ranked
        if r.flips or details
    ]:
        screen.gap()
        screen.table(Row("flips most in", ("cases", "flips", "rate", "95% interval")), rows)
    screen.gap()
    for trade in effects.trades[: None if details else _MOST_SAMPLES]:
        screen.paragraph(
            f"{listed(quoted(o, 30) for o in trade.options)} trade places in "
            f"{counted(trade.cases, 'case')}"
        )
        for option, description in zip(trade.options, trade.descriptions, strict=True):
            if description:
                screen.paragraph(
                    shortened(description, 160), "dim", lead=f"    {shortened(option, 24)}: "
                )
    for case in effects.cases[:_MOST_SAMPLES]:
        screen.paragraph(
            " / ".join(shortened(a, 24) for a in case.answers[:6]),
            lead=f"  {shortened(case.id, 24)}  ",
        )


def _cells(handled: Handled) -> Sequence[str]:
    return (
        f"{handled.handled:,}",
        percent(handled.accuracy),
        percent(handled.lower),
        f"{handled.to_person:,}",
    )


def _acting(screen: Screen, arm: str, acting: Acting, *, is_full: bool, details: bool) -> None:
    titles = ("handled", "accuracy", "at least", "to a person")
    screen.gap()
    screen.table(
        Row(f"{arm} acts on", (*titles, "calls a case")),
        [
            Row(
                policy_name(p),
                (*_cells(p.slices[0]), f"{p.calls_per_case:.3g}"),
            )
            for p in acting.policies
        ],
    )
    if acting.certificate:
        screen.paragraph(certificate_words(acting.certificate), "bold")
    if not is_full:
        return
    for words in acting_words(acting):
        screen.paragraph(words)
    for policy in [p for p in acting.policies if p.name in ("threshold", "certified")][-1:]:
        ranked = sorted(
            policy.slices[1:],
            key=lambda own: (own.accuracy is None, own.accuracy, own.handled / own.n),
        )
        if rows := [
            Row(shortened(own.slice_name), _cells(own))
            for own in ranked[: None if details else _MOST_SLICES]
        ]:
            screen.gap()
            screen.table(Row(f"{policy_name(policy)}, worst first", titles), rows)
    if details and acting.calibration:
        screen.gap()
        screen.table(
            Row(acting.calibration.source, ("answers", "stated", "right")),
            [
                Row(
                    f"{b.low:g} to {b.high:g}", (f"{b.n:,}", percent(b.stated), percent(b.accuracy))
                )
                for b in acting.calibration.bins
            ],
        )

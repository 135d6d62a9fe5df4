"""The tables of the terminal report."""

from noworse.records.arm_figures import MetricFigures
from noworse.records.results import STATUSES, Candidate, Findings, Status
from noworse.records.wording import counted, shortened
from noworse.reports.numbers import (
    in_unit,
    percent,
    rate_interval,
)
from noworse.reports.screen import Row, Screen
from noworse.reports.sentences import worst_first
from noworse.reports.table_cells import LOOKS, arm_columns, check_row, check_titles, status_meaning


def checks_table(
    screen: Screen, findings: Findings, candidate: Candidate, *, details: bool
) -> None:
    """Safe checks fold into a line, and so do thin ones when something more pressing is shown."""
    pressing = any(check.status in ("worse", "suspect") for check in candidate.checks)
    most: dict[Status, int] = {"worse": 20, "suspect": 12, "thin": 12, "safe": 0}
    if len(findings.candidates) > 1:
        most["thin"] = 0 if pressing else 3
    elif pressing:
        most["thin"] = 5
    rows = []
    for status in STATUSES:
        checks = worst_first(candidate, status)
        if not checks:
            continue
        mark, style = LOOKS[status]
        shown = [
            c for rank, c in enumerate(checks) if details or rank < most[status] or not c.slice
        ]
        meaning = status_meaning(findings, status)
        if shown:
            rows.append(Row(f"{status}: {meaning}", style=f"bold {style}"))
            rows += [check_row(findings, check) for check in shown]
        if rest := len(checks) - len(shown):
            more = counted(rest, "more check is", "more checks are")
            rows.append(
                Row(f"{more} {status}{'' if shown else f': {meaning}'}", mark=mark, style=style)
            )
    screen.table(Row("slice", check_titles(findings, candidate)), rows)


def arms_table(screen: Screen, findings: Findings, *, is_brief: bool) -> None:
    names, columns = arm_columns(findings)
    if is_brief:
        del columns["macro-F1"]
    screen.columns("arm", names, columns)


def slice_rates_table(screen: Screen, figures: MetricFigures, *, details: bool) -> None:
    ranked = sorted(
        (s for s in figures.slices if s.slice), key=lambda s: (s.rate or 0, s.slice_name)
    )
    shown, scale = ranked if details else ranked[:15], figures.scale
    rows = [
        Row(
            shortened(s.slice_name),
            (f"{s.n:,}", in_unit(s.rate, scale), rate_interval(s.low, s.high, scale)),
        )
        for s in shown
    ]
    if len(ranked) > len(shown):
        rows.append(Row(f"{len(ranked) - len(shown):,} more slices score higher"))
    if rows:
        screen.gap()
        screen.table(Row(f"slice ({figures.metric})", ("cases", "score", "95% interval")), rows)


def classes_table(screen: Screen, arm: str, figures: MetricFigures) -> None:
    rows = [
        Row(
            shortened(c.label),
            (f"{c.cases:,}", percent(c.precision), percent(c.recall), f"{c.f1:.3f}"),
        )
        for c in figures.classes
    ]
    if rows:
        screen.gap()
        screen.table(
            Row(f"{figures.metric} in {arm}", ("cases", "precision", "recall", "F1")), rows
        )

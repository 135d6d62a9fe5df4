"""The tables of the terminal report."""

from collections.abc import Iterator, Sequence

from noworse.records.results import (
    STATUSES,
    Candidate,
    Check,
    Findings,
    MetricFigures,
    Miss,
    Status,
)
from noworse.records.wording import amount, counted, shortened
from noworse.reports.numbers import (
    ABSENT,
    change_interval,
    level_name,
    percent,
    plain_points,
    points,
    rate_interval,
)
from noworse.reports.screen import Row, Screen
from noworse.reports.sentences import STATUS_MEANINGS, check_name, worst_first

_LOOKS: dict[Status, tuple[str, str]] = {
    "worse": ("✗", "red"),
    "suspect": ("!", "yellow"),
    "thin": ("?", ""),
    "safe": ("✓", "green"),
}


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
        mark, style = _LOOKS[status]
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


def check_titles(findings: Findings, candidate: Candidate) -> tuple[str, ...]:
    return (
        "clusters" if findings.gate["cluster"] else "cases",
        "before",
        "after",
        "change",
        f"{level_name(candidate.level)} interval",
        "broke",
        "fixed",
    )


def status_meaning(findings: Findings, status: Status) -> str:
    if status != "safe":
        return STATUS_MEANINGS[status]
    overall, sliced = (plain_points(findings.gate[key]) for key in ("margin", "slice_margin"))
    return f"within the margin ({overall} overall, {sliced.split()[0]} a slice)"


def check_row(findings: Findings, check: Check) -> Row:
    role = " (must pass)" if check.must_pass else " (watch)" if check.watch else ""
    cells = (
        f"{check.n:,}",
        percent(check.baseline),
        percent(check.candidate),
        points(check.change),
        ABSENT if check.must_pass else change_interval(check.low, check.high),
        amount(check.broke),
        amount(check.fixed),
    )
    mark, style = _LOOKS[check.status]
    return Row(check_name(findings, check) + role, cells, mark, style)


def arms_table(screen: Screen, findings: Findings) -> None:
    screen.columns("arm", *arm_columns(findings))


def arm_columns(findings: Findings) -> tuple[list[str], dict[str, list[str]]]:
    entries = [
        (arm, arm.metrics[i]) for i in range(len(findings.arms[0].metrics)) for arm in findings.arms
    ]
    columns = {
        "scored": [
            f"{f.scored:,}" if f.scored == f.cases else f"{f.scored:,} of {f.cases:,}"
            for _, f in entries
        ],
        "score": [percent(figures.rate) for _, figures in entries],
        "95% interval": [rate_interval(figures.low, figures.high) for _, figures in entries],
        "by traffic": [percent(figures.traffic_rate) for _, figures in entries],
        "macro-F1": [ABSENT if f.macro_f1 is None else f"{f.macro_f1:.3f}" for _, f in entries],
    }
    names = [f"{f.metric}: {arm.name}" if len(arm.metrics) > 1 else arm.name for arm, f in entries]
    return names, columns


def slice_rates_table(screen: Screen, figures: MetricFigures, *, details: bool) -> None:
    ranked = sorted(
        (s for s in figures.slices if s.slice), key=lambda s: (s.rate or 0, s.slice_name)
    )
    shown = ranked if details else ranked[:15]
    rows = [
        Row(shortened(s.slice_name), (f"{s.n:,}", percent(s.rate), rate_interval(s.low, s.high)))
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


def patterns_broken(candidate: Candidate) -> Iterator[str]:
    for pooled in candidate.pooled:
        if pooled.broke_as and pooled.broke_as[0].count > 1:
            field = f" in {pooled.metric}" if len(candidate.pooled) > 1 else ""
            yield f"Broken most often{field}: {miss_list(pooled.broke_as, 3)}"


def miss_list(misses: Sequence[Miss], most: int) -> str:
    return ", ".join(
        f"{shortened(m.gold, 30)} → {shortened(m.answer, 30)} ({m.count:,})" for m in misses[:most]
    )

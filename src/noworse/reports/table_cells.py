"""The headings and cells that the screen, the page, the summary and JUnit share."""

from collections.abc import Iterator, Sequence

from noworse.records.arm_figures import Miss
from noworse.records.results import Candidate, Check, Findings, Status
from noworse.records.wording import amount, shortened
from noworse.reports.numbers import (
    ABSENT,
    change_interval,
    in_unit,
    level_name,
    percent,
    plain_points,
    points,
    rate_interval,
    scale_of,
)
from noworse.reports.screen import Row
from noworse.reports.sentences import STATUS_MEANINGS, check_name, counts_parts

LOOKS: dict[Status, tuple[str, str]] = {
    "worse": ("✗", "red"),
    "suspect": ("!", "yellow"),
    "thin": ("?", ""),
    "safe": ("✓", "green"),
}


def check_titles(findings: Findings, candidate: Candidate) -> tuple[str, ...]:
    return (
        "clusters" if findings.gate["cluster"] else "cases",
        *(("differ", "labelled") if candidate.labelling else ("before", "after")),
        "change",
        f"{level_name(candidate.level)} interval",
        *(("lost", "gained") if counts_parts(findings, candidate) else ("broke", "fixed")),
    )


def status_meaning(findings: Findings, status: Status) -> str:
    compares = any(candidate.preferences for candidate in findings.candidates)
    if status == "safe" and compares:
        return "within the margin"
    if status == "thin" and (findings.gate["unlabelled"] or compares):
        return "too few cases or labels to tell"
    if status != "safe":
        return STATUS_MEANINGS[status]
    checks = (check for candidate in findings.candidates for check in candidate.checks)
    if any(c.margin != findings.gate["slice_margin" if c.slice else "margin"] for c in checks):
        return "each within its own margin"
    overall, sliced = (plain_points(findings.gate[key]) for key in ("margin", "slice_margin"))
    return f"within the margin ({overall} overall, {sliced.split()[0]} a slice)"


def check_row(findings: Findings, check: Check) -> Row:
    role = " (must pass)" if check.must_pass else " (watch)" if check.watch else ""
    cells = (
        f"{check.n:,}",
        *_levels(findings, check),
        points(check.change),
        ABSENT if check.must_pass else change_interval(check.low, check.high),
        amount(check.broke),
        amount(check.fixed),
    )
    mark, style = LOOKS[check.status]
    return Row(check_name(findings, check) + role, cells, mark, style)


def _levels(findings: Findings, check: Check) -> tuple[str, str]:
    if check.disputed is not None:
        return f"{check.disputed:,}", f"{check.labelled:,}"
    if any(candidate.labelling for candidate in findings.candidates):
        return ABSENT, ABSENT
    scale = scale_of(findings, check.metric)
    return in_unit(check.baseline, scale), in_unit(check.candidate, scale)


def _shown_ks(findings: Findings) -> list[int]:
    """Of pass^k, the end that the rate is not, and pass^2."""
    most = max(len(figures.pass_k) for arm in findings.arms for figures in arm.metrics)
    other_end = 1 if findings.gate.get("combine") == "all" else most
    return sorted({2, other_end}) if most else []


def arm_columns(findings: Findings) -> tuple[list[str], dict[str, list[str]]]:
    compared = {own.metric for candidate in findings.candidates for own in candidate.preferences}
    places = [i for i, own in enumerate(findings.arms[0].metrics) if own.metric not in compared]
    entries = [(arm, arm.metrics[i]) for i in places for arm in findings.arms]
    columns = {
        "scored": [
            f"{f.scored:,}" if f.scored == f.cases else f"{f.scored:,} of {f.cases:,}"
            for _, f in entries
        ],
        "score": [in_unit(f.rate, f.scale) for _, f in entries],
        "95% interval": [rate_interval(f.low, f.high, f.scale) for _, f in entries],
        **{
            f"pass^{k}": [
                percent(f.pass_k[k - 1] if k <= len(f.pass_k) else None) for _, f in entries
            ]
            for k in _shown_ks(findings)
        },
        "by traffic": [in_unit(f.traffic_rate, f.scale) for _, f in entries],
        "macro-F1": [ABSENT if f.macro_f1 is None else f"{f.macro_f1:.3f}" for _, f in entries],
    }
    names = [f"{f.metric}: {arm.name}" if len(arm.metrics) > 1 else arm.name for arm, f in entries]
    return names, columns


def patterns_broken(candidate: Candidate) -> Iterator[str]:
    for pooled in candidate.pooled:
        if pooled.broke_as and pooled.broke_as[0].count > 1:
            field = f" in {pooled.metric}" if len(candidate.pooled) > 1 else ""
            yield f"Broken most often{field}: {miss_list(pooled.broke_as, 3)}"


def miss_list(misses: Sequence[Miss], most: int) -> str:
    return ", ".join(
        f"{shortened(m.gold, 30)} → {shortened(m.answer, 30)} ({m.count:,})" for m in misses[:most]
    )

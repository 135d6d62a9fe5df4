"""For an inconclusive candidate: what was ruled out, and the ways forward."""

import shlex
from collections.abc import Iterator
from math import floor
from pathlib import Path

from noworse.files.text import display
from noworse.records.results import (
    VERDICTS,
    Candidate,
    Check,
    Findings,
    awaits_answers,
    holding_groups,
)
from noworse.records.runs import Run
from noworse.records.settings import USUAL_CONFIRM
from noworse.records.wording import counted, listed
from noworse.reports.found_groups import ways_on
from noworse.reports.holds import main_hold
from noworse.reports.labelling import awaits_labels, how_to_label
from noworse.reports.numbers import about, plain_points
from noworse.reports.sentences import check_name, worst_first

_WIDEST_USEFUL_MARGIN = 0.5
_MOST_SLICES_NAMED = 4


def open_checks(candidate: Candidate) -> list[Check]:
    return [check for check in worst_first(candidate, "suspect", "thin") if check.is_open]


def ruled_out(findings: Findings, candidate: Candidate) -> str | None:
    parts = []
    for check in candidate.checks:
        if not check.slice and check.low is not None and not check.held_by:
            size = (
                f"a drop of over {plain_points(-check.low)}" if check.low < -0.0005 else "any drop"
            )
            parts.append(
                f"{size} {'in ' if len(candidate.pooled) > 1 else ''}{check_name(findings, check)}"
            )
    slices = [check for check in candidate.checks if check.slice and not check.must_pass]
    if safe := sum(check.status == "safe" for check in slices):
        parts.append(f"a drop beyond the margin in {safe} of {counted(len(slices), 'slice check')}")
    return f"Ruled out so far: {'; '.join(parts)}." if parts else None


def ways_forward(
    findings: Findings, candidate: Candidate, cut: float | None = None
) -> Iterator[str]:
    if held := main_hold(candidate):
        yield held[1].way_on
    elif cut is None:
        yield from _ways_after_check(findings, candidate)
    else:
        yield from _ways_after_shrink(findings, candidate, cut)


def is_only_thin(candidate: Candidate) -> bool:
    statuses = {check.status for check in open_checks(candidate)}
    return statuses == {"thin"} and not candidate.found and not main_hold(candidate)


def smaller_cut(cut: float) -> str:
    return f"--enough {max(cut / 2, 0.01):.0%}"


def _ways_after_shrink(findings: Findings, candidate: Candidate, cut: float) -> Iterator[str]:
    """The gate steers the search, so a looser one alone cuts deeper."""
    checks = open_checks(candidate)
    if checks:
        yield f"Add cases: {listed(dict.fromkeys(check.slice_name for check in checks), 8)}."
    yield "Keep what the broken cases need, with --keep NAME. `noworse ablate` shows what that is."
    if is_only_thin(candidate) and (flags := _wider_margins(findings, candidate, checks)):
        yield f"Cut less, and accept a wider margin: {smaller_cut(cut)} {flags}"
    else:
        yield f"Cut less: {smaller_cut(cut)}"


def _ways_after_check(findings: Findings, candidate: Candidate) -> Iterator[str]:
    checks = open_checks(candidate)
    if further := candidate.to_confirm:
        yield (
            f"Tell noise from harm: --confirm asks the {counted(further.cases, 'case')} that "
            f"changed {USUAL_CONFIRM - 1} more times "
            f"({further.words(is_judged=bool(findings.judge))})."
        )
    if holding_groups(candidate, findings.gate.get("discover")):
        yield from ways_on(findings, candidate)
        return
    needs: dict[str, int] = {}
    for check in checks:
        if check.cases_needed:
            needs[check.slice_name] = max(needs.get(check.slice_name, 0), about(check.cases_needed))
    if needs:
        unit = f"new {findings.gate['cluster']} values" if findings.gate["cluster"] else "cases"
        wanted = (
            f"{n:,} {'overall' if name == 'overall' else f'to {name}'}" for name, n in needs.items()
        )
        yield f"Add {unit}: about {listed(wanted, 8)}."
    if any(check.status == "suspect" for check in checks):
        if findings.gate["allow_thin"] or not (needs or candidate.to_confirm):
            yield "Read the broken cases first: a suspect check fails even with --allow-thin."
        return
    if flags := _wider_margins(findings, candidate, checks):
        yield f"Accept a wider margin: {flags}"
    if small := [check for check in checks if check.slice and not check.must_pass]:
        rules = dict.fromkeys(map(_as_rule, small))
        if len(rules) > _MOST_SLICES_NAMED:
            advice = "list their column under `watch` in place of `slices` (--watch, not --slice)"
        else:
            advice = " ".join(f"--watch {shlex.quote(rule)}" for rule in rules)
        rest = "" if all(check.slice for check in checks) else " (overall would stay thin)"
        yield f"Watch small slices, so that they can block but need not be safe{rest}: {advice}"
    if not findings.gate["allow_thin"]:
        yield "Pass while nothing looks harmed, with less assurance: --allow-thin"


def why_command(run: Run, folder: Path | None = None) -> str | None:
    """If `why` has a harmed group to explain, and can."""
    if run.cases.preferred:
        return None
    by_people = {metric.name for metric in run.cases.graded_by("person")}
    for candidate in sorted(run.findings.candidates, key=lambda c: VERDICTS.index(c.verdict)):
        harmed = [c.metric for c in worst_first(candidate, "worse", "suspect") if c.broke]
        harmed += (found.metric for found in candidate.found)
        is_due = harmed and by_people.isdisjoint(harmed) and not candidate.accepted
        if is_due and candidate.name in run.undoable and candidate.verdict != "ship":
            is_alone = len(run.findings.candidates) == 1
            words = [display(folder)] if folder else []
            words += [] if is_alone else ["--arm", candidate.name]
            return shlex.join(["noworse", "why", *words])
    return None


def exit_words(findings: Findings) -> str | None:
    """Why an inconclusive run passes, or how to complete an incomplete one."""
    undecided = any(c.verdict == "inconclusive" and not c.accepted for c in findings.candidates)
    if findings.verdict == "inconclusive" and findings.exit_code == 0 and undecided:
        return "Passing (exit 0) because thin checks are allowed and none is suspect."
    return _way_to_complete(findings) if findings.verdict == "incomplete" else None


def _way_to_complete(findings: Findings) -> str:
    if any(awaits_labels(c) and not c.missing for c in findings.candidates):
        return how_to_label(None)[0]
    if any(notice.code == "out_of_range" for notice in findings.notices):
        return "Widen `range` and run again."
    waiting = (main_hold(c) for c in findings.candidates if awaits_answers(c.checks))
    if held := next(waiting, None):
        return held[1].way_on
    if findings.gate["missing"] == "wrong" or findings.gate["unlabelled"]:
        return "Get the missing answers and run again."
    return "Get the missing answers and run again, or count them as wrong with --missing wrong."


def _wider_margins(findings: Findings, candidate: Candidate, checks: list[Check]) -> str | None:
    """The flags with which every open check would be safe, if they would still mean something."""
    margins: dict[str, float] = {}
    compared = {own.metric for own in candidate.preferences}
    for check in checks:
        if check.low is None or check.held_by or check.must_pass:
            return None
        if -check.low >= check.margin:
            key = "slice_margin" if check.slice else "margin"
            if check.margin != findings.gate[key] and check.metric not in compared:
                return None  # it has its own, which no flag widens
            flag = f"--{key.replace('_', '-')}"
            margins[flag] = max(margins.get(flag, 0), (floor(-check.low * 100) + 1) / 100)
    if any(margin > _WIDEST_USEFUL_MARGIN for margin in margins.values()):
        return None
    flags = [f"{flag} {margin:g}" for flag, margin in sorted(margins.items())]
    if short := [check.n for check in checks if check.n < check.min_cases]:
        flags.append(f"--min-cases {min(short)}")
    return " ".join(flags)


def _as_rule(check: Check) -> str:
    values = {c: [v] if isinstance(v, str) else v for c, v in check.slice.items()}
    return ",".join(f"{column}={value}" for column in values for value in values[column])

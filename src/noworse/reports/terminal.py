"""The screen: the verdict, then what to read, then what to do."""

import shlex
from pathlib import Path

from rich.text import Text

from noworse.files.text import display
from noworse.records.results import (
    VERDICTS,
    Candidate,
    Findings,
    Verdict,
    below_pin,
    changed_candidates,
)
from noworse.records.runs import MOST_CASES_IN_FULL, PAGE, Run
from noworse.records.wording import shortened
from noworse.reports import found_groups, sentences
from noworse.reports.advice import exit_words, ruled_out, ways_forward, why_command
from noworse.reports.case_words import (
    Shown,
    broken_samples,
    group_samples,
    missing_words,
    nothing_right,
)
from noworse.reports.cost_tables import choices_table, parents_table, usage_table
from noworse.reports.edits import edits_between
from noworse.reports.footnotes import footnotes
from noworse.reports.labelling import awaits_labels, how_to_label
from noworse.reports.ledger_words import record_lines
from noworse.reports.screen import Screen
from noworse.reports.table_cells import miss_list, patterns_broken
from noworse.reports.terminal_tables import (
    arms_table,
    checks_table,
    classes_table,
    slice_rates_table,
)
from noworse.reports.tool_tables import mistakes_table, tokens_table
from noworse.reports.trust_tables import trust_sections

COLOURS: dict[Verdict, str] = {
    "block": "red",
    "incomplete": "magenta",
    "inconclusive": "yellow",
    "measured": "cyan",
    "ship": "green",
}
_SAMPLES = 3
_EDITED_LINES, _EDITED_LINES_IN_DETAIL = 4, 40
_EDIT_MARKS = {"removed": ("-", "red"), "added": ("+", "green")}


def render(
    run: Run,
    *,
    width: int,
    folder: Path | None = None,
    details: bool = False,
) -> Text:
    findings, screen = run.findings, Screen(width)
    changed = changed_candidates(findings)
    several = len(findings.candidates) > 1
    _banner(screen, findings.verdict, sentences.headline(findings))
    screen.warnings(findings.warnings)
    if lines := list(record_lines(findings)):
        screen.gap()
        for line in lines:
            screen.paragraph(line)
    tokens_table(screen, findings)
    if several:
        choices_table(screen, findings)
        if cheapest := sentences.cheapest_words(findings):
            screen.paragraph(cheapest, "bold")
    for candidate in sorted(changed, key=lambda candidate: VERDICTS.index(candidate.verdict)):
        if len(changed) > 1:
            screen.gap()
            _banner(screen, candidate.verdict, sentences.candidate_headline(findings, candidate))
        if not any(check.n for check in candidate.checks):
            continue
        if candidate.skipped:
            screen.gap()
            screen.paragraph(sentences.early_stop_words(findings, candidate))
        if details or candidate.verdict == findings.verdict:
            _candidate(screen, run, candidate, details=details)
        elif candidate.verdict != "ship":
            screen.gap()
            checks_table(screen, findings, candidate, details=False)
            _found(screen, run, candidate, details=False)
        parents_table(screen, findings, candidate)
    is_brief = (bool(changed) or several) and not details
    is_scored = any(figures.scored for arm in findings.arms for figures in arm.metrics)
    if is_scored and (not is_brief or _arms_say_more(findings)):
        screen.gap()
        arms_table(screen, findings, is_brief=is_brief)
    mistakes_table(screen, findings)
    lacks_costs = not several and any(arm.usage.cost for arm in findings.arms)
    if not is_brief or findings.gate["budget"] or lacks_costs:
        usage_table(screen, findings)
    if missed := sentences.already_missed(findings):
        screen.paragraph(missed)
    if details or not findings.candidates:
        _figures(screen, findings, details=details)
    trust_sections(screen, findings, details=details)
    if changed or not findings.candidates:
        _nothing_right(screen, run)
        _missing(screen, run)
    screen.notes([*footnotes(findings, is_brief=is_brief), *findings.notes])
    if findings.verdict == "inconclusive":
        _ways_forward(screen, findings, run.cut)
    _next_steps(screen, findings, folder)
    if folder and (command := why_command(run, folder)):
        screen.paragraph(f"Find the edit that did it: {command}", "bold")
    return screen.text()


def _arms_say_more(findings: Findings) -> bool:
    """Than their rates, which the overall check's row or the table of candidates has."""
    return any(
        arm.missing or figures.pass_k or figures.traffic_rate is not None
        for arm in findings.arms
        for figures in arm.metrics
    )


def _banner(screen: Screen, verdict: Verdict, headline: str) -> None:
    screen.banner(verdict, headline, COLOURS[verdict])


def _candidate(screen: Screen, run: Run, candidate: Candidate, *, details: bool) -> None:
    findings = run.findings
    if hidden := sentences.hidden_by_average(findings, candidate):
        screen.gap()
        screen.paragraph(hidden)
    screen.gap()
    checks_table(screen, findings, candidate, details=details)
    screen.gap()
    if price := sentences.price_of_change(findings, candidate):
        screen.paragraph(price, "bold")
    in_words = sentences.pooled_words if details else sentences.gain_words
    if gain := in_words(findings, candidate):
        screen.paragraph(gain)
    for explanation in sentences.explanations(findings, candidate):
        screen.paragraph(explanation)
    _found(screen, run, candidate, details=details)
    if candidate.broken_cases and (details or not found_groups.is_all_to_read(candidate)):
        screen.gap()
        _broken(screen, run, candidate)
    _edits(screen, run, candidate, details=details)


def _edits(screen: Screen, run: Run, candidate: Candidate, *, details: bool) -> None:
    stored = {arm["name"]: arm for arm in run.configuration.get("arms", ())}
    if candidate.name not in stored:
        return
    arms = stored[run.findings.baseline], stored[candidate.name]
    most = _EDITED_LINES_IN_DETAIL if details else _EDITED_LINES
    if len(candidate.differs_in) > 1:
        most //= 2
    edits = list(edits_between(*arms, most_lines=most, longest=screen.width - 16, context=0))
    if edits:
        screen.gap()
    for edit in edits:
        for number, (kind, text) in enumerate(edit.lines):
            mark, style = _EDIT_MARKS.get(kind, ("…", "dim"))
            line = Text(f"  {'' if number else edit.part:<10}{mark} {text}")
            line.truncate(screen.width, overflow="ellipsis")
            screen.line(line.plain, style)


def _found(screen: Screen, run: Run, candidate: Candidate, *, details: bool) -> None:
    if candidate.found:
        screen.gap()
        screen.paragraph(found_groups.heading(run.findings), "bold yellow")
    for rank, group in enumerate(candidate.found):
        words = found_groups.group_words(run.findings, group)
        screen.paragraph(words, "yellow", lead="! ", lead_style="yellow")
        is_first = not rank and found_groups.is_all_to_read(candidate)
        for case in group_samples(run, candidate, group, _SAMPLES if details or is_first else 1):
            _sample(screen, case)


def _broken(screen: Screen, run: Run, candidate: Candidate) -> None:
    patterns = list(patterns_broken(candidate))
    for pattern in patterns:
        screen.paragraph(pattern)
    if not patterns:
        screen.paragraph(
            "Broken:" if candidate.broken_cases <= _SAMPLES else "Broken, for example:"
        )
    for case in broken_samples(run, candidate, _SAMPLES):
        _sample(screen, case)


def _sample(screen: Screen, case: Shown) -> None:
    screen.paragraph(case.remark, lead=f"  {shortened(case.id, 24)}  ")
    if case.text:
        excerpt = Text(shortened(case.text, screen.width))
        excerpt.truncate(screen.width - 6, overflow="ellipsis")
        screen.line(f'    "{excerpt.plain}"', "dim")
    for reason in case.reasons:
        screen.paragraph(reason, lead="    ")


def _figures(screen: Screen, findings: Findings, *, details: bool) -> None:
    for arm in findings.arms:
        for figures in arm.metrics:
            slice_rates_table(screen, figures, details=details)
            if details:
                classes_table(screen, arm.name, figures)
            if figures.misses:
                screen.gap()
                screen.paragraph(
                    f"Missed most often: {miss_list(figures.misses, 10 if details else 4)}"
                )


def _nothing_right(screen: Screen, run: Run) -> None:
    for words, samples in nothing_right(run, _SAMPLES):
        screen.gap()
        screen.paragraph(words)
        for case in samples:
            _sample(screen, case)


def _missing(screen: Screen, run: Run) -> None:
    for words, reasons in missing_words(run):
        screen.gap()
        screen.paragraph(words)
        for reason in reasons:
            screen.paragraph(reason, lead="  - ")


def _ways_forward(screen: Screen, findings: Findings, cut: float | None) -> None:
    undecided = [c for c in findings.candidates if c.verdict == "inconclusive" and not c.accepted]
    for candidate in undecided:
        screen.gap()
        looks_harmed = candidate.found or sentences.worst_first(candidate, "suspect")
        if not looks_harmed and (known := ruled_out(findings, candidate)):
            screen.paragraph(known)
        whose = f" for {candidate.name}" if len(findings.candidates) > 1 else ""
        screen.paragraph(f"Ways forward{whose}:", "bold")
        for way in ways_forward(findings, candidate, cut):
            screen.paragraph(way, lead="  - ")


def _next_steps(screen: Screen, findings: Findings, folder: Path | None) -> None:
    screen.gap()
    if (
        folder
        and findings.verdict == "incomplete"
        and all(not c.missing for c in findings.candidates)
        and any(map(awaits_labels, findings.candidates))
    ):
        first, other = how_to_label(folder)
        screen.paragraph(first, "bold")
        screen.paragraph(other)
        return
    if words := exit_words(findings):
        screen.paragraph(words)
    if folder:
        _files(screen, findings, folder)


def _broken_words(findings: Findings) -> str | None:
    if any(map(below_pin, findings.candidates)):
        return "the broken cases"
    if broken := sum(candidate.broken_cases for candidate in findings.candidates):
        return "the broken case" if broken == 1 else f"all {broken:,} broken cases"
    return None


def _files(screen: Screen, findings: Findings, folder: Path) -> None:
    if what := _broken_words(findings):
        screen.paragraph(f"Read {what}: {display(folder / 'regressions.csv')}", "bold")
    elif (folder / "cases.csv").exists():
        screen.paragraph(f"Every case: {display(folder / 'cases.csv')}")
    if (folder / PAGE).exists():
        screen.paragraph(f"In the browser: noworse view {shlex.quote(display(folder))}")
    else:
        screen.paragraph(
            f"Past {MOST_CASES_IN_FULL:,} cases, the page and cases.csv take --all-reports."
        )
    if any(effects.cases for arm in findings.arms for effects in arm.orders):
        screen.paragraph(f"The cases that flip: {display(folder / 'flips.csv')}")
    if any(arm.acting and arm.acting.threshold is not None for arm in findings.arms):
        screen.paragraph(f"The policy: {display(folder / 'policy.json')}")

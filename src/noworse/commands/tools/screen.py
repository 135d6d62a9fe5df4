"""The screen of `tools`."""

import json
from collections.abc import Mapping, Sequence

from rich.text import Text

from noworse.commands.tools.contests import Contest
from noworse.commands.tools.steps import Change, ToolReport
from noworse.records.wording import counted, listed, shortened
from noworse.reports.numbers import ABSENT, dollars, per_thousand, tokens, whole
from noworse.reports.screen import Screen
from noworse.studies.block_costs import amount_words
from noworse.studies.clauses import STEERING_JOBS, Clause

_MOST_ROWS = 25
_MOST_PAIRS = 10


def render_tools(report: ToolReport, *, width: int, details: bool, shows_audit: bool) -> Text:
    screen = Screen(width)
    _banner(screen, report)
    screen.warnings(report.warnings)
    for change in report.changes:
        _change(screen, report, change)
    _tools(screen, report, details=details)
    _pairs(screen, report.pairs if details else report.pairs[:_MOST_PAIRS], len(report.pairs))
    if shows_audit:
        _audit(screen, [clause for clause in report.clauses if details or not clause.parameter])
    seen = (
        f"Confusions are from {report.confusions_from}."
        if report.confusions_from
        else "Run `noworse check` to see real confusions too."
    )
    jobs = (
        "A sentence's job is a heuristic guess, made for English. `noworse ablate` measures it."
        if shows_audit or report.changes
        else "--audit guesses the job of each sentence."
    )
    screen.notes(
        [f"Similarity is of names and descriptions, from 0 to 1. {seen}", jobs, *report.assumptions]
    )
    return screen.text()


def _banner(screen: Screen, report: ToolReport) -> None:
    size = tokens(report.tokens, report.is_estimate)
    cost = (
        f", billed {amount_words(report.per_request, report.per_year)}"
        if report.per_request
        else ""
    )
    headline = f"{report.arm}: {counted(len(report.tools), 'tool')}, {size} tokens a request{cost}"
    if not report.exit_code:
        budget = "" if report.budget is None else f"; the budget is {report.budget:,}"
        if report.budget and report.tokens > report.budget:
            budget += ", which it misses and every changed candidate keeps"
        screen.banner("tools", headline + budget)
        return
    sizes = {change.arm: change.tokens for change in report.changes} or {report.arm: report.tokens}
    largest = max(sizes, key=sizes.__getitem__) if report.arm not in sizes else report.arm
    over = f"{tokens(sizes[largest], report.is_estimate)}, at most {report.budget:,}"
    screen.banner("block", f"{largest} is over the budget for tool_tokens ({over})", "red")


def _change(screen: Screen, report: ToolReport, change: Change) -> None:
    screen.gap()
    moved = f"{change.tokens - report.baseline_tokens:+,} tokens"
    screen.paragraph(
        f"{change.arm} against {report.baseline}: {moved}, "
        f"{counted(len(change.removed), 'sentence')} removed",
        "bold",
    )
    for verb, names in (("Adds", change.tools_added), ("Removes", change.tools_removed)):
        if names:
            screen.paragraph(f"{verb} {listed(names)}.", lead="    ")
    for clause in change.dangling:
        _clause(screen, clause, f"{clause.tool} still names a removed tool, ", is_marked=True)
    ranked = sorted(change.removed, key=lambda removal: not removal.flagged)
    for removal in ranked[:_MOST_ROWS]:
        _clause(screen, removal, f"{removal.tool}, ", is_marked=removal.flagged)
    if len(ranked) > _MOST_ROWS:
        screen.paragraph(f"{len(ranked) - _MOST_ROWS:,} more: see --json.")


def _clause(screen: Screen, clause: Clause, prefix: str, *, is_marked: bool) -> None:
    job = f"{prefix}{f'{clause.parameter}, ' if clause.parameter else ''}{clause.job}: "
    text = shortened(clause.text, 300 if is_marked else max(screen.width - len(job) - 6, 30))
    screen.paragraph(
        f'{job}"{text}"',
        "yellow" if is_marked else "dim",
        lead="  ! " if is_marked else "    ",
        lead_style="yellow",
    )


def _tools(screen: Screen, report: ToolReport, *, details: bool) -> None:
    ranked = sorted(report.tools, key=lambda tool: -tool.tokens)
    shown = ranked if details else ranked[:_MOST_ROWS]

    def first(others: Mapping[str, float], shape: str) -> str:
        return next(
            (f"{shortened(name, 24)} {figure:{shape}}" for name, figure in others.items()), ABSENT
        )

    screen.gap()
    screen.columns(
        "tool",
        [tool.name for tool in shown],
        {
            "tokens": [tokens(tool.tokens, report.is_estimate) for tool in shown],
            "a year": [dollars(tool.per_year or None) for tool in shown],
            "cost per 1k": [
                ABSENT if tool.per_year else per_thousand(tool.per_request or None)
                for tool in shown
            ],
            "nearest": [first(tool.nearest, ".2f") for tool in shown],
            "confused with": [first(tool.confused_with, "3,d") for tool in shown],
        },
    )
    if rest := len(ranked) - len(shown):
        screen.paragraph(f"{counted(rest, 'smaller tool')}: see --details.")


def _pairs(screen: Screen, pairs: Sequence[Contest], total: int) -> None:
    screen.gap()
    if not pairs:
        screen.paragraph("No two tools are close, or have been confused.")
        return
    screen.columns(
        "contested pair",
        [" / ".join(pair.tools) for pair in pairs],
        {
            "similar": [
                ABSENT if pair.similarity is None else f"{pair.similarity:.2f}" for pair in pairs
            ],
            "confused": [whole(pair.confusions) for pair in pairs],
            "cases": [
                " + ".join(map(whole, pair.cases.values())) if pair.cases else ABSENT
                for pair in pairs
            ],
            "add": [whole(pair.add or None) for pair in pairs],
            "sliced": ["yes" if pair.slice else ABSENT for pair in pairs],
        },
    )
    if total > len(pairs):
        screen.paragraph(f"{counted(total - len(pairs), 'more pair')}: see --details.")
    if unguarded := [pair for pair in pairs if not pair.slice]:
        screen.gap()
        screen.paragraph(
            "To guard them, add under `slices:` in the suite (--pick FILE finds requests to "
            "label):",
            "bold",
        )
        for pair in unguarded:
            screen.line(f"  - {json.dumps(pair.rule, ensure_ascii=False)}")


def _audit(screen: Screen, clauses: Sequence[Clause]) -> None:
    tool = None
    for clause in clauses:
        if clause.tool != tool:
            screen.gap()
            screen.paragraph(tool := clause.tool, "bold")
        _clause(screen, clause, "", is_marked=clause.job in STEERING_JOBS)

"""The demo's screen: the gist of what `check` and `why` print, and what the repair saves."""

import shlex
from dataclasses import replace
from pathlib import Path

from noworse.commands.why.screen import paint_causes
from noworse.commands.why.steps import Explanation
from noworse.files.text import display
from noworse.records.arms import Arm
from noworse.records.cases import CaseSet
from noworse.records.results import Findings
from noworse.records.runs import Run
from noworse.reports import sentences
from noworse.reports.numbers import tokens
from noworse.reports.screen import Screen
from noworse.reports.terminal import COLOURS
from noworse.reports.terminal_tables import checks_table
from noworse.running.cache import Cache
from noworse.studies.tokens import Meter


def paint_check(screen: Screen, run: Run) -> None:
    _step(screen, "1. `noworse check` runs both versions, and compares them group by group.")
    _verdict(screen, run.findings, details=False)


def paint_why(screen: Screen, explanation: Explanation) -> None:
    _step(screen, "2. `noworse why` undoes parts of the change until the broken cases recover.")
    paint_causes(screen, explanation)


def paint_repair(screen: Screen, repair: Findings, *, details: bool) -> None:
    _step(screen, "3. It undoes only that, and checks the rest of the change on every case.")
    _verdict(screen, repair, details=details)


def paint_saving(screen: Screen, cases: CaseSet, baseline: Arm, repaired: Arm) -> None:
    with Cache.open(None) as no_answers:
        meter = Meter(cases, no_answers)
        bare = meter.shape(replace(baseline, examples=())).input
        before, after = (round(meter.shape(arm).input - bare) for arm in (baseline, repaired))
    screen.gap()
    screen.paragraph(
        f"It keeps {len(repaired.examples)} of {len(baseline.examples)} examples. In a prompt, "
        f"they take {tokens(after, True)} tokens, not {tokens(before, True)}: "
        f"{1 - after / before:.0%} fewer.",
        "bold",
    )


def paint_next_steps(screen: Screen, folder: Path, arm: str) -> None:
    screen.gap()
    screen.paragraph(f"See the broken cases: noworse view {shlex.quote(display(folder))}")
    screen.paragraph(
        f"Do it yourself: noworse init triage my-suite && noworse check my-suite --arm {arm}"
    )


def _step(screen: Screen, words: str) -> None:
    if not screen.text():
        screen.line("")
    screen.gap()
    screen.paragraph(words, "dim", lead="")


def _verdict(screen: Screen, findings: Findings, *, details: bool) -> None:
    [candidate] = findings.candidates
    screen.banner(findings.verdict, sentences.headline(findings), COLOURS[findings.verdict])
    screen.warnings(findings.warnings)
    if hidden := sentences.hidden_by_average(findings, candidate):
        screen.gap()
        screen.paragraph(hidden)
    screen.gap()
    checks_table(screen, findings, candidate, details=details)

"""The screen of `shrink`."""

import json
from pathlib import Path

from rich.text import Text

from noworse.commands.cheaper.shrink import SHRUNK, Shrinking
from noworse.records.results import Findings
from noworse.records.runs import Run
from noworse.records.wording import counted, listed
from noworse.reports.advice import is_only_thin, open_checks, smaller_cut
from noworse.reports.numbers import tokens
from noworse.reports.screen import Screen
from noworse.reports.terminal import COLOURS, render
from noworse.studies.block_costs import amount_words


def render_shrinking(
    result: Shrinking, run: Run | None, *, width: int, folder: Path | None, details: bool
) -> Text:
    screen = Screen(width)
    searched = f"{counted(result.trials, 'trial')} on {result.search_cases:,} cases"
    if run is None or result.saving is None:
        if result.exit_code:
            screen.banner(
                "incomplete", f"The search stopped after {searched}", COLOURS["incomplete"]
            )
        else:
            screen.banner(
                "nothing to drop", f"{searched} found no cheaper version of {result.baseline}"
            )
        screen.warnings(result.warnings)
        screen.notes(
            [
                "Run the same command to go on."
                if result.exit_code
                else "`noworse ablate` shows what each block protects."
            ]
        )
        return screen.text()

    saving = result.saving
    share = saving.tokens / result.tokens
    cut = f"{tokens(saving.tokens, saving.is_estimate)} of {result.tokens:,} tokens ({share:.0%})"
    worth = (
        f", which saves {amount_words(saving.per_request, saving.per_year)}"
        if saving.per_request
        else ""
    )
    if result.written:
        proof = "confirmed" if result.verdict == "ship" else "not harmed, as far as can be told,"
        screen.banner(
            "shrunk",
            f"{cut} can go{worth}; {proof} on {result.confirm_cases:,} unseen cases",
            "green",
        )
    else:
        screen.banner(
            "not confirmed",
            f"Dropping {cut} did not pass on unseen cases",
            COLOURS[run.findings.verdict],
        )
        if cause := _too_few(run.findings):
            screen.gap()
            screen.paragraph(cause)
    screen.warnings(result.warnings)
    screen.gap()
    most = 1000 if details else 8
    screen.paragraph(f"Dropped, after {searched}: {listed(result.dropped, most)}.")
    screen.paragraph(f"Kept: {listed(result.kept, most) or 'none of those tried'}.")
    screen.gap()
    ending = Screen(width)
    if written := result.written:
        ending.paragraph(
            f"Wrote {listed([*written.files, written.diff], 10)}. To use them, add under "
            "`candidates:` in the suite:",
            "bold",
        )
        ending.line(f"    {SHRUNK}: {json.dumps(written.candidate, ensure_ascii=False)}")
    elif result.verdict != "incomplete":
        way_on = f" A smaller cut ({smaller_cut(share)}, or --keep NAME) passes more often."
        ending.paragraph(
            f"No file was written.{way_on if result.verdict == 'block' else ''} Searching again "
            "until one passes uses up the unseen cases, and weakens the guarantee."
        )
    ending.notes(result.assumptions if saving.per_request or details else ())
    parts = [
        screen.text(),
        render(run, width=width, folder=folder, details=details),
        Text(),
        ending.text(),
    ]
    return Text("\n").join(parts)


def _too_few(findings: Findings) -> str | None:
    [candidate] = findings.candidates
    checks = open_checks(candidate)
    if findings.verdict != "inconclusive" or not is_only_thin(candidate):
        return None
    return (
        "No harm is proven. But some cases broke, and there are too few unseen ones to rule harm "
        f"out in {counted(len(checks), 'check')} (as few as {min(c.n for c in checks):,})."
    )

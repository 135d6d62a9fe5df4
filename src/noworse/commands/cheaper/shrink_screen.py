"""The screen of `shrink`."""

import json
from pathlib import Path

from rich.text import Text

from noworse.commands.cheaper.shrink import SHRUNK, Shrinking
from noworse.records.runs import Run
from noworse.records.wording import counted, listed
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
    cut = (
        f"{tokens(saving.tokens, saving.is_estimate)} of {result.tokens:,} tokens "
        f"({saving.tokens / result.tokens:.0%})"
    )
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
        ending.paragraph(
            "No file was written. A smaller cut (--enough 30%, --keep) or more cases would pass "
            "more often. Searching again until one passes uses up the unseen cases, and weakens "
            "the guarantee."
        )
    ending.notes(result.assumptions if saving.per_request or details else ())
    parts = [
        screen.text(),
        render(run, width=width, folder=folder, details=details),
        Text(),
        ending.text(),
    ]
    return Text("\n").join(parts)

"""What a report says of unlabelled cases and of `prefer`, and the sheet on which to label them."""

import shlex
from collections.abc import Iterator
from math import floor
from pathlib import Path

import polars as pl

from noworse.files.text import display
from noworse.records.disputes import SAID, Queue, answer_column, distinct_answers
from noworse.records.results import Candidate, Findings
from noworse.records.runs import TO_LABEL, Run
from noworse.records.wording import counted
from noworse.reports.case_tables import case_texts
from noworse.reports.numbers import about

_MOST_SHEET_ROWS = 10_000


def awaits_labels(candidate: Candidate) -> bool:
    waits = any(check.held_by == "unlabelled" for check in candidate.checks)
    return waits and candidate.verdict == "incomplete"


def labelling_headline(findings: Findings, candidate: Candidate) -> str | None:
    if not (own := candidate.labelling) or not awaits_labels(candidate) or candidate.missing:
        return None
    left = min(about(own.estimate), max(own.estimate, own.disputed - own.labelled))
    return (
        f"{candidate.name} and {findings.baseline} differ on {own.disputed:,} of "
        f"{counted(findings.cases, 'case')}. Label about {left:,}" + " more" * bool(own.labelled)
    )


def labelling_words(findings: Findings, candidate: Candidate) -> str | None:
    if not (own := candidate.labelling):
        return None
    agreed = findings.cases - own.disputed - candidate.missing
    words = f"The arms agree on {counted(agreed, 'case')}, where no label can matter."
    if _only_compares(candidate):
        words = f"The arms give equal answers to {counted(agreed, 'case')}."
    if own.labelled:
        done = "Compared" if _only_compares(candidate) else "Labelled"
        words += f" {done}: {own.labelled:,} of the {own.disputed:,} on which they differ."
    if own.labelled < own.disputed and candidate.verdict == "ship":
        words += " That rules out only drops beyond the margin."
    return " ".join([words, *_preference_words(candidate)])


def slice_words(candidate: Candidate) -> Iterator[str]:
    """What the slices are that noworse made, if the table has a row for one."""
    shown = [check for check in candidate.checks if check.disputed and check.status != "safe"]
    if any(SAID in check.slice for check in shown):
        yield f"`{SAID}=X` has the cases to which either arm answered X."
    if any("found" in check.slice for check in shown):
        yield "A slice named by its size is a group in which the arms often differ."


def _only_compares(candidate: Candidate) -> bool:
    unlabelled = {check.metric for check in candidate.checks if check.disputed is not None}
    return unlabelled == {own.metric for own in candidate.preferences}


def how_to_label(folder: Path | None) -> list[str]:
    if folder is None:
        return [
            f"Label them with `noworse label`, or fill in the run's {TO_LABEL} and pass it as "
            "--labels. Commit noworse-ledger/, where the labels are kept. From CI, download the "
            "run's artifact, and give its folder to `noworse label` in your checkout."
        ]
    return [
        f"Label them in the browser: noworse label {shlex.quote(display(folder))}",
        f"Or fill in {display(folder / TO_LABEL)} from the top, and run again with --labels FILE.",
    ]


def label_sheet(run: Run, queue: Queue) -> pl.DataFrame:
    """No arm is named, and a row has answers only for the fields that need a label."""
    rows, is_only = queue.rows[:_MOST_SHEET_ROWS], len(queue.metrics) == 1
    ids = run.cases.ids.gather(rows)
    columns = [ids.alias("id"), case_texts(run.cases, rows).alias("text")]
    for metric, is_due in queue.metrics.items():
        arms = [own for arm in run.arms if (own := arm.scores[metric].unlabelled)]
        answers = [
            distinct_answers(arms, row, name, queue.due_on(row, metric)[0].rival)
            if is_due[row]
            else []
            for row, name in zip(rows.tolist(), ids, strict=True)
        ]
        for index in range(max(map(len, answers))):
            cells = [own[index] if index < len(own) else None for own in answers]
            columns.append(
                pl.Series(answer_column(metric, index + 1, is_only=is_only), cells, pl.String)
            )
        columns.append(pl.Series("label" if is_only else metric, [None] * len(rows), pl.String))
    return pl.DataFrame(columns)


def _preference_words(candidate: Candidate) -> Iterator[str]:
    for own in candidate.preferences:
        compared, words = own.won + own.lost + own.tied, ""
        if compared:
            words += (
                f"On {own.metric}, {candidate.name} won {own.won:,}, lost {own.lost:,} and tied "
                f"{own.tied:,}. "
            )
        if decided := own.longer_won + own.shorter_won:
            words += f"The longer answer won {own.longer_won:,} of {decided:,}. "
        if own.judged:
            leaves = ", left out of the count" * bool(own.split)
            words += (
                f"The judge's two orders disagree on {own.split:,} of "
                f"{counted(own.judged, 'case')}{leaves}. "
            )
        yield words + _margin_words(candidate, own.metric)


def _margin_words(candidate: Candidate, metric: str) -> str:
    checks = [check for check in candidate.checks if check.metric == metric and not check.must_pass]
    overall = next(check for check in checks if not check.slice)
    lead = "Ruled out" if all(own.status == "safe" for own in checks) else "To be ruled out"
    margins = {check.margin for check in checks if check.slice}
    in_slices = f" (in a slice, {_odds(max(margins))})" if margins else ""
    loss = f"losing by more than {_odds(overall.margin)}{in_slices}"
    return f"{lead}: {loss}, with ties as half each."


def _odds(margin: float) -> str:
    losses = floor(round(50 + 50 * margin, 6))
    return f"{losses} to {100 - losses}"

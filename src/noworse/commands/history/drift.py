"""`check --drift`: today's baseline in a candidate's place, and the pin in the baseline's."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import polars as pl

from noworse.commands.history.afresh import Afresh, Asked
from noworse.errors import InputError
from noworse.evaluate.findings import build_findings, finished
from noworse.evaluate.gate_warnings import gate_warnings
from noworse.gate.layout import lay_out
from noworse.gate.scored_arms import gate_arms
from noworse.ledger.events import Pin
from noworse.project.judge_findings import judge_findings
from noworse.project.pins import standing_pin
from noworse.project.shared_cases import on_rows, only_comparing
from noworse.project.workspace import Workspace
from noworse.records.answers import ANSWER_COLUMNS, Answers, ScoredArm, Scores
from noworse.records.notices import Notice, note, warning
from noworse.records.pins import Pinned
from noworse.records.progress import Watcher
from noworse.records.runs import Run
from noworse.records.wording import listed
from noworse.reports.pin_words import WAY_ON


@contextmanager
def run_drift(workspace: Workspace, watcher: Watcher, *, spend: bool) -> Iterator[Run]:
    afresh = Afresh(workspace, None, spend=spend)
    if not (standing := standing_pin(workspace, afresh.ledger)):
        raise InputError(
            "--drift holds the baseline against the pin, and this suite has none. Run `noworse "
            "pin`, and commit its file."
        )
    pin = standing.event
    if new := [metric.name for metric in workspace.cases.metrics if metric.name not in pin.metrics]:
        raise InputError(f"The pin has no scores for {listed(new)}. Run `noworse pin` again.")
    rows = np.flatnonzero(standing.pinned.cases)
    try:
        layout = lay_out(workspace.cases.take(rows), only_comparing(workspace.layout.gate))
    except InputError as error:
        raise InputError(
            f"Among the cases that the pin has: {error} For new cases, run `noworse pin` again."
        ) from None
    with afresh.asked("drift", watcher) as asked:
        [today] = asked.alone.arms
        arms = [_as_arm(standing.pinned, today), today]
        layout = replace(layout, gate=asked.alone.layout.gate)
        gated = gate_arms(layout, [on_rows(arm, rows) for arm in arms])
        judge = judge_findings(asked.alone, workspace, afresh.ledger)
        notices = [
            *_causes(pin, afresh, asked, is_blocked=gated.verdict == "block"),
            *asked.notices,
            *standing.notices,
            *gate_warnings(gated),
            *judge.notices,
            *afresh.look("drift", asked).notices,
        ]
        findings = build_findings(gated, notices, judge=judge.record)
        yield finished(gated, findings, {"arms": [], **judge.configuration, "record": asked.record})


def _as_arm(pinned: Pinned, today: ScoredArm) -> ScoredArm:
    """A pin keeps no answers, only their scores."""
    size, repeats = next(iter(pinned.scores.values())).shape
    keys = pl.DataFrame(
        {"case": np.arange(size).repeat(repeats), "repeat": np.tile(np.arange(repeats), size)}
    )
    answers = keys.select("case", order=0, repeat="repeat", status=pl.lit("answered"))
    answers = answers.cast(pl.Schema({name: ANSWER_COLUMNS[name] for name in answers.columns}))
    kinds = {None: "missing", 1.0: "right", 0.0: "wrong"}
    scores = {}
    for metric, grid in pinned.scores.items():
        values = pl.Series(grid.ravel(), nan_to_null=True)
        frame = answers.drop("status").with_columns(
            value=values,
            kind=pl.Series([kinds.get(value, "partial") for value in values]),
            answer=pl.lit(None, pl.String),
            reason=pl.lit(None, pl.String),
        )
        scores[metric] = Scores(frame, today.scores[metric].fingerprint, is_pinned=True)
    name = "pin" if today.name != "pin" else "the pin"
    return ScoredArm(name=name, answers=Answers(answers, repeats), scores=scores)


def _causes(pin: Pin, afresh: Afresh, asked: Asked, *, is_blocked: bool) -> Iterator[Notice]:
    models = asked.alone.figures[0].usage.models
    if models and pin.models and set(models) != set(pin.models):
        yield warning(
            "model_changed",
            f"The pin was answered by {listed(pin.models)}, and this run by {listed(models)}.",
        )
    is_edited = afresh.fingerprint != pin.fingerprint
    setup = "is not set up as" if is_edited else "is set up just as"
    words = f"{afresh.name} {setup} the arm that was pinned on {pin.time[:10]}."
    if is_blocked:
        yield warning("drifted", f"{words} {WAY_ON}")
    else:
        yield note("drift", words)

"""`labeller:`, a model that labels disputed cases during `check` until the checks are settled."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any
from uuid import uuid4

import msgspec
import numpy as np

from noworse.evaluate.judge import Judge
from noworse.evaluate.lineup import Lineup
from noworse.gate.labelling import queue_of
from noworse.gate.scored_arms import gate_arms
from noworse.ledger.labels import Label, Sitting, new_sitting
from noworse.project.labels import Labels
from noworse.project.workspace import Workspace
from noworse.records.arms import Arm
from noworse.records.cases import content_hash
from noworse.records.grades import Query
from noworse.records.notices import Notice, warning
from noworse.records.progress import Progress, Watcher
from noworse.records.results import LabellerRecord
from noworse.records.wording import quoted
from noworse.running.loop import run_to_end
from noworse.running.reuse import OpenRun
from noworse.running.runner import Runner
from noworse.scoring.briefs import labelling_brief
from noworse.suite.turns import Turns

_SMALLEST_BATCH = 8
# Each batch takes a pass of the gate, so batches grow with the labels so far.
_GROWTH = 0.2


class Labeller:
    def __init__(self, workspace: Workspace, model: Judge, lineup: Lineup) -> None:
        """It makes no call, so a bad `input` is found before any is paid for."""
        self.model, self._workspace, self._lineup = model, workspace, lineup
        cases, config = workspace.cases, workspace.suite.config.labeller
        turns = Turns(model.arm, cases, reads_any_column=True)
        self._inputs = [turns.as_text(case.inputs, f"case {case.id}") for case in cases]
        self._criteria = (config and config.criteria) or ""
        arms = list(lineup.arms.values())
        self._tasks = {metric: _shared_task(arms, metric) for metric in cases.unlabelled}
        # A program that may have changed unseen must not inherit an earlier run's labels.
        version = uuid4().hex if model.target.opaque else model.arm.depends_on
        brief = labelling_brief(2, self._criteria)
        self.fingerprint = content_hash([model.fingerprint, version, brief, self._tasks])[:16]
        self.stopped: str | None = None
        self.notices: list[Notice] = []

    def record(self) -> LabellerRecord:
        name = self.model.target.label.removesuffix(" (labeller)")
        return LabellerRecord(model=name, fingerprint=self.fingerprint, usage=self.model.usage())

    def most_calls(self) -> int:
        """One for each label that is lacking, or may be once every answer is in."""
        workspace, lineup = self._workspace, self._lineup
        lacking = workspace.cases.unlabelled
        if lineup.calls.pending():
            return sum(int(own.sum()) for own in lacking.values())
        scorers = replace(
            workspace.scorers, by_metric={m: workspace.scorers.by_metric[m] for m in lacking}
        )
        arms = [scorers.scored(lineup, name) for name in lineup.arms]
        most = 0
        for metric, is_lacking in lacking.items():
            first, *others = (own.keys for a in arms if (own := a.scores[metric].unlabelled))
            differs = np.logical_or.reduce([first.ne_missing(own).to_numpy() for own in others])
            most += int((differs & is_lacking).sum())
        return most

    def label(
        self,
        labels: Labels,
        given: Sequence[Sitting],
        run: OpenRun,
        watcher: Watcher,
        progress: Progress,
    ) -> Sitting:
        """`progress` holds what the arms have cost, which counts against the same cap."""
        sitting, stack = new_sitting(labels.scope, model=self.fingerprint), AsyncExitStack()
        progress.open_ended = True
        runner = Runner(
            run.cache,
            stack=stack,
            policy=self._workspace.policy,
            watcher=watcher,
            started=run.started,
            progress=progress,
            has_answered=(),
        )
        asked: set[tuple[int, str]] = set()

        async def work() -> None:
            async with stack:
                while not (runner.stopped or self.notices):
                    due = [own for own in self._due(labels, [*given, sitting]) if own not in asked]
                    size = max(_SMALLEST_BATCH, int(len(asked) * _GROWTH))
                    if not (queries := {own: self._query(labels, *own) for own in due[:size]}):
                        return
                    asked.update(queries)
                    run.begin()
                    await self.model.ask([[query] for query in queries.values()], runner, run)
                    sitting.labels += self._read(labels, queries, is_stopped=bool(runner.stopped))

        run_to_end(work())
        self.stopped = runner.stopped
        return sitting

    def _due(self, labels: Labels, given: Sequence[Sitting]) -> list[tuple[int, str]]:
        """In the gate's order. Its own queue is for people, and so leaves a model's labels out."""
        gated = gate_arms(labels.layout, labels.applied(given, self.fingerprint))
        waiting = [
            gated.pairs[own.name]
            for own in gated.candidates
            if own.verdict != "block" and not own.unchanged
        ]
        queue = queue_of(gated.layout, waiting, gated.candidates[0].level)
        return [
            (row, metric)
            for row in queue.rows.tolist()
            for metric, is_due in queue.metrics.items()
            if is_due[row]
        ]

    def _query(self, labels: Labels, row: int, metric: str) -> Query:
        answers = labels.answers(row, metric)
        data = {
            **self._tasks[metric],
            "input": self._inputs[row],
            "answers": {str(number): answer for number, answer in enumerate(answers, 1)},
        }
        text = msgspec.json.format(msgspec.json.encode(data), indent=1).decode()
        return Query(
            labelling_brief(len(answers), self._criteria), text, labels.cases[row].all_files
        )

    def _read(
        self, labels: Labels, queries: Mapping[tuple[int, str], Query], *, is_stopped: bool
    ) -> Iterator[Label]:
        for (row, metric), query in queries.items():
            ruling, fault = self.model.rulings[query]
            if ruling is not None:
                yield _label(labels, row, metric, ruling["verdict"])
            elif not (is_stopped or self.notices):
                words = (
                    f"Labelling stopped at case {quoted(labels.cases.ids[row])}. "
                    f"{(fault or '').rstrip('.')}. Run again, or use `noworse label`."
                )
                self.notices.append(warning("labeller_failed", words))


def _label(labels: Labels, row: int, metric: str, verdict: str) -> Label:
    if verdict == "skip":
        return labels.skipped(row, metric)
    shown = labels.answers(row, metric)
    right = [own for number, own in enumerate(shown, 1) if verdict in (str(number), "all")]
    return labels.picked(row, metric, right, shown)


def _shared_task(arms: Sequence[Arm], metric: str) -> dict[str, Any]:
    """Only the wording that all arms share, since either side's own would favour that side."""
    asked = [arm for arm in arms if not arm.answers]
    prompts = [(arm.prompt or "").splitlines() for arm in asked] or [[]]
    lines = [line for line in prompts[0] if all(line in other for other in prompts)]
    task = {
        "field": metric,
        "instructions": "\n".join(lines).strip(),
        "options": _shared([arm.options.get(metric, {}) for arm in asked]),
        "tools": _shared([{tool.name: tool.plain() for tool in arm.tools} for arm in asked]),
    }
    return {name: part for name, part in task.items() if part}


def _shared(described: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Every arm's names, sorted. One that the arms describe differently has no description."""
    shared = {}
    for name in sorted({name for own in described for name in own}):
        first, *others = (own[name] for own in described if name in own)
        shared[name] = first if all(other == first for other in others) else ""
    return shared

"""A model that labels disputed cases during `check`, until the checks are settled."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any
from uuid import uuid4

import numpy as np

from noworse.evaluate.judge import Judge
from noworse.evaluate.lineup import Lineup
from noworse.gate.labelling import queue_of
from noworse.gate.scored_arms import gate_arms
from noworse.ledger.labels import Label, Sitting, new_sitting
from noworse.project.labels import Labels
from noworse.project.workspace import Workspace
from noworse.records.answers import ScoredArm
from noworse.records.arms import Arm
from noworse.records.cases import Mask, content_hash
from noworse.records.disputes import Due
from noworse.records.grades import Query
from noworse.records.judge_figures import LabellerRecord
from noworse.records.notices import Notice, warning
from noworse.records.progress import Progress, Watcher
from noworse.records.wording import quoted
from noworse.running.batches import BatchRunner
from noworse.running.reuse import OpenRun
from noworse.scoring.briefs import labelling_brief
from noworse.suite.turns import Turns

_SMALLEST_BATCH = 8
# Each batch takes a pass of the gate, so batches grow with the labels so far.
_GROWTH = 0.2


def batch_size(asked: int) -> int:
    return max(_SMALLEST_BATCH, int(asked * _GROWTH))


class ModelLabeller(ABC):
    def __init__(
        self,
        workspace: Workspace,
        model: Judge,
        lineup: Lineup,
        metrics: Sequence[str],
        told: Sequence[object],
    ) -> None:
        """It makes no call, so a bad `input` is found before any is paid for."""
        self.model, self._workspace, self._lineup, self._metrics = model, workspace, lineup, metrics
        turns = Turns(model.arm, workspace.cases, reads_any_column=True)
        self._inputs = [turns.as_text(case.inputs, f"case {case.id}") for case in workspace.cases]
        # A program that may have changed unseen must not inherit an earlier run's labels.
        version = uuid4().hex if model.target.opaque else model.arm.depends_on
        self.fingerprint = content_hash([model.fingerprint, version, *told])[:16]
        self.stopped: str | None = None
        self.notices: list[Notice] = []

    @abstractmethod
    def most_calls(self) -> int: ...

    @abstractmethod
    def _queries(self, labels: Labels, due: Due) -> list[Query]: ...

    @abstractmethod
    def _label(self, labels: Labels, due: Due, rulings: Sequence[dict[str, str]]) -> Label: ...

    def _differing(self) -> Iterator[list[Mask]]:
        """By metric and candidate, the cases that lack a label, or may once every answer is in."""
        workspace, lineup = self._workspace, self._lineup
        by_metric = {name: workspace.scorers.by_metric[name] for name in self._metrics}
        scorers = replace(workspace.scorers, by_metric=by_metric)
        is_known = not lineup.calls.pending()
        arms = [scorers.scored(lineup, name) for name in lineup.arms if is_known]
        for metric in self._metrics:
            is_lacking = workspace.cases.unlabelled[metric]
            if not is_known:
                yield [is_lacking] * len(lineup.candidates)
                continue
            first, *others = (own.keys for a in arms if (own := a.scores[metric].unlabelled))
            yield [first.ne_missing(own).to_numpy() & is_lacking for own in others]

    def label(
        self,
        labels: Labels,
        given: Sequence[Sitting],
        others: Sequence[str],
        run: OpenRun,
        watcher: Watcher,
        progress: Progress,
    ) -> Sitting:
        """`progress` holds what the arms have cost, which counts against the same cap.

        `others` are the fingerprints of the models whose labels count beside its own.
        """
        sitting = new_sitting(labels.scope, model=self.fingerprint)
        progress.open_ended = True
        runner = BatchRunner(
            run,
            sends_batches=False,
            policy=self._workspace.policy,
            watcher=watcher,
            progress=progress,
            has_answered=(),
        )
        asked: set[Due] = set()

        async def work() -> None:
            while not (runner.stopped or self.notices):
                arms = labels.applied([*given, sitting], self.fingerprint, *others)
                due = [own for own in self._due(labels, arms) if own not in asked]
                size = batch_size(len(asked))
                if not (queries := {own: self._queries(labels, own) for own in due[:size]}):
                    return
                asked.update(queries)
                run.begin()
                await self.model.ask(list(queries.values()), runner, run)
                sitting.labels += self._read(labels, queries, is_stopped=bool(runner.stopped))

        runner.run(work())
        self.stopped = runner.stopped
        return sitting

    def _due(self, labels: Labels, arms: Sequence[ScoredArm]) -> list[Due]:
        """In the gate's order. Its own queue is for people, and so leaves a model's labels out."""
        gated = gate_arms(labels.layout, arms)
        waiting = [
            gated.pairs[own.name]
            for own in gated.candidates
            if own.verdict != "block" and not own.unchanged
        ]
        queue = queue_of(gated.layout, waiting, gated.candidates[0].level)
        return [due for due in queue.due() if due.metric in self._metrics]

    def _read(
        self, labels: Labels, queries: Mapping[Due, Sequence[Query]], *, is_stopped: bool
    ) -> Iterator[Label]:
        for due, own in queries.items():
            rulings = [self.model.rulings[query] for query in own]
            verdicts = [verdict for verdict, _ in rulings if verdict is not None]
            if len(verdicts) == len(own):
                yield self._label(labels, due, verdicts)
            elif not (is_stopped or self.notices):
                fault = next(fault for verdict, fault in rulings if verdict is None)
                words = (
                    f"Labelling stopped at case {quoted(labels.cases.ids[due.row])}. "
                    f"{(fault or '').rstrip('.')}. Run again, or use `noworse label`."
                )
                self.notices.append(warning("labeller_failed", words))


class Labeller(ModelLabeller):
    """The suite's `labeller`, which says which answers are right."""

    def __init__(self, workspace: Workspace, model: Judge, lineup: Lineup) -> None:
        cases, config = workspace.cases, workspace.suite.config.labeller
        self._criteria = (config and config.criteria) or ""
        arms, compared = list(lineup.arms.values()), [own.name for own in cases.preferred]
        self._tasks = {m: _shared_task(arms, m) for m in cases.unlabelled if m not in compared}
        told = [labelling_brief(2, self._criteria), self._tasks]
        super().__init__(workspace, model, lineup, list(self._tasks), told)

    def record(self) -> LabellerRecord:
        usage = self.model.usage()
        return LabellerRecord(model=self.model.name, fingerprint=self.fingerprint, usage=usage)

    def most_calls(self) -> int:
        return sum(int(np.logical_or.reduce(rivals).sum()) for rivals in self._differing())

    def _queries(self, labels: Labels, due: Due) -> list[Query]:
        answers = labels.answers(*due)
        data = {
            **self._tasks[due.metric],
            "input": self._inputs[due.row],
            "answers": {str(number): answer for number, answer in enumerate(answers, 1)},
        }
        brief = labelling_brief(len(answers), self._criteria)
        return [Query.about(brief, data, labels.cases[due.row].all_files)]

    def _label(self, labels: Labels, due: Due, rulings: Sequence[dict[str, str]]) -> Label:
        verdict, shown = rulings[0]["verdict"], labels.answers(*due)
        if verdict == "skip":
            return labels.skipped(due.row, due.metric)
        right = [own for number, own in enumerate(shown, 1) if verdict in (str(number), "all")]
        return labels.picked(due.row, due.metric, right, shown)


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

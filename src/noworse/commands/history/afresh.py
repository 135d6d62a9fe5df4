"""Asking one arm every case anew. A run that was chosen for looking good would mislead."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from noworse.evaluate.asking import Asking
from noworse.gate.layout import lay_out
from noworse.gate.scored_arms import Gated, gate_arms
from noworse.project.looks import Looked, LookGuard
from noworse.project.run_record import RunRecord, run_record, shown_cases
from noworse.project.shared_cases import only_comparing
from noworse.project.workspace import Workspace
from noworse.records.notices import Notice
from noworse.records.progress import Progress, Watcher
from noworse.suite.arms import read_arms


@dataclass(frozen=True)
class Asked:
    alone: Gated
    record: RunRecord
    notices: Sequence[Notice]

    @property
    def missing(self) -> int:
        return self.alone.figures[0].missing


class Afresh:
    def __init__(self, workspace: Workspace, name: str | None, *, spend: bool) -> None:
        """`name` is the arm's; by default the baseline's. Nothing is paid for yet."""
        self._workspace, suite = workspace, workspace.suite
        self.name = name or suite.config.baseline.name
        arms = {arm.name: arm for arm in read_arms(suite, workspace.cases, [self.name])}
        own = arms[self.name]
        parents = own.route.parents if own.route else ()
        self._lineup = workspace.lineup(
            [own, *(replace(arms[parent], only_for_a_route=True) for parent in parents)],
            is_reordered=False,
        )
        self.fingerprint = self._lineup.fingerprint(self.name)
        self._guard = LookGuard(workspace, {self.name: self.fingerprint}, spend=spend)
        self.ledger = self._guard.ledger

    @contextmanager
    def asked(self, command: str, watcher: Watcher) -> Iterator[Asked]:
        """If the block raises, or the run stopped, the same command resumes it."""
        workspace, lineup, scorers = self._workspace, self._lineup, self._workspace.scorers
        asks = bool(lineup.targets or scorers.judge)
        with workspace.open_run(lineup, writes=asks, fresh=True, context=command) as run:
            asking = Asking(lineup, scorers, run)
            if asks:
                asking.ask(workspace.policy, watcher, Progress())
            watcher.finish()
            layout = lay_out(workspace.cases, only_comparing(workspace.layout.gate))
            if asking.stopped:
                layout = layout.excusing_nothing()
            alone = gate_arms(layout, [scorers.scored(lineup, self.name)])
            record = run_record(alone, lineup, self.ledger, scorers.judge_print)
            yield Asked(alone, record, list(asking.warnings()))
            if asks and not asking.stopped:
                run.finish()

    def look(self, command: str, asked: Asked) -> Looked:
        """Record that its results are about to be shown."""
        shown = shown_cases(asked.alone)
        return self._guard.record(command, asked.record.arms, shown, is_complete=not asked.missing)

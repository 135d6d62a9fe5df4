"""What `ablate` and `shrink` share: a baseline whose blocks are to be left out."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from noworse.errors import InputError
from noworse.gate.unlabelled import refuse
from noworse.ledger.events import Tried
from noworse.project.against import Sides, both_sides
from noworse.project.flags import from_flags
from noworse.project.looks import LookGuard
from noworse.project.pricing import Assumptions, Pricing
from noworse.project.workspace import Workspace
from noworse.records.arms import Arm
from noworse.records.cases import content_hash
from noworse.records.progress import Watcher
from noworse.records.wording import listed, quoted
from noworse.running.reuse import OpenRun
from noworse.suite.arms import read_baseline
from noworse.suite.blocks import Block, Blocks
from noworse.suite.suite_file import find_suite, read_suite


@dataclass(frozen=True, kw_only=True)
class ExperimentOptions:
    blocks: Sequence[str] = ()
    against: str | None = None
    fresh: bool = False
    spend: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)
    assumptions: Mapping[str, Any] = field(default_factory=dict)


class Experiment:
    def __init__(
        self, workspace: Workspace, options: ExperimentOptions, sides: Sides | None
    ) -> None:
        self._assumptions = from_flags(Assumptions, options.assumptions)
        self.workspace, self._sides = workspace, sides
        self.source = sides.old if sides else workspace.suite
        """The suite that gives the baseline. The cases and the gate are always today's."""
        self.baseline = baseline = read_baseline(self.source, workspace.cases)
        if workspace.cases.unlabelled:
            refuse("Leaving out blocks", "would take new labels for every block")
        if not baseline.model:
            raise InputError(
                f"Arm {quoted(baseline.name)} is a file of answers, and has no blocks. Give it a "
                "`model`."
            )
        self._alone = workspace.lineup([baseline])
        self._fresh, self._spend = options.fresh, options.spend
        self.blocks = Blocks(baseline, workspace.cases)
        self._target = self._alone.targets[baseline.name]
        self.chosen = self._choose(options.blocks)
        """By name: a block, or the blocks of a group."""
        if not self.chosen:
            raise InputError(
                f"Arm {quoted(baseline.name)} has no block that its model reads. Give it a "
                "`prompt`, `examples`, or `options` or `tools` with descriptions."
            )

    def _choose(self, written: Sequence[str]) -> dict[str, list[Block]]:
        """Of the named blocks, or of all, those that the model reads."""
        if not written:
            return self._read({name: [block] for name, block in self.blocks.all.items()})
        chosen: dict[str, list[Block]] = {}
        for one in written:
            named = self.blocks.select(one, "--block")
            if not (read := self._read(named)):
                raise InputError(
                    f"--block: {self._target.label} does not read {listed(named)}, so leaving it "
                    "out would show nothing."
                )
            chosen |= read
        return chosen

    def _read(self, groups: dict[str, list[Block]]) -> dict[str, list[Block]]:
        return {
            name: read
            for name, blocks in groups.items()
            if (read := [block for block in blocks if block.kind not in self._target.ignores])
        }

    def guard(self, command: str, settings: object) -> tuple[LookGuard, list[Tried]]:
        """All the arms that a command tries count as one, which its settings tell apart."""
        own = self._alone.fingerprint(self.baseline.name)
        prints = {self.baseline.name: own, command: content_hash([own, command, settings])[:20]}
        return LookGuard(self.workspace, prints, spend=self._spend), [
            Tried(*arm) for arm in prints.items()
        ]

    def without(self, names: Sequence[str], name: str) -> Arm:
        return replace(self.blocks.without(names), name=name)

    def open_run(self, command: object, *, writes: bool) -> AbstractContextManager[OpenRun]:
        context = (command, self._sides.commit) if self._sides else command
        return self.workspace.open_run(
            self._alone, writes=writes, fresh=self._fresh, context=context
        )

    def run_folder(self, out: Path | None) -> AbstractContextManager[Path]:
        return self.workspace.state.run_folder(out, self.workspace.suite.path)

    def pricing(self, run: OpenRun, watcher: Watcher) -> Pricing:
        return Pricing(self.workspace, run.cache, self._assumptions, watcher)


@contextmanager
def open_experiment(
    path: Path, options: ExperimentOptions, watcher: Watcher
) -> Iterator[Experiment]:
    path = find_suite(path)
    with nullcontext() if options.against is None else both_sides(path, options.against) as sides:
        workspace = Workspace.of(sides.new if sides else read_suite(path), options.settings)
        if sides:
            watcher.say(f"The baseline is that of {sides.ref} (commit {sides.commit[:10]}).")
            if loosened := sides.record(workspace.cases).loosened:
                watcher.say(f"The gate is today's, which is looser: {'; '.join(loosened)}.")
        yield Experiment(workspace, options, sides)

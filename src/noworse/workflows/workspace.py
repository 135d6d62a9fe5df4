"""A suite made ready for any command that asks its arms."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

from noworse.evaluate.lineup import Lineup
from noworse.gate.layout import Layout, lay_out
from noworse.records.arms import Arm
from noworse.records.cases import CaseSet
from noworse.running.cache import Cache
from noworse.running.reuse import OpenRun
from noworse.running.runner import Policy
from noworse.scoring.scorers import Scorer, make_scorers
from noworse.suite.loading import Suite, find_suite, read_cases, read_suite
from noworse.workflows.gate_options import overridden
from noworse.workflows.git import tree_state
from noworse.workflows.state import State


@dataclass(frozen=True, kw_only=True)
class Workspace:
    suite: Suite
    layout: Layout
    scorers: Mapping[str, Scorer]
    state: State

    @classmethod
    def at(cls, path: Path, settings: Mapping[str, Any]) -> Self:
        return cls.of(read_suite(find_suite(path)), settings)

    @classmethod
    def of(
        cls, suite: Suite, settings: Mapping[str, Any], state_beside: Path | None = None
    ) -> Self:
        """`settings` are suite keys, given as flags or arguments."""
        suite = replace(suite, config=overridden(suite.config, settings))
        cases = read_cases(suite, suite.config)
        return cls(
            suite=suite,
            layout=lay_out(cases, suite.config),
            scorers=make_scorers(suite, cases),
            state=State(state_beside or suite.place.home),
        )

    @property
    def cases(self) -> CaseSet:
        return self.layout.cases

    @property
    def policy(self) -> Policy:
        return Policy(
            **{part.name: getattr(self.suite.config, part.name) for part in fields(Policy)}
        )

    def narrowed(self, layout: Layout) -> Self:
        """For a part of the set."""
        return replace(self, layout=layout, scorers=make_scorers(self.suite, layout.cases))

    def lineup(self, arms: Sequence[Arm], apart: Collection[str] = ()) -> Lineup:
        return Lineup(self.cases, arms, self.suite.config, self.scorers, apart)

    @contextmanager
    def open_run(
        self, lineup: Lineup, *, writes: bool, fresh: bool = False, context: object = None
    ) -> Iterator[OpenRun]:
        """Unless it `writes`, nothing is created."""
        if writes:
            self.state.create()
        if any(target.opaque for target in lineup.targets.values()):
            context = (context, tree_state(self.suite.place.home))
        is_read = writes or (lineup.targets and self.state.cache.exists())
        with Cache.open(self.state.cache if is_read else None) as cache:
            yield OpenRun(
                cache, lineup.calls, context=context, max_age=self.suite.config.max_age, fresh=fresh
            )


def after_a_stop(layout: Layout) -> Layout:
    """Cases that were never asked are no arm's fault, and must not be excused either."""
    return replace(layout, gate=layout.gate.model_copy(update={"missing": "incomplete"}))

"""`check`: run a suite's arms, and give the verdict."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from noworse.evaluate.asking import ask_all
from noworse.evaluate.judging import judge
from noworse.evaluate.lineup import Lineup
from noworse.gate.layout import Layout, lay_out
from noworse.records.arms import Arm
from noworse.records.progress import Watcher
from noworse.records.runs import Run
from noworse.running.cache import Cache
from noworse.running.runner import Policy
from noworse.suite.loading import Suite, find_suite, read_arms, read_cases, read_suite
from noworse.suite.slices import make_slices
from noworse.targets.secrets import public_url
from noworse.workflows.gate_options import gate_from
from noworse.workflows.state import State


@dataclass(frozen=True, kw_only=True)
class CheckOptions:
    arms: Sequence[str] = ()
    gate: Mapping[str, Any] = field(default_factory=dict)
    state_beside: Path | None = None


@dataclass(frozen=True, kw_only=True)
class Prepared:
    """A check that has passed every test that costs nothing."""

    suite: Suite
    layout: Layout
    lineup: Lineup
    state: State


@contextmanager
def prepare_check(path: Path, options: CheckOptions) -> Iterator[Prepared]:
    suite = read_suite(find_suite(path))
    gate = gate_from(options.gate, suite.config)
    cases = read_cases(suite, gate)
    layout = lay_out(cases, make_slices(cases, gate), gate)
    lineup = Lineup(cases, read_arms(suite, cases, options.arms), gate)
    yield Prepared(
        suite=suite, layout=layout, lineup=lineup, state=State(options.state_beside or suite.folder)
    )


def run_check(prepared: Prepared, watcher: Watcher) -> Run:
    lineup, layout = prepared.lineup, prepared.layout
    stopped = None
    if lineup.targets:
        prepared.state.create()
        with Cache.open(prepared.state.cache) as cache:
            config = prepared.suite.config
            policy = Policy(
                concurrency=config.concurrency, timeout=config.timeout, retries=config.retries
            )
            stopped = ask_all(lineup.calls, cache, policy, watcher)
    if stopped:
        # Cases that were never asked are no arm's fault, and must not be excused either.
        layout = replace(layout, gate=layout.gate.model_copy(update={"missing": "incomplete"}))
    return judge(
        layout,
        lineup.answers(),
        configuration={"arms": [_stored(arm) for arm in lineup.arms]},
        offered=[arm.options for arm in lineup.arms],
        unchanged=lineup.unchanged,
        warnings=[f"The run stopped. {stopped}"] if stopped else [],
        notes=lineup.notes,
    )


def look_in_cache(prepared: Prepared) -> None:
    """Mark the calls that need not be made, and write nothing."""
    path = prepared.state.cache
    with Cache.open(path if path.exists() else None) as cache:
        prepared.lineup.calls.fill_from(cache)


def _stored(arm: Arm) -> dict[str, Any]:
    return asdict(arm) | {
        "answers": arm.answers and arm.answers.written_as,
        "base_url": arm.base_url and public_url(arm.base_url),
    }

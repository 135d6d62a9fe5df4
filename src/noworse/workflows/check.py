"""`check`: run a suite's arms, and give the verdict."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from noworse.errors import InputError
from noworse.evaluate.asking import Asking
from noworse.evaluate.judging import judge
from noworse.evaluate.lineup import Lineup
from noworse.gate.layout import Layout, lay_out
from noworse.records.arms import Arm
from noworse.records.progress import Watcher
from noworse.records.results import Against
from noworse.records.runs import Run
from noworse.records.secrets import Redactor
from noworse.running.cache import Cache
from noworse.running.reuse import Reuse
from noworse.running.runner import Policy
from noworse.scoring.scorers import Scorer, make_scorers
from noworse.suite.arms import read_arms, read_baseline
from noworse.suite.loading import Suite, find_suite, read_cases, read_suite
from noworse.suite.slices import make_slices
from noworse.workflows.against import both_sides
from noworse.workflows.gate_options import overridden
from noworse.workflows.git import tree_state
from noworse.workflows.noise import noise_words, twins
from noworse.workflows.state import State


@dataclass(frozen=True, kw_only=True)
class CheckOptions:
    arms: Sequence[str] = ()
    against: str | None = None
    fresh: bool = False
    noise: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Suite keys, given as flags or arguments."""
    state_beside: Path | None = None


@dataclass(frozen=True, kw_only=True)
class Prepared:
    """A check that has passed every test that costs nothing."""

    options: CheckOptions
    suite: Suite
    layout: Layout
    lineup: Lineup
    scorers: Mapping[str, Scorer]
    state: State
    against: Against | None
    warnings: Sequence[str]

    @property
    def asks_nothing(self) -> bool:
        return not self.lineup.targets or (
            self.lineup.has_nothing_to_compare and not self.options.fresh
        )


@contextmanager
def prepare_check(path: Path, options: CheckOptions) -> Iterator[Prepared]:
    if options.noise and (options.against is not None or options.arms):
        raise InputError("--noise runs the baseline against itself. Leave out --against and --arm.")
    path = find_suite(path)
    with ExitStack() as stack:
        sides = (
            None
            if options.against is None
            else stack.enter_context(both_sides(path, options.against))
        )
        suite = sides.new if sides else read_suite(path)
        suite = replace(suite, config=overridden(suite.config, options.settings))
        config = suite.config
        cases = read_cases(suite, config)
        layout = lay_out(cases, make_slices(cases, config), config)
        scorers = make_scorers(suite, cases)
        if options.noise:
            arms = twins(read_baseline(suite, cases))
        else:
            arms = (
                sides.arms(cases, options.arms) if sides else read_arms(suite, cases, options.arms)
            )
        lineup = Lineup(cases, arms, config, apart=[arms[1].name] if options.noise else [])
        yield Prepared(
            options=options,
            suite=suite,
            layout=layout,
            lineup=lineup,
            scorers=scorers,
            state=State(options.state_beside or path.parent),
            against=sides.record(cases) if sides else None,
            warnings=list(sides.service_warnings(lineup)) if sides else [],
        )


@contextmanager
def run_check(prepared: Prepared, watcher: Watcher) -> Iterator[Run]:
    """The run counts as finished, and no longer resumes, once the block has reported it."""
    config = prepared.suite.config
    with _reusing(prepared, writes=not prepared.asks_nothing) as (cache, reuse):
        asking = Asking(prepared.lineup, cache, reuse)
        if not prepared.asks_nothing:
            policy = Policy(**{part.name: getattr(config, part.name) for part in fields(Policy)})
            asking.ask_all(policy, watcher)
        watcher.finish()
        yield _judged(prepared, asking)
        if not prepared.asks_nothing and not asking.stopped:
            reuse.finish()


def look_in_cache(prepared: Prepared) -> None:
    """Mark the calls that need not be made, and write nothing."""
    with _reusing(prepared, writes=False):
        pass


@contextmanager
def _reusing(prepared: Prepared, *, writes: bool) -> Iterator[tuple[Cache, Reuse]]:
    lineup, state, options = prepared.lineup, prepared.state, prepared.options
    if writes:
        state.create()
    is_opaque = any(target.opaque for target in lineup.targets.values())
    code = [tree_state(prepared.suite.place.home), prepared.against] if is_opaque else []
    with Cache.open(
        state.cache if writes or (lineup.targets and state.cache.exists()) else None
    ) as cache:
        reuse = Reuse(
            lineup.calls,
            cache,
            max_age=prepared.suite.config.max_age,
            fresh=options.fresh or options.noise,
            code=repr(code),
        )
        reuse.fill()
        yield cache, reuse


def _judged(prepared: Prepared, asking: Asking) -> Run:
    lineup, layout = prepared.lineup, prepared.layout
    notes = [*lineup.notes, *asking.notes()]
    if asking.stopped or lineup.has_nothing_to_compare:
        # Cases that were never asked are no arm's fault, and must not be excused either.
        layout = replace(layout, gate=layout.gate.model_copy(update={"missing": "incomplete"}))
    if prepared.asks_nothing and lineup.calls.pending():
        has_limits = layout.minimums or layout.gate.caps
        notes.append(
            f"No call was "
            f"made{', so minimums and budgets were not measured' if has_limits else ''}. --fresh "
            f"asks the baseline."
        )
    run = judge(
        layout,
        lineup.answers(),
        configuration={"arms": [_stored(arm, lineup.redactor) for arm in lineup.arms]},
        offered=[arm.options for arm in lineup.arms],
        scorers=prepared.scorers,
        unchanged=lineup.unchanged,
        warnings=[*asking.warnings(), *prepared.warnings],
        notes=notes,
    )
    first = [noise_words(run)] if prepared.options.noise else []
    if (against := prepared.against) and against.loosened:
        first.append(f"This change also loosens the gate: {'; '.join(against.loosened)}.")
    findings = replace(run.findings, against=against, warnings=(*first, *run.findings.warnings))
    return replace(run, findings=findings)


def _stored(arm: Arm, redactor: Redactor) -> Any:
    parts = {part.name: getattr(arm, part.name) for part in fields(Arm) if part.name != "place"}
    parts["answers"] = arm.answers and arm.answers.written_as
    parts["price"] = arm.price and arm.price.model_dump(exclude_none=True)
    return redactor.within(parts)

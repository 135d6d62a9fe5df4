"""`plan`: the cases, calls and money that a verdict needs, before any call."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import fsum
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from noworse.commands.plan.ways import Outlay, Way, WayName, ways_to_verdict
from noworse.errors import InputError
from noworse.evaluate.asking import recall
from noworse.evaluate.confirm import confirmable
from noworse.evaluate.lineup import Lineup
from noworse.files.text import display
from noworse.gate.layout import Layout
from noworse.gate.status import Rule, level_for
from noworse.project.flags import from_flags, gate_from
from noworse.project.workspace import Workspace
from noworse.records.settings import Rate, Settings
from noworse.records.wording import quoted
from noworse.running.calls import Call
from noworse.studies.billing import Tariff
from noworse.studies.flips import FlipRates, read_flip_rates
from noworse.studies.plan import OVERALL, Need, SlicePlan, plan_sizes
from noworse.studies.tokens import Meter
from noworse.suite.arms import read_arms
from noworse.suite.slices import MOST_CHECKS


class PlanSettings(Settings):
    power: Annotated[Rate, Field(ge=0.5, le=0.95)] = 0.8
    flip_rate: Rate | None = None
    slices: Annotated[int, Field(ge=0, lt=MOST_CHECKS)] | None = None
    candidates: Annotated[int, Field(ge=1, le=1000)] | None = None


@dataclass(frozen=True, kw_only=True)
class PlanOptions:
    settings: Mapping[str, Any]
    sizes: Sequence[str] = ()
    earlier_run: Path | None = None
    arms: Sequence[str] = ()
    gate: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Plan:
    format: int = 1
    cases: int
    unit: str = "cases"
    candidates: int
    target_power: float
    power: float
    power_after: float
    add: int
    flip_rates: str
    """Where they come from."""
    slices: tuple[SlicePlan, ...]
    run: Outlay
    run_after: Outlay
    judge_calls: int = 0
    """At most, for today's cases. They are not part of `run`."""
    ways: tuple[Way, ...] = ()
    """To the target power, the cheapest first. None if today's cases reach it."""


def make_plan(suite: Path | None, options: PlanOptions) -> Plan:
    settings = from_flags(PlanSettings, options.settings)
    if options.sizes or settings.slices is not None:
        if suite:
            raise InputError(
                "--size and --slices describe a set in place of a suite. Leave out one or the "
                "other."
            )
        return _from_flags(settings, options)
    workspace = Workspace.at(suite or Path(), options.gate)
    if workspace.cases.preferred:
        raise InputError(
            "A plan counts cases with a gold, and `prefer` has none. `noworse check --dry-run` "
            "gives the most calls that its judge could take."
        )
    if workspace.cases.unlabelled:
        raise InputError(
            "A plan counts labelled cases, and these are unlabelled. `noworse check --dry-run` "
            "counts the calls, and `noworse check` estimates the labels."
        )
    layout = workspace.layout
    lineup = workspace.lineup(read_arms(workspace.suite, workspace.cases, options.arms))
    changed = settings.candidates or max(len(lineup.candidates) - len(lineup.unchanged), 1)
    flips = _flip_rates(settings, options.earlier_run, workspace.state.runs())
    needs = list(_needs(layout, flips, level_for(changed)))
    with workspace.open_run(lineup, writes=False) as run:
        recall(lineup, workspace.scorers, run)
        meter = Meter(workspace.cases, run.cache)
        prices = {
            target: Tariff(lineup.arms[name]).uncached(
                meter.shape(lineup.arms[name], asks_provider=False)
            )
            for name, target in lineup.targets.items()
        }
    cases = max(need.cases for need in needs)

    def outlay(calls: Sequence[Call]) -> Outlay:
        costs = [prices[call.target.connects_through or call.target] for call in calls]
        return Outlay(calls=len(calls), cost=None if None in costs else fsum(filter(None, costs)))

    every = outlay(lineup.calls.all)
    pending = outlay([call for call in lineup.calls.pending() if not call.promise])
    ways = set(_open_ways(layout, lineup))
    plan = _plan(needs, settings, flips, changed, pending, every.times(1 / cases), ways)
    plan = replace(plan, judge_calls=workspace.scorers.most_judge_calls(lineup))
    return replace(plan, unit="clusters") if layout.gate.cluster else plan


def _from_flags(settings: PlanSettings, options: PlanOptions) -> Plan:
    gate, sizes = gate_from(options.gate), _sizes(options.sizes, settings.slices)
    changed = settings.candidates or 1
    flips = _flip_rates(settings, options.earlier_run, [])
    overall = sizes.pop(OVERALL, sum(sizes.values()))
    needs = [
        Need(
            slice_name=name,
            metric="score",
            family=OVERALL if name == OVERALL else "",
            cases=cases,
            flip_rate=flips.usual,
            size=flips.size(),
            rule=Rule.of(gate, level_for(changed), is_overall=name == OVERALL),
        )
        for name, cases in {OVERALL: overall, **sizes}.items()
    ]
    each_case = Outlay(calls=(changed + 1) * gate.repeats, cost=None)
    ways: set[WayName] = {"confirm", "repeats", "unlabelled"} if gate.repeats == 1 else set()
    return _plan(needs, settings, flips, changed, each_case.times(overall), each_case, ways)


def _open_ways(layout: Layout, lineup: Lineup) -> Iterator[WayName]:
    gate = layout.gate
    if confirmable(layout, lineup):
        yield from ("confirm", "repeats")
    needs_rates = gate.minimums or gate.needs_confidence or gate.missing == "wrong"
    asks_once = gate.repeats == 1 and all(len(own) == 1 for own in lineup.calls.targets.values())
    can_wait = all(metric.traits.can_wait_for_labels for metric in layout.cases.metrics)
    has_route = any(arm.route for arm in lineup.candidates)
    if can_wait and asks_once and not (needs_rates or has_route):
        yield "unlabelled"


def _sizes(written: Sequence[str], slices: int | None) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for entry in written:
        name, _, number = (part.strip() for part in entry.rpartition("="))
        if not number.isdecimal() or len(number) > 8:
            raise InputError(f"--size {quoted(entry)}: write a number of cases, or NAME=NUMBER.")
        sizes[name or f"slice {len(sizes) + 1}"] = int(number)
    if slices is None:
        return sizes
    if len(sizes) > 1:
        raise InputError("With --slices, give one --size for all of them.")
    size = next(iter(sizes.values()), 0)
    return {f"slice {number + 1}": size for number in range(slices)} or {OVERALL: size}


def _flip_rates(settings: PlanSettings, run: Path | None, runs: Sequence[Path]) -> FlipRates:
    if settings.flip_rate is not None:
        return FlipRates("from --flip-rate", settings.flip_rate)
    if run:
        if found := read_flip_rates(run):
            return found
        raise InputError(
            f"{display(run)} compared no candidate, so it shows no flips. Name another run."
        )
    for folder in reversed(runs):
        with suppress(InputError):  # a run that was cut off, or is of another kind
            if (found := read_flip_rates(folder)) and found.seen:
                return found
    return FlipRates("assumed")


def _needs(layout: Layout, flips: FlipRates, level: float) -> Iterator[Need]:
    for metric in layout.cases.metrics:
        for piece, rows in layout.checks(metric):
            if not piece.must_pass:
                yield Need(
                    slice_name=piece.name,
                    metric=metric.name,
                    family=",".join(sorted(piece.where)),
                    cases=layout.size(rows),
                    flip_rate=flips.of(metric.name, piece.name),
                    rule=layout.rule(piece, level),
                    watch=piece.watch,
                    size=flips.size(metric.name),
                )


def _plan(
    needs: Sequence[Need],
    settings: PlanSettings,
    flips: FlipRates,
    candidates: int,
    pending: Outlay,
    each_case: Outlay,
    ways: set[WayName],
) -> Plan:
    if flips.is_averaged or flips.size() < 1:
        # Nothing tells how much of these changes further answers would take away.
        ways = ways - {"confirm", "repeats"}
    sizes = plan_sizes(needs, settings.power)
    more = each_case.times(sizes.add)
    cost = None if pending.cost is None or more.cost is None else pending.cost + more.cost
    return Plan(
        cases=max(need.cases for need in needs),
        candidates=candidates,
        target_power=settings.power,
        power=sizes.power,
        power_after=sizes.power_after,
        add=sizes.add,
        flip_rates=flips.source,
        slices=sizes.slices,
        ways=ways_to_verdict(needs, sizes, settings.power, each_case, ways),
        run=pending,
        run_after=Outlay(calls=round(pending.calls + more.calls), cost=cost),
    )

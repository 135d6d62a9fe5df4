"""`blocks` and `cost`: what an arm is made of, and what each part and each arm is billed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from noworse.evaluate.asking import recall
from noworse.evaluate.lineup import Lineup
from noworse.evaluate.scorers import Scorers
from noworse.gate.usage import usage_of
from noworse.project.flags import from_flags
from noworse.project.pricing import Assumptions, Pricing
from noworse.project.workspace import Workspace
from noworse.records.answers import Answers
from noworse.records.arms import Route
from noworse.records.progress import Watcher
from noworse.records.wording import listed
from noworse.studies.block_costs import BlockCosts, amount_words
from noworse.studies.tokens import Shape
from noworse.suite.arms import read_arms
from noworse.targets.tokenizers import PROVIDER


@dataclass(frozen=True, kw_only=True)
class BlockCost:
    name: str
    kind: str
    text: str
    read: bool
    """Whether the arm's model reads it."""
    tokens: int
    is_estimate: bool
    cached: bool
    per_request: float | None
    per_year: float | None


@dataclass(frozen=True, kw_only=True)
class ArmCost:
    name: str
    input_tokens: float | None = None
    cached_tokens: float | None = None
    output_tokens: float | None = None
    counted_by: str | None = None
    is_estimate: bool = False
    per_request: float | None
    per_year: float | None


@dataclass(frozen=True, kw_only=True)
class Costs:
    format: int = 1
    requests_per_day: float | None
    arms: tuple[ArmCost, ...]
    blocks_of: str
    blocks: tuple[BlockCost, ...]
    warnings: tuple[str, ...]
    assumptions: tuple[str, ...]


def report_costs(
    path: Path, *, arm: str | None, flags: Mapping[str, Any], watcher: Watcher
) -> Costs:
    """Every arm, and the blocks of `arm`: by default, of the baseline."""
    assumptions = from_flags(Assumptions, flags)
    workspace = Workspace.at(path, {})
    if arm:
        read_arms(workspace.suite, workspace.cases, [arm])
    lineup = workspace.lineup(read_arms(workspace.suite, workspace.cases))
    chosen = lineup.arms[arm] if arm else lineup.baseline
    asks = any((assumptions.tokenizer or one.tokenizer) == PROVIDER for one in lineup.arms.values())
    if any(one.route and one.route.below for one in lineup.arms.values()):
        with workspace.open_run(lineup, writes=False) as run:
            recall(lineup, workspace.scorers, run)
    with workspace.state.open_cache(writes=asks) as cache:  # counts are free, and need no turn
        pricing = Pricing(workspace, cache, assumptions, watcher)
        arms, words = _arm_costs(lineup, workspace.scorers, pricing)
        blocks, moves = [], []
        if chosen.model:
            costs = pricing.block_costs(chosen)
            blocks, moves = (
                list(_block_costs(costs, lineup.targets[chosen.name].ignores)),
                list(costs.moves()),
            )
    return Costs(
        requests_per_day=pricing.requests_per_day,
        arms=tuple(arms),
        blocks_of=chosen.name,
        blocks=tuple(blocks),
        warnings=(*_dearer_though_shorter(lineup, arms, blocks), *moves),
        assumptions=tuple(dict.fromkeys(words)),
    )


def _arm_costs(
    lineup: Lineup, scorers: Scorers, pricing: Pricing
) -> tuple[list[ArmCost], list[str]]:
    costs: dict[str, ArmCost] = {}
    shapes: dict[str | None, Shape] = {}
    words: list[str] = []
    for arm in lineup.arms.values():
        tariff = pricing.tariff(arm)
        if arm.model:
            arm = pricing.assumed(arm)
            shape = pricing.meter.shape(arm)
            if (shape.is_sampled or not shape.measured) and arm.model in shapes:
                shape = pricing.meter.shape(arm, shapes[arm.model])
            shapes.setdefault(arm.model, shape)
            tariff, words = pricing.tariff(arm), [*words, *pricing.words(arm, shape)]
            costs[arm.name] = ArmCost(
                name=arm.name,
                input_tokens=round(shape.input, 1),
                cached_tokens=round(tariff.cached_tokens(shape), 1),
                output_tokens=round(shape.output, 1),
                counted_by=shape.counted_by,
                is_estimate=shape.is_estimate or shape.is_sampled,
                per_request=tariff.a_request(shape),
                per_year=tariff.a_year(tariff.a_request(shape)),
            )
            continue
        each = (
            _routed_cost(arm.route, lineup, pricing)
            if arm.route and not arm.route.below  # only the answers tell which cases go on
            else _recorded_cost(scorers.scored(lineup, arm.name).answers)
        )
        costs[arm.name] = ArmCost(name=arm.name, per_request=each, per_year=tariff.a_year(each))
    return [costs[name] for name in lineup.arms], words


def _routed_cost(route: Route, lineup: Lineup, pricing: Pricing) -> float | None:
    """Each parent on the cases that go to it, which may be the long ones."""
    total = 0.0
    for name, share in route.shares.items():
        cases = np.logical_or.reduce(list(share.values()))
        if (parent := lineup.arms[name]).model:
            parent = pricing.assumed(parent)
            each = pricing.tariff(parent).a_request(pricing.meter_for(cases).shape(parent))
        else:
            each = _recorded_cost(lineup.answers(name, cases))
        if each is None:
            return None
        total += each * float(cases.mean())
    return total


def _recorded_cost(answers: Answers) -> float | None:
    per_1k = usage_of(answers).cost_per_1k
    return per_1k and per_1k / 1000


def _block_costs(costs: BlockCosts, ignored: frozenset[str]) -> Iterator[BlockCost]:
    for block in costs.blocks.all.values():
        saving = costs.without([block.name])
        yield BlockCost(
            name=block.name,
            kind=block.kind,
            text=block.text,
            read=block.kind not in ignored,
            tokens=saving.tokens,
            is_estimate=saving.is_estimate,
            cached=costs.is_cached(block),
            per_request=saving.per_request,
            per_year=saving.per_year,
        )


def _dearer_though_shorter(
    lineup: Lineup, arms: Sequence[ArmCost], blocks: Sequence[BlockCost]
) -> Iterator[str]:
    baseline, *others = arms
    for arm in others:
        more = (arm.per_request or 0) - (baseline.per_request or np.inf)
        is_shorter = (arm.input_tokens or np.inf) < (baseline.input_tokens or 0)
        if (
            more > 0
            and is_shorter
            and baseline.cached_tokens
            and not arm.cached_tokens
            and lineup.arms[arm.name].model == lineup.baseline.model
        ):
            yearly = arm.per_year and baseline.per_year and arm.per_year - baseline.per_year
            yield (
                f"{arm.name} is shorter than {baseline.name}, but costs more, by "
                f"{amount_words(more, yearly)}: its prefix is too short to be cached."
            )
    if dearer := [block.name for block in blocks if (block.per_request or 0) < 0]:
        yield (
            f"Dropping {listed(dearer, 4, 'or')} would raise the bill: the prefix would be too "
            "short to be cached."
        )

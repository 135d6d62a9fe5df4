"""The pairs of tools that contest requests, and what it takes to guard each."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from noworse.commands.tools.tool_lists import ToolLists
from noworse.gate.status import Rule, level_for
from noworse.records.labels import NONE
from noworse.records.settings import Gate
from noworse.stats.sample_size import smallest_size
from noworse.studies.flips import ASSUMED_FLIP_RATE
from noworse.studies.neighbours import Neighbourhood, Pair, PairCoverage
from noworse.studies.plan import chance_safe

_POWER_OF_A_PAIR = 0.8
_CONFUSIONS_THAT_COUNT = 3


@dataclass(frozen=True, kw_only=True)
class Contest:
    tools: Pair
    similarity: float | None
    confusions: int | None
    cases: Mapping[str, int] | None
    add: int
    slice: str | None
    """The suite's slice that guards it already."""
    rule: Mapping[str, Any]
    """To paste under `slices`."""


def contests(
    lists: ToolLists, gate: Gate, near: Neighbourhood | None, confusions: Counter[Pair] | None
) -> Iterator[Contest]:
    """Those seen to be confused first. "No tool" is a slice already."""
    seen = confusions or Counter()
    pairs = {
        pair for pair, times in seen.items() if times >= _CONFUSIONS_THAT_COUNT and NONE not in pair
    }
    pairs |= near.close_pairs() if near else set()
    column = lists.workspace and lists.workspace.cases.tool_field
    coverage = PairCoverage(lists.workspace.layout, column) if lists.workspace and column else None
    rule = Rule.of(gate, level_for(1), is_overall=False)
    needed = (
        smallest_size(lambda n: chance_safe(n, ASSUMED_FLIP_RATE, rule, 1) >= _POWER_OF_A_PAIR, 1)
        or 0
    )
    for pair in sorted(
        pairs, key=lambda pair: (-seen[pair], -near.similarity(pair) if near else 0, pair)
    ):
        cases = {tool: coverage.cases(tool) for tool in pair} if coverage else None
        yield Contest(
            tools=pair,
            similarity=near.similarity(pair) if near else None,
            confusions=None if confusions is None else seen[pair],
            cases=cases,
            add=max(needed - sum((cases or {}).values()), 0),
            slice=coverage.slice_of(pair) if coverage else None,
            rule={"name": " vs ".join(pair), "where": {column or "tool": list(pair)}},
        )

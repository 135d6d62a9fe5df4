"""All that the gate needs of a candidate: how each case changed, however that became known."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from noworse.records.results import Hold
from noworse.records.runs import Pair
from noworse.records.samples import Sample


class Doubt(NamedTuple):
    """The changes as they would be if the scores did not mean what they seem to."""

    hold: Hold
    pairs: Mapping[str, Pair]
    missed_minimums: Set[str]


@dataclass(frozen=True, kw_only=True)
class Comparison:
    name: str
    pairs: Mapping[str, Pair]
    """By metric. A candidate that is unchanged has none."""
    sample: Sample | None = None
    missing: int = 0
    counted_wrong: int = 0
    left_out: int = 0
    minimums: Mapping[str, bool | None] = field(default_factory=dict)
    """Whether each is met. None while the sample does not settle it."""
    is_over_budget: bool = False
    doubts: tuple[Doubt, ...] = ()
    ungraded: Set[str] = frozenset()
    """Metrics that still wait for people's grades."""
    by_people: Mapping[str, Pair] | None = None
    """The pairs without a model's labels, if it has some that are not trusted."""
    broken_set_up: Mapping[str, Hold | None] = field(default_factory=dict)
    """By metric: why the arms' agreeing may prove nothing."""
    with_pin: Mapping[str, Pair] | None = None
    """By metric: the changes since the pin, if there is one."""

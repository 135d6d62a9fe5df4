"""How many cases it takes for a harmless change to ship."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from math import prod, sqrt

import numpy as np
from scipy.special import bdtr, bdtrc

from noworse.gate.status import ALPHA, Rule
from noworse.stats.bisection import furthest_true
from noworse.stats.graded import Changes
from noworse.stats.intervals import tango
from noworse.stats.paired_tests import mcnemar_one_sided
from noworse.stats.sample_size import smallest_size

OVERALL = "overall"
_HALVINGS = 10
_SPREADS_ENUMERATED = 6
_MOST_THAT_MOVE = 0.99


@dataclass(frozen=True, kw_only=True)
class Need:
    """One check, as far as it is known before any answer."""

    slice_name: str
    metric: str
    family: str
    """Slices of one family share no case, as the values of one column do."""
    cases: int
    flip_rate: float
    """The share of cases that a harmless change breaks or fixes."""
    rule: Rule
    watch: bool = False
    size: float = 1.0
    """How far a case moves. At a half, twice as many move for the same flip rate."""

    @property
    def rules_out(self) -> float | None:
        if not self.cases:
            return None
        each_way = self.cases * _moving(self.flip_rate, self.size) / 2
        if self.size == 1:
            return -tango(each_way, each_way, self.cases, self.rule.level)[0]
        changes = Changes.of_one_size(each_way, each_way, self.cases, self.size)
        return -changes.interval(self.rule.level)[0]


@dataclass(frozen=True, kw_only=True)
class SlicePlan:
    slice_name: str
    watch: bool
    cases: int
    margin: float
    flip_rate: float
    rules_out: float | None
    """The smallest drop that its cases rule out, when flips are as expected."""
    power: float
    add: int


@dataclass(frozen=True, kw_only=True)
class Sizes:
    slices: tuple[SlicePlan, ...]
    power: float
    """The chance that a harmless change ships on today's cases."""
    power_after: float
    add: int


def _moving(flip_rate: float, size: float) -> float:
    """The share of cases that move."""
    return flip_rate if size == 1 else min(flip_rate / size, _MOST_THAT_MOVE)


@cache
def chance_safe(n: int, flip_rate: float, rule: Rule, tests: int, size: float = 1.0) -> float:
    """That a harmless change is `safe` on n cases, by enumeration."""

    def is_safe(broke: int, fixed: int) -> bool:
        drop = (broke - fixed) * size / n
        if drop > rule.tolerance and mcnemar_one_sided(broke, fixed) * tests <= ALPHA:
            return False
        if size == 1:
            return rule.is_safe(broke, fixed, n)
        return Changes.of_one_size(broke, fixed, n, size).rules_out_drop(rule.margin, rule.level)

    if n < max(rule.min_cases, 1):
        return 0.0
    rate = _moving(flip_rate, size) / 2
    reach = _SPREADS_ENUMERATED * (sqrt(n * rate) + 1)
    broken = np.arange(max(int(n * rate - reach), 0), min(int(n * rate + reach), n) + 1)
    # Another fixed case never makes a check less safe, so one boundary describes every table.
    fewest_fixed, fixed = [], int(broken[0])
    for broke in broken.tolist():
        while fixed <= min(n - broke, broken[-1]) and not is_safe(broke, fixed):
            fixed += 1
        fewest_fixed.append(fixed)
    chances = np.diff(bdtr(broken, n, rate), prepend=0)
    needed, left = np.array(fewest_fixed), n - broken
    enough = bdtrc(np.minimum(needed - 1, left), left, rate / (1 - rate))
    return float(chances @ enough)


def plan_sizes(needs: Sequence[Need], power: float) -> Sizes:
    """Every open check is raised to one power, the lowest with which all pass together.

    Checks are taken as independent. Overlapping ones pass together more often than that.
    """
    required = [need for need in needs if not need.watch]

    def chance(need: Need, added: Mapping[str, int]) -> float:
        cases = need.cases + added.get(need.slice_name, 0)
        return chance_safe(cases, need.flip_rate, need.rule, len(needs), need.size)

    def whole(added: Mapping[str, int]) -> float:
        return prod(chance(need, added) for need in required)

    def is_enough(each: float) -> bool:
        return whole(_additions(required, each, chance)) >= power

    added: Mapping[str, int] = {}
    if whole(added) < power:
        surely = power ** (1 / len(required))
        each = furthest_true(is_enough, true_at=surely, false_at=power, halvings=_HALVINGS)
        added = _additions(required, each, chance)

    by_slice: dict[str, list[Need]] = {}
    for need in needs:
        by_slice.setdefault(need.slice_name, []).append(need)
    slices = []
    for name, own in by_slice.items():
        weakest = min(own, key=lambda need: (chance(need, {}), -need.flip_rate))
        slices.append(
            SlicePlan(
                slice_name=name,
                watch=weakest.watch,
                cases=weakest.cases,
                margin=weakest.rule.margin,
                flip_rate=weakest.flip_rate,
                rules_out=weakest.rules_out,
                power=prod(chance(need, {}) for need in own),
                add=added.get(name, 0),
            )
        )
    return Sizes(
        slices=tuple(slices), power=whole({}), power_after=whole(added), add=added.get(OVERALL, 0)
    )


def _additions(
    needs: Sequence[Need], each: float, chance: Callable[[Need, Mapping[str, int]], float]
) -> dict[str, int]:
    added = {OVERALL: 0}
    for need in needs:

        def is_enough(more: int, need: Need = need) -> bool:
            return chance(need, {need.slice_name: more - 1}) >= each

        more = (smallest_size(is_enough, 1) or 1) - 1
        added[need.slice_name] = max(added.get(need.slice_name, 0), more)
    families: dict[str, set[str]] = {}
    for need in needs:
        families.setdefault(need.family, set()).add(need.slice_name)
    # A new case can serve one slice of every family.
    added[OVERALL] = max(sum(added[name] for name in names) for names in families.values())
    return added

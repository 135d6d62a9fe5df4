"""The ways to enough evidence for a verdict, and what each takes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Literal

from noworse.records.settings import USUAL_CONFIRM
from noworse.studies.noise import Damping, with_confirm, with_repeats
from noworse.studies.plan import Need, Sizes, plan_sizes

USUAL_REPEATS = 3
WayName = Literal["cases", "confirm", "repeats", "unlabelled"]


@dataclass(frozen=True, kw_only=True)
class Outlay:
    calls: float
    """Still to make; cached ones are not counted."""
    cost: float | None

    def times(self, factor: float) -> "Outlay":
        return Outlay(calls=self.calls * factor, cost=self.cost and self.cost * factor)


@dataclass(frozen=True, kw_only=True)
class Way:
    way: WayName
    add: int
    """The new cases that it still needs."""
    labels: int
    calls: int
    """Of a whole run, with nothing cached."""
    cost: float | None


def ways_to_verdict(
    needs: Sequence[Need], sizes: Sizes, power: float, each_case: Outlay, open_: Collection[WayName]
) -> tuple[Way, ...]:
    """The cheapest first. A label takes a person, so fewer labels count before fewer calls."""
    cases, flip_rate = max(n.cases for n in needs), max(n.flip_rate for n in needs)

    def way(name: WayName, add: int, answers: float = 1, labels: int | None = None) -> Way:
        run = each_case.times((cases + add) * answers)
        labels = add if labels is None else labels
        return Way(way=name, add=add, labels=labels, calls=round(run.calls), cost=run.cost)

    def still_to_add(damping: Damping) -> int:
        damped = [
            replace(need, flip_rate=need.flip_rate * damping.flips, size=damping.size)
            for need in needs
        ]
        return plan_sizes(damped, power).add

    def every_way() -> Iterator[Way]:
        yield way("cases", sizes.add)
        if "confirm" in open_:
            answers = 1 + (USUAL_CONFIRM - 1) * flip_rate
            yield way("confirm", still_to_add(with_confirm(USUAL_CONFIRM)), answers)
        if "repeats" in open_:
            yield way("repeats", still_to_add(with_repeats(USUAL_REPEATS)), USUAL_REPEATS)
        if "unlabelled" in open_:
            yield way("unlabelled", sizes.add, labels=ceil(sizes.add * flip_rate))

    return tuple(sorted(every_way(), key=lambda one: (one.labels, one.calls))) if sizes.add else ()

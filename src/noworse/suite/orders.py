"""An arm with its options and tools in other orders."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count, islice, permutations
from typing import TypeVar

from noworse.records.arms import Arm
from noworse.records.cases import CaseSet

_Item = TypeVar("_Item")


def orders_of(items: Sequence[_Item], most: int) -> list[list[_Item]]:
    """The given one first, and none twice. Each `len(items)` of them put every item in every place.

    Asking for more leaves the first ones as they are, so that their answers stay cached.
    """
    given = tuple(range(len(items)))
    reverse = given[:1] + given[:0:-1]
    others = (given[:1] + rest for rest in permutations(given[1:]))
    circles = chain(
        dict.fromkeys([given, reverse]), (c for c in others if c not in (given, reverse))
    )
    turned = (
        circle[shift:] + circle[:shift] for circle in circles for shift in _shifts(len(items))
    )
    return [[items[index] for index in order] for order in islice(turned, most)]


def _shifts(size: int) -> Iterator[int]:
    """None, a half turn, a quarter, three quarters and so on, so that a few go far."""
    seen: set[int] = set()
    for parts in (2**power for power in count()):
        for shift in (size * part // parts for part in range(parts)):
            if shift not in seen:
                seen.add(shift)
                yield shift
        if len(seen) >= size:
            return


def listings(arm: Arm, cases: CaseSet) -> dict[str, Mapping[str, str]]:
    """By field, what the arm offers, with its descriptions."""
    tools = {tool.name: tool.description for tool in arm.tools}
    return {**arm.options, **({cases.tool_field: tools} if cases.tool_field and tools else {})}


def reordered(arm: Arm, cases: CaseSet, most: int) -> list[Arm]:
    """Fewer, if there are no more. Levels of a score, and yes and no, have no order to change."""
    fixed = {field for field, (kind, _) in arm.questions.items() if kind != "choice"}
    options = {
        f: orders_of(list(own.items()), 1 if f in fixed else most) for f, own in arm.options.items()
    }
    tools = orders_of(arm.tools, most if cases.tool_field else 1)
    return [
        replace(
            arm,
            options={field: dict(own[order % len(own)]) for field, own in options.items()},
            tools=tuple(tools[order % len(tools)]),
        )
        for order in range(max([len(tools), *map(len, options.values())]))
    ]

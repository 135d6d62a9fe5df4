"""Keeping a run under `max_cost`, with calls in flight whose cost is not yet known."""

import asyncio
from collections import Counter

from noworse.records.wording import money
from noworse.targets.protocol import Target


class Allowance:
    """Each call in flight is held to cost as much as its target's dearest so far."""

    def __init__(self, most: float, spent: float) -> None:
        self._most = most
        self._spent = spent
        self._dearest: dict[Target, float] = {}
        self._in_flight: Counter[Target] = Counter()
        self._settled = asyncio.Event()
        self._unknown: Target | None = None

    async def reserve(self, target: Target) -> str | None:
        """Wait until a call fits. Returns why it never will, if so."""
        while not self._unknown:
            held = sum(self._dearest.get(t, 0) * calls for t, calls in self._in_flight.items())
            unpriced = any(calls and t not in self._dearest for t, calls in self._in_flight.items())
            total = self._spent + held + self._dearest.get(target, 0)
            fits = total <= self._most if target in self._dearest else total < self._most
            if fits and not unpriced:
                self._in_flight[target] += 1
                return None
            if not self._in_flight.total():
                return (
                    f"It has spent {money(self._spent)}, and another call could pass --max-cost "
                    f"({money(self._most)}). Run it again to spend as much more, or raise the cap."
                )
            self._settled.clear()
            await self._settled.wait()
        return (
            f"{self._unknown.label} gave an answer of unknown cost, so --max-cost cannot be kept. "
            "Give the arm a `price`, such as {request: 0.002}, or have it return its `cost`."
        )

    def settle(self, target: Target, *, answered: bool, cost: float | None) -> None:
        self._in_flight[target] -= 1
        if cost is not None:
            self._spent += cost
            self._dearest[target] = max(self._dearest.get(target, 0), cost)
        elif answered:
            self._unknown = target
        self._settled.set()

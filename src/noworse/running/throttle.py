"""How many calls one server gets at once: halved when it says 429, then raised slowly."""

import asyncio
import time
from collections import deque


class Throttle:
    def __init__(self, most: int) -> None:
        self._most = most
        self._limit = float(most)
        self._in_flight = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._paused_until = 0.0
        self._last_cut = 0.0
        self.answered = 0

    async def enter(self) -> None:
        if self._in_flight < int(self._limit) and not self._waiting:
            self._in_flight += 1
        else:
            turn = asyncio.get_running_loop().create_future()
            self._waiting.append(turn)
            await turn

    def leave(self) -> None:
        self._in_flight -= 1
        while self._waiting and self._in_flight < int(self._limit):
            if not (turn := self._waiting.popleft()).cancelled():
                self._in_flight += 1
                turn.set_result(None)

    @property
    def pause(self) -> float:
        """Seconds until the server wants to hear from us again."""
        return self._paused_until - time.monotonic()

    def succeeded(self) -> None:
        self.answered += 1
        self._limit = min(self._most, self._limit + 1 / self._limit)

    def throttled(self, sent_at: float, wait: float | None) -> None:
        now = time.monotonic()
        # Calls that were already out when the limit was cut say nothing about the new one.
        if sent_at > self._last_cut:
            self._limit, self._last_cut = max(1.0, min(self._limit, self._in_flight) / 2), now
        self._paused_until = max(self._paused_until, now + (wait or 0))

"""Making calls: bounded, retried, and each answer in the cache the moment it arrives."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Collection, Coroutine, Iterable, Iterator, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from typing import Any

from noworse.records.answers import TIMED_OUT
from noworse.records.progress import Progress, Watcher
from noworse.records.wording import counted
from noworse.running.cache import Cache, Entry
from noworse.running.calls import Call
from noworse.running.loop import run_to_end
from noworse.running.provenance import record
from noworse.running.spending import Allowance
from noworse.running.throttle import Throttle
from noworse.targets.protocol import CallError, Failure, Send, Target

_FIRST_BACKOFF = 0.25
_LONGEST_BACKOFF = 30.0
_LONGEST_RETRY_AFTER = 300.0
_EXTRA_TRIES_WHEN_THROTTLED = 4
FAILURES_BEFORE_ANY_ANSWER = 20
_FAILURES_IN_AN_OUTAGE = 50
_SECONDS_TO_FINISH_AFTER_INTERRUPT = 15


@dataclass(frozen=True, kw_only=True)
class CallPolicy:
    concurrency: int = 8
    timeout: float = 300.0
    retries: int = 5
    max_cost: float | None = None


class Runner:
    """Asks any number of rounds over the same connections."""

    def __init__(
        self,
        cache: Cache,
        *,
        policy: CallPolicy,
        watcher: Watcher,
        started: float,
        progress: Progress,
        has_answered: Collection[Target] = (),
    ) -> None:
        """`progress` may hold the calls and the cost of earlier runners."""
        self.progress = progress
        self.stopped: str | None = None
        """Why the run ended before every call was made."""
        self._cache = cache
        self._stack = AsyncExitStack()
        self._policy = policy
        self._watcher = watcher
        self._started = started
        self._senders: dict[Target, Send] = {}
        self._throttles: dict[str, Throttle] = {}
        self._has_answered = set(has_answered)
        self._failures_in_a_row: Counter[Target] = Counter()
        self._stop = asyncio.Event()
        self._in_flight = 0
        self._allowance = (
            None if policy.max_cost is None else Allowance(policy.max_cost, progress.cost)
        )

    def run(self, work: Coroutine[Any, Any, None]) -> None:
        """See through `work`, which asks with this runner, and close the connections."""

        async def closing() -> None:
            async with self._stack:
                await work

        run_to_end(closing())

    async def connect(self, targets: Iterable[Target]) -> None:
        """Connect every target before any is called, so that a missing key costs nothing."""
        for target in dict.fromkeys(target.connected for target in targets):
            if target not in self._senders:
                self._senders[target] = await self._stack.enter_async_context(
                    target.connect(self._watcher)
                )
                self._throttles.setdefault(target.server, Throttle(self._width(target)))

    async def ask(self, calls: Sequence[Call]) -> None:
        await self.connect(call.target for call in calls)
        self.progress.calls += len(calls)
        await self._get_answers(calls)

    async def _get_answers(self, calls: Sequence[Call]) -> None:
        self._watcher.update(self.progress)
        work = asyncio.ensure_future(self._work_through(calls))
        try:
            await asyncio.shield(work)
        except asyncio.CancelledError:
            await self._wind_down(work)
            raise

    async def _work_through(self, calls: Sequence[Call]) -> None:
        queues: dict[int | None, list[Call]] = {}
        for call in calls:
            queues.setdefault(call.target.local_batch_size, []).append(call)
        try:
            async with asyncio.TaskGroup() as workers:
                for queue in queues.values():
                    remaining = iter(queue)
                    for _ in range(min(self._width(queue[0].target), len(queue))):
                        workers.create_task(self._work(remaining))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    async def _wind_down(self, work: asyncio.Future[None]) -> None:
        self._halt("Interrupted.")
        if not (await asyncio.wait([work], timeout=0.5))[0]:
            self._watcher.say(
                f"Waiting for {counted(self._in_flight, 'call')} already paid for. "
                "Press Ctrl-C again to leave now."
            )
        with suppress(TimeoutError):
            await asyncio.wait_for(work, _SECONDS_TO_FINISH_AFTER_INTERRUPT)

    def _width(self, target: Target) -> int:
        return target.local_batch_size or self._policy.concurrency

    def _halt(self, reason: str) -> None:
        """Calls in flight still finish, since they are paid for."""
        self.stopped = self.stopped or reason
        self._stop.set()

    async def _work(self, calls: Iterator[Call]) -> None:
        while not self.stopped and (call := next(calls, None)):
            allowance = None if call.target.local_batch_size else self._allowance
            if allowance and (refusal := await allowance.reserve(call.target)):
                return self._halt(refusal)
            try:
                await self._ask_with_retries(call)
            except CallError as error:
                call.error = str(error)
                self._note_failure(call.target.connected, error)
            cost = self._count(call)
            if allowance:
                allowance.settle(call.target, answered=call.reply is not None, cost=cost)
        return None

    def _count(self, call: Call) -> float | None:
        """Returns its cost."""
        cost = call.paid
        self.progress.cost += cost or 0
        self.progress.errors += call.error is not None
        self.progress.done += not call.is_pending
        self._watcher.update(self.progress)
        return cost

    def _note_failure(self, target: Target, error: CallError) -> None:
        self._failures_in_a_row[target] += 1
        streak = self._failures_in_a_row[target]
        never_worked = target not in self._has_answered and streak >= FAILURES_BEFORE_ANY_ANSWER
        outage = error.failure is not Failure.THIS_CASE and streak >= _FAILURES_IN_AN_OUTAGE
        if error.failure is Failure.EVERY_CASE:
            self._halt(f"{target.label}: {error}")
        elif never_worked or outage:
            self._halt(f"{target.label}: {streak} calls in a row failed. The last: {error}")

    async def _ask_with_retries(self, call: Call) -> None:
        request = call.target.request(call.case)
        throttle = self._throttles[call.target.server]
        answered_before = throttle.answered
        failures: Counter[bool] = Counter()
        while True:
            try:
                return await self._attempt(call, request, throttle)
            except CallError as error:
                if error.is_lasting or self.stopped:
                    raise
                if (error.wait or 0) > _LONGEST_RETRY_AFTER:
                    advice = f"It asks for a wait of {error.wait:,.0f} seconds: run again then."
                    raise CallError(f"{error} {advice}", Failure.EVERY_CASE) from None
                is_throttled = error.failure is Failure.THROTTLED
                server_is_silent = throttle.answered == answered_before
                failures[is_throttled] += 1
                allowed = self._policy.retries
                if is_throttled:
                    # A server that answers other calls is only busy, so it gets more patience.
                    allowed = (allowed + _EXTRA_TRIES_WHEN_THROTTLED) * (
                        1 if server_is_silent else 2
                    )
                if failures[is_throttled] > allowed:
                    if server_is_silent and error.failure is not Failure.PASSING:
                        raise CallError(str(error), Failure.EVERY_CASE) from None
                    raise
                backoff = min(_FIRST_BACKOFF * 2 ** (failures[is_throttled] - 1), _LONGEST_BACKOFF)
                await self._sleep(error.wait or backoff * random.uniform(0.5, 1))

    async def _attempt(self, call: Call, request: bytes, throttle: Throttle) -> None:
        await throttle.enter()
        sent_at, connected = 0.0, call.target.connected
        self._in_flight += 1
        try:
            while throttle.pause > 0 and not self.stopped:
                await self._sleep(throttle.pause)
            if self.stopped:
                return
            sent_at = time.monotonic()
            async with asyncio.timeout(
                None if call.target.local_batch_size else self._policy.timeout
            ):
                raw = await self._senders[connected](request)
            latency_ms = call.timed_out_ms + (time.monotonic() - sent_at) * 1000
            entry = Entry(raw, time.time(), self._started, latency_ms)
            call.reply = call.read(entry)
            record(self._cache, call, entry)
            if call.target.is_cached:
                self._cache.add(call.key, entry, call.target.label)
            call.entry = entry._replace(reply=self._cache.shelf.put(raw))
            throttle.succeeded()
            self._has_answered.add(connected)
            self._failures_in_a_row[connected] = 0
        except TimeoutError:
            call.failed_after_ms = self._policy.timeout * 1000
            call.timed_out_ms += call.failed_after_ms
            message = f"{TIMED_OUT} {self._policy.timeout:g} seconds, the `timeout`"
            raise CallError(message, Failure.PASSING) from None
        except CallError as error:
            call.failed_after_ms = (time.monotonic() - sent_at) * 1000
            if error.failure is Failure.THROTTLED:
                throttle.throttled(sent_at, min(error.wait or 0, _LONGEST_RETRY_AFTER))
            raise
        finally:
            self._in_flight -= 1
            throttle.leave()

    async def _sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stop.wait(), seconds)

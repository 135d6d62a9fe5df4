"""Getting every answer that the cache lacks."""

import time
from contextlib import AsyncExitStack

from noworse.records.progress import Watcher
from noworse.running.cache import Cache
from noworse.running.calls import Calls
from noworse.running.loop import run_to_end
from noworse.running.runner import Policy, Runner


def ask_all(calls: Calls, cache: Cache, policy: Policy, watcher: Watcher) -> str | None:
    """Returns why the run stopped short, if it did."""
    calls.fill_from(cache)
    stack = AsyncExitStack()
    runner = Runner(
        calls.cases,
        cache,
        stack=stack,
        policy=policy,
        watcher=watcher,
        started=time.time(),
        cached=[call for call in calls.all if call.cached],
    )

    async def work() -> None:
        async with stack:
            await runner.ask(calls.pending())

    run_to_end(work())
    return runner.stopped

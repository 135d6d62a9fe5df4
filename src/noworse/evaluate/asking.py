"""Getting every answer that the cache cannot give."""

import time
from collections.abc import Iterator
from contextlib import AsyncExitStack

from noworse.evaluate.lineup import Lineup
from noworse.records.progress import Watcher
from noworse.records.wording import counted, duration, listed
from noworse.running.cache import Cache
from noworse.running.loop import run_to_end
from noworse.running.reuse import Reuse
from noworse.running.runner import Policy, Runner


class Asking:
    def __init__(self, lineup: Lineup, cache: Cache, reuse: Reuse) -> None:
        self._lineup, self._cache, self._reuse = lineup, cache, reuse
        self._calls = lineup.calls
        self.stopped: str | None = None
        """Why the run ended before every call was made."""

    def ask_all(self, policy: Policy, watcher: Watcher) -> None:
        calls, reuse, stack = self._calls, self._reuse, AsyncExitStack()
        runner = Runner(
            calls.cases,
            self._cache,
            stack=stack,
            policy=policy,
            watcher=watcher,
            started=reuse.run,
            cached=[call for call in calls.all if call.cached],
        )

        async def work() -> None:
            async with stack:
                await runner.ask(calls.pending())
                while reuse.drop_other_models() and not runner.stopped:
                    runner.progress.cached = sum(call.cached for call in calls.all)
                    await runner.ask(calls.pending())

        if calls.pending():
            reuse.begin()
        run_to_end(work())
        self.stopped = runner.stopped

    def warnings(self) -> Iterator[str]:
        if self.stopped:
            yield f"The run stopped. {self.stopped}"
        cases = self._calls.cases
        cautions = (c.target.caution(cases[c.row], c.reply) for c in self._calls.all if c.reply)
        yield from dict.fromkeys(filter(None, cautions))
        served: dict[str, set[str]] = {}
        for pair in self._calls.served_differently():
            names = (call.reply.model for call in pair if call.reply)
            served.setdefault(pair[0].target.label, set()).update(filter(None, names))
        for label, versions in served.items():
            yield (
                f"{label} answered as {listed(sorted(versions))}, and not alike in both arms, so a "
                "difference may come from the model. Pin its version."
            )

    def notes(self) -> Iterator[str]:
        reuse = self._reuse
        times = [c.entry.time for c in self._calls.all if c.cached and c.entry and c.target.drifts]
        if times:
            yield (
                f"{counted(len(times), 'answer')} came from the cache, up to "
                f"{duration(max(time.time() - min(times), 0))} old. --fresh asks again."
            )
        for number, why in (
            (reuse.too_old, "older than `max_age`"),
            (reuse.other_model, "from another version of the model"),
        ):
            if number:
                yield f"Asked again, to be comparable: {counted(number, 'cached answer')} {why}."
        if opaque := [name for name, target in self._lineup.targets.items() if target.opaque]:
            yield (
                f"noworse cannot see inside {listed(opaque)}, so every run asks anew. List the "
                f"files "
                "that decide the answers in `depends_on` to reuse them, and to pass without a call "
                "when none has changed."
            )

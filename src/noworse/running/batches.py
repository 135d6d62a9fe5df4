"""Calls that go through batch APIs, in this run or in an earlier one."""

import asyncio
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from noworse.errors import InputError
from noworse.records.progress import Progress, Watcher
from noworse.records.wording import counted
from noworse.running.cache import Job
from noworse.running.calls import Call
from noworse.running.jobs import Jobs, UntracedError, parcels
from noworse.running.reuse import OpenRun
from noworse.running.runner import FAILURES_BEFORE_ANY_ANSWER, CallPolicy, Runner
from noworse.targets.batch_api import FullQueueError
from noworse.targets.protocol import CallError, Failure, Target

_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 60.0
_FAILED_TRIES = 20
_SECONDS_KEPT = 30 * 86_400


class BatchRunner(Runner):
    """It waits for the answers that open batches promise, whether or not it sends new ones."""

    def __init__(
        self,
        run: OpenRun,
        *,
        sends_batches: bool,
        policy: CallPolicy,
        watcher: Watcher,
        progress: Progress,
        has_answered: Collection[Target],
    ) -> None:
        super().__init__(
            run.cache,
            policy=policy,
            watcher=watcher,
            started=run.started,
            progress=progress,
            has_answered=has_answered,
        )
        self._is_fresh, self._sends_batches = run.fresh, sends_batches
        self._jobs: dict[Target, Jobs] = {}
        self._seen_open, self._idle = run.seen_open, run.idle
        self._room: int | None = None
        """Once a vendor's queue has been full: how many lines to send, one batch at a time."""
        self._shortfall: str | None = None
        """Why some lines got no answer. It stops the run, once the other batches are in."""

    async def ask(self, calls: Sequence[Call]) -> None:
        if any(call.target.reads for call in calls):
            self._idle.refuse_edited()
        await super().ask(calls)

    async def collect_others(self, targets: Iterable[Target]) -> None:
        """Keep what has come of the batches that this run did not need, before it is deleted."""
        reachable = {target.address: target.connected for target in targets if target.batch_api}
        for job in self._cache.jobs():
            if not job.keys or job.name in self._seen_open:
                continue
            # Without its id, another key's list would seem to show that it never arrived.
            if job.id and job.address in reachable:
                with suppress(CallError, InputError, UntracedError, TimeoutError):
                    async with asyncio.timeout(self._policy.timeout):
                        await (await self._jobs_of(reachable[job.address])).collect(job)
            if job.keys and time.time() - job.time < _SECONDS_KEPT:
                self._seen_open.add(job.name)
                self._watcher.say(f"Not needed now, and not yet collected: {_about(job)}.")

    async def _get_answers(self, calls: Sequence[Call]) -> None:
        if not any(call.promise or self._goes_in_a_batch(call) for call in calls):
            return await super()._get_answers(calls)
        self.progress.open_ended = True
        pause, failures = _FIRST_PAUSE, 0
        try:
            while not self.stopped:
                try:
                    await self._collect([call for call in calls if call.promise])
                    await self._send(calls)
                    failures = 0
                except CallError as error:
                    failures += 1
                    if error.is_lasting or failures >= _FAILED_TRIES:
                        self._halt(_about_failure(error))
                self.progress.in_batches = sum(bool(call.promise) for call in calls)
                if not any(call.is_pending for call in calls):
                    break
                self._watcher.update(self.progress)
                self._idle.begin_wait()
                await self._sleep(pause)
                pause = min(pause * 1.5, _LONGEST_PAUSE)
        finally:
            if any(call.promise for call in calls):
                self._watcher.say(
                    "The batches go on at the provider. Run the same command to pick them up."
                )
        return self._halt(self._shortfall) if self._shortfall else None

    def _goes_in_a_batch(self, call: Call) -> bool:
        return self._sends_batches and call.target.batch_api is not None

    async def _jobs_of(self, target: Target) -> Jobs:
        if target not in self._jobs:
            api = await self._stack.enter_async_context(target.connect_to_batches())
            self._jobs[target] = Jobs(self._cache, target, api)
        return self._jobs[target]

    async def _send(self, calls: Sequence[Call]) -> None:
        unsent = [call for call in calls if call.is_pending and not call.promise]
        if direct := [call for call in unsent if not self._goes_in_a_batch(call)]:
            await super()._get_answers(direct)
        by_target: dict[Target, list[Call]] = {}
        for call in filter(self._goes_in_a_batch, unsent):
            if call.target.connected in self._has_answered:
                by_target.setdefault(call.target.connected, []).append(call)
            elif not self.stopped:  # a batch reports a bad request only when it ends
                await super()._get_answers([call])
        for target, own in by_target.items():
            if self.stopped or (self._room and any(call.promise for call in calls)):
                return
            jobs = await self._jobs_of(target)
            split = parcels(jobs.api, own, self._room or jobs.api.most_lines)
            for parcel in islice(split, 1 if self._room else None):
                job = await jobs.send(parcel, self._started)
                self._wait_for(job, "Sent")

    async def _collect(self, promised: Sequence[Call]) -> None:
        by_job: dict[str, list[Call]] = {}
        for call in promised:
            by_job.setdefault(call.promise.job if call.promise else "", []).append(call)
        for job in self._cache.jobs():
            if calls := by_job.get(job.name):
                await self._collect_one(job, calls)

    async def _collect_one(self, job: Job, calls: Sequence[Call]) -> None:
        if self._is_fresh and job.run != self._started:
            job.run = self._started  # or a resumed run would not know these answers for its own
            self._cache.save_job(job)
        size, failures = len(job.keys), {}
        try:
            if job.keys:
                failures = await (await self._jobs_of(calls[0].target.connected)).collect(job)
        except UntracedError as error:
            return self._take(job, calls, self._untraced(job, str(error)))
        if job.keys:
            return self._wait_for(job, "Picking up" if job.id else "Looking for")
        if job.id is None:
            self._watcher.say(f"{job.source}: the provider lists no such batch. Asking again.")
        refusal = next((e for e in failures.values() if isinstance(e, FullQueueError)), None)
        if refusal and self._sends_batches:
            self._room, failures = size // 2, {}
            if self._room:
                self._watcher.say(f"The queue had no room for {job.title}. Sending smaller ones.")
            else:
                self._halt(f"{job.source}: {refusal}")
        elif job.name not in self._seen_open:  # it ended before this run, which tries again
            failures = {k: e for k, e in failures.items() if e.failure is Failure.THIS_CASE}
        passing = [error for error in failures.values() if error.failure is not Failure.THIS_CASE]
        if passing or len(failures) == size >= FAILURES_BEFORE_ANY_ANSWER:
            cause = str([*passing, *failures.values()][0]).rstrip(".")
            self._shortfall = (
                f"{job.source}: {len(failures):,} of {counted(size, 'line')} in {job.title} got no "
                f"answer. {cause}. Run again, with or without --batch, to ask only those."
            )
        return self._take(job, calls, failures)

    def _untraced(self, job: Job, cause: str) -> dict[bytes, CallError]:
        """Whether to pay again is the user's choice, which a second run makes."""
        if job.is_in_doubt:
            self._watcher.say(f"{job.source}: {cause}. Asking again for what it lacks.")
            self._cache.close_job(job)
            return {}
        job.is_in_doubt = True
        self._cache.save_job(job)
        self._seen_open.add(job.name)
        self._shortfall = (
            f"{job.source}: {cause}. It may be deleted, or belong to another key. The next run "
            "looks once more, and then pays for those lines again."
        )
        return dict.fromkeys(job.keys, CallError("Its batch cannot be traced", Failure.PASSING))

    def _take(self, job: Job, calls: Sequence[Call], failures: Mapping[bytes, CallError]) -> None:
        """A call that has neither an answer nor a failure is left to be sent."""
        stored = self._cache.entries([call.key for call in calls])
        for call in calls:
            call.take(next((e for e in stored.get(call.key, ()) if e.time == job.time), None))
            call.cached = False
            if call.entry:
                self._has_answered.add(call.target.connected)
            elif call.key in failures:
                call.error = str(failures[call.key])
            self._count(call)

    def _wait_for(self, job: Job, verb: str) -> None:
        if job.name not in self._seen_open:
            self._seen_open.add(job.name)
            self._watcher.warn(
                f"{verb} {_about(job)}. It can take a day; Ctrl-C leaves it running."
            )


def _about(job: Job) -> str:
    return f"{job.title} ({counted(len(job.keys), 'call')} to {job.source})"


def _about_failure(error: CallError) -> str:
    if error.status in (404, 405, 501):
        return f"The server has no batch API (HTTP {error.status}). Leave out --batch."
    return f"The batch API failed. {error}"

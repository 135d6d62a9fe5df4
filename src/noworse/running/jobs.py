"""A batch at a vendor, from the note that it will be sent to its answers in the cache."""

import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from uuid import uuid4

from noworse.running.cache import Cache, Entry, Job
from noworse.running.calls import Call
from noworse.targets.batch_api import BatchApi, Outcome, Status
from noworse.targets.protocol import CallError, Failure, Target

_SECONDS_TO_APPEAR = 120
_BYTES_AROUND_THE_LINES = 1000


class Parcel(NamedTuple):
    """The lines of one batch."""

    name: str
    calls: list[Call]
    lines: list[bytes]


class UntracedError(Exception):
    """The vendor may have answers, and does not show them."""


def parcels(api: BatchApi, calls: Iterable[Call], most_lines: int) -> Iterator[Parcel]:
    parcel, size = Parcel(uuid4().hex, [], []), _BYTES_AROUND_THE_LINES
    for call in calls:
        request = call.target.request(call.case)
        line = api.line(_custom_id(parcel.name, len(parcel.lines)), request)
        if parcel.lines and (len(parcel.lines) >= most_lines or size + len(line) > api.most_bytes):
            yield parcel
            parcel, size = Parcel(uuid4().hex, [], []), _BYTES_AROUND_THE_LINES
            line = api.line(_custom_id(parcel.name, 0), request)
        parcel.calls.append(call)
        parcel.lines.append(line)
        size += len(line) + 1
    yield parcel


class Jobs:
    """The batches that one target can reach. A process may die between any two of its steps."""

    def __init__(self, cache: Cache, target: Target, api: BatchApi) -> None:
        self._cache, self._target, self.api = cache, target, api
        self._sought_since: dict[str, float] = {}

    async def send(self, parcel: Parcel, run: float) -> Job:
        body = await self.api.prepare(parcel.name, parcel.lines)
        job = Job(
            name=parcel.name,
            address=self._target.address,
            source=self._target.label,
            run=run,
            time=time.time(),
            keys=[call.key for call in parcel.calls],
        )
        self._cache.save_job(job)
        for call in parcel.calls:
            call.promise = job.promise
        try:
            job.id = await self.api.create(body)
        except CallError as error:
            if error.failure is Failure.UNREACHABLE or (error.status or 500) < 500:
                self._cache.close_job(job)  # after any other error it may exist
                for call in parcel.calls:
                    call.promise = None
            raise
        self._cache.save_job(job)
        return job

    async def collect(self, job: Job) -> dict[bytes, CallError]:
        """If it has ended, store its answers and close it. Returns its failures, by key."""
        if job.id is None and not await self._find(job):
            since = self._sought_since.setdefault(job.name, time.monotonic())
            if time.monotonic() - since >= _SECONDS_TO_APPEAR:
                self._cache.close_job(job)
            return {}
        try:
            status = await self.api.status(str(job.id))
        except CallError as error:
            if error.is_gone:
                raise UntracedError(f"the server does not know {job.title}") from None
            raise
        if status.has_ended:
            return await self._store(job, status)
        if job.is_in_doubt:
            job.is_in_doubt = False
            self._cache.save_job(job)
        return {}

    async def _find(self, job: Job) -> bool:
        try:
            found = await self.api.find(job.name, len(job.keys), job.time)
        except CallError as error:
            if error.is_lasting:
                cause = f"{job.title} may have arrived, but cannot be looked for ({error})"
                raise UntracedError(cause) from None
            raise
        taken = {*job.ruled_out, *(other.id for other in self._cache.jobs())}
        job.id = next((one for one in found if one not in taken), None)
        self._cache.save_job(job)
        return job.id is not None

    async def _store(self, job: Job, status: Status) -> dict[bytes, CallError]:
        keys = {_custom_id(job.name, place): key for place, key in enumerate(job.keys)}
        stored = self._cache.entries(job.keys)
        answered = {key for key, own in stored.items() if any(e.time == job.time for e in own)}
        failures: dict[bytes, CallError] = {}
        has_strangers, unreadable = False, 0
        async for custom_id, outcome in self.api.outcomes(status):
            if (key := keys.get(custom_id)) is None:
                has_strangers = True
            elif key not in answered:
                if isinstance(reply := self._checked(outcome), CallError):
                    failures[key] = reply
                    unreadable += isinstance(outcome, bytes)
                else:
                    self._cache.add(key, Entry(reply, job.time, job.run, None), job.source)
                    answered.add(key)
        if has_strangers and not (answered or failures):
            job.id, job.ruled_out = None, [*job.ruled_out, str(job.id)]
            self._cache.save_job(job)
            return {}
        if absent := set(job.keys) - answered - failures.keys():
            if status.fault is None or len(answered) + unreadable < status.answered:
                raise UntracedError(f"the results of {job.title} lack {len(absent):,} of its lines")
            failures |= dict.fromkeys(absent, status.fault)
        self._cache.close_job(job)
        return {key: error for key, error in failures.items() if key not in answered}

    def _checked(self, outcome: Outcome) -> Outcome:
        try:
            if isinstance(outcome, bytes):
                self._target.read(outcome)
        except CallError as error:
            return error
        return outcome


def _custom_id(name: str, place: int) -> str:
    return f"{name}-{place}"

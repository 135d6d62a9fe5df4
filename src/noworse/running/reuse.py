"""Which cached answers may stand in for a call.

Providers drift, so the arms' answers to one case must come from about the same time and from the
same version of a model. Answers from one run always fit together, however long it took.
"""

import hashlib
import time
from collections.abc import Collection, Mapping, Sequence

from noworse.running.cache import Cache, Entry
from noworse.running.calls import Call, Calls, Groups
from noworse.running.provenance import Provenance
from noworse.running.turns import IdlePrograms

_DAY = 86_400

_History = Mapping[Call, Sequence[Entry]]


class OpenRun:
    """One command's calls. Until it is finished, the same command resumes it."""

    def __init__(
        self,
        cache: Cache,
        calls: Calls,
        *,
        context: object,
        max_age: float,
        fresh: bool,
        idle: IdlePrograms | None = None,
    ) -> None:
        """`context` is whatever else tells this command, and its opaque arms, from others."""
        self.cache, self.max_age, self.fresh = cache, max_age, fresh
        self.idle = idle or IdlePrograms()
        keys = b"".join(sorted(call.key for call in calls.all))
        self._scope = hashlib.sha256(f"{fresh} {context!r} ".encode() + keys).digest()
        now, began = time.time(), cache.open_run(self._scope)
        # A run is at work for as long as one of its batches is open.
        busy = [job.closed or now for job in cache.jobs() if job.run == began]
        is_recent = began is not None and now - max([began, *busy]) <= max(max_age, _DAY)
        self.is_resumed = is_recent
        self.started = began if began and is_recent else now
        self.seen_open: set[str] = set()
        """The batches that this process has found open, by name."""

    def begin(self) -> None:
        self.cache.begin_run(self._scope, self.started)

    def finish(self) -> None:
        self.cache.finish_run(self._scope)


class Reuse:
    def __init__(self, calls: Calls | Groups, run: OpenRun, timed: Collection[Call] = ()) -> None:
        """The calls in `timed` need an answer with a latency."""
        self._calls, self._timed = calls, timed
        self._cache, self._max_age, self._fresh = run.cache, run.max_age, run.fresh
        self._run, self._now = run.started, time.time()
        self.too_old = 0
        self.other_model = 0
        self.untimed = 0
        self.outdated: Mapping[Call, Sequence[str]] = {}
        """Calls with answers from before a change to these files or variables."""

    def fill(self) -> None:
        """Give each call the answer that it may use, from the cache or from an open batch."""
        stored = self._cache.entries_and_promises([call.key for call in self._calls.all])
        provenance, history = Provenance(self._cache), {}
        for call in self._calls.all:
            entries = stored.get(call.key, [])
            if self._fresh or call.target.opaque:
                entries = list(filter(self._is_new, entries))
            if entries and call in self._timed:
                entries = [entry for entry in entries if entry.latency_ms is not None]
                self.untimed += not entries
            history[call] = entries = provenance.still_true(call, entries)
            if entries:
                call.take(entries[-1])
        self.outdated = provenance.outdated
        for group in self._calls.side_by_side():
            asked_now = any(call.entry is None for call in group)
            drifting = [call for call in dict.fromkeys(group) if call.entry and call.target.drifts]
            if asked_now or not self._align(drifting, history):
                self._drop_old(drifting)
        for call in self._calls.all:
            call.await_promise()

    def share(self, echoes: Sequence[Call]) -> None:
        """Give each call the other side's answer, if all that it read is the same on this side."""
        answered = {call.key: call for call in self._calls.all if call.entry}
        provenance = Provenance(self._cache)
        for call in echoes:
            other = answered.get(call.key)
            if other and other.entry and provenance.still_true(call, [other.entry]):
                call.take(other.entry)
                call.cached = other.cached

    def drop_other_models(self) -> bool:
        """Forget earlier runs' answers that came from another version of a model."""
        dropped = self.other_model
        for pair in self._calls.served_differently():
            runs = {self._run_of(call.entry) for call in pair if call.entry}
            for call in pair if len(runs) > 1 else ():
                if call.entry and self._run_of(call.entry) != self._run:
                    call.take(None)
                    self.other_model += 1
        return self.other_model > dropped

    def _run_of(self, entry: Entry) -> float | None:
        """An open batch can hold a run open for weeks, so its old answers count as another's."""
        is_old = self._now - entry.time > max(self._max_age, _DAY)
        return None if is_old and entry.run == self._run else entry.run

    def _is_new(self, entry: Entry) -> bool:
        """A batch takes up to a day, and nobody has seen its answers."""
        is_unseen = bool(entry.job) and self._now - entry.time <= _DAY
        return is_unseen or entry.run == self._run

    def _align(self, calls: Sequence[Call], history: _History) -> bool:
        """Go back to the last time at which all were asked, so that a rerun costs nothing."""
        if len(calls) < 2:
            return True
        anchor = min((history[call][-1] for call in calls), key=lambda entry: entry.time)
        chosen = {}
        for call in calls:
            entries = history[call]
            together = [entry for entry in entries if entry.run == anchor.run]
            near = [entry for entry in entries if abs(entry.time - anchor.time) <= self._max_age]
            if not (fitting := together or near):
                return False
            chosen[call] = fitting[-1]
        for call, entry in chosen.items():
            if entry is not call.entry:
                call.take(entry)
        return True

    def _drop_old(self, calls: Sequence[Call]) -> None:
        for call in calls:
            if (
                call.entry
                and call.entry.run != self._run
                and self._now - call.entry.time > self._max_age
            ):
                call.take(None)
                self.too_old += 1

"""Which cached answers may stand in for a call.

Providers drift, so the arms' answers to one case must come from about the same time and from the
same version of a model. Answers from one run always fit together, however long it took.
"""

import hashlib
import time
from collections.abc import Mapping, Sequence

from noworse.running.cache import Cache, Entry
from noworse.running.calls import Call, Calls

_SHORTEST_TIME_TO_RESUME = 86_400

_History = Mapping[bytes, Sequence[Entry]]


class Reuse:
    def __init__(
        self, calls: Calls, cache: Cache, *, max_age: float, fresh: bool, code: str
    ) -> None:
        """`code` is a hash of whatever else may change the answers of an opaque arm."""
        self._calls, self._cache, self._max_age, self._fresh = calls, cache, max_age, fresh
        keys = b"".join(sorted(call.key for call in calls.all))
        self._scope = hashlib.sha256(f"{fresh} {code} ".encode() + keys).digest()
        self._now = time.time()
        began = cache.open_run(self._scope)
        if began is not None and self._now - began > max(max_age, _SHORTEST_TIME_TO_RESUME):
            began = None
        self.run = began or self._now
        """When this run began, which is earlier if it resumes one."""
        self.too_old = 0
        self.other_model = 0

    def begin(self) -> None:
        self._cache.begin_run(self._scope, self.run)

    def finish(self) -> None:
        self._cache.finish_run(self._scope)

    def fill(self) -> None:
        """Give each call the cached answer that it may use."""
        history = self._cache.entries([call.key for call in self._calls.all])
        for call in self._calls.all:
            entries = history.get(call.key, [])
            if self._fresh or call.target.opaque:
                entries[:] = [entry for entry in entries if entry.run == self.run]
            if entries:
                call.take(entries[-1])
        for group in self._calls.side_by_side():
            asked_now = any(call.entry is None for call in group)
            drifting = [call for call in dict.fromkeys(group) if call.entry and call.target.drifts]
            if asked_now or not self._align(drifting, history):
                self._drop_old(drifting)

    def drop_other_models(self) -> bool:
        """Forget earlier runs' answers that came from another version of a model."""
        dropped = self.other_model
        for pair in self._calls.served_differently():
            runs = {call.entry.run for call in pair if call.entry}
            for call in pair if len(runs) > 1 else ():
                if call.entry and call.entry.run != self.run:
                    call.take(None)
                    self.other_model += 1
        return self.other_model > dropped

    def _align(self, calls: Sequence[Call], history: _History) -> bool:
        """Go back to the last time at which all were asked, so that a rerun costs nothing."""
        if len(calls) < 2:
            return True
        anchor = min((history[call.key][-1] for call in calls), key=lambda entry: entry.time)
        chosen = {}
        for call in calls:
            entries = history[call.key]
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
                and call.entry.run != self.run
                and self._now - call.entry.time > self._max_age
            ):
                call.take(None)
                self.too_old += 1

"""The cache's record of what a program had read when it gave an answer."""

from collections.abc import Iterable, Sequence
from uuid import uuid4

from noworse.programs.reads import Reads
from noworse.running.cache import Cache, Entry
from noworse.running.calls import Call


def reads_of(call: Call) -> Reads | None:
    return call.target.connected.reads


def record(cache: Cache, call: Call, entry: Entry) -> None:
    """Before the answer itself is stored, so that a killed run leaves none without its reads."""
    if reads := reads_of(call):
        cache.add_reads(reads.id, reads.news(), [(call.key, entry.time)])


def adopt(cache: Cache, calls: Iterable[Call]) -> None:
    """An answer stored without its reads is taken to fit today's files, and no later ones."""
    unrecorded: dict[Reads, list[tuple[bytes, float]]] = {}
    for call in calls:
        if (reads := reads_of(call)) and call.entry and not cache.readers(call.key):
            unrecorded.setdefault(reads, []).append((call.key, call.entry.time))
    for reads, answers in unrecorded.items():
        cache.add_reads(uuid4().bytes, reads.presumed(), answers)


class Provenance:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._changed: dict[tuple[Reads, bytes], list[str]] = {}
        self._in_doubt: dict[Reads, bool] = {}
        self.outdated: dict[Call, list[str]] = {}
        """The calls whose every answer is stale, with what has changed since the last."""

    def still_true(self, call: Call, entries: Sequence[Entry]) -> list[Entry]:
        if not entries or (reads := reads_of(call)) is None:
            return list(entries)
        if not (readers := self._cache.readers(call.key)):
            if reads not in self._in_doubt:
                self._in_doubt[reads] = bool(reads.doubts())
            return [] if self._in_doubt[reads] else list(entries)
        changes = {e: self._since(reads, readers[e.time]) for e in entries if e.time in readers}
        if changes and all(changes.values()):
            self.outdated[call] = [*changes.values()][-1]
        return [entry for entry, changed in changes.items() if not changed]

    def changed_for(self, reads: Reads, call: Call) -> list[str]:
        """What the call's answer rests on, and is otherwise where `reads` looks."""
        reader = call.entry and self._cache.readers(call.key).get(call.entry.time)
        return self._since(reads, reader) if reader else []

    def read_for(self, calls: Iterable[Call]) -> dict[str, str]:
        """All that these calls' answers rest on, with digests."""
        readers = {self._cache.readers(c.key).get(c.entry.time) for c in calls if c.entry}
        recorded: dict[str, str] = {}
        for reader in sorted(filter(None, readers)):
            recorded |= self._cache.reads(reader)
        return recorded

    def _since(self, reads: Reads, reader: bytes) -> list[str]:
        if (reads, reader) not in self._changed:
            self._changed[reads, reader] = reads.changed(self._cache.reads(reader))
        return self._changed[reads, reader]

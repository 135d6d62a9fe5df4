"""Every call that a run needs, and what the cache already holds of them."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from noworse.records.answers import ANSWER_COLUMNS, Answers
from noworse.records.cases import CaseSet
from noworse.running.cache import Cache, Entry
from noworse.targets.protocol import CallError, Reply, Target

NOT_ASKED = "Not asked"


@dataclass(slots=True, eq=False)
class Call:
    """One distinct request. Cases and arms that make the same request share it."""

    key: bytes
    target: Target
    row: int
    entry: Entry | None = None
    reply: Reply | None = None
    cached: bool = False
    error: str | None = None

    def forget(self) -> None:
        self.entry, self.reply, self.cached = None, None, False


class Calls:
    """Requests are rendered here for their keys and again when sent, so none is held in memory."""

    def __init__(self, cases: CaseSet, targets: Mapping[str, Target], repeats: int) -> None:
        self.cases = cases
        self.repeats = repeats
        self.by_arm: dict[str, list[Call]] = {arm: [] for arm in targets}
        """For each arm, every repeat of the first case, then of the second."""
        distinct: dict[bytes, Call] = {}
        for case in cases if targets else ():
            digests = {arm: _digest(t.identity, t.request(case)) for arm, t in targets.items()}
            for repeat in range(repeats):
                for arm, digest in digests.items():
                    key = digest + repeat.to_bytes(2, "big")
                    call = distinct.setdefault(key, Call(key, targets[arm], case.row))
                    self.by_arm[arm].append(call)
        self.all = list(distinct.values())
        """With the arms interleaved, so that they are asked at about the same time."""

    def side_by_side(self) -> Iterator[tuple[Call, ...]]:
        """Every arm's call for one case and repeat."""
        return zip(*self.by_arm.values(), strict=True)

    def pending(self) -> list[Call]:
        return [call for call in self.all if call.entry is None and call.error is None]

    def same_requests(self, first: str, second: str) -> bool:
        return self.by_arm[first] == self.by_arm[second]

    def fill_from(self, cache: Cache) -> None:
        entries = cache.newest([call.key for call in self.all])
        for call in self.all:
            if entry := entries.get(call.key):
                try:
                    call.reply = call.target.read(entry.reply)
                except CallError:
                    continue
                call.entry, call.cached = entry, True

    def answers(self, arm: str) -> Answers:
        calls = self.by_arm[arm]
        entries = [call.entry for call in calls]
        columns = {
            "case": [index // self.repeats for index in range(len(calls))],
            "order": [0] * len(calls),
            "repeat": list(range(self.repeats)) * len(self.cases),
            "status": ["answered" if entry else "failed" for entry in entries],
            "error": [None if call.entry else call.error or NOT_ASKED for call in calls],
            **{
                name: [getattr(c.reply, name, None) for c in calls]
                for name in Reply.__struct_fields__
            },
            "latency_ms": [entry and entry.latency_ms for entry in entries],
            "time": [entry and entry.time for entry in entries],
            "cached": [call.cached for call in calls],
            "raw": [entry and entry.reply for entry in entries],
        }
        return Answers(pl.DataFrame(columns, schema_overrides=ANSWER_COLUMNS), self.repeats)


def _digest(identity: str, request: bytes) -> bytes:
    return hashlib.sha256(identity.encode() + b"\0" + request).digest()

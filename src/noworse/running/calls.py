"""Every call that a run needs, and what the cache already holds of them."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from noworse.records.answers import ANSWER_COLUMNS, Answers
from noworse.records.cases import Case, CaseSet, Mask
from noworse.records.samples import Round
from noworse.records.trajectories import needs_trajectory, trajectories
from noworse.running.cache import Entry
from noworse.targets.protocol import CallError, Reply, Target

NOT_ASKED = "Not asked"
_REPEAT_BYTES = 2
_BATCH_DISCOUNT = 0.5
_AT_A_TIME = 500
Lane = tuple[str, int]
"""An arm, and an order of its options."""


@dataclass(slots=True, eq=False)
class Call:
    """One distinct request. Cases and arms that make the same request share it."""

    key: bytes
    target: Target
    case: Case
    entry: Entry | None = None
    reply: Reply | None = None
    """Without its `text`, which may be long."""
    cached: bool = False
    error: str | None = None
    failed_after_ms: float | None = None
    timed_out_ms: float = 0.0
    """Spent on tries that got no reply. A user would have waited for those too."""
    first: "Call | None" = None
    """For a further answer, the call that it repeats."""
    promise: Entry | None = None
    """Set while an open batch holds it."""

    @property
    def is_pending(self) -> bool:
        return self.entry is None and self.error is None

    @property
    def is_from_a_batch(self) -> bool:
        return self.entry is not None and self.entry.latency_ms is None

    @property
    def paid(self) -> float | None:
        cost = self.target.cost(self.reply) if self.reply else None
        return cost * (1 - _BATCH_DISCOUNT) if cost and self.is_from_a_batch else cost

    @property
    def latency_ms(self) -> float | None:
        return self.entry.latency_ms if self.entry else self.failed_after_ms

    def text(self) -> str:
        return self.target.read(bytes(self.entry.reply)).text if self.entry and self.reply else ""

    def read(self, entry: Entry) -> Reply:
        reply = self.target.read(bytes(entry.reply))
        reply.text, reply.time = "", entry.time
        if reply.cost and entry.latency_ms is None:  # a batch's reply states what was paid
            reply.cost /= 1 - _BATCH_DISCOUNT
        return reply

    def take(self, entry: Entry | None) -> None:
        """Use a cached entry, or none."""
        try:
            self.reply = self.read(entry) if entry and not entry.job else None
        except CallError:
            entry = self.reply = None
        self.entry, self.cached, self.promise = entry, entry is not None, None

    def await_promise(self) -> None:
        """An entry that is only promised was weighed like any other, but is no answer yet."""
        if self.entry and self.entry.job:
            self.entry, self.cached, self.promise = None, False, self.entry


class Calls:
    """Requests are rendered here for their keys and again when sent, so none is held in memory."""

    def __init__(
        self,
        cases: CaseSet,
        targets: Mapping[str, Sequence[Target]],
        repeats: int,
        apart: Collection[str] = (),
        elsewhere: Collection[str] = (),
    ) -> None:
        """An arm has a target for each order. Those in `apart`, like opaque ones, share no call.

        Those in `elsewhere` run among other files, so they share keys with the rest, but no call.
        """
        self.cases = cases
        self.targets = targets
        self.repeats = repeats
        lanes = {(arm, order): t for arm, own in targets.items() for order, t in enumerate(own)}
        self.by_lane: dict[Lane, list[Call]] = {lane: [] for lane in lanes}
        """Every repeat of the first case, then of the second."""
        identities = {
            lane: _identity(lane[0], t, lanes.values(), apart=lane[0] in apart)
            for lane, t in lanes.items()
        }
        distinct: dict[tuple[bytes, bool], Call] = {}
        for case in cases if targets else ():
            keys = {
                lane: _keys(identities[lane], t.request(case), repeats) for lane, t in lanes.items()
            }
            for repeat in range(repeats):
                for lane, own in keys.items():
                    call = Call(own[repeat], lanes[lane], case)
                    shared = distinct.setdefault((call.key, lane[0] in elsewhere), call)
                    self.by_lane[lane].append(shared)
        self.all = list(distinct.values())
        """With the arms interleaved, so that they are asked at about the same time."""
        self.echoes = {
            c for (key, away), c in distinct.items() if away and (key, False) in distinct
        }
        """Those that repeat another arm's request, among other files."""
        self.further: dict[tuple[Call, int], Call] = {}
        """By first call and repeat. Each is made when a round first names it."""

    def side_by_side(self) -> Iterator[tuple[Call, ...]]:
        """Every arm's calls for one case and repeat."""
        return zip(*self.by_lane.values(), strict=True)

    def served_differently(self) -> Iterator[tuple[Call, Call]]:
        """One model was asked twice about a case, and it answered under two names."""
        for first, second in combinations(self.by_lane, 2):
            one, other = self.targets[first[0]][0], self.targets[second[0]][0]
            if one.label == other.label and one.names_a_model and 0 in (first[1], second[1]):
                for ours, theirs in zip(self.by_lane[first], self.by_lane[second], strict=True):
                    if ours.reply and theirs.reply and ours.reply.model != theirs.reply.model:
                        yield ours, theirs

    def of(self, asked: Round | None) -> list[Call]:
        """The calls of a round, or all calls, with the arms interleaved."""
        if asked is None:
            return self.all
        return list(dict.fromkeys(call for group in self.groups(asked) for call in group))

    def groups(self, asked: Round) -> Iterator[tuple[Call, ...]]:
        """A round's calls for one case and repeat."""
        masks = {
            (arm, order): asked.cases[arm]
            for arm, order in self.by_lane
            if arm in asked.cases and not (order and asked.repeats)
        }
        rows = np.flatnonzero(np.logical_or.reduce(list(masks.values()))).tolist() if masks else []
        for row in rows:
            for repeat in asked.repeats or range(self.repeats):
                yield tuple(self._call(lane, row, repeat) for lane in masks if masks[lane][row])

    def _call(self, lane: Lane, row: int, repeat: int) -> Call:
        if repeat < self.repeats:
            return self.by_lane[lane][row * self.repeats + repeat]
        first = self.by_lane[lane][row * self.repeats]
        if (first, repeat) not in self.further:
            key = _key(first.key[:-_REPEAT_BYTES], repeat)
            self.further[first, repeat] = Call(key, first.target, first.case, first=first)
        return self.further[first, repeat]

    def pending(self, asked: Round | None = None) -> list[Call]:
        return [call for call in self.of(asked) if call.is_pending]

    def same_requests(self, first: str, second: str) -> bool:
        pairs = zip(self.by_lane[first, 0], self.by_lane[second, 0], strict=True)
        return all(a is b or (a.key == b.key and a.entry and a.entry == b.entry) for a, b in pairs)

    def answers(self, arm: str, asked: Mask | None = None, further: range | None = None) -> Answers:
        """With `further`, those repeats in place of the run's own."""
        orders = range(1 if further else len(self.targets[arm]))
        repeats = further or range(self.repeats)
        frames = (self._frame(arm, order, asked, repeats) for order in orders)
        return Answers(pl.concat(frames, how="diagonal"), repeats.stop)

    def _frame(self, arm: str, order: int, asked: Mask | None, repeats: range) -> pl.DataFrame:
        lane, target = (arm, order), self.targets[arm][order]
        rows = np.arange(len(self.cases)) if asked is None else np.flatnonzero(asked)
        calls = [self._call(lane, row, repeat) for row in rows.tolist() for repeat in repeats]
        entries = [call.entry for call in calls]
        costs = [target.cost(call.reply) if call.reply else None for call in calls]
        columns = {
            "case": rows.repeat(len(repeats)),
            "order": [order] * len(calls),
            "repeat": np.tile(repeats, len(rows)),
            "status": ["answered" if entry else "failed" for entry in entries],
            "error": [None if call.entry else call.error or NOT_ASKED for call in calls],
            "text": _long_column("text", calls, lambda call: call.reply and call.text()),
            **{
                name: [getattr(c.reply, name, None) for c in calls]
                for name in Reply.__struct_fields__
                if name in ANSWER_COLUMNS and name not in ("text", "time")
            },
            "cost": costs,
            # `local` answers many calls at once, and each waits for all.
            "latency_ms": [None if target.local_batch_size else call.latency_ms for call in calls],
            "time": [entry and entry.time for entry in entries],
            "cached": [call.cached for call in calls],
            "raw": _long_column("raw", calls, lambda call: call.entry and bytes(call.entry.reply)),
        }
        if any(call.is_from_a_batch for call in calls):
            columns["discount"] = [
                cost * _BATCH_DISCOUNT if cost and call.is_from_a_batch else 0.0
                for call, cost in zip(calls, costs, strict=True)
            ]
        frame = pl.DataFrame(columns, schema_overrides=ANSWER_COLUMNS)
        if not any(map(needs_trajectory, self.cases.metrics)):
            return frame
        return frame.with_columns(
            trajectories(self.cases, frame["case"], frame["raw"], frame["tool_calls"])
        )


class Groups:
    """Calls beyond a run's own. The answers in each group are held against each other."""

    def __init__(self, groups: Iterable[tuple[Call, ...]]) -> None:
        self._groups = list(groups)
        self.all = list(dict.fromkeys(call for group in self._groups for call in group))

    def side_by_side(self) -> Iterator[tuple[Call, ...]]:
        return iter(self._groups)

    def served_differently(self) -> Iterator[tuple[Call, Call]]:
        for group in self._groups:
            for one, other in combinations(group, 2):
                if one.reply and other.reply and one.reply.model != other.reply.model:
                    yield one, other


def first_call(arm: str, target: Target, case: Case) -> Call:
    """As `Calls` would make it, for the first repeat."""
    [key] = _keys(_identity(arm, target, [target], apart=False), target.request(case), 1)
    return Call(key, target, case)


def _long_column(name: str, calls: Sequence[Call], value: Callable[[Call], object]) -> pl.Series:
    """A few at a time, so that Python never has them all."""
    starts = range(0, len(calls) or 1, _AT_A_TIME)
    pieces = ([value(call) for call in calls[start : start + _AT_A_TIME]] for start in starts)
    return pl.concat((pl.Series(name, own, ANSWER_COLUMNS[name]) for own in pieces), rechunk=True)


def _identity(arm: str, target: Target, among: Iterable[Target], *, apart: bool) -> str:
    own = f"{target.identity}\0{arm}" if target.opaque or apart else target.identity
    return own + target.cache_key_suffix(among)


def _keys(identity: str, request: bytes, repeats: int) -> list[bytes]:
    digest = hashlib.sha256(identity.encode() + b"\0" + request).digest()
    return [_key(digest, repeat) for repeat in range(repeats)]


def _key(digest: bytes, repeat: int) -> bytes:
    return digest + repeat.to_bytes(_REPEAT_BYTES, "big")

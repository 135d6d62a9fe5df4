"""What has been seen of some cases, under whatever name, and what was decided on them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from noworse.ledger.events import Decision, Look
from noworse.ledger.store import Ledger


@dataclass(frozen=True)
class Exposure:
    keys: Sequence[str]
    """Each case's."""
    events: Sequence[tuple[Look | Decision, frozenset[str]]]
    """Oldest first, each with those of the cases that it touched."""

    @classmethod
    def of(cls, ledger: Ledger, keys: Sequence[str]) -> "Exposure":
        ours = frozenset(keys)
        events = (event for event in ledger.events if isinstance(event, Look | Decision))
        touching = ((event, ours.intersection(ledger.cases(event.cases).seen)) for event in events)
        return cls(keys, [(event, shared) for event, shared in touching if shared])

    @property
    def looks(self) -> list[Look]:
        return [event for event, _ in self.events if isinstance(event, Look)]

    @property
    def decisions(self) -> list[Decision]:
        return [event for event, _ in self.events if isinstance(event, Decision)]

    @cached_property
    def _seen(self) -> frozenset[str]:
        return frozenset().union(*(shared for _, shared in self.events))

    @property
    def is_seen(self) -> list[bool]:
        return [key in self._seen for key in self.keys]

    def is_new_to(self, fingerprint: str) -> bool:
        """Whether any seen case has yet to be seen with this arm."""
        with_it = (
            shared
            for event, shared in self.events
            if isinstance(event, Look) and any(arm.fingerprint == fingerprint for arm in event.arms)
        )
        return bool(self._seen.difference(*with_it))

    def before(self, look: Look) -> "Exposure":
        return Exposure(self.keys, [entry for entry in self.events if entry[0].time < look.time])

    def without(self, looks: Collection[Look]) -> "Exposure":
        return Exposure(self.keys, [entry for entry in self.events if entry[0] not in looks])

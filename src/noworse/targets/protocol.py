"""What the runner needs from any way of getting an answer."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AbstractAsyncContextManager
from enum import Enum, auto
from itertools import islice
from typing import TYPE_CHECKING

import msgspec

from noworse.programs.reads import Reads
from noworse.records.answers import Ending
from noworse.records.cases import Case
from noworse.records.progress import Watcher
from noworse.targets.rates import Rates

if TYPE_CHECKING:
    from noworse.targets.batch_api import BatchApi

Send = Callable[[bytes], Awaitable[bytes]]


class Reply(msgspec.Struct, kw_only=True, gc=False):
    """A raw reply, read. Most fields are columns of an arm's answers."""

    text: str = ""
    ending: Ending = "complete"
    finish_reason: str | None = None
    tool_calls: str | None = None
    context: str | None = None
    confidence: float | None = None
    probabilities: str | None = None
    model: str | None = None
    input_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    cache_write_1h_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    cost: float | None = None
    cache_write_12h_tokens: int | None = None
    tier: str | None = None
    """The service tier or speed at which it was served."""
    time: float | None = None
    """When it came, since some prices follow the clock."""


class Failure(Enum):
    THIS_CASE = auto()
    """Asking again would fail again, but other cases may work."""
    PASSING = auto()
    THROTTLED = auto()
    UNREACHABLE = auto()
    EVERY_CASE = auto()
    """A bad key, a spent quota, an unknown model: the run must stop."""


class CallError(Exception):
    def __init__(self, message: str, failure: Failure, wait: float | None = None) -> None:
        super().__init__(message)
        self.failure = failure
        self.wait = wait
        self.status: int | None = None
        """Of the HTTP reply, if there was one."""

    @property
    def is_lasting(self) -> bool:
        return self.failure in (Failure.THIS_CASE, Failure.EVERY_CASE)

    @property
    def is_gone(self) -> bool:
        """The fault lies with the thing that was asked for, and not with the key or the server."""
        return self.status == 404 or self.failure is Failure.THIS_CASE


class Target(ABC):
    identity: str
    """All that decides the reply, apart from the request. It is part of the cache key."""
    unkeyed: str = ""
    """A hash of the parts of its address that `identity` leaves out, as they may be keys."""
    key_variables: str = ""
    """A hash of the keys that it reads from the environment."""
    cases: Iterable[Case] = ()
    label: str
    """The model and its place, for people. Like `identity`, it never holds a secret."""
    address: str
    """Where a request goes."""
    server: str
    """Targets on one server share its rate limit."""
    drifts: bool = False
    """Whether the same request may be answered differently next week."""
    names_a_model: bool = True
    """Whether equal labels mean that the same model should answer."""
    opaque: bool = False
    """Whether it may have changed since the last run without our seeing it."""
    is_cached: bool = True
    reads: Reads | None = None
    """The files and variables that decide its answers, beyond those in `identity`."""
    rates: Rates = Rates()
    ignores: frozenset[str] = frozenset()
    """The parts of its arm that never reach it, such as `prompt` or `params.seed`."""
    may_give_confidence: bool = False
    may_ignore_its_arm: bool = False
    """It is sent the arm's prompt and the rest, but we cannot tell whether it reads them."""
    local_batch_size: int | None = None
    """Set when it runs in this process, and wants that many requests at once."""
    shared: object = None
    """What it reads for every case without being sent it each time."""
    connects_through: "Target | None" = None
    """One with the same address or program, whose connection it shares."""
    batch_api: "type[BatchApi] | None" = None
    notes: tuple[str, ...] = ()

    secrets: tuple[str, ...] = ()
    """Those that the suite itself holds."""

    @property
    def connected(self) -> "Target":
        """The one whose connection it uses."""
        return self.connects_through or self

    def cache_key_suffix(self, others: Iterable["Target"]) -> str:
        """Even a credential may pick the model, so it counts where it sets the arms apart."""
        alike = [t for t in others if self.identity in (t.identity, t.identity.split("\0")[0])]
        telling = f"\0{self.unkeyed}" if any(t.unkeyed != self.unkeyed for t in alike) else ""
        if any(self._has_only_another_key(other) for other in alike):
            telling += f"\0{self.key_variables}"
        return telling

    def _has_only_another_key(self, other: "Target") -> bool:
        if other.identity != self.identity or other.key_variables == self.key_variables:
            return False
        return all(self.request(case) == other.request(case) for case in islice(self.cases, 1))

    def cost(self, reply: Reply) -> float | None:
        """The user's own price comes first, then what the reply says, then the list price."""
        if reply.cost is not None and not self.rates.is_given:
            return reply.cost
        price = self.rates.price(reply.model, reply.input_tokens or 0, reply.tier, reply.time)
        if price is None or (price.input is not None and reply.input_tokens is None):
            return reply.cost
        return price.of(
            reply.input_tokens or 0,
            reply.output_tokens or 0,
            reply.cache_read_tokens or 0,
            reply.cache_write_tokens or 0,
            reply.cache_write_1h_tokens or 0,
            reply.cache_write_12h_tokens or 0,
        )

    @property
    def may_be_priced(self) -> bool:
        """False if it is clear before any call that its cost will be unknown."""
        return True

    def caution(self, case: Case, reply: Reply) -> str | None:
        """A sign in a successful reply that something went wrong."""
        return None

    @abstractmethod
    def request(self, case: Case) -> bytes:
        """The exact bytes to send."""

    @abstractmethod
    def connect(self, watcher: Watcher) -> AbstractAsyncContextManager[Send]:
        """Raises InputError if no call could work. Sending raises CallError."""

    def connect_to_batches(self) -> AbstractAsyncContextManager["BatchApi"]:
        """Only for a target with a `batch_api`."""
        raise NotImplementedError

    @abstractmethod
    def read(self, raw: bytes) -> Reply:
        """Raises CallError if this is an error and not an answer, so that it is not cached."""

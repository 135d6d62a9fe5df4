"""What the runner needs from any way of getting an answer."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from enum import Enum, auto

import msgspec

from noworse.records.answers import Ending
from noworse.records.cases import Case
from noworse.records.progress import Watcher

Send = Callable[[bytes], Awaitable[bytes]]


class Reply(msgspec.Struct, kw_only=True, gc=False):
    """A raw reply, read. The fields are columns of an arm's answers."""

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


class Target(ABC):
    identity: str
    """All that decides the reply, apart from the request. It is part of the cache key."""
    label: str
    """The model and its place, for people. Like `identity`, it never holds a secret."""
    address: str
    """Where a request goes."""
    server: str
    """Targets on one server share its rate limit."""
    drifts: bool = False
    """Whether the same request may be answered differently next week."""
    batch_size: int | None = None
    """Set when it runs in this process, and wants that many requests at once."""
    shared: object = None
    """What it reads for every case without being sent it each time."""
    notes: tuple[str, ...] = ()

    @abstractmethod
    def request(self, case: Case) -> bytes:
        """The exact bytes to send."""

    @abstractmethod
    def connect(self, watcher: Watcher) -> AbstractAsyncContextManager[Send]:
        """Raises InputError if no call could work. Sending raises CallError."""

    @abstractmethod
    def read(self, raw: bytes) -> Reply:
        """Raises CallError if this is an error and not an answer, so that it is not cached."""

"""What the runner needs from a vendor's batch API."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any, ClassVar, NamedTuple, TypeVar
from urllib.parse import quote

import msgspec

from noworse.targets.http import Connection
from noworse.targets.protocol import CallError, Failure
from noworse.targets.reply_json import Json

T = TypeVar("T")
Outcome = bytes | CallError
CLOCK_SLACK = 3600
"""How many seconds the vendor's time for a batch may be from ours."""
_MALFORMED = (ValueError, RecursionError, LookupError, TypeError, AttributeError)


class FullQueueError(CallError):
    """The batch had more tokens than may wait for that model."""


class Status(NamedTuple):
    has_ended: bool
    files: Sequence[str] = ()
    """The paths of its results."""
    fault: CallError | None = None
    """Why it left lines out."""
    answered: int = 0
    """Its results have at least this many lines."""


class BatchApi(ABC):
    most_lines: ClassVar[int]
    most_bytes: ClassVar[int]
    path: ClassVar[str]
    cursor: ClassVar[str]
    """The parameter that asks for the next page of a list."""

    def __init__(self, connection: Connection, model_path: str) -> None:
        self._connection, self._model_path = connection, model_path

    @abstractmethod
    def line(self, custom_id: str, request: bytes) -> bytes: ...

    @abstractmethod
    async def prepare(self, name: str, lines: Sequence[bytes]) -> bytes:
        """The body for `create`. Nothing is paid for yet."""

    @abstractmethod
    def _created(self, batch: Json) -> float: ...

    @abstractmethod
    def _may_be(self, batch: Json, name: str, size: int, sent: float) -> bool: ...

    @abstractmethod
    def _status(self, batch: Json) -> Status: ...

    @abstractmethod
    def _outcome(self, line: Json) -> Outcome: ...

    async def create(self, body: bytes) -> str:
        return decoded(await self._connection.at(self.path, body), id_of)

    async def status(self, batch_id: str) -> Status:
        return decoded(await self._connection.at(f"{self.path}/{segment(batch_id)}"), self._status)

    async def find(self, name: str, size: int, sent: float) -> list[str]:
        """The ids that a batch may have been given, the likeliest first."""

        def read(page: Json) -> tuple[dict[str, float], str | None]:
            """The vendors list the newest first."""
            batches = page["data"]
            fitting = (batch for batch in batches if self._may_be(batch, name, size, sent))
            goes_on = page.get("has_more") and self._created(batches[-1]) > sent - CLOCK_SLACK
            gaps = {id_of(batch): abs(self._created(batch) - sent) for batch in fitting}
            return gaps, id_of(batches[-1]) if goes_on else None

        found: dict[str, float] = {}
        query = {"limit": "100"}
        while True:
            gaps, last = decoded(await self._connection.at(self.path, query=query), read)
            found |= gaps
            if last in (None, query.get(self.cursor)):
                return sorted(found, key=found.__getitem__)
            query[self.cursor] = str(last)

    async def outcomes(self, status: Status) -> AsyncIterator[tuple[str, Outcome]]:
        """By custom id. A file that is gone, or a line that cannot be read, is left out."""
        for path in status.files:
            try:
                content = await self._connection.at(path)
            except CallError as error:
                if not error.is_gone:
                    raise
                continue
            for text in content.splitlines():
                try:
                    line = msgspec.json.decode(text)
                    found = str(line["custom_id"]), self._outcome(line)
                except _MALFORMED:
                    if text and content.endswith(text):
                        raise CallError("The results were cut off", Failure.PASSING) from None
                    continue
                yield found


def decoded(raw: bytes, read: Callable[[Any], T]) -> T:
    try:
        return read(msgspec.json.decode(raw))
    except _MALFORMED:
        raise CallError("The reply is not in the batch API's format", Failure.PASSING) from None


def id_of(record: Json) -> str:
    return msgspec.convert(record["id"], str)


def segment(name: str) -> str:
    return quote(name, safe="")

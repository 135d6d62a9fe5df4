"""Long replies wait in a temporary file, so that a run has them in memory only once."""

import weakref
from dataclasses import dataclass
from functools import cached_property
from tempfile import TemporaryFile
from threading import Lock
from typing import IO

LONGEST_IN_MEMORY = 2048


class Shelf:
    """Its file has no name, and lasts as long as any of its replies is referred to."""

    def __init__(self) -> None:
        self._lock = Lock()

    def put(self, reply: bytes) -> "bytes | Shelved":
        """`bytes()` gives the reply back. If the disk will not take it, it stays in memory."""
        if len(reply) <= LONGEST_IN_MEMORY:
            return reply
        try:
            with self._lock:
                start = self._file.seek(0, 2)
                is_whole = self._file.write(reply) == len(reply)
        except OSError:
            return reply
        return Shelved(self, start, len(reply)) if is_whole else reply

    def read(self, start: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)

    @cached_property
    def _file(self) -> IO[bytes]:
        file = TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file


@dataclass(frozen=True, slots=True)
class Shelved:
    shelf: Shelf
    start: int
    size: int

    def __bytes__(self) -> bytes:
        return self.shelf.read(self.start, self.size)

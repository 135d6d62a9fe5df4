"""The file in which a Python process of the user's logs what it reads."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


class ReadLog:
    def __init__(self, path: Path) -> None:
        self.path, self._offset = path, 0

    def news(self) -> Iterator[tuple[str, str]]:
        """Each record's kind and name, since this was last asked."""
        with self.path.open("rb") as file:
            file.seek(self._offset)
            *records, _ = file.read().split(b"\0")
        self._offset += sum(len(record) + 1 for record in records)
        for record in dict.fromkeys(records):
            kind, _, name = os.fsdecode(record).partition(":")
            yield kind, name


@contextmanager
def read_log() -> Iterator[ReadLog]:
    with TemporaryDirectory(prefix="noworse-", ignore_cleanup_errors=True) as scratch:
        (path := Path(scratch, "reads")).touch()
        yield ReadLog(path)

"""Who has which case in hand, across tabs and processes."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from noworse.errors import InputError
from noworse.files.text import display

LEASE_SECONDS = 60


class Leases:
    def __init__(self, path: Path, scope: str) -> None:
        self._path, self._scope = path, scope

    def take(self, case: str, holder: str) -> bool:
        """Or renew. False while another holds it."""
        now = time.time()
        with self._opened() as leases:
            leases.execute("DELETE FROM leases WHERE ends < ?", [now])
            taken = leases.execute(
                "INSERT INTO leases VALUES (?, ?, ?, ?) ON CONFLICT (scope, id) "
                "DO UPDATE SET ends = excluded.ends WHERE holder = excluded.holder",
                [self._scope, case, holder, now + LEASE_SECONDS],
            )
            return taken.rowcount == 1

    def release(self, holders: Iterable[str]) -> None:
        with self._opened() as leases:
            leases.executemany("DELETE FROM leases WHERE holder = ?", ([one] for one in holders))

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path)) as leases, leases:
                leases.execute("PRAGMA synchronous = OFF")
                leases.execute(
                    "CREATE TABLE IF NOT EXISTS leases (scope, id, holder, ends, UNIQUE(scope, id))"
                )
                yield leases
        except sqlite3.Error as error:
            raise InputError(
                f"{display(self._path)} cannot be used ({error}). Delete it: it holds no label."
            ) from None

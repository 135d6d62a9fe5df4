"""The answer cache. It only ever appends, so asking again never loses a paid answer."""

import os
import sqlite3
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec

from noworse.running.cache_file import connections
from noworse.running.shelf import Shelf, Shelved

_KEYS_A_QUERY = 500
# Seconds since 1970, or milliseconds. SQLite sorts a text or a blob after every number.
_PLAUSIBLE = f"BETWEEN 0 AND {2**33}"
_UNTIMED = -1  # a version that knows no batches takes it for damage, and not for a quick answer
_INTACT = (
    "typeof(reply) = 'blob' AND typeof(checksum) = 'integer' "
    f"AND time {_PLAUSIBLE} AND run {_PLAUSIBLE} "
    f"AND (latency_ms {_PLAUSIBLE} OR latency_ms = {_UNTIMED})"
)
# A damaged row can still be listed and cleared.
_TIME = f"CASE WHEN time {_PLAUSIBLE} THEN time ELSE 0 END"
_SOURCE = "CASE typeof(source) WHEN 'text' THEN source ELSE 'unknown' END"
# Made when first needed. A cache without them is whole, so they leave the format as it is.
_READS_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS reads (reader, name, digest, PRIMARY KEY (reader, name))",
    "CREATE TABLE IF NOT EXISTS readers (key, time, reader, PRIMARY KEY (key, time))",
)
_JOBS_SCHEMA = "CREATE TABLE IF NOT EXISTS jobs (name PRIMARY KEY, job)"


class Entry(NamedTuple):
    reply: bytes | Shelved
    time: float
    run: float
    """When the run that asked for it began. A resumed run keeps its beginning."""
    latency_ms: float | None
    """None if it came in a batch."""
    job: str = ""
    """If it is only a promise, the name of the open batch that will bring it."""


class Job(msgspec.Struct, kw_only=True):
    """A batch at a vendor. It is stored before it is sent."""

    name: str
    id: str | None = None
    """The vendor's, once known."""
    address: str
    source: str
    run: float
    time: float
    """When it was sent. Its answers bear this time."""
    keys: list[bytes]
    """Of its lines, in order, for as long as it is open."""
    closed: float | None = None
    ruled_out: list[str] = []
    """Ids that seemed to be its own."""
    is_in_doubt: bool = False

    @property
    def promise(self) -> Entry:
        return Entry(b"", self.time, self.run, None, self.name)

    @property
    def title(self) -> str:
        return f"batch {self.id}" if self.id else "a batch"


class Holding(NamedTuple):
    """The answers of one model or program."""

    source: str
    answers: int
    size: int
    oldest: float
    newest: float


class Cache:
    def __init__(
        self, connection: sqlite3.Connection, behind: Sequence[sqlite3.Connection]
    ) -> None:
        self._connection, self._behind = connection, behind
        self.shelf = Shelf()

    @classmethod
    @contextmanager
    def open(cls, path: Path | None, *, behind: Path | None = None) -> Iterator[Self]:
        """Without a path, an empty cache that lasts as long as the block.

        The answers of the cache `behind` it are found too. That one is never written.
        """
        with connections(path, behind) as (own, others):
            yield cls(own, others)

    def entries(self, keys: Sequence[bytes]) -> dict[bytes, list[Entry]]:
        """Each key's entries, oldest first. A damaged one counts as absent."""
        found = _entries(self._connection, keys, self.shelf)
        for other in self._behind:
            for key, entries in _entries(other, keys, self.shelf).items():
                found[key] = sorted([*entries, *found.get(key, ())], key=lambda entry: entry.time)
        return found

    def entries_and_promises(self, keys: Sequence[bytes]) -> dict[bytes, list[Entry]]:
        found = self.entries(keys)
        for job in self.jobs():
            for key in set(job.keys).intersection(keys) if job.keys else ():
                entries = found.setdefault(key, [])
                if all(entry.time != job.time for entry in entries):
                    entries.insert(sum(entry.time < job.time for entry in entries), job.promise)
        return found

    def add(self, key: bytes, entry: Entry, source: str) -> None:
        """Committed at once, so that it outlives a killed process."""
        latency = _UNTIMED if entry.latency_ms is None else entry.latency_ms
        reply = bytes(entry.reply)
        self._connection.execute(
            "INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?, ?)",
            (key, reply, entry.time, entry.run, latency, zlib.crc32(reply), source),
        )

    def jobs(self) -> list[Job]:
        """A damaged one counts as absent."""
        found = {}
        for connection in (*self._behind, self._connection):
            rows = connection.execute("SELECT job FROM jobs") if _has(connection, "jobs") else ()
            for (stored,) in rows:
                with suppress(msgspec.DecodeError, UnicodeDecodeError, TypeError):
                    job = msgspec.json.decode(stored, type=Job)
                    found[job.name] = job
        return list(found.values())

    def save_job(self, job: Job) -> None:
        """On the disk at once, so that it outlives a power cut."""
        self._connection.execute(_JOBS_SCHEMA)
        row = (job.name, msgspec.json.encode(job))
        self._connection.execute("INSERT OR REPLACE INTO jobs VALUES (?, ?)", row)
        self._connection.execute("PRAGMA wal_checkpoint(FULL)")

    def close_job(self, job: Job) -> None:
        job.keys, job.closed = [], time.time()
        self.save_job(job)

    def add_reads(
        self, reader: bytes, reads: Mapping[str, str], answers: Sequence[tuple[bytes, float]]
    ) -> None:
        """A reader is one run of a program. Each of its answers is given by key and time."""
        with self._connection as connection:
            connection.execute("BEGIN IMMEDIATE")
            for statement in _READS_SCHEMA:
                connection.execute(statement)
            connection.executemany(
                "INSERT OR REPLACE INTO reads VALUES (?, ?, ?)",
                [(reader, os.fsencode(name), digest) for name, digest in reads.items()],
            )
            connection.executemany(
                "INSERT OR REPLACE INTO readers VALUES (?, ?, ?)",
                [(*answer, reader) for answer in answers],
            )

    def readers(self, key: bytes) -> dict[float, bytes]:
        """By the time of the entry."""
        return dict(self._of_reads("SELECT time, reader FROM readers WHERE key = ?", key))

    def reads(self, reader: bytes) -> dict[str, str]:
        query = "SELECT name, digest FROM reads WHERE reader = ?"
        return {os.fsdecode(name): digest for name, digest in self._of_reads(query, reader)}

    def _of_reads(self, query: str, key: bytes) -> Iterator[tuple[Any, Any]]:
        for connection in (self._connection, *self._behind):
            if _has(connection, "readers"):
                yield from connection.execute(query, (key,))

    def open_run(self, scope: bytes) -> float | None:
        """When an unfinished run with this scope began."""
        row = self._connection.execute(
            f"SELECT started FROM open_runs WHERE scope = ? AND started {_PLAUSIBLE}", (scope,)
        ).fetchone()
        return row[0] if row else None

    def begin_run(self, scope: bytes, started: float) -> None:
        self._connection.execute("INSERT OR REPLACE INTO open_runs VALUES (?, ?)", (scope, started))

    def finish_run(self, scope: bytes) -> None:
        self._connection.execute("DELETE FROM open_runs WHERE scope = ?", (scope,))

    def holdings(self) -> list[Holding]:
        rows = self._connection.execute(
            f"SELECT {_SOURCE}, count(*), sum(length(reply)), min({_TIME}), max({_TIME}) "
            "FROM replies GROUP BY 1 ORDER BY 2 DESC, 1"
        )
        return [Holding(*row) for row in rows]

    def clear(self, *, sources: Sequence[str], before: float) -> int:
        """Returns how many answers that takes, with those of open batches."""
        removed = self._connection.executemany(
            f"DELETE FROM replies WHERE {_SOURCE} = ? AND {_TIME} < ?",
            [(s, before) for s in sources],
        ).rowcount
        jobs = [job for job in self.jobs() if job.source in sources and job.time < before]
        for job in jobs:
            self._connection.execute("DELETE FROM jobs WHERE name = ?", (job.name,))
        if removed > 0 and _has(self._connection, "readers"):
            self._connection.executescript(
                "DELETE FROM readers WHERE key NOT IN (SELECT key FROM replies);"
                "DELETE FROM reads WHERE reader NOT IN (SELECT reader FROM readers);"
            )
        if removed > 0:
            self._connection.execute("VACUUM")
        return max(removed, 0) + sum(len(job.keys) for job in jobs)


def _entries(
    connection: sqlite3.Connection, keys: Sequence[bytes], shelf: Shelf
) -> dict[bytes, list[Entry]]:
    found: dict[bytes, list[Entry]] = {}
    for start in range(0, len(keys), _KEYS_A_QUERY):
        batch = keys[start : start + _KEYS_A_QUERY]
        rows = connection.execute(
            f"SELECT key, checksum, reply, time, run, nullif(latency_ms, {_UNTIMED}) FROM replies "
            f"WHERE key IN ({','.join('?' * len(batch))}) AND {_INTACT} ORDER BY rowid",
            batch,
        )
        for key, checksum, reply, *rest in rows:
            if zlib.crc32(reply) == checksum:
                found.setdefault(key, []).append(Entry(shelf.put(reply), *rest))
    return found


def _has(connection: sqlite3.Connection, table: str) -> bool:
    query = "SELECT 1 FROM sqlite_master WHERE name = ?"
    return connection.execute(query, (table,)).fetchone() is not None

"""Opening the cache's file, and saying why that fails."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from noworse.errors import InputError
from noworse.files.text import display

CACHE_FORMAT = 1
_LOCK_WAIT_SECONDS = 60
_UNSHARED = (
    *("SQLITE_IOERR_SHMOPEN", "SQLITE_IOERR_SHMMAP", "SQLITE_IOERR_SHMLOCK"),
    *("SQLITE_IOERR_LOCK", "SQLITE_IOERR_RDLOCK", "SQLITE_PROTOCOL"),
)
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS replies (
    key BLOB NOT NULL,
    reply BLOB NOT NULL,
    time REAL NOT NULL,
    run REAL NOT NULL,
    latency_ms REAL NOT NULL,
    checksum INTEGER NOT NULL,
    source TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS replies_by_key ON replies (key);
CREATE TABLE IF NOT EXISTS open_runs (scope BLOB PRIMARY KEY, started REAL NOT NULL);
PRAGMA user_version = {CACHE_FORMAT};
COMMIT;
"""


class DamagedCacheError(InputError):
    pass


@contextmanager
def connections(
    path: Path | None, behind: Path | None
) -> Iterator[tuple[sqlite3.Connection, list[sqlite3.Connection]]]:
    """To the cache, and to the read-only one behind it if that holds anything."""
    try:
        connection = sqlite3.connect(
            path or ":memory:",
            timeout=_LOCK_WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        with closing(connection), _read_only(behind) as others:
            _prepare(path or Path(), connection)
            yield connection, others
    except sqlite3.Error as error:
        if isinstance(error, sqlite3.ProgrammingError) or path is None:
            raise
        raise _explain(path, error) from None


def _prepare(path: Path, connection: sqlite3.Connection) -> None:
    version = _version(path, connection)
    deadline = time.monotonic() + _LOCK_WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            # This one statement does not wait for another process's lock by itself.
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.05)
    connection.execute("PRAGMA synchronous = NORMAL")
    if version < CACHE_FORMAT:
        connection.executescript(_SCHEMA)


def _version(path: Path, connection: sqlite3.Connection) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > CACHE_FORMAT:
        raise InputError(
            f"{display(path)} has format {version}, from a newer noworse; this one reads "
            f"up to {CACHE_FORMAT}. Upgrade noworse."
        )
    return version


@contextmanager
def _read_only(path: Path | None) -> Iterator[list[sqlite3.Connection]]:
    if path is None:
        yield []
        return
    # A reader would create the write-ahead log. `immutable` does not, but skips one that exists.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    with ExitStack() as stack:
        try:
            other = sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True, check_same_thread=False)
            stack.enter_context(closing(other))
            # Later, its damage would be blamed on the cache in front of it.
            if other.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("it is damaged")
            version = _version(path, other)
        except sqlite3.Error as error:
            raise InputError(
                f"The read-only cache {display(path)} cannot be read ({error}). Set NOWORSE_DIR to "
                "a writable copy of its folder, or to a new folder to ask everything again."
            ) from None
        yield [other] if version else []


def _explain(path: Path, error: sqlite3.Error) -> InputError:
    name, kind = display(path), getattr(error, "sqlite_errorname", "")
    if kind in _UNSHARED:
        return InputError(
            f"The cache {name} needs file locks and shared memory, which its disk does not give. "
            "A network disk often lacks them. Set NOWORSE_DIR to a folder on a local disk."
        )
    if kind.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return InputError(
            f"The cache {name} cannot be written: the disk is full or failing. The answers so far "
            "are kept. Free some space, and run the same command to go on. If it is a network "
            "disk, set NOWORSE_DIR to a folder on a local one."
        )
    if kind.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return InputError(
            f"Another process has held the cache {name} for a minute. Run again when it ends."
        )
    if kind.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_PERM")):
        return InputError(
            f"The cache {name} cannot be written. Set NOWORSE_DIR to a folder that can."
        )
    return DamagedCacheError(
        f"The cache {name} is damaged ({error}). To save its answers, rebuild it with sqlite3's "
        "`.recover`. To start anew, run `noworse cache clear --all`."
    )

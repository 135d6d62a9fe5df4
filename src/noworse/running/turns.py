"""Runs that share a cache take turns, so that the second finds what the first has paid for."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from noworse.errors import InputError
from noworse.files.text import display


@contextmanager
def one_at_a_time(folder: Path) -> Iterator[None]:
    """The system frees the lock when its process dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / "asking.lock", fallback_to_soft=False)
    try:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            # A log, since a caller from Python must not hang in silence either.
            logging.getLogger("noworse").warning(
                "Another run is using %s. Waiting for it to end, so that no call is paid twice.",
                display(folder),
            )
            lock.acquire()
    except OSError as error:
        raise InputError(
            f"{display(Path(lock.lock_file))} cannot be locked: {error.strerror}. Set NOWORSE_DIR "
            "to a writable folder on a local disk."
        ) from None
    try:
        yield
    finally:
        lock.release()

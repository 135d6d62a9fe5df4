"""Runs that share a cache take turns, so that the second finds what the first has paid for."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from noworse.errors import InputError
from noworse.files.text import display
from noworse.programs.environment import TURNS, turns_held
from noworse.programs.reads import Reads
from noworse.records.wording import listed
from noworse.running.cache import Cache


@contextmanager
def one_at_a_time(
    folder: Path, cache: Cache, before_waiting: Callable[[], None] = lambda: None
) -> Iterator[None]:
    """The system frees the lock when its process dies."""
    from filelock import FileLock, Timeout

    if (name := str(folder.resolve())) in turns_held():
        yield  # the run that has the turn is waiting for this one
        return
    lock = FileLock(folder / "asking.lock", fallback_to_soft=False)
    try:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            before_waiting()
            is_long = any(job.keys for job in cache.jobs())
            # A log, since a caller from Python must not hang in silence either.
            logging.getLogger("noworse").warning(
                "Another run is using %s. Waiting for it to end, so that no call is paid twice.%s",
                display(folder),
                " If it is waiting for a batch, you can stop it and lose nothing." * is_long,
            )
            lock.acquire()
    except OSError as error:
        raise InputError(
            f"{display(Path(lock.lock_file))} cannot be locked: {error.strerror}. Set NOWORSE_DIR "
            "to a writable folder on a local disk."
        ) from None
    token = TURNS.set((*turns_held(), name))
    try:
        yield
    finally:
        lock.release()
        TURNS.reset(token)


class IdlePrograms:
    """A program that is edited during a wait must not answer under the keys from before it."""

    def __init__(self, programs: Iterable[Reads] = ()) -> None:
        self._programs = list(programs)
        self._before: dict[Path, int | None] = {}

    def begin_wait(self) -> None:
        files = (file for program in self._programs for file in program.known_files())
        self._before = self._before or {file: _modified(file) for file in files}

    def refuse_edited(self) -> None:
        before, self._before = self._before, {}
        if edited := [display(file) for file, time in before.items() if time != _modified(file)]:
            raise InputError(
                f"{listed(edited, 4)} changed while this run waited, and its program has more to "
                "answer. Run again; the answers so far are kept."
            )


def _modified(file: Path) -> int | None:
    return file.stat().st_mtime_ns if file.exists() else None

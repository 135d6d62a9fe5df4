"""The `.noworse/` folder, which holds the cache and the runs, and keeps itself out of git."""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import msgspec

from noworse.errors import InputError
from noworse.files.stored import DAMAGE
from noworse.files.text import display, write_whole
from noworse.records.runs import RUN_DATA
from noworse.running.cache import Cache

_CACHE = "cache.sqlite"
_ELSEWHERE = "runs-elsewhere"
_SUITE_NOTE = f"{RUN_DATA}/suite-path.txt"


class _Elsewhere(msgspec.Struct, kw_only=True):
    """A run that was written with --out."""

    format: int = 1
    folder: str
    """From the state's folder, so that a project can be moved whole."""
    digest: str
    """Tells when another project has written over the run."""
    after: int
    """The number of the run before it."""
    time: int


class State:
    def __init__(self, beside: Path) -> None:
        self.folder = Path(os.environ.get("NOWORSE_DIR") or beside / ".noworse").absolute()
        self.warnings = []
        self._read_only_cache = None
        nearest = next(folder for folder in (self.folder, *self.folder.parents) if folder.exists())
        if not os.environ.get("NOWORSE_DIR") and not os.access(nearest, os.W_OK):
            own = Path.home() / ".cache" / "noworse" / _name_for(self.folder)
            self.warnings.append(
                f"{display(self.folder)} cannot be written, so answers and reports go to {own}."
            )
            if (self.folder / _CACHE).exists():
                self._read_only_cache = self.folder / _CACHE
            self.folder = own
        self.cache = self.folder / _CACHE

    def open_cache(self, *, writes: bool) -> AbstractContextManager[Cache]:
        """Unless it `writes`, nothing is created."""
        if writes:
            self.create()
        path = self.cache if writes or self.cache.exists() else None
        return Cache.open(path, behind=self._read_only_cache)

    def create(self) -> None:
        try:
            if not self.folder.exists():
                self.folder.mkdir(parents=True, exist_ok=True)
                (self.folder / ".gitignore").write_text("*\n")
        except OSError as error:
            raise self._unwritable(error) from None

    def runs(self) -> list[Path]:
        """Oldest first, with those that were written elsewhere and are still there."""
        places = {run: (int(run.name), 0) for run in self._numbered()}
        for path in self.folder.glob(f"{_ELSEWHERE}/*.json"):
            with suppress(OSError, *DAMAGE):
                note = msgspec.json.decode(path.read_bytes(), type=_Elsewhere)
                folder = (self.folder / note.folder).resolve()
                if _digest(folder) == note.digest:
                    places[folder] = (note.after, note.time)
        return sorted(places, key=places.__getitem__)

    @contextmanager
    def run_folder(self, out: Path | None, suite: Path | None = None) -> Iterator[Path]:
        """Where to write a run: `out`, which is then remembered, or else a new numbered folder."""
        folder = out or self._new_run_folder()
        yield folder
        # The run is whole, so its verdict stands even if it cannot be remembered.
        with suppress(OSError, UnicodeError, InputError):
            (folder / _SUITE_NOTE).unlink(missing_ok=True)
            if suite:
                way = os.path.relpath(suite.parent.resolve() / suite.name, folder.resolve())
                (folder / _SUITE_NOTE).write_bytes(os.fsencode(way))
            if out:
                self._remember(out.resolve())

    def _remember(self, folder: Path) -> None:
        self.create()
        note = _Elsewhere(
            folder=os.path.relpath(folder, self.folder.resolve()),
            digest=_digest(folder),
            after=self._last_number(),
            time=time.time_ns(),
        )
        (notes := self.folder / _ELSEWHERE).mkdir(exist_ok=True)
        write_whole(notes / f"{_name_for(folder)}.json", msgspec.json.encode(note))

    def _numbered(self) -> list[Path]:
        return [run for run in self.folder.glob("runs/*") if run.name.isdecimal()]

    def _last_number(self) -> int:
        return max((int(run.name) for run in self._numbered()), default=0)

    def _new_run_folder(self) -> Path:
        self.create()
        runs, number = self.folder / "runs", self._last_number()
        while True:
            number += 1
            try:
                (folder := runs / f"{number:04}").mkdir(parents=True)
            except FileExistsError:
                continue  # another process took this number
            except OSError as error:
                raise self._unwritable(error) from None
            return folder

    def _unwritable(self, error: OSError) -> InputError:
        return InputError(
            f"{display(self.folder)} cannot be written: {error.strerror}. "
            "Set NOWORSE_DIR to a folder that can."
        )


def suite_noted_in(run: Path) -> Path | None:
    """Where its suite was when the run was written. Either may have moved since."""
    with suppress(OSError, ValueError):
        way = os.fsdecode((run / _SUITE_NOTE).read_bytes())
        suite = Path(os.path.normpath(run.resolve() / way))
        return suite if suite.is_file() else None
    return None


def _name_for(folder: Path) -> str:
    return hashlib.sha256(bytes(folder)).hexdigest()[:16]


def _digest(run: Path) -> str:
    return hashlib.sha256((run / RUN_DATA / "run.json").read_bytes()).hexdigest()

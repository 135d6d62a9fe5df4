"""The `.noworse/` folder, which holds the cache and the runs, and keeps itself out of git."""

import hashlib
import os
from contextlib import AbstractContextManager
from pathlib import Path

from noworse.errors import InputError
from noworse.files.text import display
from noworse.running.cache import Cache

_CACHE = "cache.sqlite"


class State:
    def __init__(self, beside: Path) -> None:
        self.folder = Path(os.environ.get("NOWORSE_DIR") or beside / ".noworse").absolute()
        self.warnings = []
        self._read_only_cache = None
        nearest = next(folder for folder in (self.folder, *self.folder.parents) if folder.exists())
        if not os.environ.get("NOWORSE_DIR") and not os.access(nearest, os.W_OK):
            own = (
                Path.home()
                / ".cache"
                / "noworse"
                / hashlib.sha256(bytes(self.folder)).hexdigest()[:16]
            )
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
        """Oldest first."""
        numbered = (run for run in self.folder.glob("runs/*") if run.name.isdecimal())
        return sorted(numbered, key=lambda run: int(run.name))

    def new_run_folder(self) -> Path:
        self.create()
        runs = self.folder / "runs"
        number = max((int(run.name) for run in self.runs()), default=0)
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

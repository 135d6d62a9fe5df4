"""Logs the project's files and the variables that a Python process reads.

It uses only the standard library of Python 3.9. Each record is a kind, a colon, a name and a NUL.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import wraps
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

_STANDARD = (f"{Path(os.__file__).parent}{os.sep}", "<frozen ", __file__)
_NOT_THE_PROJECT = {"site-packages", "dist-packages", ".git", ".noworse"}
_STARTS_A_PROGRAM = ("subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn")
# These start programs only to learn about the machine.
_PROBES = ("platform.py", "uuid.py", f"ctypes{os.sep}util.py")


def _callers() -> Iterator[str]:
    """The files on the stack, up to the first that is outside the standard library."""
    frame: Any = sys._getframe()
    while frame:
        yield (file := frame.f_code.co_filename)
        if not file.startswith(_STANDARD) or "-packages" in file:
            return
        frame = frame.f_back


class _Log:
    def __init__(self, path: str, roots: list[Path]) -> None:
        self._file = os.open(path, os.O_WRONLY | os.O_APPEND)
        self._roots = roots
        self._written: set[str] = set()
        prefixes = {Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix)}
        self._installed = [p for p in prefixes if any(root in p.parents for root in roots)]
        self._installed.append(Path(__file__).parents[1])

    def add(self, kind: str, name: object = "") -> None:
        if (record := f"{kind}:{name}\0") not in self._written:
            self._written.add(record)
            os.write(self._file, os.fsencode(record))

    def _in_project(self, given: Any) -> Path | None:
        if isinstance(given, int):
            return None
        name = os.fsdecode(given or ".")
        if name.endswith(".pyc") and "__pycache__" in name:
            name = source_from_cache(name)
        path = Path(os.path.normpath(Path(name).absolute()))
        if _NOT_THE_PROJECT & set(path.parts) or any(map(path.is_relative_to, self._installed)):
            return None
        if not any(map(path.is_relative_to, self._roots)):
            path = Path(os.path.realpath(path))  # `resolve` would call the watched `stat`
        return path if any(map(path.is_relative_to, self._roots)) else None

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            writes = arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_APPEND)
            self.add_path("wrote" if writes else "file", arguments[0])
        elif event == "os.rename":
            self.add_path("wrote", arguments[1])
        elif event == "sqlite3.connect":
            self.add_path("file", os.fsdecode(arguments[0]).removeprefix("file:").split("?")[0])
        elif event in ("os.listdir", "os.scandir"):
            if not any("importlib" in file for file in _callers()):
                self.add_path("folder", arguments[0])
        elif event in _STARTS_A_PROGRAM and not any(f.endswith(_PROBES) for f in _callers()):
            self.add("unseen")

    def add_path(self, kind: str, given: Any) -> None:
        # A bad path is for the program's own call to refuse.
        with suppress(ValueError, TypeError, OSError, RuntimeError):
            if path := self._in_project(given):
                self.add(kind, path)


def _watch_variables(log: _Log) -> None:
    """Python has no audit event for these."""
    environ: Any = type(os.environ)
    get, iterate = environ.__getitem__, environ.__iter__
    swept: set[Any] = set()

    def watched_get(self: Any, name: Any) -> Any:
        if name in swept:
            swept.discard(name)
            log.add("swept", os.fsdecode(name))
        elif isinstance(name, (str, bytes)):
            log.add("variable", os.fsdecode(name))
        return get(self, name)

    def watched_iterate(self: Any) -> Any:
        swept.update(iterate(self))
        return iterate(self)

    environ.__getitem__, environ.__iter__ = watched_get, watched_iterate


def _watch_absent_files(log: _Log) -> None:
    """A program that looks for a file and finds none may answer otherwise once it is there."""
    stat = os.stat

    @wraps(stat)
    def watched_stat(path: Any, **options: Any) -> Any:
        try:
            return stat(path, **options)
        except FileNotFoundError:
            log.add_path("file", path)
            raise

    for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        if stat in able:
            able.add(watched_stat)
    os.stat = watched_stat


def watch(path: str, roots: list[Path]) -> None:
    log = _Log(path, roots)
    log.add("started")
    _watch_variables(log)
    _watch_absent_files(log)
    sys.addaudithook(log.hear)

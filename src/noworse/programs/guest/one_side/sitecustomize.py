"""Holds a Python process to one side's source, however it is installed, and logs its reads.

Python loads this at start-up, from PYTHONPATH. Like the worker, it runs in the project's
interpreter, so it uses only the standard library of Python 3.9.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

REPOSITORY = Path(os.environ.get("NOWORSE_REPOSITORY", ""))
SOURCE = Path(os.environ.get("NOWORSE_SOURCE", ""))
_PREFIXES = {Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix)}


def _in_source(location: str | Path) -> Path | None:
    """This side's version of a path in the working tree; None for any other path."""
    path = Path(location).resolve()
    installed = "site-packages" in path.parts or any(
        REPOSITORY in prefix.parents and path.is_relative_to(prefix) for prefix in _PREFIXES
    )
    if installed or not path.is_relative_to(REPOSITORY):
        return None
    return path if path.is_relative_to(SOURCE) else SOURCE / path.relative_to(REPOSITORY)


def _installed_from_repository() -> Iterator[tuple[Path, set[str]]]:
    """Each project of this repository that is installed, with the packages that were copied."""
    for entry in sys.path:
        for origin in Path(entry).glob("*.dist-info/direct_url.json"):
            url = json.loads(origin.read_bytes()).get("url", "")
            if url.startswith("file://") and (record := origin.with_name("RECORD")).exists():
                from urllib.request import url2pathname

                if project := _in_source(url2pathname(url.removeprefix("file://"))):
                    files = (line.split(",")[0] for line in record.read_text("utf-8").splitlines())
                    yield project, {file for file in files if file.endswith(".py")}


class _OneSideFinder:
    def __init__(self, copies: set[str]) -> None:
        self._copies = copies

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        others = (f for f in sys.meta_path if f is not self and hasattr(f, "find_spec"))
        spec = next(filter(None, (f.find_spec(name, path, target) for f in others)), None)
        if spec is None or not spec.has_location or not spec.origin:
            return spec
        origin = Path(spec.origin)
        is_copy = origin.as_posix().rpartition("site-packages/")[2] in self._copies
        ours = _in_source(origin)
        if not is_copy and ours in (None, origin.resolve()):
            return spec
        if ours and ours.exists():
            return spec_from_file_location(name, ours)
        raise ModuleNotFoundError(
            f"No module named {name!r} in this side's source; {origin} is not part of it", name=name
        )


def _hold_to_one_side() -> None:
    installed = list(_installed_from_repository())
    projects = [*(project for project, _ in installed), SOURCE]
    first = [
        *filter(None, (_in_source(entry) for entry in sys.path if entry)),
        *(folder for project in projects for folder in (project / "src", project)),
    ]
    sys.path[:0] = [str(folder) for folder in dict.fromkeys(first) if folder.is_dir()]
    if SOURCE != REPOSITORY:
        sys.meta_path.insert(0, _OneSideFinder({file for _, files in installed for file in files}))


def _install() -> None:
    from _noworse_reads import watch  # type: ignore[import-not-found]

    here = Path(__file__).parent
    sys.path[:] = [entry for entry in sys.path if Path(entry) != here]
    if SOURCE.is_absolute():
        _hold_to_one_side()
    # This module hides the interpreter's own, which may set up certificates or paths.
    if (hidden := PathFinder.find_spec("sitecustomize")) and hidden.loader:
        hidden.loader.exec_module(module_from_spec(hidden))
    # A server that the program left running may start Python after the log is gone.
    if (log := os.environ.get("NOWORSE_READS")) and Path(log).exists():
        roots = [Path(os.environ["NOWORSE_PROJECT"]), REPOSITORY]
        watch(log, [root for root in roots if root.is_absolute()])


try:
    _install()
except Exception as error:  # Python would only warn, and go on to import the wrong side
    sys.stderr.write(f"noworse cannot hold this process to one side's source: {error!r}\n")
    os._exit(1)

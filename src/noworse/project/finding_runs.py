"""The argument `[SUITE|RUN]`: a suite for its last run, a run's folder, or its `result.json`."""

import os
from dataclasses import dataclass
from pathlib import Path

from noworse.errors import InputError
from noworse.files.text import display
from noworse.project.ledger_folder import ledger_at
from noworse.project.run_record import read_record
from noworse.project.state import State, suite_noted_in
from noworse.records.runs import PAGE, RUN_DATA
from noworse.suite.suite_file import SUITE_NAME

_RESULT = "result.json"


@dataclass(frozen=True)
class FoundRun:
    folder: Path
    known_suite: Path | None

    @property
    def suite(self) -> Path:
        """After `compare` there may be no such file. The ledger is the one that would serve it."""
        if self.known_suite is None:
            raise InputError(
                f"The suite of {display(self.folder)} is not here. Run this command in the "
                "project that the run was made in."
            )
        return self.known_suite


def find_run(path: Path, *, run: Path | None = None, of_any_suite: bool = False) -> FoundRun:
    """With `run`, from --run, `path` is its suite.

    With `of_any_suite`, a folder stands for whatever ran there last, whichever command it was.
    """
    if run is None and path.name == _RESULT:
        run = path
    if run is not None:
        if not run.exists():
            raise InputError(f"{display(run)} is not the folder of a run: it does not exist.")
        folder = run.parent if run.name == _RESULT else run
        return FoundRun(folder, _suite_of(folder) if run is path else _suite_file(path))
    suite = _suite_file(path)
    is_run = _is_run(path)
    if suite.exists() or not is_run:  # after `--out .`, a folder is both
        for folder in reversed(State(suite.parent).runs()):
            if _is_run(folder) and ((of_any_suite and path.is_dir()) or _is_of(folder, suite)):
                return FoundRun(folder, suite)
    if is_run:
        return FoundRun(path, _suite_of(path))
    raise InputError(
        f"{display(path.absolute())} has no run. Run `noworse check` first, or name a run's folder."
    )


def _suite_file(path: Path) -> Path:
    return (path / SUITE_NAME if path.is_dir() else path).absolute()


def _is_run(folder: Path) -> bool:
    return any((folder / name).is_file() for name in (_RESULT, PAGE, f"{RUN_DATA}/run.json"))


def _is_of(folder: Path, suite: Path) -> bool:
    if record := read_record(folder):
        return record.suite == ledger_at(suite.parent).name_of(suite)
    return suite.name == SUITE_NAME and not suite.exists()


def _suite_of(folder: Path) -> Path | None:
    """A run from CI, or from an earlier release, has only the suite's name within its project."""
    folder = Path(os.path.normpath(folder.absolute()))
    noted, record = suite_noted_in(folder), read_record(folder)
    if record is None:
        is_numbered = folder.parent.match(".noworse/runs")
        return noted or _suite_file(folder.parents[2] if is_numbered else Path())
    roots = (*folder.parents, Path.cwd(), *Path.cwd().parents)
    for suite in (noted, *(root / record.suite for root in roots)):
        if suite and suite.is_file() and _is_of(folder, suite):
            return suite
    return None

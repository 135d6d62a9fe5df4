"""The interpreter and the variables that the user's code runs with."""

import os
import re
import shutil
import sys
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path

from noworse.records.places import Place
from noworse.records.secrets import secret_variables

GUEST = Path(__file__).parent / "guest"
_PYTHON = "Scripts/python.exe" if os.name == "nt" else "bin/python"
_ASSIGNMENT = re.compile(r"""^\s*(?:export +)?(\w+) *= *["']?([^\s"']+)""", re.MULTILINE)
_TOOL_RECEIPTS = ("uv-receipt.toml", "pipx_metadata.json")
TURNS: ContextVar[tuple[str, ...]] = ContextVar("turns")


def project_root(place: Place) -> Path:
    """The top of the git repository, or else of the Python project, in the working tree."""
    folders = (place.home, *place.home.parents)
    for marker in (".git", "pyproject.toml"):
        if found := next((folder for folder in folders if (folder / marker).exists()), None):
            return found
    return place.home


def source_root(place: Place) -> Path:
    """The top of this side's files."""
    return (place.side.source if place.side else project_root(place)).resolve()


def interpreter(place: Place) -> str:
    """The project's Python, which has its libraries. noworse may be installed elsewhere."""
    if chosen := os.environ.get("NOWORSE_PYTHON"):
        return str(Path(shutil.which(chosen) or chosen).absolute())
    root = project_root(place)
    folders = (
        folder for folder in (place.home, *place.home.parents) if folder.is_relative_to(root)
    )
    environments = [folder / name for folder in folders for name in (".venv", "venv")]
    if active := os.environ.get("VIRTUAL_ENV"):
        environments.append(Path(active))
    for environment in environments:
        if (environment / _PYTHON).exists():
            return str(environment / _PYTHON)
    if any(Path(sys.prefix, receipt).exists() for receipt in _TOOL_RECEIPTS):
        return shutil.which("python3") or shutil.which("python") or sys.executable
    return sys.executable


def turns_held() -> tuple[str, ...]:
    """The folders whose cache is locked by this run, or by a run that started this process."""
    return TURNS.get(tuple(os.environ.get("NOWORSE_TURNS", "").splitlines()))


def variables(place: Place, log: Path | None = None) -> dict[str, str]:
    """With a `log`, each Python process notes there what it reads."""
    # The program runs in the suite's folder, where a relative entry would mean something else.
    entries = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    python_path = [str(Path(entry).absolute()) for entry in entries]
    added = {
        "PATH": os.pathsep.join(_search_path(place)),
        "PWD": str(place.folder),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONIOENCODING": "utf-8",
        "NOWORSE_TURNS": "\n".join(turns_held()),
    }
    if place.side or log:
        python_path.insert(0, str(GUEST / "one_side"))
    if log:
        added["NOWORSE_READS"] = str(log)
        added["NOWORSE_PROJECT"] = str(source_root(place))
    if place.side:
        added["NOWORSE_REPOSITORY"] = str(place.side.repository)
        added["NOWORSE_SOURCE"] = str(place.side.source)
        # Under `uv run`, each side would otherwise install itself over the other.
        if ((environment := Path(interpreter(place)).parents[1]) / "pyvenv.cfg").exists():
            added["UV_PROJECT_ENVIRONMENT"] = os.environ.get(
                "UV_PROJECT_ENVIRONMENT", str(environment)
            )
            added["UV_NO_SYNC"] = "1"
    if python_path:
        added["PYTHONPATH"] = os.pathsep.join(python_path)
    return {**os.environ, **added}


def _search_path(place: Place) -> list[str]:
    """A folder such as /usr/bin holds other programs too, so it keeps the place that it has."""
    folder, entries = Path(interpreter(place)).parent, os.get_exec_path()
    if place.side and place.is_old:
        moved = (place.side.moved(Path(entry)) for entry in entries)
        entries = [str(own) if own.is_dir() else e for e, own in zip(entries, moved, strict=True)]
    is_chosen = os.environ.get("NOWORSE_PYTHON") or (folder.parent / "pyvenv.cfg").exists()
    return [str(folder), *entries] if is_chosen else [*entries, str(folder)]


def without_keys(dotenv: str) -> str:
    lines = dotenv.splitlines()
    return "\n".join(n for n in lines if not secret_variables(dict(_ASSIGNMENT.findall(n))))


def dotenv_secrets(place: Place) -> list[str]:
    """A program may load keys that are not in our own environment."""
    root, found = project_root(place), []
    for folder in (place.home, *place.home.parents):
        for file in folder.glob(".env*") if folder.is_relative_to(root) else ():
            with suppress(OSError):
                found += secret_variables(
                    dict(_ASSIGNMENT.findall(file.read_text("utf-8", "replace")))
                )
    return found

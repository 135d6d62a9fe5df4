"""Reading what an earlier run found."""

from pathlib import Path
from typing import TypeVar

from noworse.errors import InputError
from noworse.files.stored import DAMAGE, decode_stored
from noworse.files.text import display, read_bytes
from noworse.records.results import RESULT_FORMAT

_Part = TypeVar("_Part")


def read_result(run: Path, part: type[_Part]) -> _Part:
    """`part` names the keys that are wanted."""
    path = run / "result.json" if run.is_dir() else run
    try:
        return decode_stored(read_bytes(path), part, newest=RESULT_FORMAT, source=path)
    except DAMAGE:
        raise InputError(
            f"{display(path)} is not the result of a run. Name a run's folder."
        ) from None

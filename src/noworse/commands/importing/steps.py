"""`import`: find the kind of source, and hand it to that kind's steps."""

from collections.abc import Sequence
from pathlib import Path

from noworse.commands.importing.result import Imported
from noworse.commands.importing.writing import refuse_taken
from noworse.errors import InputError
from noworse.files.text import display


def import_sources(
    sources: Sequence[Path], folder: Path, *, where: Sequence[str] = (), sample: int | None = None
) -> Imported:
    refuse_taken(folder)
    raise InputError(f"{display(sources[0])} is in no format that can be imported.")

"""`import`: find the kind of source, and hand it to that kind's steps."""

from collections.abc import Sequence
from pathlib import Path

from noworse.commands.importing.from_promptfoo import import_promptfoo, is_promptfoo_config
from noworse.commands.importing.from_traffic import import_traffic
from noworse.commands.importing.result import Imported
from noworse.commands.importing.writing import refuse_taken
from noworse.errors import InputError
from noworse.files.text import display


def import_sources(
    sources: Sequence[Path], folder: Path, *, where: Sequence[str] = (), sample: int | None = None
) -> Imported:
    refuse_taken(folder)
    if config := next(filter(is_promptfoo_config, sources), None):
        if len(sources) > 1 or where or sample is not None:
            raise InputError(
                f"{display(config)} is read as a promptfoo configuration. Give it alone, without "
                "--where or --sample."
            )
        return import_promptfoo(config, folder)
    return import_traffic(sources, folder, where=where, sample=sample)

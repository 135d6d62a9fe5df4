"""`init`: copy a working suite for the user to edit."""

import shutil
from pathlib import Path

from noworse.errors import InputError
from noworse.files.text import display
from noworse.records.wording import listed, quoted, suggestion
from noworse.suite.schema import SCHEMA_NAME, suite_schema

TEMPLATES = Path(__file__).parent.parent / "templates"
TRAFFIC = "traffic"
"""The template that is a log to import, and no suite yet."""


def write_template(template: str, folder: Path) -> list[str]:
    """Returns the names of the files. It never writes over one."""
    names = sorted(path.name for path in TEMPLATES.iterdir())
    if template not in names:
        raise InputError(
            f"There is no template {quoted(template)}.{suggestion(template, names)} "
            f"Choose {listed(names, last='or')}; the folder comes after it."
        )
    files = sorted(path for path in (TEMPLATES / template).iterdir() if path.name[0] not in "._")
    if taken := [file.name for file in files if (folder / file.name).exists()]:
        raise InputError(
            f"{display(folder)} already has {listed(taken)}, so nothing was written. "
            f"Name another folder: `noworse init {template} FOLDER`."
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for file in files:
            (shutil.copytree if file.is_dir() else shutil.copyfile)(file, folder / file.name)
        if template != TRAFFIC:
            (folder / SCHEMA_NAME).write_text(suite_schema(), encoding="utf-8")
            files.append(folder / SCHEMA_NAME)
    except OSError as error:
        raise InputError(f"{display(folder)} cannot be written: {error.strerror}.") from None
    return [file.name for file in files]

"""Writing an imported suite. No file is written over, and a failure leaves none behind."""

import io
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec
from ruamel.yaml import YAML

from noworse.errors import InputError
from noworse.files.text import display
from noworse.records.wording import listed
from noworse.suite.schema import SCHEMA_NAME, suite_schema
from noworse.suite.suite_file import SUITE_NAME

Content = bytes | Iterable[bytes]


def json_lines(rows: Iterable[Mapping[str, Any]]) -> Iterable[bytes]:
    return (msgspec.json.encode(row) + b"\n" for row in rows)


def refuse_taken(folder: Path, names: Iterable[str] = (SUITE_NAME,)) -> None:
    if taken := [name for name in names if os.path.lexists(folder / name)]:
        raise InputError(
            f"{display(folder)} already has {listed(taken)}, so nothing was written. "
            "Name another folder with --out."
        )


def write_suite(
    folder: Path, suite: Mapping[str, Any], files: Mapping[str, Content], *, comment: str
) -> list[str]:
    """Returns the names of the files. `comment` opens the suite file."""
    contents = {SUITE_NAME: _as_yaml(suite, comment), **files}
    refuse_taken(folder, contents)
    if not os.path.lexists(folder / SCHEMA_NAME):
        contents[SCHEMA_NAME] = suite_schema().encode()
    written: list[Path] = []
    try:
        for name, content in contents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("xb") as file:
                written.append(folder / name)
                file.writelines([content] if isinstance(content, bytes) else content)
    except BaseException as error:
        for path in written:
            path.unlink()
        if isinstance(error, OSError):
            raise InputError(f"{display(folder)} cannot be written: {error.strerror}.") from None
        raise
    return list(contents)


def _as_yaml(suite: Mapping[str, Any], comment: str) -> bytes:
    lines = [f"yaml-language-server: $schema={SCHEMA_NAME}", "", *comment.splitlines()]
    text = io.StringIO()
    text.writelines(f"# {line}".rstrip() + "\n" for line in lines)
    text.write("\n")
    yaml = YAML()
    yaml.width = 4096
    yaml.dump(dict(suite), text)
    return text.getvalue().encode()

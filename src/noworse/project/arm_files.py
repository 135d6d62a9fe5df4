"""An arm's content as the text of files, and the difference between two such texts."""

import csv
import difflib
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from noworse.errors import InputError
from noworse.files.tables import read_table
from noworse.files.text import display, read_text
from noworse.records.arms import EXAMPLE_REPLY, Arm
from noworse.records.cases import CaseSet


def example_rows(path: Path, cases: CaseSet) -> tuple[str, list[str]]:
    """The header and each example, with every column that the file has."""
    if path.suffix.lower() in (".jsonl", ".ndjson"):
        return "", [f"{line}\n" for line in read_text(path).split("\n") if line.strip()]
    table = read_table(path, expected=cases.table.columns)

    def line(cells: Sequence[object]) -> str:
        text = io.StringIO()
        csv.writer(
            text, delimiter="\t" if path.suffix.lower() == ".tsv" else ",", lineterminator="\n"
        ).writerow(cells)
        return text.getvalue()

    return line(table.columns), [line(row) for row in table.frame.iter_rows()]


def example_lines(arm: Arm) -> str:
    rows = (
        {"reply" if name == EXAMPLE_REPLY else name: text for name, text in row.items()}
        for row in arm.examples
    )
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def options_document(arm: Arm, cases: CaseSet, path: Path) -> str:
    options: Any = {field: dict(labels) for field, labels in arm.options.items()}
    if len(cases.label_fields) == 1:
        [options] = options.values()
    return document(options, path)


def document(content: Any, path: Path) -> str:
    if path.suffix.lower() == ".json":
        return json.dumps(content, ensure_ascii=False, indent=2) + "\n"
    yaml, text = YAML(), io.StringIO()
    yaml.width = 1_000_000
    yaml.dump(content, text)
    return text.getvalue()


def unified_diff(name: str, before: str | None, after: str) -> str:
    """With no `before`, the file is new."""
    old, new = (io.StringIO(text or "", newline="\n").readlines() for text in (before, after))
    name += "\t" if " " in name else ""  # which tells `patch` where the name ends
    source = "/dev/null" if before is None else f"a/{name}"
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
        for line in difflib.unified_diff(old, new, source, f"b/{name}")
    )


def write_new(path: Path, text: str, encoding: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)  # the branch may have deleted it
        with path.open("x", encoding=encoding, newline="") as file:
            file.write(text)
    except OSError as error:
        raise InputError(
            f"{display(path)} cannot be written: {error.strerror}. Run again when it can: the "
            "answers are kept."
        ) from None

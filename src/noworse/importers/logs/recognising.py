"""A source of answers as a tool's log, if that is what it holds, and otherwise as a table."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from noworse.errors import InputError
from noworse.files.json_records import decode_json, filled_lines, table_from_document
from noworse.files.json_size import read_document_text
from noworse.files.tables import read_table, usable
from noworse.files.text import MOST_RECORD_BYTES, display, opening, too_large
from noworse.importers.logs import inspect_ai, lm_eval, promptfoo, pydantic_evals
from noworse.importers.logs.inspect_archive import read_archive
from noworse.importers.logs.parsing import decode_log
from noworse.importers.logs.shape import LoggedArm
from noworse.records.tables import Table

_RowReader = Callable[[Path, Iterable[tuple[str, Any]]], list[LoggedArm]]


def read_answers(
    source: Any, *, name: str = "the table", expected: Collection[str] = ()
) -> Table | list[LoggedArm]:
    """A table costs no more than with `read_table`: one more line is parsed, at most."""
    if isinstance(source, str | os.PathLike) and (path := Path(source)).is_file():
        match path.suffix.lower():
            case ".eval":
                return _within_limits([read_archive(path)])
            case ".json":
                found = _read_document(path)
                return usable(found) if isinstance(found, Table) else _within_limits(found)
            case ".jsonl" | ".ndjson" if arms := _read_lines(path):
                return _within_limits(arms)
    return read_table(source, name=name, expected=expected)


def _read_document(path: Path) -> Table | list[LoggedArm]:
    name, text = display(path), read_document_text(path)
    try:
        document = decode_json(text, name, 1)
    except InputError:
        # Only a log may hold NaN.
        if arms := _arms_in(path, decode_log(text, name)):
            return arms
        raise
    del text
    return _arms_in(path, document) or table_from_document(name, document)


def _arms_in(path: Path, document: Any) -> list[LoggedArm] | None:
    if isinstance(document, dict):
        for tool in (inspect_ai, promptfoo, pydantic_evals):
            if tool.is_document(document):
                arms: list[LoggedArm] = tool.read_document(path, document)
                return arms
    elif isinstance(document, list) and document and (read := _row_reader(document[0])):
        return read(path, ((f"item {n}", row) for n, row in enumerate(document, 1)))
    return None


def _read_lines(path: Path) -> list[LoggedArm] | None:
    name = display(path)

    def rows() -> Iterator[tuple[str, Any]]:
        return ((f"line {n}", decode_log(text, name, n)) for n, text in filled_lines(path))

    with opening(path):
        _, first = next(rows(), ("", None))
        read = _row_reader(first)
        return read(path, rows()) if read else None


def _row_reader(first: Any) -> _RowReader | None:
    if not isinstance(first, dict):
        return None
    if promptfoo.is_row(first):
        return promptfoo.read_rows
    return lm_eval.read_rows if lm_eval.is_row(first) else None


def _within_limits(arms: list[LoggedArm]) -> list[LoggedArm]:
    for arm in arms:
        if not arm.trials:
            raise InputError(
                f"{arm.file} holds no results. Run {arm.tool} to the end, with each case logged."
            )
        for trial in arm.trials:
            if len(trial.input) + len(trial.output or "") > MOST_RECORD_BYTES:
                raise too_large(f"{arm.file}, {trial.place}")
    return arms

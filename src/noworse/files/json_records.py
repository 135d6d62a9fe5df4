"""JSON, JSON Lines and lists of dicts. These alone can tell an absent key from an empty value."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from noworse.errors import InputError
from noworse.files.json_columns import tidy_columns
from noworse.files.json_keys import may_repeat_a_key, refuse_repeated_key
from noworse.files.json_size import read_document_text
from noworse.files.text import (
    bounded_lines,
    display,
    not_unicode,
    opening,
    too_deep,
)
from noworse.files.values import as_text
from noworse.records.tables import Table, column_key
from noworse.records.wording import quoted

_BATCH = 20_000
_MOST_COLUMNS = 10_000
_decoder = msgspec.json.Decoder(float_hook=Decimal)


def read_json_lines(path: Path) -> Table:
    name = display(path)

    def position(row: int) -> str:
        return f"line {next(islice(filled_lines(path), row, None))[0]}"

    with opening(path):
        if (frame := tidy_columns(path)) is not None:
            return Table(name, _merge_respelled(frame), position)
        records = (decode_json(text, name, line) for line, text in filled_lines(path))
        return table_from_records(name, records, position)


def read_json(path: Path) -> Table:
    name = display(path)
    return table_from_document(name, decode_json(read_document_text(path), name, 1))


def table_from_document(name: str, document: Any) -> Table:
    if isinstance(document, dict):
        lists = [
            v for v in document.values() if isinstance(v, list) and v and isinstance(v[0], dict)
        ]
        document = lists[0] if len(lists) == 1 else None
    if not isinstance(document, list):
        raise InputError(f'{name} must hold one list of objects: [{{"id": "1", ...}}, ...].')
    return table_from_records(name, document)


def table_from_records(
    name: str,
    records: Iterable[Any],
    position: Callable[[int], str] = lambda row: f"item {row + 1}",
) -> Table:
    frames = []
    remaining = enumerate(records)
    while batch := list(islice(remaining, _BATCH)):
        columns: dict[str, list[str | None]] = {}
        for index, (row, record) in enumerate(batch):
            if not isinstance(record, dict | Mapping):
                raise InputError(
                    f"{name}, {position(row)} is {quoted(str(record), 30)}, not an object. "
                    'Write each case as {"id": "1", ...}.'
                )
            try:
                for key, value in record.items():
                    if key not in columns:
                        if len(columns) == _MOST_COLUMNS:
                            raise InputError(f"{name} is over the limit of 10,000 different keys.")
                        columns[key] = [None] * len(batch)
                    columns[key][index] = value if type(value) is str else as_text(value)
            except RecursionError:
                raise too_deep(f"{name}, {position(row)}") from None
            except UnicodeEncodeError as error:
                raise not_unicode(name, error) from None
        try:
            texts = {
                str(key): pl.Series(values, dtype=pl.String) for key, values in columns.items()
            }
        except UnicodeEncodeError as error:
            raise not_unicode(name, error) from None
        frames.append(pl.DataFrame(texts))
    frame = pl.concat(frames, how="diagonal") if frames else pl.DataFrame()
    return Table(name, _merge_respelled(frame), position)


def _merge_respelled(frame: pl.DataFrame) -> pl.DataFrame:
    """`Label` in some records and `label` in the others are one column."""
    merged: dict[str, pl.Series] = {}
    first_spelling: dict[str, str] = {}
    for column in frame.iter_columns():
        first = first_spelling.setdefault(column_key(column.name), column.name)
        if first in merged and not (merged[first].is_not_null() & column.is_not_null()).any():
            merged[first] = merged[first].fill_null(column)
        else:
            merged[column.name] = column
    return pl.DataFrame(merged)


def filled_lines(path: Path) -> Iterator[tuple[int, str]]:
    return ((n, text) for n, text in enumerate(bounded_lines(path), 1) if not text.isspace())


def decode_json(
    text: str, name: str, first_line: int, decoder: msgspec.json.Decoder[Any] = _decoder
) -> Any:
    try:
        value = decoder.decode(text)
        if may_repeat_a_key(text.encode(), value):
            refuse_repeated_key(text, name, first_line)
    except RecursionError:
        raise too_deep(f"{name}, line {first_line}") from None
    except (msgspec.DecodeError, ArithmeticError) as error:
        data = text.encode().rstrip()
        offset = int(at[1]) if (at := re.search(r"byte (\d+)", str(error))) else len(data)
        line = first_line + data.count(b"\n", 0, offset)
        near = data[max(offset - 20, 0) : offset + 20].decode(errors="ignore")
        if data[offset : offset + 3] == b"NaN":
            fix = "Write null in place of NaN."
        elif not data:
            fix = "The file is empty."
        elif data[offset:].startswith((b"/", b"#", b"`")):
            fix = "JSON has no comments or code fences: delete them."
        elif "trailing characters" in str(error) or data.strip() in (b"[", b"{"):
            fix = "A .jsonl file has one object on each line, and a .json file one list of them."
        else:
            fix = "Look for a missing or extra quote, comma or bracket."
        raise InputError(
            f"{name}, line {line} is not valid JSON, near {quoted(near)}. {fix}"
        ) from None
    return value

"""A changed table, written as the file that it came from: what did not change stays as it was."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from noworse.files.delimited import numbered_records, separator_of
from noworse.files.grid import SAMPLE_ROWS, find_header
from noworse.files.text import encoding_of, line_end_of, read_text, saved_like
from noworse.records.tables import Table, column_key

_DELIMITED = (".csv", ".tsv", ".tab", ".txt")
_LINES = (".jsonl", ".ndjson")
_decoder = msgspec.json.Decoder(float_hook=Decimal)
_encoder = msgspec.json.Encoder(decimal_format="number")

_Cells = dict[str, str]


def writable_ending(original: Path) -> str:
    ending = original.suffix.lower()
    if ending in (*_DELIMITED, *_LINES, ".json"):
        return original.suffix
    return ".csv" if ending.startswith(".xls") else ".jsonl"


def changed_file(original: Path, before: Table, after: pl.DataFrame) -> bytes:
    """In the format of `writable_ending`. `after` has the rows of `before`, and then new ones."""
    ending = original.suffix.lower()
    if ending in _DELIMITED:
        return _delimited(original, before, after)
    if ending == ".json":
        document = _decoder.decode(read_text(original))
        lists = [document] if isinstance(document, list) else document.values()
        records = next(v for v in lists if isinstance(v, list) and v and isinstance(v[0], dict))
        _update(records, before, after)
        return saved_like(original, _as_json(document, indent=2) + "\n")
    if ending in _LINES:
        lines = [line for line in read_text(original).split("\n") if line.strip()]
        records = [_decoder.decode(line) for line in lines]
        for row in _update(records, before, after):
            lines[row : row + 1] = [_as_json(records[row], indent=0)]
        return saved_like(original, "".join(line + "\n" for line in lines))
    data = io.BytesIO()
    if writable_ending(original) == ".csv":
        after.write_csv(data, include_bom=True)
    else:
        after.write_ndjson(data)
    return data.getvalue()


def _as_json(value: Any, *, indent: int) -> str:
    return msgspec.json.format(_encoder.encode(value), indent=indent).decode()


def _changes(before: Table, after: pl.DataFrame) -> Iterator[tuple[int, _Cells]]:
    earlier = before.frame.rows(named=True)
    for row, cells in enumerate(after.iter_rows(named=True)):
        was = earlier[row] if row < len(earlier) else {}
        if changed := {
            name: text for name, text in cells.items() if text not in (None, was.get(name))
        }:
            yield row, changed


def _update(records: list[dict[str, Any]], before: Table, after: pl.DataFrame) -> list[int]:
    """A new value takes the type that its column has. Returns the rows that changed."""
    kinds: dict[str, set[type]] = {}
    for record in records:
        for name, value in record.items():
            kinds.setdefault(name, set()).add(type(value))

    def typed(name: str, text: str) -> Any:
        known = kinds.get(name, {str})
        if not text and known != {str}:
            return None
        with suppress(msgspec.DecodeError, RecursionError):
            value = _decoder.decode(text)
            if str not in known or (isinstance(value, list | dict) and type(value) in known):
                return value
        return text

    rows = []
    for row, cells in _changes(before, after):
        if row == len(records):
            records.append({})
        spelled = {column_key(name): name for name in records[row]}
        records[row] |= {
            spelled.get(column_key(name), name): typed(name, text) for name, text in cells.items()
        }
        rows.append(row)
    return rows


def _delimited(original: Path, before: Table, after: pl.DataFrame) -> bytes:
    """With its title, its unnamed columns, its separator, its line ends and its encoding."""
    separator = separator_of(original, before.columns)
    records = numbered_records(original, before.columns)
    rows = list(records.values())
    header = rows[find_header(rows[:SAMPLE_ROWS], before.columns) or 0]
    if added := [name for name in after.columns if name not in before.columns]:
        width = max(map(len, rows))
        header += [""] * (width - len(header)) + added
    places = {title.strip(): place for place, title in enumerate(header)}
    for row, cells in _changes(before, after):
        if row < len(before):
            record = records[int(before.position(row).split()[-1])]
        else:
            rows.append(record := [])
        record += [""] * (len(header) - len(record))
        for name, text in cells.items():
            record[places[name]] = text
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator=line_end_of(original)).writerows(rows)
    return stream.getvalue().encode(encoding_of(original))

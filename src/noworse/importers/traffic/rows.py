"""The records of a log file, one at a time: JSON Lines, JSON, CSV or Parquet, gzipped or not."""

import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from itertools import chain, count
from pathlib import Path
from typing import IO, Any

import msgspec
import polars as pl

from noworse.errors import InputError
from noworse.files.grid import SAMPLE_ROWS, names_in
from noworse.files.text import MOST_RECORD_BYTES, display, opening
from noworse.importers.traffic.shape import UnusableError
from noworse.records.tables import column_key

Row = tuple[str, Any]
"""Its place in the file, and its value. An `UnusableError` stands for what cannot be read."""

_GZIP, _PARQUET, _ZIP = b"\x1f\x8b", b"PAR1", b"PK\x03\x04"
_PARQUET_ROWS_AT_A_TIME = 2_000
_OPENS_A_DOCUMENT = re.compile(r"\s*(\[\s*(\{.*)?|\{)\s*")
_CAMEL_CASE = re.compile(r"[a-z][A-Za-z]*")
_SPACE = re.compile(r"\s*")
_SEPARATORS = ",;\t|"
_TELLING_COLUMNS = ("messages", "request", "input", "inputs", "custom_id", "tags")
_BROKEN = "The line is not valid JSON"


def rows(path: Path) -> Iterator[Row]:
    with opening(path), path.open("rb") as file:
        if file.peek().startswith(_PARQUET):
            yield from _parquet_rows(path)
            return
        if file.peek().startswith(_ZIP):
            raise InputError(
                f"{display(path)} is a workbook or a ZIP archive. Save it as CSV, or unpack it."
            )
        stream: Any = gzip.GzipFile(fileobj=file) if file.peek().startswith(_GZIP) else file
        try:
            encoding = json.detect_encoding(stream.peek(4)[:4])
            # A bad byte then spoils its own line, and no other.
            with io.TextIOWrapper(stream, encoding, "surrogateescape", newline="") as text:
                is_csv = path.name.lower().removesuffix(".gz").endswith(".csv")
                yield from _csv_rows(text) if is_csv else _json_rows(text, path)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            yield "at its end", UnusableError("The rest of a gzip file is cut off or damaged")


def _json_rows(text: IO[str], path: Path) -> Iterator[Row]:
    is_first = True
    for number, line in enumerate(iter(lambda: text.readline(MOST_RECORD_BYTES + 1), ""), 1):
        if line.isspace():
            continue
        if is_first and _OPENS_A_DOCUMENT.fullmatch(line) and not line.rstrip().endswith("]"):
            yield from _document(line + text.read(MOST_RECORD_BYTES), path, number)
            return
        is_first = False
        if len(line) > MOST_RECORD_BYTES:
            while line and not line.endswith("\n"):
                line = text.readline(MOST_RECORD_BYTES)
            yield f"line {number}", UnusableError("The line is over the limit of 64 MB")
            continue
        try:
            # Files that were joined keep the byte-order mark of each.
            value = msgspec.json.decode(line.removeprefix("\ufeff"))
        except (ValueError, RecursionError):
            is_utf8 = not re.search("[\udc80-\udcff]", line)
            value = UnusableError(_BROKEN if is_utf8 else "The line is not UTF-8 text")
        yield f"line {number}", value


def _document(text: str, path: Path, line: int) -> Iterator[Row]:
    """JSON that spans lines: one value, or several as `jq` prints them."""
    if len(text) > MOST_RECORD_BYTES:
        raise InputError(
            f"{display(path)} is JSON that spans lines, and is over the limit of 64 MB for that. "
            "Export JSON Lines, or convert it with `jq -c '.[]'`."
        )
    decoder, start = json.JSONDecoder(), len(text) - len(text.lstrip())
    while start < len(text):
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            line += text.count("\n", start, getattr(error, "pos", start))
            yield f"line {line}", UnusableError("The JSON breaks off, and the rest is not read")
            return
        yield f"line {line}", value
        end = next(_SPACE.finditer(text, end)).end()
        line, start = line + text.count("\n", start, end), end


def _csv_rows(text: IO[str]) -> Iterator[Row]:
    csv.field_size_limit(MOST_RECORD_BYTES)
    for header_line in range(1, SAMPLE_ROWS):
        header = text.readline(MOST_RECORD_BYTES)
        if names_in(re.split(f'[{_SEPARATORS}"]', header), _TELLING_COLUMNS):
            yield from _rows_below(header, header_line, text)
            return
    yield "line 1", UnusableError("The CSV has no column such as messages, request or input")


def _rows_below(header: str, header_line: int, text: IO[str]) -> Iterator[Row]:
    separator = max(_SEPARATORS, key=header.count)
    is_padded = f"{separator} " in header
    reader = csv.reader(chain([header], text), delimiter=separator, skipinitialspace=is_padded)
    try:
        names = [name if _CAMEL_CASE.fullmatch(name) else column_key(name) for name in next(reader)]
        for cells in reader:
            if any(map(str.strip, cells)):
                row = {name: cell or None for name, cell in zip(names, cells, strict=False)}
                yield f"line {header_line - 1 + reader.line_num}", row
    except csv.Error:
        broken = UnusableError("The CSV breaks off, and the rest is not read")
        yield f"line {header_line - 1 + reader.line_num}", broken


def _parquet_rows(path: Path) -> Iterator[Row]:
    try:
        table = pl.scan_parquet(path, glob=False)
        for start in count(0, _PARQUET_ROWS_AT_A_TIME):
            frame = table.slice(start, _PARQUET_ROWS_AT_A_TIME).collect()
            if frame.is_empty():
                return
            for number, row in enumerate(frame.iter_rows(named=True), start + 1):
                yield f"row {number}", row
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise InputError(f"{display(path)} is a damaged Parquet file. Export it again.") from None

"""A table as a file of the same kind as the one that it came from."""

import io
from pathlib import Path

import msgspec
import polars as pl

from noworse.files.delimited import separator_of
from noworse.files.json_records import read_json_lines
from noworse.files.text import read_text

_DELIMITED = (".csv", ".tsv", ".tab", ".txt")
_LINES = (".jsonl", ".ndjson")


def writable_ending(original: Path) -> str:
    ending = original.suffix.lower()
    if ending in (*_DELIMITED, *_LINES, ".json"):
        return original.suffix
    return ".csv" if ending.startswith(".xls") else ".jsonl"


def like(original: Path, frame: pl.DataFrame) -> bytes:
    """In the format of `writable_ending`. Unchanged rows of JSON Lines keep their bytes."""
    ending = original.suffix.lower()
    if writable_ending(original).lower() in _DELIMITED:
        is_text = ending in _DELIMITED
        data = io.BytesIO()
        frame.select(pl.all().replace("", None)).write_csv(
            data,
            separator=separator_of(original, frame.columns) if is_text else ",",
            include_bom=not is_text or original.read_bytes().startswith(b"\xef\xbb\xbf"),
        )
        return data.getvalue()
    rows = [_filled(row) for row in frame.iter_rows(named=True)]
    if ending == ".json":
        return msgspec.json.format(msgspec.json.encode(rows), indent=2) + b"\n"
    lines = [msgspec.json.format(msgspec.json.encode(row), indent=0).decode() for row in rows]
    if ending in _LINES:
        written = (line for line in read_text(original).split("\n") if line.strip())
        for index, (line, old) in enumerate(
            zip(written, read_json_lines(original).frame.iter_rows(named=True), strict=True)
        ):
            lines[index] = line if _filled(old) == rows[index] else lines[index]
    return "".join(f"{line}\n" for line in lines).encode()


def _filled(row: dict[str, str | None]) -> dict[str, str]:
    return {column: text for column, text in row.items() if text is not None}

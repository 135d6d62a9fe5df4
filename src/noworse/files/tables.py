"""Any supported file, frame or list of dicts as a table."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from noworse.errors import InputError
from noworse.files.delimited import read_delimited
from noworse.files.frames import read_parquet, table_from_pandas, table_from_polars
from noworse.files.json_records import read_json, read_json_lines, table_from_records
from noworse.files.text import MOST_RECORD_BYTES, display, opening, too_large
from noworse.records.tables import Table
from noworse.records.wording import quoted

TABLE_ENDINGS = ".csv, .tsv, .jsonl, .json, .parquet or .xlsx"


def read_table(source: Any, *, name: str = "the table", expected: Collection[str] = ()) -> Table:
    """`expected` column names help to find the header; `name` stands in for a file's name."""
    return usable(_read(source, name, expected))


def usable(table: Table) -> Table:
    if patterns := [
        c for c in table.columns if c == "*" or (c.startswith("^") and c.endswith("$"))
    ]:
        # Polars reads such a name as a pattern over the other columns.
        raise InputError(
            f"{table.name}: {quoted(patterns[0])} cannot be a column's name. Rename it."
        )
    if not len(table):
        raise InputError(f"{table.name} has no rows. It needs a header and a row for each case.")
    sizes = pl.sum_horizontal(pl.all().str.len_bytes())
    if (rows := table.frame.select(sizes > MOST_RECORD_BYTES).to_series().arg_true()).len():
        raise too_large(table.at(rows[0]))
    return table


def _read(source: Any, name: str, expected: Collection[str]) -> Table:
    if isinstance(source, str | os.PathLike):
        return _read_file(Path(source), expected)
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return table_from_polars(name, source.lazy().collect())
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return table_from_pandas(name, source)
    if isinstance(source, Iterable) and not isinstance(source, Mapping | bytes):
        return table_from_records(name, source)
    raise InputError(
        f"{name} is a {type(source).__name__}. Give a path, a list of dicts or a data frame."
    )


def _read_file(path: Path, expected: Collection[str]) -> Table:
    with opening(path):
        path.stat()
    if not path.is_file():
        raise InputError(f"{display(path)} is not a file. Give a {TABLE_ENDINGS} file.")
    match path.suffix.lower():
        case ".csv" | ".tsv" | ".tab" | ".txt":
            return read_delimited(path, expected)
        case ".jsonl" | ".ndjson":
            return read_json_lines(path)
        case ".json":
            return read_json(path)
        case ".parquet" | ".pq":
            return read_parquet(path)
        case ".xlsx" | ".xlsm":
            from noworse.files.workbook import read_workbook

            return read_workbook(path, expected)
    raise InputError(f"{display(path)}: its ending names no known format. Use {TABLE_ENDINGS}.")

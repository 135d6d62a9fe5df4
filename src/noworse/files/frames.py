"""Parquet files, and pandas and Polars frames."""

from pathlib import Path
from typing import Any

import polars as pl

from noworse.errors import InputError
from noworse.files.parquet_size import refuse_large_parquet
from noworse.files.text import display, not_unicode, opening, too_deep
from noworse.files.values import as_text
from noworse.records.labels import map_distinct
from noworse.records.tables import Table
from noworse.records.wording import quoted


def read_parquet(path: Path) -> Table:
    try:
        with opening(path), path.open("rb") as file:
            refuse_large_parquet(file, display(path))
            file.seek(0)
            return table_from_polars(display(path), pl.read_parquet(file))
    except pl.exceptions.PolarsError:
        raise InputError(f"{display(path)} is damaged, or not Parquet. Write it again.") from None


def table_from_polars(name: str, frame: pl.DataFrame) -> Table:
    try:
        return _table(name, [_polars_text(column) for column in frame.iter_columns()])
    except RecursionError:
        raise too_deep(f"A value in {name}") from None


def table_from_pandas(name: str, frame: Any) -> Table:
    """Column by column, so that neither pandas nor PyArrow need be a dependency."""
    if levels := [n for n in frame.index.names if n is not None and n not in frame.columns]:
        frame = frame.reset_index(levels)
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"{name} has several columns named {quoted(str(twice))}. Rename one.")
    columns = []
    for title, column in frame.items():
        cells = zip(column.tolist(), column.isna().tolist(), strict=True)
        try:
            texts = ["" if empty else as_text(value) for value, empty in cells]
            columns.append(pl.Series(str(title), texts, dtype=pl.String))
        except UnicodeEncodeError as error:
            raise not_unicode(name, error) from None
        except RecursionError:
            raise too_deep(f"A value in {name}") from None
    return _table(name, columns)


def _table(name: str, columns: list[pl.Series]) -> Table:
    return Table(name, pl.DataFrame(columns).rechunk().fill_null(""), lambda row: f"row {row + 1}")


def _polars_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_integer() or column.dtype in (
        pl.String,
        pl.Boolean,
        pl.Categorical,
        pl.Enum,
    ):
        return column.cast(pl.String)
    if column.dtype.is_float():
        return map_distinct(column.cast(pl.String), lambda text: as_text(float(text)))
    return pl.Series(column.name, [as_text(value) for value in column.to_list()], dtype=pl.String)

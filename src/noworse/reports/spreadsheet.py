"""CSV that a spreadsheet opens correctly, with every cell staying text."""

from pathlib import Path

import polars as pl

from noworse.records.labels import edited_where
from noworse.records.tables import rows_at_a_time

_FORMULA = r"^[\s\x00-\x1f\x{feff}]*[=+\-@＝＋－＠]|^[\t\r]"  # noqa: RUF001
_NUMBER = r"^-?\d+(\.\d+)?$"
_LONGEST_CELL = 32_000
_CUT = "… [cut to fit a spreadsheet; cases.csv has it whole]"


def write_csv(frame: pl.DataFrame, path: Path, *, whole: bool) -> None:
    """Unless `whole`, cut the cells that would spill into the next row in Excel."""
    if not whole:
        frame = frame.with_columns(cut_to(own, _LONGEST_CELL, _CUT) for own in _texts(frame))
    with path.open("wb") as file:
        without_formulas(frame).write_csv(file, include_bom=True, batch_size=rows_at_a_time(frame))


def without_formulas(frame: pl.DataFrame) -> pl.DataFrame:
    def quoted(texts: pl.Series) -> pl.Series:
        return texts.zip_with(texts.str.contains(_NUMBER), "'" + texts)

    return frame.with_columns(
        edited_where(own, own.str.contains(_FORMULA), quoted) for own in _texts(frame)
    )


def cut_to(texts: pl.Series, longest: int, sign: str) -> pl.Series:
    is_long = texts.str.len_chars() > longest
    return edited_where(texts, is_long, lambda own: own.str.head(longest) + sign)


def _texts(frame: pl.DataFrame) -> list[pl.Series]:
    return frame.select(pl.col(pl.String)).get_columns()

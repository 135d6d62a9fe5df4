"""CSV that a spreadsheet opens correctly, with every cell staying text."""

from pathlib import Path

import polars as pl

_FORMULA = r"^[\s\x00-\x1f\x{feff}]*[=+\-@＝＋－＠]|^[\t\r]"  # noqa: RUF001
_NUMBER = r"^-?\d+(\.\d+)?$"
_LONGEST_CELL = 32_000
_CUT = "… [cut to fit a spreadsheet; cases.csv has it whole]"


def write_csv(frame: pl.DataFrame, path: Path, *, whole: bool) -> None:
    """Unless `whole`, cut the cells that would spill into the next row in Excel."""
    text = pl.col(pl.String)
    if not whole:
        cut = text.str.head(_LONGEST_CELL) + _CUT
        frame = frame.with_columns(
            pl.when(text.str.len_chars() <= _LONGEST_CELL).then(text).otherwise(cut)
        )
    with path.open("wb") as file:
        without_formulas(frame).write_csv(file, include_bom=True)


def without_formulas(frame: pl.DataFrame) -> pl.DataFrame:
    text = pl.col(pl.String)
    harmless = ~text.str.contains(_FORMULA) | text.str.contains(_NUMBER)
    return frame.with_columns(pl.when(harmless).then(text).otherwise("'" + text))

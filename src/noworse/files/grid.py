"""From a grid of cells, as in a CSV file or a sheet, to named columns."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache

import polars as pl

from noworse.errors import InputError
from noworse.records.tables import Table, column_key
from noworse.records.wording import quoted

SAMPLE_ROWS = 50
_MARK = "\ufeff"

Row = Sequence[str]


def names_in(row: Row, expected: Collection[str]) -> int:
    """How many cells of this row are column names that the reader expects."""
    return len({column_key(cell) for cell in row if len(cell) < 200} & _keys_of(*expected))


@lru_cache(maxsize=1)
def _keys_of(*names: str) -> set[str]:
    return {column_key(own) for name in names for own in (name, name.partition(".")[0])}


def find_header(rows: Sequence[Row], expected: Collection[str]) -> int | None:
    """The header's index, below any title: the first row that is as wide as the data."""
    extents = [
        max((i + 1 for i, cell in enumerate(row) if cell.strip()), default=0) for row in rows
    ]
    if not any(extents):
        return None
    usual = max(Counter(filter(None, extents)).items(), key=lambda item: item[::-1])[0]
    wide = [index for index, extent in enumerate(extents) if extent >= usual]
    # Data rows that are too long must not push the header out: that is an error to report.
    named = [
        index for index, row in enumerate(rows) if names_in(row, expected) > (index not in wide)
    ]
    return (named or wide)[0]


def table_from_grid(
    name: str, header: Row, body: pl.DataFrame, position: Callable[[int], str]
) -> Table:
    """Name the columns of `body`, and drop its blank rows and repeats of the header.

    A null in `body` is a cell that its row stops short of.
    """
    titles = [cell.strip() for cell in header] + [""] * (body.width - len(header))
    for title, times in Counter(titles).items():
        if title and times > 1:
            raise InputError(f"{name} has {times} columns named {quoted(title)}. Rename one.")
    named = {column: title for column, title in zip(body.columns, titles, strict=False) if title}
    blank = pl.all_horizontal(pl.col(column).str.strip_chars() == "" for column in body.columns)
    repeated = pl.all_horizontal(
        # Files that were joined end to end each bring their byte-order mark.
        pl.col(column).str.strip_prefix(_MARK) == title
        for column, title in named.items()
    )
    # One cell tells nearly every row from those, which spares a pass over the long texts.
    first, title = next(iter(named.items()), (body.columns[0], ""))
    doubtful = (
        body[first].fill_null("").str.strip_chars().is_in(["", title, _MARK + title]).arg_true()
    )
    dropped = body[doubtful].fill_null("").select(blank | (repeated & (len(named) > 1))).to_series()
    kept = pl.ones(body.height, dtype=pl.Boolean, eager=True).scatter(doubtful, ~dropped)
    rows = kept.arg_true()
    body = body if len(rows) == body.height else body.filter(kept)
    frame = pl.DataFrame({title: body[column] for column, title in named.items()})
    return Table(name, frame, lambda row: position(rows[row]))

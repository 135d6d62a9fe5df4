"""Excel workbooks."""

import zipfile
from collections.abc import Collection
from pathlib import Path

import fastexcel
import polars as pl

from noworse.errors import InputError
from noworse.files.grid import SAMPLE_ROWS, find_header, names_in, table_from_grid
from noworse.files.text import display, opening
from noworse.records.tables import Table
from noworse.records.wording import listed, quoted

_MOST_UNPACKED_BYTES = 8 * 1024**3
_MIDNIGHT = r"^(\d{4}-\d\d-\d\d) 00:00:00$"


def read_workbook(path: Path, expected: Collection[str]) -> Table:
    """The one visible sheet that holds a table of ours."""
    name = display(path)
    found = {}
    for title, grid in _visible_sheets(path).items():
        sample = grid.head(SAMPLE_ROWS).fill_null("").rows()
        if (index := find_header(sample, expected)) is not None:
            found[title] = (names_in(sample[index], expected), index, sample[index], grid)
    if not found:
        raise InputError(f"{name} is empty. It needs a header and a row for each case.")
    best = max(names for names, *_ in found.values())
    fitting = [title for title, (names, *_) in found.items() if names == best]
    if len(fitting) > 1:
        raise InputError(
            f"{name} has several sheets that could be meant: {listed(map(quoted, fitting))}. "
            "Save the right one as a file of its own, or hide the others."
        )
    _, index, header, grid = found[fitting[0]]
    body = grid[index + 1 :].select(pl.all().str.replace(_MIDNIGHT, "$1"))
    return table_from_grid(name, header, body, lambda row: f"row {index + row + 2}")


def _visible_sheets(path: Path) -> dict[str, pl.DataFrame]:
    try:
        with opening(path), zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_UNPACKED_BYTES:
                raise InputError(f"{display(path)} unpacks past the limit of 8 GB. Use Parquet.")
        book = fastexcel.read_excel(path)
        sheets = [
            book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            for title in book.sheet_names
        ]
        return {sheet.name: sheet.to_polars() for sheet in sheets if sheet.visible == "visible"}
    except (zipfile.BadZipFile, fastexcel.FastExcelError):
        raise InputError(
            f"{display(path)} is damaged, has a password, or is not a workbook. "
            "Save it again as .xlsx or .csv."
        ) from None

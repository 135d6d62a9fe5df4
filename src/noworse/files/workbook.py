"""Excel workbooks."""

import posixpath
import re
import zipfile
import zlib
from collections.abc import Collection
from datetime import timedelta
from functools import partial, reduce
from itertools import chain
from pathlib import Path
from xml.etree import ElementTree

import fastexcel
import polars as pl

from noworse.errors import InputError
from noworse.files.grid import SAMPLE_ROWS, find_header, names_in, table_from_grid
from noworse.files.text import MOST_RECORD_BYTES, MOST_UNPACKED_BYTES, display, opening, too_large
from noworse.records.tables import Table
from noworse.records.wording import listed, quoted

_NAMES_OF_A_LIKELY_SHEET = 2
_ERROR_CELL = re.compile(rb'<c r="(\w+)"[^>]* t="e"')
_UNCALCULATED_CELL = re.compile(
    rb'<c r="(\w+)"(?: s="\d+")?><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)
_MOST_CELLS = 100_000_000
_DIMENSION = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>')
_MIDNIGHT = r"^(\d{4}-\d\d-\d\d) 00:00:00$"
# A workbook counts days from 1900 or 1904, so a time or a duration is read as a date near then.
_NEAR_DAY_ZERO = r"^(189|190)\d-\d\d-\d\d \d\d:"
_ELAPSED_FORMAT = re.compile(rb'numFmtId="46"|\[(h+|m+|s+)\]', re.IGNORECASE)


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
    enough = min(max(names for names, *_ in found.values()), _NAMES_OF_A_LIKELY_SHEET)
    fitting = [title for title, (names, *_) in found.items() if names >= enough]
    if len(fitting) > 1:
        raise InputError(
            f"{name} has several sheets that could be meant: {listed(map(quoted, fitting))}. "
            "Save the right one as a file of its own, or hide the others."
        )
    _, index, header, grid = found[fitting[0]]
    _refuse_cells_without_a_value(path, fitting[0])
    body = grid[index + 1 :].select(
        pl.all().cast(pl.String).fill_null("").str.replace(_MIDNIGHT, "$1")
    )
    return table_from_grid(name, header, body, lambda row: f"row {index + row + 2}")


def _visible_sheets(path: Path) -> dict[str, pl.DataFrame]:
    try:
        with opening(path), zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise InputError(f"{display(path)} unpacks past the limit of 8 GB. Use Parquet.")
            _refuse_long_cells(path, archive)
            _refuse_far_cells(path, archive)
        book = fastexcel.read_excel(path)
        sheets = [
            book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            for title in book.sheet_names
        ]
        return {
            sheet.name: _with_times(sheet.to_polars(), path, book, sheet.name)
            for sheet in sheets
            if sheet.visible == "visible"
        }
    except (zipfile.BadZipFile, zlib.error, fastexcel.FastExcelError):
        raise InputError(
            f"{display(path)} is damaged, has a password, or is not a workbook. "
            "Save it again as .xlsx or .csv."
        ) from None


def _with_times(
    grid: pl.DataFrame, path: Path, book: fastexcel.ExcelReader, title: str
) -> pl.DataFrame:
    timed = [
        column.name for column in grid if column.cast(pl.String).str.contains(_NEAR_DAY_ZERO).any()
    ]
    if not timed:
        return grid
    with zipfile.ZipFile(path) as archive:
        styles = (archive.read(name) for name in archive.namelist() if name.endswith("styles.xml"))
        # Only a format such as [h]:mm shows more than a day. Without one, those are early dates.
        longest = timedelta(days=366 if any(map(_ELAPSED_FORMAT.search, styles)) else 1)
    spans = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="duration").to_polars()
    return grid.with_columns(
        pl.Series(
            name,
            [
                _clock(span) if span is not None and abs(span) < longest else text
                for span, text in zip(spans[name], grid[name], strict=True)
            ],
        )
        for name in timed
    )


def _clock(span: timedelta) -> str:
    """As a time is spelled from any other format, with hours past 23 for a duration."""
    minutes, rest = divmod(abs(span), timedelta(minutes=1))
    sign = "-" * (span < timedelta())
    fraction = f".{rest.microseconds:06}" if rest.microseconds else ""
    return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{rest.seconds:02}{fraction}"


def _refuse_long_cells(path: Path, archive: zipfile.ZipFile) -> None:
    for member in archive.infolist():
        if member.file_size > MOST_RECORD_BYTES and member.filename.endswith(".xml"):
            with archive.open(member) as part:
                since_tag = 0
                for chunk in iter(partial(part.read, 1 << 20), b""):
                    since_tag = 0 if b"<" in chunk else since_tag + len(chunk)
                    if since_tag > MOST_RECORD_BYTES:
                        raise too_large(f"A cell of {display(path)}")


def _refuse_far_cells(path: Path, archive: zipfile.ZipFile) -> None:
    """The reader allocates every cell up to the farthest filled one, and aborts if it cannot."""
    for member in archive.namelist():
        if not (member.startswith("xl/worksheets/") and member.endswith(".xml")):
            continue
        with archive.open(member) as sheet:
            stated = _DIMENSION.search(start := sheet.read(4096))
            if stated and _column_number(stated[1]) * int(stated[2]) <= _MOST_CELLS:
                continue
            # The stated size also counts cells that are only formatted.
            width = height = 0
            for chunk in chain([start], iter(partial(sheet.read, 1 << 20), b"")):
                for column, row in _FILLED_CELL.findall(chunk):
                    width, height = max(width, _column_number(column)), max(height, int(row))
                    if width * height > _MOST_CELLS:
                        raise InputError(
                            f"{display(path)}: cell {(column + row).decode()} takes its sheet past "
                            "the limit of 100 million cells. Delete stray cells, or use Parquet."
                        )


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - ord("A") + 1, letters, 0)


def _refuse_cells_without_a_value(path: Path, title: str) -> None:
    """The reader gives these as empty, which would pass for an empty answer or gold."""
    with zipfile.ZipFile(path) as archive:
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        ids = next(sheet for sheet in sheets if sheet.get("name") == title).attrib.values()
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(link.attrib["Target"] for link in links if link.get("Id") in ids)
        cells = archive.read(posixpath.join("/xl", target).lstrip("/"))
    if found := _ERROR_CELL.search(cells):
        raise InputError(
            f"{display(path)}, cell {found[1].decode()} holds a spreadsheet error, such as #N/A. "
            "Correct it, or delete its row."
        )
    if found := _UNCALCULATED_CELL.search(cells):
        raise InputError(
            f"{display(path)}, cell {found[1].decode()} holds a formula that was never calculated. "
            "Open the workbook in a spreadsheet program, and save it."
        )

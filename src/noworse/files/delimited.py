"""CSV and TSV, with whichever separator the file uses."""

import csv
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import polars as pl

from noworse.errors import InputError
from noworse.files.grid import SAMPLE_ROWS, Row, find_header, names_in, table_from_grid
from noworse.files.text import (
    MOST_RECORD_BYTES,
    bounded_lines,
    display,
    encoding_of,
    opening,
    too_large,
)
from noworse.records.tables import Table

_SEPARATORS = ",\t;|"


@dataclass(frozen=True)
class _Layout:
    path: Path
    separator: str
    padded: bool = False
    """Typed by hand, with a space after each separator."""

    def records(self, *, strict: bool = False) -> Iterator[tuple[int, Row]]:
        """Each record, with the line on which it starts."""
        csv.field_size_limit(max(csv.field_size_limit(), MOST_RECORD_BYTES))
        with closing(bounded_lines(self.path, newline="")) as file:
            reader = csv.reader(
                file, delimiter=self.separator, skipinitialspace=self.padded, strict=strict
            )
            line = 1
            try:
                for row in reader:
                    yield line, row
                    line = reader.line_num + 1
            except csv.Error as error:
                where = f"{display(self.path)}, line {line}"
                if "limit" in str(error):
                    raise too_large(where) from None
                raise InputError(
                    f"{where}: a cell opens with a quote mark that does not close at its end. "
                    'Put the whole cell in quotes, and write each quote mark inside it as "".'
                ) from None

    def sample(self) -> list[Row]:
        return [row for _, row in islice(self.records(), SAMPLE_ROWS)]


def separator_of(path: Path, expected: Collection[str]) -> str:
    return max(_SEPARATORS, key=lambda separator: _fit(_Layout(path, separator).sample(), expected))


def numbered_records(path: Path, expected: Collection[str]) -> dict[int, list[str]]:
    """Every record, titles and blank rows included, by the line on which it starts."""
    return {line: list(row) for line, row in _layout_of(path, expected)[0].records()}


def _layout_of(path: Path, expected: Collection[str]) -> tuple[_Layout, int]:
    """With the index of the header."""
    layout = _Layout(path, separator_of(path, expected))
    sample = layout.sample()
    header_index = find_header(sample, expected)
    if header_index is None:
        raise InputError(f"{display(path)} is empty. It needs a header and a row for each case.")
    header = sample[header_index]
    is_padded = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    return replace(layout, padded=is_padded), header_index


def read_delimited(path: Path, expected: Collection[str]) -> Table:
    with opening(path):
        layout, header_index = _layout_of(path, expected)
        header = layout.sample()[header_index]
        _refuse_long_line(layout)
        body = _read_body(layout, header_index, len(header))

    def position(row: int) -> str:
        line, _ = next(islice(layout.records(), header_index + 1 + row, None))
        return f"line {line}"

    table = table_from_grid(display(path), header, body, position)
    if header_index and table.columns and len(table) and table.frame[-1, 0] == "```":
        raise InputError(f"{table.at(len(table) - 1)} is a code fence. Delete both fences.")
    return table


def _refuse_long_line(layout: _Layout) -> None:
    """Polars would hold it whole. A few probes find any that is far past the limit."""
    with layout.path.open("rb") as file:
        for offset in range(0, layout.path.stat().st_size, MOST_RECORD_BYTES):
            file.seek(offset)
            if len(file.readline(MOST_RECORD_BYTES)) == MOST_RECORD_BYTES:
                deque(layout.records(), maxlen=0)  # passes if its lines end in a bare CR
                return


def _fit(sample: list[Row], expected: Collection[str]) -> tuple[int, int]:
    """How well a separator splits the file: by known column names, then by even rows."""
    header_index = find_header(sample, expected)
    if header_index is None:
        return 0, 0
    header = sample[header_index]
    even_rows = sum(len(row) == len(header) for row in sample) if len(header) > 1 else 0
    return names_in(header, expected), even_rows


def _read_body(layout: _Layout, header_index: int, width: int) -> pl.DataFrame:
    schema = {f"column {index}": pl.String() for index in range(width)}
    header_line, header = next(islice(layout.records(), header_index, None))
    if not layout.padded and encoding_of(layout.path).startswith("utf-8"):
        try:
            grid = pl.read_csv(
                layout.path,
                has_header=False,
                separator=layout.separator,
                skip_lines=header_line - 1,
                schema=schema,
                glob=False,
            )
            if [cell or "" for cell in grid.row(0)] == header and _is_tidy(layout, grid):
                # In one piece, or every later lookup of rows would copy the columns.
                return grid.rechunk()[1:].fill_null("")
        except pl.exceptions.PolarsError:
            pass
    # Polars is fast, but takes only tidy files and cannot say which line is at fault.
    rows: list[list[str | None]] = []
    for line, row in _unshifted(layout, header_index, width):
        if any(cell.strip() for cell in row[width:]):
            raise _too_many_cells(layout, line, row, width)
        if _swallows_rows(row, layout.separator):
            raise InputError(
                f"{display(layout.path)}, line {line}: a quote mark opens a cell that takes in the "
                "rows below. Put the whole cell in quotes, and write each quote mark inside it as "
                '"".'
            )
        rows.append([*row[:width], *[None] * (width - len(row))])
    return pl.DataFrame(rows, schema=schema, orient="row")


def _unshifted(layout: _Layout, header_index: int, width: int) -> Iterator[tuple[int, Row]]:
    """Where the last cell may be empty, a stray separator adds no filled cell to give it away."""
    longer, ends_empty = None, False
    for line, row in islice(layout.records(strict=True), header_index + 1, None):
        yield line, row
        if len(row) > width and row[width - 1].strip():
            longer = longer or (line, row)
        ends_empty |= len(row) == width and not row[-1].strip() and any(row)
    if longer and ends_empty:
        raise _too_many_cells(layout, *longer, width)


def _too_many_cells(layout: _Layout, line: int, row: Row, width: int) -> InputError:
    return InputError(
        f"{display(layout.path)}, line {line} has {len(row)} cells, but the header has "
        f"{width}. Put quotes around a cell that holds {layout.separator!r}."
    )


def _is_tidy(layout: _Layout, grid: pl.DataFrame) -> bool:
    """Polars pads a short row in silence, and cannot tell a stray quote mark from a meant one."""
    within = pl.all().str.count_matches(layout.separator, literal=True).fill_null(0)
    spanning = grid.filter(pl.any_horizontal(pl.all().str.contains("\n", literal=True)))
    spanning = spanning.filter(pl.max_horizontal(within) >= grid.width - 1).fill_null("")
    if any(_swallows_rows(row, layout.separator) for row in spanning.iter_rows()):
        return False
    if not grid[:, -1].has_nulls():
        return True
    with layout.path.open("rb") as file:
        chunks = iter(lambda: file.read(1 << 20), b"")
        separators = sum(chunk.count(layout.separator.encode()) for chunk in chunks)
    return bool(
        separators
        == grid.height * (grid.width - 1) + grid.select(within.sum()).sum_horizontal().item()
    )


def _swallows_rows(row: Row, separator: str) -> bool:
    """Whether each line of this record would be a whole row by itself, led by an id."""
    lines = separator.join(row).split("\n")
    return (
        min(len(lines), len(row)) > 2
        and all(line.count(separator) == len(row) - 1 for line in lines)
        and not any(" " in line.partition(separator)[0] for line in lines)
    )

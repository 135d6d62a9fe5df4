"""The file that `ab assign` writes."""

from pathlib import Path

import polars as pl

from noworse.errors import InputError
from noworse.files.text import display, write_whole
from noworse.reports.spreadsheet import without_formulas


def write_assigned(frame: pl.DataFrame, path: Path, *, force: bool) -> None:
    """The file there may have outcomes typed into it by now, so only `force` replaces it."""
    header = pl.DataFrame({title: [title] for title in frame.columns})
    # The header goes in as a row, so that no title runs as a formula either.
    rows = pl.concat([header, frame]).with_columns(pl.all().replace("", None))
    data = without_formulas(rows).write_csv(include_header=False).encode("utf-8-sig")
    try:
        if path.exists() and not force and path.read_bytes() != data:
            raise InputError(
                f"{display(path)} exists, with other content. Name another file with --out, or "
                "replace it with --force."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, data)
    except OSError as error:
        raise InputError(
            f"{display(path)} cannot be written: {error.strerror}. Name another file with --out."
        ) from None

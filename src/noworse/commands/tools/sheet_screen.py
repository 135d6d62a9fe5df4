"""The sheet of requests to label next."""

from pathlib import Path
from typing import Any

from rich.text import Text

from noworse.commands.tools.labelling_sheet import Sheet
from noworse.errors import InputError
from noworse.files.text import display
from noworse.records.labels import UNLABELLED
from noworse.records.wording import counted
from noworse.reports.screen import Screen
from noworse.reports.spreadsheet import write_csv


def write_sheet(sheet: Sheet, path: Path) -> dict[str, Any]:
    """Returns the JSON result."""
    if path.exists():
        raise InputError(
            f"{display(path)} exists, and may hold labels. Name another file with --out."
        )
    try:
        if sheet.rows.height:
            write_csv(sheet.rows, path, whole=True)
    except OSError as error:
        raise InputError(f"{display(path)} cannot be written: {error.strerror}.") from None
    return {
        "format": 1,
        "sheet": display(path) if sheet.rows.height else None,
        "requests": sheet.requests,
        "already_in_set": sheet.already_in_set,
        "picked": sheet.rows.to_dicts(),
    }


def render_sheet(sheet: Sheet, path: Path, *, width: int) -> Text:
    screen = Screen(width)
    screen.banner(
        "picked", f"{sheet.rows.height:,} of {counted(sheet.requests, 'request')} lie near a border"
    )
    if sheet.rows.height:
        borders = (
            sheet.rows["between"]
            .value_counts()
            .sort("count", "between", descending=[True, False])
            .head(15)
        )
        screen.gap()
        screen.columns(
            "between",
            borders["between"].to_list(),
            {"requests": [f"{n:,}" for n in borders["count"]]},
        )
        screen.gap()
        screen.paragraph(
            f"In {display(path)}, replace each {UNLABELLED} under {sheet.gold_column} with the "
            "right tool, or with nothing if none should be called. Then add the rows to your "
            "cases with `noworse set add`.",
            "bold",
        )
    screen.notes(
        [f"{sheet.already_in_set:,} were in the set already."] if sheet.already_in_set else []
    )
    return screen.text()

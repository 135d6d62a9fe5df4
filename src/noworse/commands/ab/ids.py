"""The ids of a list or a file of outcomes, and the arm that the hash gives each."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from noworse.errors import InputError
from noworse.records.assignment import arm_index, id_text
from noworse.records.tables import Table, column_key
from noworse.records.wording import counted, quoted
from noworse.suite.columns import only_one, usual_columns

ARM_COLUMNS = ("arm", "variant")
_NOT_AN_ID = r"(?i)^(((grand |sub)?totals?|sum|average|mean):?|```.*|[-=_*]+)$"
_REFORMATTED = r"^(\d[.,]\d+[eE]\+\d+|\d+(,0|[.,]00)|\d{1,3}(,\d{3})+)$"
# The apostrophe that keeps a spreadsheet from running a cell such as +4930123 as a formula.
_GUARD = r"^'(\s*[=+\-@＝＋－＠])"  # noqa: RUF001


def cells(table: Table, column: str) -> pl.Series:
    return table[column].fill_null("").str.strip_chars().str.replace(_GUARD, "$1")


def find_id_column(table: Table, given: str | None) -> str:
    if given:
        return table.require(given, "for the ids (--id)")
    fitting = usual_columns(table, "id") or [
        column for column in table.columns if column_key(column).endswith("_id")
    ]
    if column := only_one(table, fitting, "id", "--id"):
        return column
    raise InputError(
        f"{table.name} has no id column. Name the one that tells people apart with --id. "
        + table.column_list()
    )


def read_ids(table: Table, column: str) -> list[str]:
    written = cells(table, column)
    for is_wrong, cause in (
        (written == "", "is blank. Fill it in, or delete the row"),
        (
            written.str.contains(_NOT_AN_ID) | _is_footnote(table, written),
            "looks like a total or a note. Delete the row",
        ),
        (
            written.str.contains(_REFORMATTED),
            "was rewritten as a number by a spreadsheet, which changes its arm. Export the ids "
            "again, as text",
        ),
    ):
        if (rows := is_wrong.arg_true()).len():
            value = f" {quoted(written[rows[0]])}" if written[rows[0]] else ""
            raise InputError(f"{table.at(rows[0])}: the {column}{value} {cause}.{likewise(rows)}")
    ids = pl.Series([id_text(text) for text in written])
    if (again := (~ids.is_first_distinct()).arg_true()).len():
        first = (ids == ids[again[0]]).arg_true()[0]
        raise InputError(
            f"{table.name}: {table.position(first)} and {table.position(again[0])} have the id "
            f"{quoted(ids[first])}.{likewise(again)} Each id counts once, so merge its rows into "
            "one."
        )
    return ids.to_list()


def in_second_arm(ids: list[str], salt: str) -> NDArray[np.bool_]:
    return np.fromiter((arm_index(text, salt) for text in ids), dtype=bool, count=len(ids))


def likewise(rows: pl.Series) -> str:
    return f" {counted(rows.len() - 1, 'more row')} likewise." if rows.len() > 1 else ""


def _is_footnote(table: Table, ids: pl.Series) -> pl.Series:
    """Words alone on a row, below ids that are not words."""
    has_space = ids.str.contains(r"\s")
    filled = table.frame.select(pl.sum_horizontal(pl.all().fill_null("") != "")).to_series()
    is_below = (~has_space).cum_sum(reverse=True) == 0
    return has_space & is_below & (filled == 1) & (2 * has_space.sum() < ids.len())

"""Matching the rows of an answer file to cases: by id, or else by input, never by position."""

import re

import polars as pl

from noworse.errors import InputError
from noworse.records.cases import CaseSet
from noworse.records.labels import fold, label_key
from noworse.records.tables import Table
from noworse.records.wording import counted, listed, quoted
from noworse.suite.cases import are_distinct, hashed_ids, refuse_duplicates, written_ids

# Past 15 digits a float has lost some, and three zeros may be thousands.
_WHOLE_NUMBER = r"^(0|-?[1-9]\d{0,14})(?:[.,]00?)?$"


def row_ids(table: Table, id_column: str | None, text_column: str | None) -> pl.Series:
    if id_column:
        return written_ids(table, id_column)
    if text_column is None:
        raise InputError(
            f"{table.name}: rows are matched by id or by input text, never by position, and not "
            "every file has an id or a text column. Add one, or name it with `--id` or `--text`. "
            + table.column_list()
        )
    return hashed_ids(table[text_column].fill_null("").alias("text").to_frame())


def places_in(known: pl.Series, ids: pl.Series) -> pl.Series:
    """Where each id stands among the known, which are distinct; null if it does not."""
    index = known.to_frame("id").with_row_index("case")
    if ids.equals(known):
        return index["case"]
    joined = ids.to_frame("id").lazy().join(index.lazy(), "id", "left", maintain_order="left")
    return joined.collect(engine="in-memory")["case"]  # quicker here than the streaming engine


def spelled_as(known: pl.Series, ids: pl.Series) -> pl.Series:
    """`1.0` is the id `1`, if all ids are whole numbers and no file has one in both spellings."""
    ours, theirs = known.unique(), ids.unique()
    numbers = [side.str.extract(_WHOLE_NUMBER) for side in (ours, theirs)]
    if any(side.has_nulls() or not are_distinct(side) for side in numbers):
        return ids
    respelled = ours.gather(places_in(*numbers)).fill_null(theirs)
    return respelled.gather(places_in(theirs, ids))


def match_rows(cases: CaseSet, table: Table, ids: pl.Series, *, by_id: bool) -> pl.Series:
    """The case of each row, given its `row_ids`."""
    known = cases.ids
    if not by_id:
        known = row_ids(cases.table, None, cases.text_column)
        refuse_duplicates(cases.table, known, by_id=False)
    rows = places_in(known, ids)
    if rows.has_nulls():
        rows = places_in(known, spelled_as(known, ids))
    if (unknown := rows.is_null().arg_true()).len():
        if not by_id:
            raise InputError(
                f"{table.at(unknown[0])}: {cases.table.name} has no case with this input "
                f"({counted(unknown.len(), 'row')} in all). Give both files an id column."
            )
        strangers = ids.gather(unknown).unique(maintain_order=True)
        refuse_respelled_ids(table.name, strangers, cases.table.name, known)
        raise InputError(
            f"{table.name} answers {counted(strangers.len(), 'id')} that {cases.table.name} lacks: "
            f"{listed(map(quoted, strangers))} (the first is on {table.position(unknown[0])}). "
            "Add those cases, or delete those rows."
        )
    return rows


def refuse_respelled_ids(name: str, ids: pl.Series, other_name: str, other_ids: pl.Series) -> None:
    """Name the cause when ids fail to match because a spreadsheet rewrote them."""
    by_loose_spelling = {_loosely(other): other for other in other_ids}
    for own in ids:
        if other := by_loose_spelling.get(_loosely(own)):
            raise InputError(
                f"{name} has the id {quoted(own)} where {other_name} has {quoted(other)}. Ids must "
                "match exactly, and a spreadsheet or data frame may have rewritten these. "
                "Keep the id column as text."
            )


def _loosely(case_id: str) -> str:
    return re.sub(r"[.,]0+$", "", fold(case_id)).lstrip("0")


def differing(ours: pl.Series, theirs: pl.Series, *, exact: bool) -> list[int]:
    """The positions at which both have a value, and the values do not match."""
    rows = (ours != theirs).fill_null(value=False).arg_true()
    pairs = zip(rows, ours.gather(rows), theirs.gather(rows), strict=True)
    return [row for row, a, b in pairs if label_key(a, exact=exact) != label_key(b, exact=exact)]

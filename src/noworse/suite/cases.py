"""A table as a set of cases, each with an id of its own."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from noworse.errors import InputError
from noworse.records.cases import CaseSet, values_hash
from noworse.records.labels import fold
from noworse.records.metrics import Metric
from noworse.records.spellings import are_truths, meaning_among
from noworse.records.tables import Table
from noworse.records.wording import counted, quoted
from noworse.suite.columns import first_usual

_TOTALS = ("total", "totals", "sum", "average", "mean", "accuracy")


def load_cases(
    table: Table,
    *,
    id_column: str | None,
    text_column: str | None,
    metrics: Sequence[Metric],
    exact: bool,
) -> CaseSet:
    if id_column:
        ids = written_ids(table, id_column)
        refuse_duplicates(table, ids, by_id=True)
    else:
        inputs = table.without(metric.column for metric in metrics)
        if not inputs.columns:
            raise InputError(f"{table.name} has only gold answers. Add an id or a text column.")
        ids = hashed_ids(inputs.frame)
        refuse_duplicates(table, ids, by_id=False)
    return CaseSet(
        table=table,
        ids=ids,
        id_column=id_column,
        text_column=text_column,
        metrics=tuple(metrics),
        exact=exact,
    )


def written_ids(table: Table, column: str) -> pl.Series:
    ids = table[column].fill_null("").str.strip_chars().alias("id")
    if (blank := (ids == "").arg_true()).len():
        raise InputError(
            f"{table.at(blank[0])} has no {quoted(column)} ({counted(blank.len(), 'row')} in all). "
            "Give each case an id, and delete rows that are not cases."
        )
    if _ends_in_footer(table, ids):
        raise InputError(
            f"{table.at(len(table) - 1)}: {quoted(ids[-1])} looks like a note or a total, and not "
            "a case. Delete the row, or fill in its text."
        )
    return ids


def _ends_in_footer(table: Table, ids: pl.Series) -> bool:
    text = first_usual(table, "text")
    is_total = len(table) > 1 and fold(ids[-1]).rstrip(":") in _TOTALS
    if text is None:
        return is_total and not all(table.frame.row(-1))
    if len(table) < 2 or table[text][-1] or not table[text][-2]:
        return False
    return is_total or sum(map(bool, table.frame.row(-1))) == 1


def hashed_ids(inputs: pl.DataFrame) -> pl.Series:
    # The letter keeps a spreadsheet from reading an id as a number.
    return pl.Series("id", ["h" + values_hash(row)[:15] for row in inputs.iter_rows(named=True)])


def are_distinct(ids: pl.Series) -> bool:
    """By their hashes, which is quick. Only distinct ids can have distinct hashes."""
    return bool(np.diff(np.sort(ids.hash().to_numpy())).all()) or ids.n_unique() == len(ids)


def refuse_duplicates(
    table: Table, ids: pl.Series, *, by_id: bool, repeats: pl.Series | None = None, hint: str = ""
) -> None:
    if are_distinct(ids):
        return
    keys = ids if repeats is None else pl.DataFrame({"id": ids, "repeat": repeats}).to_struct()
    again = (~keys.is_first_distinct()).arg_true()
    if not again.len():
        return
    second = again[0]
    first = (keys == keys.gather([second])).arg_true()[0]
    what = f"the id {quoted(ids[second])}" if by_id else "the same input, and there is no id column"
    others = f" {counted(again.len() - 1, 'more row')} likewise." if again.len() > 1 else ""
    raise InputError(
        f"{table.name}: {table.position(first)} and {table.position(second)} have {what}.{others} "
        f"Delete one, or give each case its own id.{hint}"
    )


def mixed_truths(cases: CaseSet, column: str) -> str | None:
    """`yes` and `TRUE` in one column pass for two labels, or two slices."""
    labels = cases.labels(column)
    distinct = labels.unique(maintain_order=True)
    if cases.exact or not are_truths(distinct):
        return None
    meaning = meaning_among(distinct)
    seen: dict[str, str] = {}
    for label in distinct:
        if (first := seen.setdefault(meaning(label), label)) != label:
            return (
                f"{cases.table.at((labels == label).arg_true()[0])} has the {column} "
                f"{quoted(label)}, where rows above have {quoted(first)}. They count as different: "
                "write them one way, or set `exact` if that is meant."
            )
    return None


def refuse_absent_gold(cases: CaseSet, among: pl.Series | None = None) -> None:
    """An empty gold is a label, so a forgotten one must not pass for it."""
    if cases.may_lack_labels:
        return
    for metric in cases.metrics:
        if not metric.traits.picks or metric.column is None:
            continue
        absent = cases.table[metric.column].is_null()
        if (rows := (absent if among is None else absent & among).arg_true()).len():
            raise InputError(
                f"{cases.table.at(rows[0])} has no {quoted(metric.column)} "
                f"({counted(rows.len(), 'case')} in all). "
                "Add the gold answer, or null if no answer is right. If it is not labelled yet, "
                "set `unlabelled: true`, or pass --unlabelled."
            )

"""Files that hold answers in several orders of the options."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import msgspec
import polars as pl

from noworse.errors import InputError
from noworse.records.answers import MOST_ORDERS
from noworse.records.labels import fold, map_distinct
from noworse.records.tables import Table
from noworse.records.wording import quoted
from noworse.suite.answer_keys import items
from noworse.suite.columns import usual_columns

ORDER, _OPTIONS = "order", "options"
_GIVEN = ("0", "0.0", "given", "original")
OrderColumns = Mapping[str, Sequence[str] | None]
"""A column of answers for each order, the given one first, with the options as they were shown."""


def with_a_row_for_each_order(table: Table, orders: OrderColumns) -> Table:
    columns = [table.require(name, "with the answers in one order") for name in orders]
    replaced = [
        *columns,
        *usual_columns(table, "predicted"),
        *usual_columns(table, "score"),
        *map(table.find, (ORDER, _OPTIONS)),
    ]
    shared = table.without(replaced).frame
    frames = (
        shared.with_columns(
            predicted=table[column],
            order=pl.lit(str(order)),
            options=pl.lit(msgspec.json.encode(shown).decode() if shown else None, pl.String),
        )
        for order, (column, shown) in enumerate(zip(columns, orders.values(), strict=True))
    )
    return replace(
        table, frame=pl.concat(frames), position=lambda row: table.position(row % len(table))
    )


def read_orders(table: Table, ids: pl.Series) -> tuple[pl.Series, pl.Series] | None:
    """Each row's order and its options as shown, if the column differs within a case."""
    if not (column := table.find(ORDER)):
        return None
    marks = map_distinct(table[column].fill_null(""), fold)
    frame = pl.DataFrame({"id": ids, "mark": marks})
    if frame.select(pl.col("mark").n_unique().over("id").max()).item() == 1:
        return None
    given = [mark for mark in marks.unique().sort() if mark in _GIVEN]
    if len(given) != 1:
        raise InputError(
            f"{table.name}: {quoted(column)} does not say which order of the options is the given "
            "one, which the gate scores. Mark its rows with 0 or `given`. The options as shown go "
            "in a column `options`."
        )
    others = sorted(set(marks) - set(given), key=lambda mark: (len(mark), mark))
    if len(others) >= MOST_ORDERS:
        raise InputError(
            f"{table.name} is over the limit of {MOST_ORDERS} orders. Number them from 0."
        )
    orders = marks.replace_strict([*given, *others], range(len(others) + 1), return_dtype=pl.UInt16)
    shown = table[options] if (options := table.find(_OPTIONS)) else marks.clear(len(marks))
    return orders, map_distinct(shown, _as_shown)


def _as_shown(cell: str) -> str | None:
    options = items(cell, also_between=",;")
    return msgspec.json.encode(options).decode() if len(options) > 1 else None


def refuse_other_order_alone(tables: Sequence[Table], orders: Sequence[int]) -> None:
    """Beside a file with several orders, one that has a single order must have the given one."""
    for table, own in zip(tables, orders, strict=True):
        if own == 1 < max(orders) and (column := table.find(ORDER)):
            is_other = ~map_distinct(table[column].fill_null(""), fold).is_in(_GIVEN)
            if (rows := is_other.arg_true()).len():
                raise InputError(
                    f"{table.at(rows[0])}: this case has no answer in the given order, 0. Add it."
                )

"""Files that hold answers in several orders of the options."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import msgspec
import polars as pl

from noworse.errors import InputError
from noworse.records.answers import MOST_ORDERS
from noworse.records.labels import fold, map_distinct
from noworse.records.tables import Table
from noworse.suite.answer_keys import items
from noworse.suite.columns import usual_columns

ORDER, _OPTIONS = "order", "options"
_GIVEN = ("given", "original", "default")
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
    shared = table.frame.drop({column for column in replaced if column})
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
    frame = pl.DataFrame({"id": ids, "mark": marks}).with_row_index("row")
    most = frame.select(pl.col("mark").n_unique().over("id").max()).item()
    if most == 1:
        return None
    if most > MOST_ORDERS:
        raise InputError(f"{table.name} is over the limit of {MOST_ORDERS} orders of a case.")
    numbers = marks.cast(pl.Float64, strict=False)
    # Cases with options of their own each have their own first order.
    among = ["mark"] if marks.n_unique() == most else ["id", "mark"]
    first_seen = (
        pl.when(pl.col("mark").is_in(_GIVEN)).then(-1).otherwise(pl.col("row").min().over(among))
    )
    frame = frame.with_columns(rank=first_seen if numbers.has_nulls() else numbers)
    rank = pl.col("rank").rank("dense")
    orders = frame.select(rank if len(among) == 1 else rank.over("id")).to_series() - 1
    return orders, map_distinct(table[table.find(_OPTIONS) or column], _as_shown)


def _as_shown(cell: str) -> str | None:
    options = items(cell, also_between=",;")
    return msgspec.json.encode(options).decode() if len(options) > 1 else None

"""A file of outcomes, checked against the split."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from noworse.commands.ab.ids import ARM_COLUMNS, cells, in_second_arm, likewise, read_ids
from noworse.commands.ab.values import DecimalMark, read_amounts, read_rates
from noworse.errors import InputError
from noworse.records.assignment import id_text
from noworse.records.labels import fold, map_distinct
from noworse.records.live import Design
from noworse.records.tables import Table
from noworse.records.wording import listed, quoted

_LIKE_ANOTHER_SPLIT = 0.25


@dataclass(frozen=True)
class Outcomes:
    source: str
    in_candidate: NDArray[np.bool_]
    values: NDArray[np.float64]
    """NaN where the outcome is blank."""


def find_arm_column(table: Table, given: str | None) -> str | None:
    if given:
        return table.require(given, "for the arms (--arm-column)")
    return next(filter(None, map(table.find, ARM_COLUMNS)), None)


def read_outcomes(
    table: Table,
    design: Design,
    salt: str,
    *,
    id_column: str,
    arm_column: str | None,
    decimal: DecimalMark | None,
) -> Outcomes:
    metric = table.require(design.metric, "with the planned metric")
    in_candidate = in_second_arm(read_ids(table, id_column), salt)
    if arm_column:
        _refuse_other_arms(table, arm_column, design.arms, in_candidate)
    if design.measure == "rate":
        return Outcomes(table.name, in_candidate, read_rates(table, metric))
    return Outcomes(table.name, in_candidate, read_amounts(table, metric, decimal))


def arm_key(name: str) -> str:
    return id_text(fold(name)) if fold(name) else ""


def _refuse_other_arms(
    table: Table, column: str, arms: tuple[str, str], in_candidate: NDArray[np.bool_]
) -> None:
    written = cells(table, column)
    keys, known = map_distinct(written, arm_key), [arm_key(arm) for arm in arms]
    if (rows := (~keys.is_in(known)).arg_true()).len():
        raise InputError(
            f"{table.at(rows[0])}: the {column} {quoted(written[rows[0]])} is not in the plan."
            f"{likewise(rows)} Write {listed(map(quoted, arms), last='or')}, or name the right "
            "column with --arm-column."
        )
    if not (rows := ((keys == known[1]) != pl.Series(in_candidate)).arg_true()).len():
        return
    if rows.len() == len(table):
        fix = f"The arms were swapped: the plan's order is {listed(arms)}. Correct the column."
    elif rows.len() > _LIKE_ANOTHER_SPLIT * len(table):
        fix = (
            "These rows were split with another salt, or on other ids. Check the test's name and "
            "--id, and that no spreadsheet changed the ids."
        )
    else:
        fix = (
            "Check that no spreadsheet changed these ids, as by dropping a leading 0. If they "
            "really got the other arm, write the assigned one: moving them would bias the result."
        )
    raise InputError(
        f"{table.at(rows[0])}: the {column} is {quoted(written[rows[0]])}, but this id is assigned "
        f"to {quoted(arms[int(in_candidate[rows[0]])])}.{likewise(rows)} {fix}"
    )

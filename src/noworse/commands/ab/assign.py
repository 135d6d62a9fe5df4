"""`ab assign`: a list, with each row's arm."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from noworse.commands.ab.history import require_plan
from noworse.commands.ab.ids import find_id_column, in_second_arm, read_ids
from noworse.errors import InputError
from noworse.files.tables import read_table
from noworse.files.text import display
from noworse.project.ledger_folder import ledger_at
from noworse.records.live import Design
from noworse.records.wording import quoted


@dataclass(frozen=True, kw_only=True)
class Assigned:
    format: int = 1
    name: str
    design: Design
    out: str
    id_column: str
    arm_column: str
    split: tuple[int, int]
    warnings: list[str]


def assign_list(
    name: str, people: Path, *, out: Path | None, id_column: str | None, arm_column: str
) -> tuple[Assigned, pl.DataFrame]:
    plan = require_plan(ledger_at(Path.cwd()), name)
    design, wanted = plan.design, id_column or plan.design.id_column
    table = read_table(people, expected=[wanted or "id", design.metric])
    out = out or people.with_name(f"{people.stem}-{plan.name}.csv")
    if out.suffix.lower() != ".csv":
        raise InputError(f"--out: {display(out)} would hold CSV. End its name in .csv.")
    if out.resolve() == people.resolve():
        raise InputError(f"--out: {display(out)} is the list itself. Name another file.")
    if not (arm_column := arm_column.strip()) or table.find(arm_column):
        raise InputError(
            f"{table.name} cannot take a new column {quoted(arm_column)}. Give it a name that the "
            "list does not have, as in --arm-column new_arm."
        )
    column = find_id_column(table, wanted)
    in_candidate = in_second_arm(read_ids(table, column), plan.salt)
    warnings = []
    if len(table) < design.size:
        warnings.append(
            f"The plan is for {design.size:,}, and this list has {len(table):,}. Assign more "
            "before you expect a result: those assigned now keep their arms."
        )
    assigned = Assigned(
        name=plan.name,
        design=design,
        out=display(out),
        id_column=column,
        arm_column=arm_column,
        split=(int((~in_candidate).sum()), int(in_candidate.sum())),
        warnings=warnings,
    )
    arms = pl.Series(arm_column, np.where(in_candidate, design.arms[1], design.arms[0]))
    return assigned, table.frame.with_columns(arms)

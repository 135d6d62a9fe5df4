"""Finding the columns that go by their usual names."""

from typing import Literal

from noworse.errors import InputError
from noworse.records.tables import Table
from noworse.records.wording import listed, quoted

Role = Literal["id", "text", "gold", "predicted", "score", "error", "repeat"]

USUAL_NAMES: dict[Role, tuple[str, ...]] = {
    "id": ("id", "case_id"),
    "text": ("text", "input", "question", "query", "message", "prompt"),
    "gold": ("gold", "label", "expected", "target"),
    "predicted": ("predicted", "prediction", "output"),
    "score": ("correct", "score"),
    "error": ("error",),
    "repeat": ("repeat", "epoch"),
}
ALL_USUAL_NAMES = tuple(name for names in USUAL_NAMES.values() for name in names)


def usual_columns(table: Table, role: Role) -> list[str]:
    if table.roles is not None:
        return list(table.roles[role])
    return [column for name in USUAL_NAMES[role] if (column := table.find(name))]


def first_usual(table: Table, role: Role) -> str | None:
    return next(iter(usual_columns(table, role)), None)


def only_one(table: Table, fitting: list[str], role: Role, chooser: str) -> str | None:
    """`chooser` is how the user names a column for this role, such as `--id`."""
    if len(fitting) > 1:
        raise InputError(
            f"{table.name}: {listed(map(quoted, fitting))} could each be the {role} column. "
            f"Choose with `{chooser} {fitting[0]}`."
        )
    return fitting[0] if fitting else None


def choose(table: Table, role: Role, given: str | None, chooser: str) -> str | None:
    """The given column where this table has it, and otherwise the one with a usual name."""
    if given and (column := table.find(given)):
        return column
    return only_one(table, usual_columns(table, role), role, chooser)

"""One thing that is wrong with a set, and the cases that it concerns."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from noworse.records.cases import CaseSet
from noworse.records.wording import counted, shortened


@dataclass(frozen=True, kw_only=True)
class Finding:
    rule: str
    severity: Literal["error", "warning"]
    message: str
    cases: tuple[str, ...] = ()


def warning(rule: str, message: str, cases: Iterable[str] = ()) -> Finding:
    return Finding(rule=rule, severity="warning", message=message, cases=tuple(cases))


def about(cases: CaseSet, rows: Iterable[int]) -> tuple[str, tuple[str, ...]]:
    """`3 cases (a, b and c)`, and their ids."""
    found = sorted(set(rows))
    names = [name_of(cases, row) for row in found[:6]]
    more = f" and {len(found) - 6:,} more" if len(found) > 6 else ""
    return f"{counted(len(found), 'case')} ({', '.join(names)}{more})", tuple(
        cases.ids.gather(found)
    )


def name_of(cases: CaseSet, row: int) -> str:
    """Without an id column, a case is named by its line."""
    return shortened(cases.ids[row], 24) if cases.id_column else cases.table.position(row)

"""Each case's answer key, from the columns that hold it."""

import re

from noworse.errors import InputError
from noworse.files.values import as_list, as_text
from noworse.records.answer_key import (
    ABSENT_TERMS,
    EVIDENCE,
    KEY_POINTS,
    REFERENCE,
    SHOULD_REFUSE,
    AnswerKey,
    truth_of,
)
from noworse.records.cases import CaseSet
from noworse.records.nested import opened
from noworse.records.wording import quoted

_MOST_KEY_POINTS = 40
_OPENS_A_LIST = re.compile(r"""\s*\[\s*['"]""")
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+")


def answer_keys(cases: CaseSet) -> list[AnswerKey]:
    columns = {role: cases.table[name].to_list() for role, name in cases.key_columns.items()}
    return [
        _key({role: values[row] or "" for role, values in columns.items()}, cases, row)
        for row in range(len(cases))
    ]


def _key(cells: dict[str, str], cases: CaseSet, row: int) -> AnswerKey:
    if (should_refuse := truth_of(cells.get(SHOULD_REFUSE, ""))) is None:
        raise InputError(
            f"{cases.table.at(row)}: {SHOULD_REFUSE} is {quoted(cells[SHOULD_REFUSE])}. Write true "
            "or false."
        )
    key = AnswerKey(
        reference=cells.get(REFERENCE, "").strip(),
        key_points=items(cells.get(KEY_POINTS, "")),
        evidence=items(cells.get(EVIDENCE, "")),
        should_refuse=should_refuse,
        absent_terms=items(cells.get(ABSENT_TERMS, ""), also_between=",;，；、"),  # noqa: RUF001
    )
    if should_refuse and (key.key_points or key.evidence):
        raise InputError(
            f"{cases.table.at(row)} should be refused, and yet has key points or evidence. Take "
            "out one or the other."
        )
    if key.absent_terms and not should_refuse and not key.points:
        raise InputError(
            f"{cases.table.at(row)} has {ABSENT_TERMS} and no answer. If it should be refused, set "
            f"`{SHOULD_REFUSE}` to true."
        )
    if len(key.key_points) > _MOST_KEY_POINTS:
        raise InputError(
            f"{cases.table.at(row)} is over the limit of {_MOST_KEY_POINTS} key points. Split the "
            "question."
        )
    return key


def items(cell: str, also_between: str = "") -> tuple[str, ...]:
    """A JSON list, a Python list as pandas saves it, or one item on each line or between bars."""
    found = as_list(cell)
    if found is None and _OPENS_A_LIST.match(cell) and (mixed := opened(cell)):
        found = list(map(as_text, mixed))
    if found is None:
        found = [_BULLET.sub("", part) for part in re.split(f"[\r\n|{also_between}]", cell)]
    return tuple(dict.fromkeys(item.strip() for item in found if item.strip()))

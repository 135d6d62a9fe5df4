"""`set agree`: two labellers, or a judge and people, from a file each."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from noworse.errors import InputError
from noworse.files.tables import read_table
from noworse.records.labels import label_key, unify
from noworse.records.tables import Table
from noworse.studies.agreement import Concord, Labelled, by_group, concord
from noworse.suite.cases import refuse_duplicates
from noworse.suite.columns import ALL_USUAL_NAMES, choose, first_usual
from noworse.suite.joining import row_ids, spelled_as

_ARM = "arm"
_Shared = list[tuple[str, int, int]]
"""Each case's id, with its row in both files."""


@dataclass(frozen=True, kw_only=True)
class Difference:
    id: str
    text: str | None
    first: str
    second: str


@dataclass(frozen=True, kw_only=True)
class FieldAgreement(Concord):
    slices: tuple[Concord, ...]
    differences: tuple[Difference, ...]


@dataclass(frozen=True, kw_only=True)
class Agreement:
    format: int = 1
    first: str
    second: str
    only_in_one: int
    fields: tuple[FieldAgreement, ...]


def agree(
    files: Sequence[Path], *, fields: Sequence[str], slices: Sequence[str], id_column: str | None
) -> Agreement:
    """A field is a column, or `FIRST=SECOND` where the files name it differently."""
    named = [
        *ALL_USUAL_NAMES,
        *(c for field in fields for c in field.split("=")),
        *slices,
        *filter(None, [id_column]),
    ]
    first, second = tables = [read_table(file, expected=named) for file in files]
    id_columns = [
        table.require(id_column, "for --id") if id_column else choose(table, "id", None, "--id")
        for table in tables
    ]
    arms = [table.find(_ARM) for table in tables]
    known, others = (
        row_ids(table, own if all(id_columns) else None, first_usual(table, "text"))
        for table, own in zip(tables, id_columns, strict=True)
    )
    rows = []
    for table, ids, arm in zip(tables, (known, spelled_as(known, others)), arms, strict=True):
        if arm and all(arms):
            ids = ids + " in " + table[arm].fill_null("").str.strip_chars().str.to_lowercase()
        refuse_duplicates(table, ids, by_id=all(id_columns))
        rows.append({name: row for row, name in enumerate(ids)})
    shared = [(name, row, rows[1][name]) for name, row in rows[0].items() if name in rows[1]]
    if not shared:
        raise InputError(
            f"{first.name} and {second.name} have no case in common. Name a column that both share "
            "with --id."
        )
    slices = list(dict.fromkeys([*[_ARM] * any(arms), *slices]))
    taken = (id_columns[0], first_usual(first, "text"), *map(first.find, slices))
    spare = [column for column in first.columns if column not in taken and second.find(column)]
    chosen = fields or list(filter(None, [first_usual(first, "gold")])) or spare
    if not chosen:
        raise InputError(
            f"The files share no column of labels. Name it with --field. {first.column_list()}"
        )
    groups = {
        name: own
        for column in slices
        for name, own in _groups(first, second, column, shared).items()
    }
    return Agreement(
        first=first.name,
        second=second.name,
        only_in_one=len(rows[0].keys() ^ rows[1].keys()),
        fields=tuple(_field(first, second, field, shared, groups) for field in chosen),
    )


def _groups(first: Table, second: Table, name: str, shared: _Shared) -> dict[str, list[int]]:
    table = second if second.find(name) and not first.find(name) else first
    column = table.require(name, "to slice by")
    values, groups = unify(table[column], exact=False).to_list(), dict[str, list[int]]()
    for index, (_, ours, theirs) in enumerate(shared):
        groups.setdefault(f"{column}={values[ours if table is first else theirs]}", []).append(
            index
        )
    return dict(sorted(groups.items()))


def _field(
    first: Table, second: Table, field: str, shared: _Shared, groups: dict[str, list[int]]
) -> FieldAgreement:
    names = [field] * 2 if first.find(field) or "=" not in field else field.split("=", 1)
    ours, theirs = (
        table[table.require(name, "for --field")].fill_null("").to_list()
        for table, name in zip((first, second), names, strict=True)
    )
    text = first_usual(first, "text")
    pairs: list[Labelled] = [
        (label_key(ours[a], exact=False), label_key(theirs[b], exact=False)) for _, a, b in shared
    ]
    return FieldAgreement(
        **vars(concord(field, pairs)),
        slices=by_group({name: [pairs[index] for index in own] for name, own in groups.items()}),
        differences=tuple(
            Difference(id=name, text=text and first[text][a], first=ours[a], second=theirs[b])
            for (name, a, b), (one, other) in zip(shared, pairs, strict=True)
            if one != other
        ),
    )

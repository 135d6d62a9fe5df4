"""The cases that answer files describe between them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from noworse.errors import InputError
from noworse.importers.answers.file import USAGE_NAMES, AnswerTable
from noworse.records.answers import reason_column
from noworse.records.cases import CaseSet
from noworse.records.metrics import Metric
from noworse.records.tables import Table
from noworse.records.wording import counted, quoted
from noworse.suite.cases import are_distinct
from noworse.suite.joining import differing, places_in, refuse_respelled_ids, spelled_as


def union(
    files: Sequence[AnswerTable], id_column: str | None, metrics: Sequence[Metric], *, exact: bool
) -> tuple[CaseSet, list[pl.Series]]:
    """Every case that any file has, and each row's case. One that an arm lacks is missing there."""
    first = files[0]
    origins, rows = _first_rows(first, 0, pl.ones(len(first.ids), dtype=pl.Boolean, eager=True)), []
    for index, file in enumerate(files):
        places = places_in(origins["id"], file.ids)
        if places.has_nulls():
            file = replace(file, ids=spelled_as(origins["id"], file.ids))
            places = places_in(origins["id"], file.ids)
        if places.has_nulls():
            _refuse_strangers(first, file)
            origins = pl.concat([origins, _first_rows(file, index, places.is_null())])
            places = places_in(origins["id"], file.ids)
        rows.append(places)

    def origin(case: int) -> str:
        return files[int(origins["file"][case])].table.at(origins["row"][case])

    name = first.table.name
    table = Table(
        name, origins.select(pl.col("id").alias(id_column or "id")), origin, names_its_file=True
    )
    cases = CaseSet(
        table=table,
        ids=origins["id"],
        id_column=id_column or "id",
        text_column=None,
        metrics=tuple(metrics),
        exact=exact,
    )
    return cases, rows


def _first_rows(file: AnswerTable, index: int, among: pl.Series) -> pl.DataFrame:
    frame = file.ids.to_frame("id").with_row_index("row").with_columns(file=index).filter(among)
    return (
        frame
        if are_distinct(frame["id"])
        else frame.unique("id", keep="first", maintain_order=True)
    )


def _refuse_strangers(first: AnswerTable, other: AnswerTable) -> None:
    theirs = other.ids.filter(~other.ids.is_in(first.ids.implode()))
    if first.by_id:
        ours = first.ids.filter(~first.ids.is_in(other.ids.implode()))
        refuse_respelled_ids(other.table.name, theirs, first.table.name, ours)
    if theirs.len() == other.ids.len():
        raise InputError(
            f"{first.table.name} and {other.table.name} have no case in common: their ids begin "
            f"{quoted(first.ids[0])} and {quoted(other.ids[0])}. Name a column that both share "
            "with `--id COLUMN`."
        )


def _by_case(claims: pl.Series, rows: pl.Series, size: int) -> pl.Series:
    """Gathering shares the texts' memory, where scattering would copy them."""
    if np.array_equal(rows.to_numpy(), np.arange(size)):
        return claims
    filled, sources = claims.is_not_null().to_numpy(), np.full(size, -1)
    sources[rows.to_numpy()[filled]] = np.flatnonzero(filled)
    return claims.gather(pl.Series(sources).set(pl.Series(sources < 0), None))


def _is_about_the_arm(file: AnswerTable, column: str) -> bool:
    """Only a log tells that."""
    if file.table.roles is None:
        return False
    scores = file.table.roles["score"]
    return column in (*USAGE_NAMES, *scores, *map(reason_column, scores))


def _refuse_moved_cases(
    file: AnswerTable, texts: pl.Series, conflicts: list[int], cases: CaseSet, column: str
) -> None:
    """An arm may reword its inputs. But most of them being other cases' means another order."""
    moved = texts.gather(conflicts).is_in(cases.table[column].implode())
    if file.by_id and moved.sum() > len(conflicts) / 2:
        row = conflicts[moved.arg_true()[0]]
        raise InputError(
            f"{file.table.at(row)} gives case {quoted(file.ids[row])} the {column} of another "
            f"case in {cases.table.name}. If the ids are only row numbers, join by the input: "
            f"`--id {column}`."
        )


def absorb(
    cases: CaseSet,
    files: Sequence[AnswerTable],
    rows: Sequence[pl.Series],
    renames: Sequence[dict[str | None, str | None]],
    needed: Sequence[str],
    text: str | None,
) -> tuple[CaseSet, list[str]]:
    """Add the columns that describe cases. One on which the files differ describes an arm."""
    own_columns = set(cases.table.columns)
    disputed: set[str] = set()
    holders: dict[str, set[int]] = {}
    warnings = []
    for index, (file, file_rows, rename) in enumerate(zip(files, rows, renames, strict=True)):
        if (
            (spared := file.table.spared)
            and text
            and not cases.table[text].hash().gather(file_rows).equals(spared.hashes)
        ):
            file = replace(file, table=file.table.with_column(spared.read_again().alias(text)))
        # The files may differ on a column, and still agree on a path into it.
        named = [*rename, *map(file.table.find, [*cases.gold_columns, *needed])]
        for column in dict.fromkeys([*file.table.columns, *filter(None, named)]):
            name = rename.get(column, cases.table.find(column) or column)
            if name is None or column in file.columns.taken or _is_about_the_arm(file, column):
                continue
            is_in_answer = file.table.overlap(column, file.columns.taken)
            if is_in_answer and name not in (text, *cases.gold_columns):
                continue
            holders.setdefault(name, set()).add(index)
            claims = file.claims(column)
            is_known = name in cases.table.columns or cases.table.source_of(name) in own_columns
            values = cases.table[name] if is_known else None
            if values is None or values.has_nulls():
                own = _by_case(claims, file_rows, len(cases)).alias(name)
                if values is None and len(file_rows) == len(cases) == own.count():
                    cases = replace(cases, table=cases.table.with_column(own))
                    continue  # one row for each case, and nothing yet to disagree with
                values = own if values is None else values.fill_null(own)
            cases = replace(cases, table=cases.table.with_column(values))
            if name in cases.gold_columns or name in map(cases.table.find, needed):
                file.refuse_disagreement(column, file_rows, cases, name)
            elif name != text:
                if (claims != values.gather(file_rows)).any():
                    disputed.add(name)
            elif conflicts := differing(claims, values.gather(file_rows), exact=False):
                _refuse_moved_cases(file, claims, conflicts, cases, name)
                warnings.append(
                    f"{counted(len(conflicts), 'case')} in {file.table.name}, such as "
                    f"{quoted(file.ids[conflicts[0]])}, have another {name} than in "
                    f"{cases.table.name}. If the ids are only row numbers, different cases are "
                    "being compared."
                )
    for name in needed:
        if not cases.table.find(name) and any(
            file.table.overlap(file.table.find(name), file.columns.taken) for file in files
        ):
            raise InputError(
                f"{quoted(name)} is part of an arm's answer, and slices must not depend on the "
                "results. Use a column that describes the case."
            )
        if cases.table.source_of(name) != name:  # while its column is still there to list keys from
            cases.table.require(name, "to group cases by")
    frame = cases.table.frame.drop(disputed - own_columns)
    lone = frozenset(name for name, own in holders.items() if len(own) < len(files)) - own_columns
    table = replace(cases.table, frame=frame)
    return replace(cases, table=table, text_column=text, lone_columns=lone), warnings

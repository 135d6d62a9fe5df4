"""The cases that `set add` is offered: a file's, or a run's mistakes or labels."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from noworse.errors import InputError
from noworse.files.text import display
from noworse.project.finding_runs import find_run
from noworse.project.run_labels import run_labels
from noworse.project.stored_runs import StoredRun
from noworse.records.cases import Case, CaseSet
from noworse.records.labels import UNLABELLED, fold
from noworse.records.tables import Table
from noworse.suite.columns import first_usual


def new_rows(cases: CaseSet, pool: CaseSet, rows: list[int]) -> tuple[list[int], list[int]]:
    """The new and the duplicates. One text may be two cases, with another context and label."""
    given = [c for c in cases.input_columns if pool.table[c].null_count() < len(pool)]

    def marks(case: Case) -> set[object]:
        values = [" ".join(fold(case.inputs[column]).split()).rstrip(".!?。") for column in given]
        text = (
            values[given.index(cases.text_column)] if cases.text_column in given else tuple(values)
        )
        return {tuple(values), (text, tuple(map(fold, case.gold.values())))}

    known = set[object]().union(*map(marks, cases))
    new, skipped = list[int](), list[int]()
    for row in rows:
        own = marks(pool[row]) if given else set()
        if known.isdisjoint(own):
            new.append(row)
            known |= own
        else:
            skipped.append(row)
    return new, skipped


def labelled_cases(folder: Path, run: StoredRun, *, by_model: bool) -> Table:
    """With the ledger's labels as gold. Where none names the right answer, it is still to come."""
    found, table, rows = run_labels(find_run(folder), run), run.cases.table, set[int]()
    compared = [metric.name for metric in run.cases.preferred]
    if compared == list(run.cases.unlabelled):
        raise InputError(
            f"{display(folder)} has only preferences, and the better of two answers need not be "
            "right. Add the cases from a file."
        )
    for metric, is_lacking in run.cases.unlabelled.items():
        if metric in compared:
            continue
        labels = found.by_model[metric] if by_model and found.by_model else {}
        labels = labels | found.by_people[metric]
        golds = {
            row: (labels[row].label if row in labels else None) or UNLABELLED
            for row in np.flatnonzero(is_lacking).tolist()
        }
        table = table.with_values(metric, golds)
        rows |= labels.keys()
    if not rows:
        hint = ", or pass --model-labels" if found.by_model and not by_model else ""
        raise InputError(
            f"Nobody has labelled a case of {display(folder)}. Run `noworse label`{hint}."
        )
    return replace(run.cases, table=table).take(np.array(sorted(rows))).table


def mistaken_cases(folder: Path, run: StoredRun) -> Table:
    wrong = [
        own.frame.filter(pl.col("value") < 1)["case"]
        for arm in run.arms
        for own in arm.scores.values()
    ]
    if not len(rows := pl.concat(wrong).unique().sort().cast(pl.Int64).to_numpy()):
        raise InputError(
            f"No arm got a case wrong in {display(folder)}, so there is nothing to add."
        )
    return run.cases.take(rows).table


def as_pool(cases: CaseSet, offered: Table) -> tuple[CaseSet, list[str]]:
    """The offered rows in the set's own columns, and the columns that the set does not have."""
    theirs = {column: offered.find(column) for column in cases.table.columns}
    if cases.text_column and not theirs[cases.text_column]:
        theirs[cases.text_column] = first_usual(offered, "text")
    gold = cases.scored_columns
    if len(gold) == 1 and gold[0] in theirs and not theirs[gold[0]]:
        theirs[gold[0]] = first_usual(offered, "gold")
    for column in filter(None, [cases.text_column, *gold]):
        source = cases.table.source_of(column)
        if source != column or not theirs[column]:
            theirs[source] = offered.source_of(offered.require(column, "as the set has"))
        if source != column:
            offered.require(source, "as the set has")
    columns = {
        ours: offered[own] if own else pl.repeat(None, len(offered), dtype=pl.String, eager=True)
        for ours, own in theirs.items()
    }
    frame = pl.DataFrame(columns)
    if offered.find("between"):  # a sheet of ours, in which formulas were disarmed
        frame = frame.select(pl.all().str.replace(r"^'([=+\-@])", "$1"))
    pool = replace(
        cases,
        table=replace(offered, frame=frame),
        ids=pl.Series([str(row) for row in range(len(offered))]),
    )
    return pool, [column for column in offered.columns if column not in theirs.values()]

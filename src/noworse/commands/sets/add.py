"""`set add`: more cases, from a file or from a run's mistakes or labels."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from noworse.commands.plan.steps import PlanOptions, make_plan
from noworse.commands.sets.freeze import version_fields
from noworse.commands.sets.set_files import set_path, update_suite, write_set
from noworse.errors import InputError
from noworse.files.text import display
from noworse.gate.layout import lay_out
from noworse.ledger.events import Freeze
from noworse.ledger.hashes import seen_keys
from noworse.ledger.versions import next_version
from noworse.project.finding_runs import find_run
from noworse.project.run_labels import run_labels
from noworse.project.stored_runs import StoredRun, read_run
from noworse.project.suite_ledger import SuiteLedger
from noworse.project.workspace import Workspace
from noworse.records.cases import Case, CaseSet
from noworse.records.labels import UNLABELLED, fold
from noworse.records.samples import shuffled_places
from noworse.records.settings import Gate, SliceRule
from noworse.records.tables import Table
from noworse.studies.plan import OVERALL
from noworse.suite.columns import first_usual
from noworse.suite.loading import read_cases, read_set_file
from noworse.suite.slices import make_slices

_SLICE_COLUMN = "slice"
_MOST_NAMED = 20


@dataclass(frozen=True, kw_only=True)
class AddOptions:
    slice: str | None = None
    must_pass: bool = False
    needed: bool = False
    seed: int = 0
    model_labels: bool = False


@dataclass(frozen=True, kw_only=True)
class Added:
    format: int = 1
    added: int
    duplicates: int
    duplicates_at: tuple[str, ...]
    unlabelled: int
    cases: int
    file: str
    version: str | None
    slice: str | None
    still_needed: dict[str, int]
    left_out_columns: tuple[str, ...]
    from_disputes: bool
    """They are the cases on which two arms differed, and so are harder than the rest."""


def add_cases(path: Path, source: Path, options: AddOptions) -> Added:
    """`source` is a file of cases, or a run's folder."""
    workspace = Workspace.at(path, {})
    suite, cases = workspace.suite, workspace.cases
    ledger = SuiteLedger(suite, cases)
    ledger.refuse_edited()
    if options.must_pass and not options.slice:
        raise InputError("--must-pass makes a slice of the new cases. Name it with --slice.")
    run = read_run(source) if source.is_dir() else None
    from_disputes = bool(run and run.cases.unlabelled)
    if options.model_labels and not from_disputes:
        raise InputError("--model-labels is for the folder of a run on unlabelled cases.")
    if run is None:
        offered = read_set_file(suite, suite.config, source)
    elif from_disputes:
        offered = _labelled(source, run, by_model=options.model_labels)
    else:
        offered = _mistakes(source, run)
    pool, left_out = _as_pool(cases, offered)
    is_labelled = ~np.logical_or.reduce(
        [
            np.zeros(len(pool), bool),
            *(pool.table[c].eq_missing(UNLABELLED).to_numpy() for c in pool.gold_columns),
        ]
    )
    rows, skipped = _new_rows(cases, pool, np.flatnonzero(is_labelled).tolist())
    still_needed: dict[str, int] = {}
    if options.needed:
        rows, still_needed = _drawn(path, workspace, pool, rows, options.seed)

    file, version = suite.place.path(suite.config.cases), ledger.version
    if rows:
        frame, rule = _tagged(_with_ids(cases, pool, rows), cases, options)
        frame = pl.concat([cases.table.frame, frame], how="diagonal")
        gate = suite.config
        if rule and _is_registered(rule, gate):
            rule = None
        if rule:
            slices = (*(gate.slices or ()), SliceRule.model_validate(rule))
            gate = gate.model_copy(
                update={"slices": slices, "label_slices": gate.has_label_slices or None}
            )
        grown = read_cases(
            suite,
            gate,
            Table(offered.name, frame, lambda row: _position(cases, offered, rows, row)),
        )
        after = workspace.with_layout(lay_out(grown, gate))
        version = next_version(ledger.versions) if ledger.frozen else None
        file = set_path(workspace, version)
        write_set(workspace, frame, file)
        if ledger.frozen:
            ledger.add(
                Freeze(
                    **version_fields(ledger, after, ledger.store.name_of(file)),
                    version=version,
                    arms=ledger.frozen.arms,
                )
            )
        update_suite(workspace, file, rule)
    return Added(
        added=len(rows),
        duplicates=len(skipped),
        duplicates_at=tuple(map(offered.position, skipped[:_MOST_NAMED])),
        unlabelled=int((~is_labelled).sum()),
        cases=len(cases) + len(rows),
        file=display(file),
        version=version,
        slice=options.slice,
        still_needed=still_needed,
        left_out_columns=tuple(left_out),
        from_disputes=from_disputes,
    )


def _new_rows(cases: CaseSet, pool: CaseSet, rows: list[int]) -> tuple[list[int], list[int]]:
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


def _position(cases: CaseSet, offered: Table, rows: list[int], row: int) -> str:
    return offered.position(rows[row - len(cases)]) if row >= len(cases) else cases.table.at(row)


def _labelled(folder: Path, run: StoredRun, *, by_model: bool) -> Table:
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


def _mistakes(folder: Path, run: StoredRun) -> Table:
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


def _as_pool(cases: CaseSet, offered: Table) -> tuple[CaseSet, list[str]]:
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


def _drawn(
    path: Path, workspace: Workspace, pool: CaseSet, rows: list[int], seed: int
) -> tuple[list[int], dict[str, int]]:
    """At random: cases for the slices that `plan` finds short, and then any, for the total."""
    plan = make_plan(path, PlanOptions(settings={}))
    wanted = Counter({fold(piece.slice_name): piece.add for piece in plan.slices})
    gate = workspace.layout.gate
    rules = [rule for rule in gate.slices or () if not rule.must_pass]
    rules += (
        SliceRule(by=(column,))
        for column in pool.scored_columns
        if gate.has_label_slices or column == pool.tool_field
    )
    member: dict[int, list[str]] = {row: [] for row in rows}
    for piece in make_slices(
        pool, gate.model_copy(update={"slices": tuple(rules), "watch": (), "label_slices": False})
    )[1:]:
        for row in piece.rows.tolist():
            member.get(row, []).append(fold(piece.name))
    places = shuffled_places(seen_keys(pool), seed)
    drawn: dict[int, None] = {}
    # Cases that fill several slices at once go first.
    for fewest in range(max(map(len, member.values()), default=0), -1, -1):
        for row in sorted(rows, key=lambda row: places[row]):
            fills = sum(wanted[name] > 0 for name in member[row])
            if fewest:
                is_wanted = fills >= fewest
            else:  # for the total, once no slice is short
                is_wanted = {name for name, lack in wanted.items() if lack > 0} == {OVERALL}
            if is_wanted and row not in drawn:
                drawn[row] = None
                wanted.subtract([OVERALL, *member[row]])
    return sorted(drawn), {
        p.slice_name: wanted[fold(p.slice_name)]
        for p in plan.slices
        if wanted[fold(p.slice_name)] > 0
    }


def _with_ids(cases: CaseSet, pool: CaseSet, rows: list[int]) -> pl.DataFrame:
    """A case keeps its id unless it has none, or the set has that one already."""
    table = replace(pool.table, frame=pool.table.frame[rows])
    if cases.id_column is None:
        return table.frame
    taken, keys, ids = set(cases.ids), seen_keys(pool), []
    for row, own in zip(rows, table[cases.id_column].fill_null("").str.strip_chars(), strict=True):
        ids.append(own if own and own not in taken else f"n{keys[row][:10]}")
        taken.add(ids[-1])
    return table.with_values(cases.id_column, dict(enumerate(ids))).frame


def _tagged(
    frame: pl.DataFrame, cases: CaseSet, options: AddOptions
) -> tuple[pl.DataFrame, dict[str, Any] | None]:
    """With the slice's mark on each row, and the rule for the suite if it lacks one."""
    if not options.slice:
        return frame, None
    name, is_named, value = (part.strip() for part in options.slice.partition("="))
    column = cases.table.find(name if is_named else _SLICE_COLUMN) or (
        name if is_named else _SLICE_COLUMN
    )
    value = value if is_named else name
    if not name or not value:
        raise InputError("--slice takes a name, or COLUMN=VALUE.")
    if cases.table.overlap(column, [cases.id_column, cases.text_column, *cases.gold_columns]):
        raise InputError(
            f"--slice would write over each new case's {column}. Give the slice a name, or another "
            "column."
        )
    rule: dict[str, Any] = {
        "where": {column: value},
        **({} if is_named else {"name": name}),
        **({"must_pass": True} if options.must_pass else {}),
    }
    if cases.table.source_of(column) != column:
        added = replace(cases.table, frame=frame)
        return added.with_values(column, dict.fromkeys(range(len(added)), value)).frame, rule
    return frame.with_columns(pl.lit(value).alias(column)), rule


def _is_registered(rule: dict[str, Any], gate: Gate) -> bool:
    new = SliceRule.model_validate(rule)
    alike = (own for own in gate.slices or () if own.must_pass or not new.must_pass)
    return any(
        own.where == new.where or (own.by == tuple(new.where) and not own.where) for own in alike
    )

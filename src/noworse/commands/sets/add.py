"""`set add`: more cases, from a file or from a run's mistakes or labels."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from noworse.commands.plan.steps import PlanOptions, make_plan
from noworse.commands.sets.freeze import version_fields
from noworse.commands.sets.offered import as_pool, labelled_cases, mistaken_cases, new_rows
from noworse.commands.sets.set_files import set_path, update_suite, write_set
from noworse.errors import InputError
from noworse.files.text import display
from noworse.gate.layout import lay_out
from noworse.ledger.events import Freeze
from noworse.ledger.hashes import seen_keys
from noworse.ledger.versions import next_version
from noworse.project.stored_runs import read_run
from noworse.project.suite_ledger import SuiteLedger
from noworse.project.workspace import Workspace
from noworse.records.cases import CaseSet
from noworse.records.labels import UNLABELLED, fold
from noworse.records.samples import shuffled_places
from noworse.records.settings import Gate, SliceRule
from noworse.records.tables import Table
from noworse.studies.plan import OVERALL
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
        offered = labelled_cases(source, run, by_model=options.model_labels)
    else:
        offered = mistaken_cases(source, run)
    pool, left_out = as_pool(cases, offered)
    is_labelled = np.ones(len(pool), dtype=np.bool_)
    for column in pool.gold_columns:
        is_labelled &= pool.table[column].ne_missing(UNLABELLED).to_numpy()
    rows, skipped = new_rows(cases, pool, np.flatnonzero(is_labelled).tolist())
    still_needed: dict[str, int] = {}
    if options.needed:
        rows, still_needed = _drawn(path, workspace, pool, rows, options.seed)

    file, version = suite.place.path(suite.config.cases), ledger.version
    if rows:
        frame, rule = _tagged(_with_ids(cases, pool, rows), cases, options)
        frame = pl.concat([cases.table.frame, frame], how="diagonal")
        grown = Table(offered.name, frame, lambda row: _position(cases, offered, rows, row))
        file, version = _save(workspace, ledger, grown, rule)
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


def _save(
    workspace: Workspace, ledger: SuiteLedger, table: Table, rule: dict[str, Any] | None
) -> tuple[Path, str | None]:
    """The file, and the new version if the set is frozen. Nothing is written unless it is valid."""
    gate = workspace.suite.config
    if rule and _is_registered(rule, gate):
        rule = None
    if rule:
        slices = (*(gate.slices or ()), SliceRule.model_validate(rule))
        gate = gate.model_copy(
            update={"slices": slices, "label_slices": gate.has_label_slices or None}
        )
    after = workspace.with_layout(lay_out(read_cases(workspace.suite, gate, table), gate))
    version = next_version(ledger.versions) if ledger.frozen else None
    file = set_path(workspace, version)
    write_set(workspace, table.frame, file)
    if ledger.frozen:
        fields = version_fields(ledger, after, ledger.store.name_of(file))
        ledger.add(Freeze(**fields, version=version, arms=ledger.frozen.arms))
    update_suite(workspace, file, rule)
    return file, version


def _position(cases: CaseSet, offered: Table, rows: list[int], row: int) -> str:
    return offered.position(rows[row - len(cases)]) if row >= len(cases) else cases.table.at(row)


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
    column, value = (name, value) if is_named else (_SLICE_COLUMN, name)
    column = cases.table.find(column) or column
    if not name or not value:
        raise InputError("--slice takes a name, or COLUMN=VALUE.")
    if cases.table.overlap(column, [cases.id_column, cases.text_column, *cases.gold_columns]):
        raise InputError(
            f"--slice would write over each new case's {column}. Give the slice a name, or another "
            "column."
        )
    rule: dict[str, Any] = {"where": {column: value}}
    if not is_named:
        rule["name"] = name
    if options.must_pass:
        rule["must_pass"] = True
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

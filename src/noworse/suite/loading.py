"""From a suite to its cases."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import polars as pl

from noworse.files.tables import read_table
from noworse.records.cases import CaseSet
from noworse.records.settings import Gate
from noworse.records.tables import Table
from noworse.suite.answer_keys import answer_keys
from noworse.suite.attaching import with_attachments
from noworse.suite.cases import load_cases, refuse_absent_gold
from noworse.suite.columns import ALL_USUAL_NAMES, choose, first_usual, usual_columns
from noworse.suite.metrics import expectations, gold_columns, read_metrics
from noworse.suite.slices import gate_columns
from noworse.suite.suite_file import Suite


def read_cases(suite: Suite, gate: Gate, table: Table | None = None) -> CaseSet:
    """From the suite's own file, unless another `table` is given."""
    table = table or read_set_file(suite, gate)
    cases = _as_cases(
        suite,
        gate,
        _with_blanks(table, _unlabelled_columns(suite, table)) if gate.unlabelled else table,
    )
    cases = replace(cases, may_lack_labels=gate.unlabelled)
    refuse_absent_gold(cases)
    if cases.key_columns:
        answer_keys(cases)
    return cases


def read_questions(suite: Suite) -> CaseSet:
    """The cases, whose gold columns need not exist yet."""
    table = read_set_file(suite, suite.config)
    has_gold = usual_columns(table, "gold") or suite.config.judge
    wanted = gold_columns(expectations(suite)) if suite.config.expect or has_gold else ["gold"]
    return _as_cases(suite, suite.config, _with_blanks(table, wanted))


def _unlabelled_columns(suite: Suite, table: Table) -> list[str]:
    if suite.config.expect is None:
        return [] if usual_columns(table, "gold") or suite.config.judge else ["label"]
    expected = expectations(suite).items()
    return gold_columns({name: own for name, own in expected if own.traits.can_wait_for_labels})


def _with_blanks(table: Table, names: Iterable[str]) -> Table:
    blanks = [pl.lit("").alias(name) for name in dict.fromkeys(names) if not table.find(name)]
    return replace(table, frame=table.frame.with_columns(blanks))


def read_set_file(suite: Suite, gate: Gate, path: Path | None = None) -> Table:
    if suite.table is not None and path is None:
        return suite.table
    config = suite.config
    named = [*gold_columns(expectations(suite)), *filter(None, [config.id]), *gate_columns(gate)]
    return read_table(
        path or suite.file(config.cases, ("cases",)), expected=[*ALL_USUAL_NAMES, *named]
    )


def _as_cases(suite: Suite, gate: Gate, table: Table) -> CaseSet:
    config = suite.config
    metrics = read_metrics(suite, table)
    text_column = first_usual(table, "text")
    cases = load_cases(
        table,
        id_column=table.require(config.id, "for `id`")
        if config.id
        else choose(table, "id", None, "id:"),
        text_column=None if text_column in [metric.column for metric in metrics] else text_column,
        metrics=metrics,
        exact=gate.exact,
    )
    return with_attachments(suite, cases)

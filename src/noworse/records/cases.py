"""A set of cases: their inputs, their gold and their hashes."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from noworse.records.answer_key import (
    ABSENT_TERMS,
    EVIDENCE,
    KEY_POINTS,
    KEY_ROLES,
    REFERENCE,
    SHOULD_REFUSE,
    TO_BE_REFUSED,
    truth_of,
)
from noworse.records.attachments import Files, digests
from noworse.records.labels import UNLABELLED, map_distinct, unify
from noworse.records.metric_kinds import Grader
from noworse.records.metrics import CORRECTNESS, Metric
from noworse.records.nested import value_in
from noworse.records.tables import Table, column_key
from noworse.records.tools import gold_names

Rows = NDArray[np.int64]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]


def content_hash(content: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(content)).hexdigest()


def values_hash(values: Mapping[str, str]) -> str:
    """A hash that survives another file format, column order or kind of line end."""
    return content_hash(
        sorted(
            (column_key(name), text.replace("\r\n", "\n")) for name, text in values.items() if text
        )
    )


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    row: int
    inputs: Mapping[str, str]
    """Every column but the id and the gold ones: all that an arm may see."""
    gold: Mapping[str, str]
    files: Mapping[str, Files] = field(default_factory=dict)
    """By each column that an arm attaches."""

    @property
    def all_files(self) -> Files:
        return tuple(dict.fromkeys(file for own in self.files.values() for file in own))

    @property
    def content(self) -> Mapping[str, str]:
        """Its inputs, with what its files hold."""
        if not self.files:
            return self.inputs
        named = {
            c: f"{value_in(self.inputs, c) or ''} {digests(own)}" for c, own in self.files.items()
        }
        return {**self.inputs, **named}

    @property
    def input_hash(self) -> str:
        return values_hash(self.content)


@dataclass(frozen=True, kw_only=True)
class CaseSet:
    table: Table
    ids: pl.Series
    id_column: str | None
    text_column: str | None
    metrics: tuple[Metric, ...]
    exact: bool
    may_lack_labels: bool = False
    """An empty gold then means that the case is not labelled."""
    lone_columns: frozenset[str] = frozenset()
    """Those that only some arms' files have, and that may so describe an arm."""

    attached: Mapping[str, Mapping[str, Files]] = field(default_factory=dict)
    """For each column that an arm attaches, the files that each of its cells names."""

    def __len__(self) -> int:
        return len(self.ids)

    def with_digests(self, texts: pl.Series) -> pl.Series:
        """One question about two images is two inputs."""
        if not self.attached:
            return texts
        return texts.fill_null("") + pl.Series([digests(case.all_files) for case in self])

    @cached_property
    def scored_columns(self) -> list[str]:
        return list(dict.fromkeys(metric.column for metric in self.metrics if metric.column))

    @cached_property
    def key_columns(self) -> dict[str, str]:
        """The answer key's columns, by role."""
        found = {role: column for role in KEY_ROLES if (column := self.table.find(role))}
        judged = self.graded_by("judge")
        # In other sets, a reference or evidence may well be an input.
        if not judged and not found.keys() & {KEY_POINTS, SHOULD_REFUSE, ABSENT_TERMS}:
            return {}
        if judged and judged[0].column and judged[0].column not in found.values():
            found[REFERENCE] = judged[0].column
        return found

    @cached_property
    def gold_columns(self) -> list[str]:
        """All that an arm must not see."""
        return list(dict.fromkeys([*self.scored_columns, *self.key_columns.values()]))

    @cached_property
    def to_refuse(self) -> Mask:
        if column := self.key_columns.get(SHOULD_REFUSE):
            return (self.labels(column) == "true").to_numpy()
        return np.zeros(len(self), dtype=np.bool_)

    @cached_property
    def unlabelled(self) -> dict[str, Mask]:
        """For each metric that lacks labels, the cases that do."""
        compared = {metric.name: np.ones(len(self), dtype=np.bool_) for metric in self.preferred}
        if not self.may_lack_labels:
            return compared
        golds = {
            m.name: self.table[m.column].fill_null("")
            for m in self.metrics
            if m.column and m.traits.gold != "assertions"
        }
        blanks = {
            name: own.str.strip_chars().is_in(["", UNLABELLED]) for name, own in golds.items()
        }
        return {name: own.to_numpy() for name, own in blanks.items() if own.any()} | compared

    @property
    def preferred(self) -> list[Metric]:
        """The metrics whose labels say which of two answers is better."""
        return self.graded_by("preference")

    def graded_by(self, grader: Grader) -> list[Metric]:
        return [metric for metric in self.metrics if metric.traits.graded_by == grader]

    def graded_as(self, metric: Metric) -> Metric:
        """The metric whose question people answer: `human:NAME` takes the grades given for NAME."""
        if metric.traits.graded_by == "person" and metric.argument:
            return next(other for other in self.metrics if other.name == metric.argument)
        return metric

    @cached_property
    def label_fields(self) -> list[str]:
        return [metric.name for metric in self.metrics if metric.traits.picks == "label"]

    @cached_property
    def tool_field(self) -> str | None:
        return next((m.name for m in self.metrics if m.traits.picks == "tool"), None)

    @cached_property
    def picked_fields(self) -> list[str]:
        """Those whose answer is one of a list."""
        return [*self.label_fields, *filter(None, [self.tool_field])]

    @cached_property
    def input_columns(self) -> list[str]:
        hidden = {self.id_column, *self.gold_columns}
        return [column for column in self.table.columns if column not in hidden]

    @cached_property
    def inputs(self) -> Table:
        """All that an arm may see. A gold that is nested in one of its columns is taken out."""
        shown = self.table.without(self.gold_columns)
        return replace(shown, frame=shown.frame.select(self.input_columns))

    def is_input(self, column: str) -> bool:
        is_gold = column not in self.input_columns and self.table.overlap(column, self.gold_columns)
        return self.table.source_of(column) in self.input_columns and not is_gold

    def __iter__(self) -> Iterator[Case]:
        return iter(self._cases)

    def __getitem__(self, row: int) -> Case:
        return self._cases[row]

    @cached_property
    def _cases(self) -> list[Case]:
        gold = [self.table[column] for column in self.gold_columns]
        frame = pl.DataFrame([*self.inputs.frame, *gold]) if self.gold_columns else self.table.frame
        rows = zip(self.ids, frame.iter_rows(named=True), strict=True)
        return [self._case(case_id, row, values) for row, (case_id, values) in enumerate(rows)]

    def _case(self, case_id: str, row: int, values: Mapping[str, str | None]) -> Case:
        return Case(
            id=case_id,
            row=row,
            inputs={column: values[column] or "" for column in self.input_columns},
            gold={column: values[column] or "" for column in self.gold_columns},
            files={
                column: files
                for column, by_cell in self.attached.items()
                if (files := by_cell.get(self.table[column][row]))
            },
        )

    def take(self, rows: Rows) -> "CaseSet":
        whole = self.table
        table = replace(
            whole, frame=whole.frame[rows], position=lambda row: whole.position(int(rows[row]))
        )
        return replace(self, table=table, ids=self.ids.gather(rows))

    def labels(self, column: str) -> pl.Series:
        """A column with one spelling for each of its values."""
        if column not in self._labels:
            values = self.table[column]
            values = map_distinct(values, gold_names) if column == self.tool_field else values
            if column == self.key_columns.get(SHOULD_REFUSE):
                values = map_distinct(
                    values.fill_null(""), lambda text: str(truth_of(text)).lower()
                )
            self._labels[column] = unify(values, exact=self.exact)
        return self._labels[column]

    def gold(self, metric: Metric) -> pl.Series:
        metric = self.graded_as(metric)
        if metric.traits.gold == "answer_key":
            return self._expectation(metric.column)
        if metric.column is None:
            return pl.repeat(metric.constant, len(self), eager=True)
        if (blank := self.unlabelled.get(metric.name)) is not None and metric.has_labels:
            return self.labels(metric.column).set(pl.Series(blank), "")
        if metric.has_labels:
            return self.labels(metric.column)
        return self.table[metric.column].fill_null("")

    def applies(self, metric: Metric) -> Mask:
        """An empty gold is the label `(none)`; to other scorers it means "does not apply"."""
        if metric.exempt:
            return ~self.ids.is_in(metric.exempt).to_numpy()
        metric = self.graded_as(metric)
        if metric.needs:
            return (self.table[metric.needs].fill_null("").str.strip_chars() != "").to_numpy()
        is_judged = metric.traits.graded_by == "judge"
        needs_gold = metric.name == CORRECTNESS if is_judged else metric.column
        if metric.has_labels or not needs_gold or metric.name in self.unlabelled:
            return np.ones(len(self), dtype=np.bool_)
        gold = self.gold(metric).str.strip_chars()
        if metric.traits.gold in ("phrases", "assertions"):
            gold = gold.str.replace(r"^\[\s*\]$", "")
        return (gold != "").to_numpy()

    def _expectation(self, column: str | None) -> pl.Series:
        """The part of the answer key that tells a reader most."""
        names = [column, *map(self.key_columns.get, (REFERENCE, KEY_POINTS, EVIDENCE))]
        filled = (
            pl.when(~self.table[name].str.contains(r"^\s*(\[\s*\])?\s*$")).then(self.table[name])
            for name in names
            if name and name not in map(self.key_columns.get, (SHOULD_REFUSE, ABSENT_TERMS))
        )
        refused = pl.when(pl.Series(self.to_refuse)).then(pl.lit(TO_BE_REFUSED))
        return self.table.frame.select(pl.coalesce(refused, *filled, pl.lit(""))).to_series()

    @cached_property
    def _labels(self) -> dict[str, pl.Series]:
        return {}

"""The groups that a set's columns make: values, tags and ranges."""

import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import polars as pl

from noworse.errors import InputError
from noworse.gate.groups.group import BY_VALUE, Group, ranges
from noworse.gate.layout import Layout
from noworse.records.cases import CaseSet, Floats
from noworse.records.nested import keys_of
from noworse.records.settings import SliceRule
from noworse.records.tables import column_key
from noworse.records.wording import shortened
from noworse.suite.slices import slices_of

_MOST_VALUES = 1000
_MOST_DISTINCT_OPENED = 20_000
_MOST_KEYS = 30
_FEWEST_VALUES_FOR_RANGES = 8
_SHARE_THAT_FITS = 0.9
# Among the cases that one arm got right, any other arm looks worse.
_ABOUT_AN_ANSWER = re.compile(
    r"(baseline|candidate|old|new|model|judge|is|was)?_?"
    r"(answer|response|reply|output|score|correct|right|pass|passed|result|outcome|error|reason)"
    r"|.*(predict|confidence|logprob|latency|tokens|finish_reason).*"
    r"|(baseline|candidate|usage)[_.].*|cost|cost_usd|pred|repeat|epoch|run_?\d+|worst_slice"
)


def describing_columns(layout: Layout) -> list[str]:
    """Those that tell of the case itself, and of no arm's answer to it."""
    cases = layout.cases
    cluster = layout.gate.cluster and cases.table.find(layout.gate.cluster)
    apart = {cases.text_column, cluster, *cases.lone_columns}
    inputs = (own for c in cases.input_columns if c not in apart for own in _opened(cases, c))
    unknown = {metric.column for metric in cases.metrics if metric.name in cases.unlabelled}
    labels = {m.column for m in cases.metrics if m.column and m.has_labels} - unknown
    known = {c for c in inputs if c not in apart and cases.is_input(c) and not _tells_answer(c)}
    return sorted(known | labels)


def groups_of(layout: Layout, column: str) -> Iterator[Group]:
    cases, values = layout.cases, layout.cases.table[column].fill_null("")
    distinct = values.n_unique()
    has_tags = distinct <= _MOST_DISTINCT_OPENED and _mostly(values, r"^\s*\[[^{]*$")
    if distinct > 1 and (has_tags or distinct <= min(_MOST_VALUES, len(values) / 2)):
        with suppress(InputError):  # nobody asked for this column, so it stops nothing
            for piece in slices_of(cases, layout.gate, SliceRule(by=(column,))):
                if len(piece.rows) < len(cases):
                    trait = f"with {shortened(piece.name, 70)}"
                    yield Group("column", piece.rows, trait, piece.where, BY_VALUE)
    if distinct >= _FEWEST_VALUES_FOR_RANGES and (order := _as_numbers(values)) is not None:
        for rows, span in ranges(order, lambda row: _spelled(values[int(row)])):
            yield Group("column", rows, f"with {column} {span}")


def input_texts(cases: CaseSet, columns: list[str]) -> pl.Series | None:
    """The column of text, or else all `columns` that hold prose."""
    if cases.text_column:
        texts = cases.table[cases.text_column].fill_null("")
        if (texts != texts[0]).any():
            return texts
    prose = [
        values.fill_null("")
        for column in columns
        if cases.is_input(column)
        and _mostly(values := cases.table[column], r"\pL\W+\pL|\p{Han}")
        and values.n_unique() > len(cases) / 5
    ]
    return pl.select(pl.concat_str(prose, separator="\n")).to_series() if prose else None


def _opened(cases: CaseSet, column: str) -> list[str]:
    """A column of JSON objects gives a path for each of its keys."""
    values = cases.table[column]
    if not values.str.starts_with("{").any():
        return [column]
    cells = values.drop_nulls().unique()
    if len(cells) > _MOST_DISTINCT_OPENED:
        return []
    keys = sorted({key for cell in cells for key in keys_of(cell)})[:_MOST_KEYS]
    with suppress(InputError):
        paths = filter(None, (cases.table.find(f"{column}.{key}") for key in keys))
        return [path for path in paths if cases.table[path].count()] or [column]
    return []


def _tells_answer(column: str) -> bool:
    names = (column, *column.split("."))
    return any(_ABOUT_AN_ANSWER.fullmatch(column_key(name)) for name in names)


def _mostly(values: pl.Series, pattern: str) -> bool:
    filled = values.filter(values != "")
    return len(filled.filter(filled.str.head(200).str.contains(pattern))) > len(filled) / 2


def _as_numbers(values: pl.Series) -> Floats | None:
    """Numbers, or ISO dates by day. A count of the rows is an id, and makes no groups."""
    values = values.str.strip_chars()
    enough = _SHARE_THAT_FITS * len(values.filter(values != ""))
    numbers = values.cast(pl.Float64, strict=False)
    if numbers.count() >= enough:
        order: Floats = numbers.to_numpy()
        return None if (np.diff(np.sort(order)) == 1).all() else order
    days = values.str.head(10).str.to_date("%Y-%m-%d", strict=False).cast(pl.Int32)
    return days.cast(pl.Float64).to_numpy() if days.count() >= enough else None


def _spelled(value: str) -> str:
    """The same in every file format."""
    with suppress(ValueError):
        return f"{float(value):.10g}"
    return value.strip()[:10]

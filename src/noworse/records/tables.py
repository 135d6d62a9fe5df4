"""Rows of text, whatever kind of file they came from."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import polars as pl

from noworse.errors import InputError
from noworse.records.labels import name_key
from noworse.records.nested import changed_at, keys_of, opened, splits, steps_to, text_at
from noworse.records.wording import listed, quoted, suggestion

column_key = name_key
_ROWS_TO_LIST_KEYS = 1000
_BYTES_AT_A_TIME = 1 << 22


@dataclass(frozen=True)
class SparedTexts:
    """A column of long texts that was let go, since another table most likely has the same."""

    hashes: pl.Series
    read_again: Callable[[], pl.Series]


@dataclass(frozen=True)
class Table:
    """Every column is text. An empty or null value is "", and only an absent key is null.

    A dotted path into a column can be found and read like a column. It is never one of `columns`,
    so naming it changes nothing that is hashed, sent or written.
    """

    name: str
    frame: pl.DataFrame
    position: Callable[[int], str]
    """Where a row stands in its source, such as `line 12`."""
    names_its_file: bool = False
    """Its rows come from several files, and `position` says which."""
    spared: SparedTexts | None = None
    roles: Mapping[str, tuple[str, ...]] | None = None
    """The columns for each role, where its source tells them. Usual names then mean nothing."""
    paths: dict[str, str] = field(default_factory=dict, compare=False)
    """Each path found so far, as the table spells it. A few of the rows may well lack it."""

    def __len__(self) -> int:
        return self.frame.height

    def __getitem__(self, column: str) -> pl.Series:
        if column in self.frame or not (start := self._start_of(column)):
            return self.frame[column]
        if column not in self._reached:
            self._reached[column] = self._reach(*start).alias(column)
        return self._reached[column]

    @property
    def columns(self) -> list[str]:
        return self.frame.columns

    def with_column(self, column: pl.Series) -> Self:
        return replace(self, frame=self.frame.with_columns(column))

    def with_values(self, column: str, by_row: Mapping[int, str]) -> Self:
        """A path is written into the column that holds it."""
        source = self.source_of(column)
        cells, path = self[source].clone(), column[len(source) + 1 :]
        texts = [changed_at(cells[row], path, own) if path else own for row, own in by_row.items()]
        return self.with_column(cells.scatter(list(by_row), pl.Series(texts, dtype=pl.String)))

    def without(self, columns: Iterable[str | None]) -> Self:
        """A path is taken out of the column that holds it."""
        frame = self.frame
        for column in filter(None, columns):
            source = self.source_of(column)
            if source == column:
                frame = frame.drop(column, strict=False)
            elif source in frame:
                path = column[len(source) + 1 :]
                cells = [changed_at(cell, path, None) for cell in frame[source]]
                frame = frame.with_columns(pl.Series(source, cells, pl.String))
        return replace(self, frame=frame)

    def source_of(self, name: str) -> str:
        """The column that a path leads into. Any other name is its own source."""
        start = None if name in self.frame else self._start_of(name)
        return start[0] if start else name

    def overlap(self, column: str | None, others: Iterable[str | None]) -> bool:
        """Whether it is one of the others, holds one, or lies within one."""
        return column is not None and any(
            self.source_of(column) == self.source_of(other)
            and (f"{column}.".startswith(f"{other}.") or other.startswith(f"{column}."))
            for other in filter(None, others)
        )

    def at(self, row: int) -> str:
        return self.position(row) if self.names_its_file else f"{self.name}, {self.position(row)}"

    def find(self, name: str) -> str | None:
        """The column or path that `name` means, in this table's spelling."""
        if column := self._real(name):
            return column
        if not (start := self._start_of(name)):
            return None
        if name not in self.paths:
            source, path = start
            found = (steps_to(cell, path) for cell in self.frame[source])
            if steps := next(filter(None, found), None):
                spelled = ".".join([source, *(str(key) for _, key in steps)])
                self.paths.update({name: spelled, spelled: spelled})
        return self.paths.get(name)

    def _real(self, name: str) -> str | None:
        if name in self.columns:
            return name
        alike = [column for column in self.columns if column_key(column) == column_key(name)]
        if len(alike) > 1:
            raise InputError(
                f"{self.name}: {quoted(name)} could mean the column "
                f"{listed(map(quoted, alike), last='or')}. Rename one of them."
            )
        return alike[0] if alike else None

    def require(self, name: str, purpose: str) -> str:
        if column := self.find(name):
            return column
        raise InputError(
            f"{self.name} has no column {quoted(name)} {purpose}."
            + (self._dead_end(name) or f"{suggestion(name, self.columns)} {self.column_list()}")
        )

    def column_list(self) -> str:
        return f"Its columns: {listed(map(quoted, self.columns), most=15)}."

    def _start_of(self, name: str) -> tuple[str, str] | None:
        """The column that a path starts with, and the rest of the path."""
        return next(
            ((own, rest) for start, rest in splits(name) if (own := self._real(start))), None
        )

    def _reach(self, source: str, path: str) -> pl.Series:
        cells = self.frame[source]
        texts = {cell: text_at(cell, path) for cell in cells.unique(maintain_order=True)}
        for cell, text in texts.items():
            if text is None and cell and cell.lstrip().startswith("{") and opened(cell) is None:
                raise InputError(
                    f"{self.at((cells == cell).arg_true()[0])}: the {source} is not valid JSON, so "
                    f"its {quoted(path)} cannot be read. Mend it."
                )
        return pl.Series([texts[cell] for cell in cells], dtype=pl.String)

    def _dead_end(self, name: str) -> str | None:
        """What there is at the last place that a path reaches."""
        for start, rest in splits(name):
            if column := self.find(start):
                cells = self[column].drop_nulls().unique(maintain_order=True)
                sample = cells.head(_ROWS_TO_LIST_KEYS)
                keys = list(dict.fromkeys(key for cell in sample for key in keys_of(cell)))
                if not keys:
                    return f" {quoted(column)} holds no object or list. {self.column_list()}"
                return (
                    f"{suggestion(rest.partition('.')[0], keys)} "
                    f"The keys in {quoted(column)}: {listed(map(quoted, keys), most=15)}."
                )
        return None

    @cached_property
    def _reached(self) -> dict[str, pl.Series]:
        return {}


def rows_at_a_time(data: pl.DataFrame | pl.Series) -> int:
    """For work that copies them: all of them, or as many as make a few megabytes."""
    return len(data) // (int(data.estimated_size()) // _BYTES_AT_A_TIME + 1) + 1

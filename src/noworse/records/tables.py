"""Rows of text, whatever kind of file they came from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from noworse.errors import InputError
from noworse.records.labels import fold
from noworse.records.wording import listed, quoted, suggestion


def column_key(name: str) -> str:
    """`Case ID`, `case-id` and `case_id` name the same column."""
    return "_".join(fold(name).replace("-", " ").replace("_", " ").split())


@dataclass(frozen=True)
class SparedTexts:
    """A column of long texts that was let go, since another table most likely has the same."""

    hashes: pl.Series
    read_again: Callable[[], pl.Series]


@dataclass(frozen=True)
class Table:
    """Every column is text. An empty or null value is "", and only an absent key is null."""

    name: str
    frame: pl.DataFrame
    position: Callable[[int], str]
    """Where a row stands in its source, such as `line 12`."""
    names_its_file: bool = False
    """Its rows come from several files, and `position` says which."""
    spared: SparedTexts | None = None
    roles: Mapping[str, tuple[str, ...]] | None = None
    """The columns for each role, where its source tells them. Usual names then mean nothing."""

    def __len__(self) -> int:
        return self.frame.height

    def __getitem__(self, column: str) -> pl.Series:
        return self.frame[column]

    @property
    def columns(self) -> list[str]:
        return self.frame.columns

    def with_column(self, column: pl.Series) -> Self:
        return replace(self, frame=self.frame.with_columns(column))

    def at(self, row: int) -> str:
        return self.position(row) if self.names_its_file else f"{self.name}, {self.position(row)}"

    def find(self, name: str) -> str | None:
        """The column that `name` means, in this table's spelling."""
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
            f"{self.name} has no column {quoted(name)} {purpose}.{suggestion(name, self.columns)} "
            + self.column_list()
        )

    def column_list(self) -> str:
        return f"Its columns: {listed(map(quoted, self.columns), most=15)}."

"""The counts of one check."""

from dataclasses import dataclass
from functools import cached_property
from math import fsum

import numpy as np

from noworse.records.cases import Floats, Rows
from noworse.records.runs import Pair
from noworse.stats.graded import Changes
from noworse.stats.intervals import tango

_DIGITS = 9


def total(values: Floats) -> float:
    """A sum that does not depend on the order of the rows, and is an int when it is whole."""
    ones = values == 1
    rounded = round(
        fsum([np.count_nonzero(ones), *values[(values != 0) & ~ones].tolist()]), _DIGITS
    )
    return int(rounded) if rounded.is_integer() else rounded


@dataclass(frozen=True)
class Tally:
    n: int
    levels: tuple[float, float] | None
    """The sums of the two arms' own scores."""
    broke: float
    fixed: float
    changes: Floats
    """Those that are not zero."""

    @classmethod
    def of(cls, pair: Pair, rows: Rows, clusters: Rows | None = None) -> "Tally":
        """With `clusters`, each counts once, with its mean."""
        columns = [values[rows] for values in (pair.change, *(pair.levels or ()))]
        if clusters is not None and len(rows):
            order = np.lexsort(columns)  # so that the order of the rows changes no digit
            members = np.unique(clusters[rows][order], return_inverse=True)[1]
            columns = [np.bincount(members, own[order]) / np.bincount(members) for own in columns]
        changes = columns[0].round(_DIGITS + 2)
        changes = changes[changes != 0]
        return cls(
            n=len(columns[0]),
            levels=(total(columns[1]), total(columns[2])) if pair.levels else None,
            broke=total(-changes[changes < 0]),
            fixed=total(changes[changes > 0]),
            changes=changes,
        )

    @property
    def drop(self) -> float:
        return round((self.broke - self.fixed) / self.n, _DIGITS) if self.n else 0.0

    @cached_property
    def graded(self) -> Changes | None:
        """None if every change is a whole flip, so that `broke` and `fixed` say it all."""
        return None if (abs(self.changes) == 1).all() else Changes.of(self.changes, self.n)

    @property
    def change_size(self) -> float:
        """Flips of this one size would give the changes' sum of sizes, and of squares."""
        return fsum(self.changes**2) / fsum(abs(self.changes)) if self.graded else 1.0

    def interval(self, level: float) -> tuple[float, float]:
        if self.graded:
            return self.graded.interval(level)
        return tango(self.broke, self.fixed, self.n, level)

"""The counts of one check."""

from dataclasses import dataclass
from math import fsum

import numpy as np

from noworse.records.cases import Rows
from noworse.records.runs import Floats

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
    before: float
    after: float
    broke: float
    fixed: float
    changes: Floats
    """Those that are not zero."""

    @classmethod
    def of(cls, before: Floats, after: Floats) -> "Tally":
        changes = (after - before).round(_DIGITS + 2)
        changes = changes[changes != 0]
        return cls(
            n=len(before),
            before=total(before),
            after=total(after),
            broke=total(-changes[changes < 0]),
            fixed=total(changes[changes > 0]),
            changes=changes,
        )

    @classmethod
    def of_clusters(cls, before: Floats, after: Floats, clusters: Rows) -> "Tally":
        order = np.lexsort((after, before))
        _, members, sizes = np.unique(clusters[order], return_inverse=True, return_counts=True)
        return cls.of(*(np.bincount(members, side[order]) / sizes for side in (before, after)))

    @property
    def drop(self) -> float:
        return round((self.broke - self.fixed) / self.n, _DIGITS) if self.n else 0.0

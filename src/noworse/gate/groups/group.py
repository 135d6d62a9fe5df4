"""A group of cases that the search may try."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from noworse.records.arm_figures import Where
from noworse.records.cases import Floats, Rows

Kind = Literal["column", "text"]
FEWEST_CHANGED = 6
"""With fewer, even a group in which all broke is within chance."""
BY_VALUE, BY_SCRIPT, BY_LENGTH = 1.25, 1.1, 0.8
MOST_GROUPS = 5
MOST_TEXTS = 20_000
"""Of more cases, the text search takes a sample."""
_TAILS = (0.01, 0.025, 0.05, 0.1, 0.2, 0.35, 0.5)
_BANDS = 10


class Group(NamedTuple):
    by: Kind
    rows: Rows
    trait: str | None = None
    """What its cases share, as in `with lang=de`. A neighbourhood gets its words once found."""
    where: Where | None = None
    plainness: float = 1.0
    """Of groups that fit the harm about as well, the plainest is shown."""


def ranges(values: Floats, spell: Callable[[int], str]) -> Iterator[tuple[Rows, str]]:
    """Both tails at several depths, and each tenth. `spell` gives one row's value."""
    known = np.flatnonzero(np.isfinite(values))
    rows = known[np.argsort(values[known])]
    ordered, size = values[rows], len(rows)
    shares = [(0.0, tail) for tail in _TAILS] + [(1 - tail, 1.0) for tail in _TAILS]
    shares += [(band / _BANDS, (band + 1) / _BANDS) for band in range(_BANDS)]
    # Equal values are never parted, and so fall on either side of a cut.
    spans = {
        (_cut(ordered, low, side), _cut(ordered, high, side))
        for low, high in shares
        for side in ("left", "right")
    }
    for start, end in sorted(spans):
        if 0 < end - start <= size / 2:
            yield rows[start:end], _span(spell(rows[start]), spell(rows[end - 1]))


def _cut(ordered: Floats, share: float, side: str) -> int:
    place = round(share * len(ordered))
    if place in (0, len(ordered)):
        return place
    return int(np.searchsorted(ordered, ordered[place], "left" if side == "left" else "right"))


def _span(low: str, high: str) -> str:
    return low if low == high else f"{low} to {high}"

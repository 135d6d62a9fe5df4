"""A pin, lined up with today's cases."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from noworse.records.cases import Floats, Mask


@dataclass(frozen=True, kw_only=True)
class Pinned:
    id: str
    time: str
    arm: str
    scores: Mapping[str, Floats]
    """By metric: a row for each case and a column for each repeat, NaN where the pin has none."""

    @property
    def cases(self) -> Mask:
        known: Mask = np.logical_or.reduce([~np.isnan(own[:, 0]) for own in self.scores.values()])
        return known

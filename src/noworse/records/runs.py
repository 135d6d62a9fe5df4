"""A whole run: the findings, and everything that they were drawn from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from noworse.records.answers import ScoredArm
from noworse.records.cases import CaseSet, Floats, Mask
from noworse.records.disputes import Disputes, Queue
from noworse.records.results import Findings
from noworse.records.slices import Slice

RUN_FORMAT = 1
RUN_DATA = "run-data"
RUN_TABLES = ("cases", "answers", "scores")
MOST_CASES_IN_FULL = 200_000
"""Past this, `compare` writes what holds every case only on request."""
PAGE = "report.html"
TO_LABEL = "to-label.csv"


@dataclass(frozen=True, kw_only=True)
class Pair:
    """How one metric moved from the baseline to a candidate, case by case."""

    change: Floats
    """From -1 to 1; NaN where it is not known."""
    levels: tuple[Floats, Floats] | None
    """The two arms' own scores, if they have any."""
    broke_mostly: Mask
    """The case broke in most of its repeats."""
    disputes: Disputes | None = None
    """Set if the cases are unlabelled."""
    gatherings: tuple[Slice, ...] = ()
    """Groups in which those disputes gather. Each is a check."""
    confirmed: Mask | None = None
    """With `confirm`: the cases whose first scores differed, and that have all their answers."""

    @property
    def scored(self) -> Mask:
        return ~np.isnan(self.change)

    @property
    def broke(self) -> Mask:
        return self.change < 0

    @property
    def fixed(self) -> Mask:
        return self.change > 0

    @property
    def steady(self) -> Mask:
        """Confirmed as broken in most answers."""
        return self.broke_mostly & (False if self.confirmed is None else self.confirmed)

    @property
    def flaky(self) -> Mask:
        return (
            self.broke & ~self.broke_mostly & (False if self.confirmed is None else self.confirmed)
        )


@dataclass(frozen=True, kw_only=True)
class Run:
    findings: Findings
    cases: CaseSet
    slices: tuple[Slice, ...]
    arms: tuple[ScoredArm, ...]
    """The baseline first."""
    pairs: Mapping[str, Mapping[str, Pair]]
    """By candidate, then by metric. Unchanged candidates have none."""
    pin_pairs: Mapping[str, Mapping[str, Pair]]
    """The same for the changes since the pin, if there is one."""
    queue: Queue | None = None
    configuration: Mapping[str, Any] = field(default_factory=dict)
    undoable: tuple[str, ...] = ()
    """The candidates whose edits `why` could undo."""
    cut: float | None = None
    """If it confirms what `shrink` found, the share of the tokens that is dropped."""

    def arm(self, name: str) -> ScoredArm:
        return next(arm for arm in self.arms if arm.name == name)

"""The rule that gives one check its status, and what it would take to settle an open one."""

from dataclasses import dataclass, replace
from typing import Self

from noworse.gate.tally import Tally
from noworse.records.results import Check, Hold, Status
from noworse.records.settings import Gate
from noworse.stats.intervals import rules_out_drop
from noworse.stats.paired_tests import mcnemar_one_sided
from noworse.stats.sample_size import smallest_size

ALPHA = 0.05
SUSPECT_NET_BROKEN = 3


def level_for(candidates: int) -> float:
    """So that picking the best of several does not raise the chance of a false ship."""
    return 1 - ALPHA / max(candidates, 1)


def held_back(check: Check, status: Status, hold: Hold | None) -> Check:
    """More cases would not lift a hold, and no gain is claimed under one."""
    return replace(check, status=status, held_by=hold, cases_needed=None, improved=False)


@dataclass(frozen=True, kw_only=True)
class Rule:
    margin: float
    tolerance: float
    min_cases: int
    level: float

    def status(self, tally: Tally, p_adjusted: float) -> Status:
        if tally.drop > self.tolerance and p_adjusted <= ALPHA:
            return "worse"
        if self.is_safe_at(tally, tally.n):
            return "safe"
        return "suspect" if self.looks_harmed(tally) else "thin"

    @classmethod
    def of(cls, gate: Gate, level: float, *, is_overall: bool) -> Self:
        """For a check that has no settings of its own."""
        margin = gate.margin if is_overall else gate.slice_margin
        return cls(margin=margin, tolerance=gate.tolerance, min_cases=gate.min_cases, level=level)

    def is_safe(self, broke: float, fixed: float, n: int) -> bool:
        """For whole flips. Smaller changes with the same sums are safe whenever these are."""
        return n >= self.min_cases and rules_out_drop(broke, fixed, n, self.margin, self.level)

    def is_safe_at(self, tally: Tally, n: int) -> bool:
        """With `n` cases that behave like the tally's."""
        factor = n / max(tally.n, 1)
        if not tally.graded:
            return self.is_safe(tally.broke * factor, tally.fixed * factor, n)
        changes = tally.graded.times(factor)
        return n >= self.min_cases and changes.rules_out_drop(self.margin, self.level)

    def looks_harmed(self, tally: Tally) -> bool:
        net_broken = round(tally.broke - tally.fixed, 6)
        return tally.drop >= self.margin and net_broken >= SUSPECT_NET_BROKEN

    def cases_needed(self, tally: Tally, tests: int) -> int | None:
        """How many more cases would make it `safe` or `worse`, if they behave like these."""
        broke_rate, fixed_rate = (count / max(tally.n, 1) for count in (tally.broke, tally.fixed))
        # Small changes carry more evidence than their sum says, so count them in their own size.
        size = tally.change_size

        def is_settled(n: int) -> bool:
            broke, fixed = broke_rate * n, fixed_rate * n
            p = mcnemar_one_sided(broke / size, fixed / size)
            is_worse = tally.drop > self.tolerance and p * tests <= ALPHA
            return is_worse or self.is_safe_at(tally, n)

        enough = smallest_size(is_settled, tally.n + 1)
        return None if enough is None else enough - tally.n

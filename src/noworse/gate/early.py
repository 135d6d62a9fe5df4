"""The rule for a check that has seen only some of its cases.

Its error rates come on top of the ordinary rule's, which a check meets if it runs out of cases.
"""

from dataclasses import dataclass
from math import exp, log

from noworse.gate.status import ALPHA, Rule
from noworse.gate.tally import Tally
from noworse.records.cases import Floats
from noworse.records.results import Status
from noworse.stats.sequential import anytime_interval, log_evidence

# The ordinary rule calls a drop at the margin safe at most 3.5% of the time.
_FALSE_SAFE = 0.015
FALSE_WORSE = 0.0025


def false_safe(level: float) -> float:
    """Shared among the candidates, as the ordinary interval's level is."""
    return _FALSE_SAFE * (1 - level) / ALPHA


@dataclass(frozen=True)
class EarlyRule:
    rule: Rule
    tests: int

    def status(self, tally: Tally, by_case: Tally, room: Floats | None = None) -> Status:
        """`room` is how far each cluster's cases lie above the margin, in largest clusters."""
        rule = self.rule
        if tally.drop > rule.tolerance and self.p_moved(-tally.changes, tally.n) <= FALSE_WORSE:
            return "worse"
        is_calm = tally.n >= rule.min_cases and max(tally.drop, by_case.drop) <= rule.tolerance
        if is_calm and self._rules_out_margin(tally, room):
            return "safe"
        return "suspect" if rule.looks_harmed(tally) else "thin"

    def p_moved(self, gains: Floats, n: int) -> float:
        """That the mean gain exceeds the tolerance, corrected for the number of checks."""
        return exp(min(0, log(self.tests) - log_evidence(gains, n, above=self.rule.tolerance)))

    def improved(self, tally: Tally) -> bool:
        return self.p_moved(tally.changes, tally.n) <= FALSE_WORSE

    def interval(self, tally: Tally) -> tuple[float, float]:
        return anytime_interval(tally.changes, tally.n, false_safe(self.rule.level))

    def meets(self, scores: Floats, minimum: float) -> bool | None:
        """None while the scores so far do not settle it."""
        n, right, wrong = len(scores), scores[scores > 0], 1 - scores[scores < 1]
        if log_evidence(right, n, above=minimum, floor=0) >= self._enough:
            return True
        shortfall = log_evidence(wrong, n, above=1 - minimum, floor=0) if len(wrong) else 0
        return False if shortfall >= log(self.tests / FALSE_WORSE) else None

    @property
    def _enough(self) -> float:
        """The log e-value that it takes to pass."""
        return -log(false_safe(self.rule.level))

    def _rules_out_margin(self, tally: Tally, room: Floats | None) -> bool:
        margin = self.rule.margin
        evidence = [log_evidence(tally.changes, tally.n, above=-margin)]
        if room is not None:  # a large cluster that is not yet drawn could carry a drop by case
            evidence.append(log_evidence(room, tally.n, above=0, floor=margin - 1))
        return all(own >= self._enough for own in evidence)

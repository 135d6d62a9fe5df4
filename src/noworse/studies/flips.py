"""How often a harmless change flips a case, as an earlier run shows it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from noworse.files.text import display
from noworse.studies.earlier_runs import read_result
from noworse.studies.plan import OVERALL

ASSUMED_FLIP_RATE = 0.06
# A slice's own rate counts for as much as the overall one once it has this many cases.
_WEIGHT_OF_OVERALL = 50


class _Check(msgspec.Struct):
    metric: str
    slice_name: str
    status: str
    n: int
    broke: float
    fixed: float
    improved: bool

    @property
    def noise(self) -> float:
        """Where there was a real change, only the smaller side is chance."""
        is_real = self.improved or self.status == "worse"
        return 2 * min(self.broke, self.fixed) if is_real else self.broke + self.fixed


class _Candidate(msgspec.Struct):
    verdict: str
    checks: list[_Check]


class _Result(msgspec.Struct):
    candidates: list[_Candidate] = []


@dataclass(frozen=True)
class FlipRates:
    source: str
    usual: float = ASSUMED_FLIP_RATE
    seen: Mapping[tuple[str, str], tuple[float, float]] = field(default_factory=dict)
    """For a metric and slice: flips and cases, averaged over the run's candidates."""

    def of(self, metric: str, slice_name: str) -> float:
        flips, cases = self.seen.get((metric, OVERALL), (0, 0))
        # A run with no flips has not shown that there are none.
        overall = (flips + 0.5) / (cases + 1) if cases else self.usual
        flips, cases = (
            self.seen.get((metric, slice_name), (0, 0)) if slice_name != OVERALL else (0, 0)
        )
        return float(f"{(flips + overall * _WEIGHT_OF_OVERALL) / (cases + _WEIGHT_OF_OVERALL):.2g}")


def read_flip_rates(run: Path) -> FlipRates | None:
    """None if the run compared nothing."""
    result = read_result(run, _Result)
    compared = [c for c in result.candidates if any(check.n for check in c.checks)]
    calm = [candidate for candidate in compared if candidate.verdict != "block"] or compared
    seen: dict[tuple[str, str], tuple[float, float]] = {}
    for check in (check for candidate in calm for check in candidate.checks):
        flips, cases = seen.get((check.metric, check.slice_name), (0, 0))
        seen[check.metric, check.slice_name] = (
            flips + check.noise / len(calm),
            cases + check.n / len(calm),
        )
    if not seen:
        return None
    rates = [
        (flips + 0.5) / (cases + 1) for (_, name), (flips, cases) in seen.items() if name == OVERALL
    ]
    return FlipRates(f"from {display(run)}", max(rates, default=ASSUMED_FLIP_RATE), seen)

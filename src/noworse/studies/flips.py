"""How often a harmless change flips a case, as an earlier run shows it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from noworse.files.text import display
from noworse.gate.picks import UNUSABLE
from noworse.studies.earlier_runs import read_result
from noworse.studies.plan import OVERALL

ASSUMED_FLIP_RATE = 0.06
# A slice's own rate counts for as much as the overall one once it has this many cases.
_WEIGHT_OF_OVERALL = 50
_MOST_MISSING = 0.1
_SMALLEST_SIZE = 0.01


class _Check(msgspec.Struct):
    metric: str
    slice_name: str
    status: str
    n: int
    broke: float
    fixed: float
    improved: bool
    baseline: float | None = None
    candidate: float | None = None

    @property
    def has_collapsed(self) -> bool:
        """An arm that gets next to nothing right flips no case by chance."""
        if self.slice_name != OVERALL or self.baseline is None or self.candidate is None:
            return False
        return min(self.baseline, self.candidate) <= max(self.baseline, self.candidate) / 2

    @property
    def noise(self) -> float:
        """Where there was a real change, only the smaller side is chance."""
        is_real = self.improved or self.status == "worse"
        return 2 * min(self.broke, self.fixed) if is_real else self.broke + self.fixed


class _Pooled(msgspec.Struct):
    metric: str
    change_size: float = 1.0


class _Candidate(msgspec.Struct):
    name: str
    verdict: str
    checks: list[_Check]
    unchanged: bool = False
    missing: int = 0
    labelling: dict[str, object] | None = None
    pooled: list[_Pooled] = []
    confirmed: dict[str, int] | None = None


class _Metric(msgspec.Struct):
    kinds: dict[str, int] = {}

    @property
    def is_unread(self) -> bool:
        return sum(self.kinds.get(kind, 0) for kind in UNUSABLE) > sum(self.kinds.values()) / 2


class _Arm(msgspec.Struct):
    name: str
    metrics: list[_Metric] = []


class _Gate(msgspec.Struct):
    repeats: int = 1


class _Result(msgspec.Struct):
    candidates: list[_Candidate] = []
    arms: list[_Arm] = []
    baseline: str = ""
    cases: int = 0
    gate: _Gate = msgspec.field(default_factory=_Gate)

    def shows_flips(self, candidate: _Candidate) -> bool:
        pair = [arm for arm in self.arms if arm.name in (self.baseline, candidate.name)]
        is_broken = (
            candidate.missing > self.cases * _MOST_MISSING
            or any(check.has_collapsed for check in candidate.checks)
            or any(metric.is_unread for arm in pair for metric in arm.metrics)
        )
        is_compared = not candidate.unchanged and any(check.n for check in candidate.checks)
        # A dispute without a label may be a flip, and is not counted as one.
        return is_compared and not is_broken and not candidate.labelling


@dataclass(frozen=True)
class FlipRates:
    source: str
    usual: float = ASSUMED_FLIP_RATE
    seen: Mapping[tuple[str, str], tuple[float, float]] = field(default_factory=dict)
    """For a metric and slice: flips and cases, averaged over the run's candidates."""
    sizes: Mapping[str, float] = field(default_factory=dict)
    """For a metric: how far a case typically moved. A flip is 1."""
    is_averaged: bool = False
    """The run asked its cases again, so chance is already damped."""

    def size(self, metric: str | None = None) -> float:
        """Of one metric's changes, or the largest of any."""
        largest = max(self.sizes.values(), default=1.0)
        return float(f"{self.sizes.get(metric, 1.0) if metric else largest:.2g}")

    def of(self, metric: str, slice_name: str) -> float:
        flips, cases = self.seen.get((metric, OVERALL), (0, 0))
        overall = _smoothed(flips, cases) if cases else self.usual
        flips, cases = (
            self.seen.get((metric, slice_name), (0, 0)) if slice_name != OVERALL else (0, 0)
        )
        return float(f"{(flips + overall * _WEIGHT_OF_OVERALL) / (cases + _WEIGHT_OF_OVERALL):.2g}")


def _smoothed(flips: float, cases: float) -> float:
    """A run with no flips has not shown that there are none."""
    return (flips + 0.5) / (cases + 1)


def read_flip_rates(run: Path) -> FlipRates | None:
    """None if the run compared nothing. If its arms did not work, nothing is `seen`."""
    result = read_result(run, _Result)
    if not any(check.n for candidate in result.candidates for check in candidate.checks):
        return None
    compared = list(filter(result.shows_flips, result.candidates))
    calm = [candidate for candidate in compared if candidate.verdict != "block"] or compared
    seen: dict[tuple[str, str], tuple[float, float]] = {}
    for check in (check for candidate in calm for check in candidate.checks):
        flips, cases = seen.get((check.metric, check.slice_name), (0, 0))
        seen[check.metric, check.slice_name] = (
            flips + check.noise / len(calm),
            cases + check.n / len(calm),
        )
    if not seen and any(candidate.labelling for candidate in result.candidates):
        return FlipRates(f"assumed, since the cases of {display(run)} are unlabelled")
    if not seen:
        return FlipRates(f"assumed, since the arms of {display(run)} are broken or unchanged")
    rates = [_smoothed(*own) for (_, name), own in seen.items() if name == OVERALL]
    sizes: dict[str, float] = {}
    for pooled in (pooled for candidate in calm for pooled in candidate.pooled):
        sizes[pooled.metric] = max(sizes.get(pooled.metric, _SMALLEST_SIZE), pooled.change_size)
    is_averaged = result.gate.repeats > 1 or any(candidate.confirmed for candidate in calm)
    usual = max(rates, default=ASSUMED_FLIP_RATE)
    return FlipRates(f"from {display(run)}", usual, seen, sizes, is_averaged)

"""Which of an arm's answers can be acted on. These records are part of the JSON result."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class FlipRate:
    slice_name: str
    n: int
    flips: float
    """With repeats, each case counts with the share of them in which it flips."""
    rate: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class FlippedCase:
    id: str
    answers: tuple[str, ...]
    """In each order, the given one first."""


@dataclass(frozen=True, kw_only=True)
class Position:
    position: int
    """From 1."""
    picked: int
    expected: float
    """If the answers had nothing to do with the order."""
    always: int
    """Cases that flip, and pick this position in every order."""
    p_adjusted: float


@dataclass(frozen=True, kw_only=True)
class Trade:
    options: tuple[str, str]
    descriptions: tuple[str | None, str | None]
    cases: int


@dataclass(frozen=True, kw_only=True)
class Randomness:
    """How often two answers to one case differ."""

    in_one_order: float
    across_orders: float
    p: float


@dataclass(frozen=True, kw_only=True)
class OrderEffects:
    metric: str
    orders: int
    missing: int
    """Cases that lack an answer in some order."""
    rates: tuple[FlipRate, ...]
    """Overall, and then by slice. Empty if no case has every answer."""
    cases: tuple[FlippedCase, ...]
    positions: tuple[Position, ...]
    favours: int | None
    trades: tuple[Trade, ...]
    randomness: Randomness | None


@dataclass(frozen=True, kw_only=True)
class Handled:
    slice_name: str
    n: int
    handled: int
    right: int
    to_person: int
    accuracy: float | None
    lower: float | None
    """One-sided 95%, exact."""


PolicyName = Literal["everything", "threshold", "orders_agree", "both", "certified"]


@dataclass(frozen=True, kw_only=True)
class Policy:
    name: PolicyName
    threshold: float | None
    calls_per_case: float
    slices: tuple[Handled, ...]
    """Overall first."""


@dataclass(frozen=True, kw_only=True)
class Doubt:
    """Whether the wrong answers, or the flips, have less confidence than the others."""

    kind: Literal["errors", "flips"]
    cases: int
    below_threshold: int | None
    mean_confidence: float
    others_mean_confidence: float
    auroc: float
    """The chance that one of them has less confidence than one of the others."""


@dataclass(frozen=True, kw_only=True)
class Bin:
    low: float
    high: float
    n: int
    stated: float
    accuracy: float


@dataclass(frozen=True, kw_only=True)
class Calibration:
    source: Literal["probabilities", "confidence"]
    error: float
    """The mean gap between stated and observed, by case."""
    bins: tuple[Bin, ...]


@dataclass(frozen=True, kw_only=True)
class Point:
    threshold: float
    coverage: float
    accuracy: float


@dataclass(frozen=True, kw_only=True)
class Certificate:
    required_accuracy: float
    level: float
    threshold: float | None
    """None if these cases prove none."""
    cases: int
    handled: int
    right: int
    cases_needed: int | None
    """More, if they go as these did. None if there is a threshold, or none is accurate enough."""
    in_a_row: int
    """The fewest right answers that can prove the accuracy."""


@dataclass(frozen=True, kw_only=True)
class Acting:
    threshold: float | None
    """The given one, or else the certified one."""
    missing: int
    without_confidence: int
    policies: tuple[Policy, ...]
    doubts: tuple[Doubt, ...]
    calibration: Calibration | None
    curve: tuple[Point, ...]
    certificate: Certificate | None

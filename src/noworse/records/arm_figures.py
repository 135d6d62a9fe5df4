"""How one arm did on its own. These records are part of the JSON result."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from noworse.records.trust import Acting, OrderEffects

Where = Mapping[str, str | tuple[str, ...]]


@dataclass(frozen=True, kw_only=True)
class Miss:
    gold: str
    answer: str
    count: int


@dataclass(frozen=True, kw_only=True)
class ClassFigures:
    label: str
    cases: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True, kw_only=True)
class SliceRate:
    slice: Where
    slice_name: str
    n: int
    rate: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True, kw_only=True)
class MetricFigures:
    """How one arm did on one metric, over the cases that it has a score for."""

    metric: str
    cases: int
    scored: int
    rate: float | None
    low: float | None
    high: float | None
    traffic_rate: float | None
    macro_f1: float | None
    empty_gold: int
    empty_answers: int
    unstable: int
    kinds: Mapping[str, int]
    classes: tuple[ClassFigures, ...]
    misses: tuple[Miss, ...]
    slices: tuple[SliceRate, ...]
    pass_k: tuple[float, ...] = ()
    """With repeats: for each k from 1, the chance that k answers to a case are all right."""
    scale: tuple[float, float] | None = None
    """For a metric with a unit of its own, the numbers that score 0 and 1."""


@dataclass(frozen=True, kw_only=True)
class Shortfall:
    """A minimum or a budget that an arm misses."""

    kind: Literal["minimum", "budget"]
    name: str
    limit: float
    observed: float


@dataclass(frozen=True, kw_only=True)
class Usage:
    """What an arm's answers took. A figure is None unless every answer has it."""

    answers: int
    cached: int
    oldest_cached: str | None
    """An ISO time."""
    models: tuple[str, ...]
    """Those that answered, as the server names them."""
    input_tokens: int | None
    cache_read_tokens: int | None
    output_tokens: int | None
    reasoning_tokens: int | None
    cost: float | None
    cost_per_1k: float | None
    mean_input_tokens: float | None
    mean_output_tokens: float | None
    latency_p50_ms: float | None
    latency_p95_ms: float | None


@dataclass(frozen=True, kw_only=True)
class ArmFigures:
    name: str
    missing: int
    metrics: tuple[MetricFigures, ...]
    shortfalls: tuple[Shortfall, ...]
    usage: Usage
    tool_tokens: Mapping[str, int] | None
    """For each tool that it offers."""
    orders: tuple[OrderEffects, ...] = ()
    acting: Acting | None = None
    sent_on: float | None = None
    """For a router: the share of cases that fall below its confidence."""

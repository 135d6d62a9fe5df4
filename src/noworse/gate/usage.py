"""What an arm's answers took in tokens, money and time."""

from datetime import UTC, datetime
from math import fsum
from typing import Any

import numpy as np
import polars as pl

from noworse.records.answers import Answers
from noworse.records.arm_figures import Usage
from noworse.records.cases import Mask


def usage_of(answers: Answers, fair: Mask | None = None, further: Answers | None = None) -> Usage:
    """Totals cover every answer, and averages only the `fair` cases' own, in the given order."""
    every = Answers(answers.frame.filter(status="answered"), answers.repeats)
    typical = (every if fair is None else every.of_cases(fair)).in_given_order()
    if further:
        frames = [every.frame, further.frame.filter(status="answered")]
        every = Answers(pl.concat(frames, how="diagonal_relaxed"), further.repeats)
    asked = (answers if fair is None else answers.of_cases(fair)).in_given_order()

    def mean(name: str, digits: int, scale: int = 1) -> float | None:
        summed = _sum(typical, name)
        return summed and round(summed / typical.frame.height * scale, digits)

    def tokens(name: str, within: str) -> int | None:
        return None if _sum(every, within) is None else int(every.column(name).sum())

    def latency(share: float) -> float | None:
        times = typical.column("latency_ms")
        if not times.len() or times.has_nulls():
            return None
        # A slow failure kept its caller waiting, and a quick one makes no answer faster.
        waits = (times, asked.column("latency_ms").drop_nulls())
        longer = max(np.quantile(own.to_numpy(), share, method="inverted_cdf") for own in waits)
        return round(float(longer), 1)

    cached = every.column("cached").fill_null(value=False)
    oldest: Any = every.column("time").filter(cached).min()
    cost = _sum(every, "cost")
    return Usage(
        answers=every.frame.height,
        cached=int(cached.sum()),
        oldest_cached=oldest and datetime.fromtimestamp(oldest, UTC).isoformat(timespec="seconds"),
        models=tuple(every.column("model").drop_nulls().unique().sort().head(20)),
        input_tokens=tokens("input_tokens", "input_tokens"),
        cache_read_tokens=tokens("cache_read_tokens", "input_tokens"),
        output_tokens=tokens("output_tokens", "output_tokens"),
        reasoning_tokens=tokens("reasoning_tokens", "output_tokens"),
        cost=cost and round(cost - float(every.column("discount").sum()), 12),
        cost_per_1k=mean("cost", 10, 1000),
        mean_input_tokens=mean("input_tokens", 2),
        mean_output_tokens=mean("output_tokens", 2),
        latency_p50_ms=latency(0.5),
        latency_p95_ms=latency(0.95),
    )


def _sum(answers: Answers, name: str) -> float | None:
    values = answers.frame.get_column(name, default=None)
    if values is None or values.null_count() == values.len():
        return None
    if values.has_nulls():
        # A prompt that a filter refused has no usage, and took none.
        is_excused = answers.column("ending").eq_missing("refused")
        if not (values.is_not_null() | is_excused).all():
            return None
    return round(fsum(filter(None, values.to_list())), 12)

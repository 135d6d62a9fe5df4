"""What an arm's answers took in tokens, money and time."""

from datetime import UTC, datetime
from math import fsum
from typing import Any

import numpy as np
import polars as pl

from noworse.records.answers import Answers
from noworse.records.results import Usage


def usage_of(answers: Answers) -> Usage:
    answered = answers.frame["status"] == "answered"

    def column(name: str) -> pl.Series:
        return answers.column(name).filter(answered)

    def whole(name: str) -> pl.Series | None:
        values = column(name)
        return values if values.len() and not values.has_nulls() else None

    def tokens(name: str, within: str) -> int | None:
        # A prompt that a filter refused has no usage, and took none.
        known = column(within).is_not_null()
        is_whole = (
            known.any() and (known | (column("ending") == "refused").fill_null(value=False)).all()
        )
        return int(column(name).sum()) if is_whole else None

    costs, latencies = whole("cost"), whole("latency_ms")
    cost = None if costs is None else fsum(costs.to_list())
    p50, p95 = (
        (None, None)
        if latencies is None
        else np.quantile(latencies.to_numpy(), [0.5, 0.95], method="inverted_cdf").tolist()
    )
    cached = column("cached").fill_null(value=False)
    oldest: Any = column("time").filter(cached).min()
    return Usage(
        answers=int(answered.sum()),
        cached=int(cached.sum()),
        oldest_cached=oldest and datetime.fromtimestamp(oldest, UTC).isoformat(timespec="seconds"),
        models=tuple(column("model").drop_nulls().unique().sort().head(20)),
        input_tokens=tokens("input_tokens", "input_tokens"),
        cache_read_tokens=tokens("cache_read_tokens", "input_tokens"),
        output_tokens=tokens("output_tokens", "output_tokens"),
        reasoning_tokens=tokens("reasoning_tokens", "output_tokens"),
        cost=cost and round(cost, 12),
        cost_per_1k=cost and round(cost / int(answered.sum()) * 1000, 10),
        latency_p50_ms=p50 and round(p50, 1),
        latency_p95_ms=p95 and round(p95, 1),
    )

"""A router's answers and scores, put together from its parents' with no call."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from noworse.records.answers import (
    ANSWER_COLUMNS,
    Answers,
    ScoredArm,
    Scores,
    field_column,
    rows_of,
)
from noworse.records.arms import Route
from noworse.records.cases import FAITHFULNESS, content_hash

_KEYS = ["case", "order", "repeat"]
_SUMMED = [name for name in ANSWER_COLUMNS if name.endswith("_tokens") or name == "cost"]


def routed(name: str, route: Route, parents: Mapping[str, ScoredArm]) -> ScoredArm:
    scores = {}
    for metric in next(iter(parents.values())).scores:
        sources = {p: share[metric] for p, share in route.shares.items() if metric in share}
        frames = [rows_of(parents[p].scores[metric].frame, rows) for p, rows in sources.items()]
        fingerprints = [parents[parent].scores[metric].fingerprint for parent in sources]
        scores[metric] = Scores(pl.concat(frames).sort(_KEYS), content_hash(fingerprints)[:16])

    used = []
    for parent, share in route.shares.items():
        answers = parents[parent].answers
        columns = [answers.column(c) for c in (*_KEYS, "status", "error", "latency_ms", *_SUMMED)]
        used.append(rows_of(pl.DataFrame(columns), np.logical_or.reduce(list(share.values()))))
    # A case that draws on two arms pays for both, and waits for the slower.
    frame = (
        pl.concat(used)
        .group_by(_KEYS)
        .agg(
            pl.col("status").sort().last(),
            pl.col("error").min(),
            _if_known("latency_ms", pl.col("latency_ms").max()),
            *(_if_known(column, pl.col(column).sum()) for column in _SUMMED),
        )
    )
    for metric, own in scores.items():
        frame = frame.join(
            own.frame.select(*_KEYS, pl.col("answer").alias(field_column(metric))),
            on=_KEYS,
            how="left",
        )
    contexts = [
        rows_of(parents[parent].answers.frame, rows).select(*_KEYS, "context")
        for parent, share in route.shares.items()
        if (rows := share.get(FAITHFULNESS)) is not None
        and "context" in parents[parent].answers.frame.columns
    ]
    if contexts:
        frame = frame.join(pl.concat(contexts), on=_KEYS, how="left")
    repeats = max(parent.answers.repeats for parent in parents.values())
    return ScoredArm(name=name, answers=Answers(frame.sort(_KEYS), repeats), scores=scores)


def _if_known(column: str, value: pl.Expr) -> pl.Expr:
    return pl.when(~pl.col(column).has_nulls()).then(value).alias(column)

"""A router's answers and scores, put together from its parents' with no call."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from noworse.errors import InputError
from noworse.gate.picks import UNUSABLE
from noworse.records.answers import (
    ANSWER_COLUMNS,
    HIGHEST_CONFIDENCE,
    Answers,
    ScoredArm,
    Scores,
    field_column,
    rows_of,
)
from noworse.records.arms import Route
from noworse.records.cases import Mask
from noworse.records.metrics import FAITHFULNESS
from noworse.records.wording import quoted

_KEYS = ["case", "order", "repeat"]
_SUMMED = [*(name for name in ANSWER_COLUMNS if name.endswith("_tokens")), "cost", "discount"]


def routed(name: str, route: Route, parents: Mapping[str, ScoredArm]) -> ScoredArm:
    # An order that one parent was not asked in has no whole answer.
    orders = min(parent.answers.orders for parent in parents.values())
    parents = {own: _in_orders(parent, orders) for own, parent in parents.items()}
    first = _by_shares(name, route, parents)
    if route.below is None:
        return first
    threshold, second = route.below
    return _falling_back(first, threshold, parents[second])


def _combined(
    parts: Sequence[Scores], combine: Callable[[list[pl.DataFrame]], pl.DataFrame]
) -> Scores:
    """Under both readings of the gold, with the fingerprint of the first part."""
    scores = Scores(combine([part.frame for part in parts]), parts[0].fingerprint)
    if not any(part.other_reading for part in parts):
        return scores
    other = _combined([part.other_reading or part for part in parts], combine)
    return replace(scores, other_reading=other)


def _in_orders(arm: ScoredArm, orders: int) -> ScoredArm:
    kept = pl.col("order") < orders
    scores = {
        metric: _combined([own], lambda frames: frames[0].filter(kept))
        for metric, own in arm.scores.items()
    }
    return replace(
        arm, answers=Answers(arm.answers.frame.filter(kept), arm.answers.repeats), scores=scores
    )


def _falling_back(first: ScoredArm, threshold: float, second: ScoredArm) -> ScoredArm:
    """An unsure case pays for both arms, and waits for one after the other."""
    frame = first.answers.frame
    if (frame["confidence"] > HIGHEST_CONFIDENCE).any():
        raise InputError(
            f"Arm {quoted(first.name)} routes by a confidence that is over 1. Scale it from 0 to 1."
        )
    is_sure = (pl.col("confidence") >= threshold).fill_null(value=False)
    is_unsure = (pl.col("status") == "answered") & ~is_sure
    unusable = pl.concat(
        own.frame.filter(pl.col("kind").is_in(UNUSABLE)) for own in first.scores.values()
    )
    is_unsure |= pl.struct(_KEYS).is_in(unusable.select(_KEYS).to_struct().implode())
    unsure = frame.filter(is_unsure).select(*_KEYS, *_SUMMED, "latency_ms")
    theirs = _by_shares(first.name, _all_from(second), {second.name: second}).answers.frame
    asked = unsure.join(theirs, on=_KEYS, how="left", suffix=" too").with_columns(
        pl.col("status").fill_null("failed"),
        *(pl.col(column) + pl.col(f"{column} too") for column in (*_SUMMED, "latency_ms")),
    )

    def handed_over(frames: list[pl.DataFrame]) -> pl.DataFrame:
        kept = frames[0].join(unsure, on=_KEYS, how="anti")
        return pl.concat([kept, frames[1].join(unsure, on=_KEYS, how="semi")]).sort(_KEYS)

    scores = {
        metric: _combined([own, second.scores[metric]], handed_over)
        for metric, own in first.scores.items()
    }
    answers = pl.concat([frame.filter(~is_unsure), asked.drop("^.* too$")], how="diagonal")
    given = frame.filter(order=0, status="answered").height
    return ScoredArm(
        name=first.name,
        answers=Answers(answers.sort(_KEYS), first.answers.repeats),
        scores=scores,
        sent_on=unsure.filter(order=0).height / given if given else None,
    )


def _all_from(arm: ScoredArm) -> Route:
    rows = np.ones(int(arm.answers.frame["case"].to_numpy().max(initial=0)) + 1, dtype=np.bool_)
    return Route({arm.name: dict.fromkeys(arm.scores, rows)})


def _shared_out(shares: list[Mask], frames: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(map(rows_of, frames, shares)).sort(_KEYS)


def _by_shares(name: str, route: Route, parents: Mapping[str, ScoredArm]) -> ScoredArm:
    scores = {}
    for metric in next(iter(parents.values())).scores:
        sources = {p: share[metric] for p, share in route.shares.items() if metric in share}
        parts = [parents[parent].scores[metric] for parent in sources]
        scores[metric] = _combined(parts, partial(_shared_out, list(sources.values())))

    used = []
    for parent, share in route.shares.items():
        answers = parents[parent].answers
        columns = [
            answers.column(c)
            for c in (*_KEYS, "status", "error", "latency_ms", "confidence", *_SUMMED)
        ]
        frame = pl.DataFrame(columns).with_columns(pl.col("discount").fill_null(0))
        used.append(rows_of(frame, np.logical_or.reduce(list(share.values()))))
    # A case that draws on two arms pays for both, and waits for the slower.
    frame = (
        pl.concat(used)
        .group_by(_KEYS)
        .agg(
            pl.col("status").sort().last(),
            pl.col("error").min(),
            _if_known("latency_ms", pl.col("latency_ms").max()),
            _if_known("confidence", pl.col("confidence").min()),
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

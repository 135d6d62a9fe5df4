"""Scores from different times, brought onto the cases that they share."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from noworse.records.answers import Answers, ScoredArm, Scores
from noworse.records.cases import Rows
from noworse.records.settings import Gate

_TURNED_OFF: Mapping[str, Any] = {
    "confirm": 0,
    "minimums": {},
    "budget": None,
    "threshold": None,
    "required_accuracy": None,
}


def only_comparing(gate: Gate) -> Gate:
    """Without what an arm must meet on its own, and with no further answer to ask for."""
    return gate.model_copy(update=_TURNED_OFF)


def on_rows(arm: ScoredArm, rows: Rows) -> ScoredArm:
    """As if the set held only these cases, in this order."""
    places = pl.DataFrame({"case": rows, "place": np.arange(len(rows))}).cast(pl.UInt32)

    def moved(frame: pl.DataFrame) -> pl.DataFrame:
        kept = frame.join(places, on="case")
        return kept.with_columns(case="place").drop("place").sort("case", "order", "repeat")

    def moved_scores(own: Scores) -> Scores:
        other = own.other_reading and moved_scores(own.other_reading)
        return replace(own, frame=moved(own.frame), other_reading=other)

    return replace(
        arm,
        answers=Answers(moved(arm.answers.frame), arm.answers.repeats, arm.answers.gaps),
        scores={name: moved_scores(own) for name, own in arm.scores.items()},
    )

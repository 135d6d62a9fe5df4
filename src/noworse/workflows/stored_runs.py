"""The cases and answers that a run folder holds."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import polars as pl

from noworse.errors import InputError
from noworse.files.stored import decode_stored
from noworse.files.text import display
from noworse.records.answers import Answers
from noworse.records.runs import RUN_FORMAT


class _Described(msgspec.Struct):
    repeats: dict[str, int] = {}


@dataclass(frozen=True)
class StoredRun:
    ids: pl.Series
    cases: pl.DataFrame
    answers: dict[str, Answers]
    """The baseline's first."""
    wrong: pl.Series
    """The rows that any arm got wrong."""


def read_run(folder: Path) -> StoredRun:
    data = folder / "run-data"
    try:
        described = decode_stored(
            (data / "run.json").read_bytes(), _Described, newest=RUN_FORMAT, source=folder
        )
        cases, answers, scores = (
            pl.read_parquet((data / f"{name}.parquet").read_bytes())
            for name in ("cases", "answers", "scores")
        )
    except (OSError, msgspec.DecodeError, pl.exceptions.PolarsError):
        raise InputError(
            f"{display(folder)} is not the whole folder of a run. Name one under .noworse/runs/."
        ) from None
    by_arm = {}
    for arm, repeats in described.repeats.items():
        own = answers.filter(arm=arm).drop("arm")
        by_arm[arm] = Answers(
            own.select(column for column in own if column.null_count() < own.height), repeats
        )
    wrong = scores.filter(pl.col("value") < 1)["case"].unique().sort()
    return StoredRun(cases["id"], cases["columns"].struct.unnest(), by_arm, wrong)

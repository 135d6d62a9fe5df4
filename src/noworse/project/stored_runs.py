"""The cases, answers and scores that a run folder holds."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import polars as pl
from pydantic import ValidationError

from noworse.errors import InputError
from noworse.files.stored import DAMAGE, decode_stored
from noworse.files.text import display
from noworse.records.answers import Answers, ScoredArm, Scores
from noworse.records.attachments import Attachment
from noworse.records.cases import CaseSet
from noworse.records.metrics import Metric
from noworse.records.runs import RUN_DATA, RUN_FORMAT, RUN_TABLES
from noworse.records.settings import Gate
from noworse.records.tables import Table

_Part = TypeVar("_Part")


class _File(msgspec.Struct):
    name: str
    path: str
    media_type: str
    size: int
    digest: str

    def beside(self, folder: Path) -> Attachment:
        parts: dict[str, Any] = msgspec.structs.asdict(self) | {"path": folder / self.path}
        return Attachment(**parts)


class _Described(msgspec.Struct):
    id_column: str | None
    text_column: str | None
    metrics: Annotated[list[Metric], msgspec.Meta(min_length=1)]
    repeats: Annotated[dict[str, int], msgspec.Meta(min_length=1)]
    gate: dict[str, Any]
    lone_columns: frozenset[str] = frozenset()
    attached: dict[str, dict[str, list[_File]]] = {}


@dataclass(frozen=True)
class StoredRun:
    cases: CaseSet
    gate: Gate
    arms: list[ScoredArm]
    """The baseline first."""
    stopped_early: frozenset[str]
    """The arms that were not asked every case."""


def is_run_folder(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and (Path(source) / RUN_DATA).is_dir()


def read_described(folder: Path, part: type[_Part]) -> _Part:
    data = (folder / RUN_DATA / "run.json").read_bytes()
    return decode_stored(data, part, newest=RUN_FORMAT, source=folder)


def read_run(folder: Path) -> StoredRun:
    try:
        return _read_run(folder)
    except (OSError, *DAMAGE, ValidationError, pl.exceptions.PolarsError):
        raise InputError(
            f"{display(folder)} is not the whole folder of a run. Name one under .noworse/runs/."
        ) from None


def _read_run(folder: Path) -> StoredRun:
    described = read_described(folder, _Described)
    cases, answers, scores = (
        pl.read_parquet((folder / RUN_DATA / f"{name}.parquet").read_bytes()) for name in RUN_TABLES
    )
    gate, ids = Gate.model_validate(described.gate), cases["id"]
    case_set = CaseSet(
        table=Table(
            display(folder), cases["columns"].struct.unnest(), lambda row: f"case {ids[row]}"
        ),
        ids=ids,
        id_column=described.id_column,
        text_column=described.text_column,
        metrics=tuple(described.metrics),
        exact=gate.exact,
        may_lack_labels=gate.unlabelled,
        lone_columns=described.lone_columns,
        attached={
            column: {
                cell: tuple(f.beside(folder / RUN_DATA) for f in own)
                for cell, own in by_cell.items()
            }
            for column, by_cell in described.attached.items()
        },
    )
    arms = []
    for name, repeats in described.repeats.items():
        is_first = pl.col("repeat") < repeats  # further answers are no sample of the cases
        own = answers.filter(pl.col("status") != "skipped", is_first, arm=name).drop("arm")
        known = own.select(
            column for column in own if column.null_count() < own.height or not own.height
        )
        by_metric = {
            m.name: _scores(scores.filter(is_first, arm=name, metric=m.name))
            for m in described.metrics
        }
        arms.append(ScoredArm(name=name, answers=Answers(known, repeats), scores=by_metric))
    return StoredRun(case_set, gate, arms, frozenset(answers.filter(status="skipped")["arm"]))


def _scores(frame: pl.DataFrame) -> Scores:
    fingerprint = next(iter(frame["scorer"]), "")
    own = frame.drop("arm", "metric", "scorer", "other_value", strict=False)
    if "other_value" not in frame.columns or not frame["other_value"].count():
        return Scores(own, fingerprint)
    other = Scores(own.with_columns(value=frame["other_value"]), fingerprint)
    return Scores(own, fingerprint, other)

"""pydantic-evals' reports, as `EvaluationReportAdapter.dump_json` writes them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from noworse.files.text import display
from noworse.files.values import as_text
from noworse.importers.logs.parsing import (
    Amount,
    checked,
    columns_of,
    grading_settings,
    input_text,
    reading,
)
from noworse.importers.logs.shape import LoggedArm, LoggedMark, LoggedTrial, Spent

TOOL = "pydantic-evals"
_REPEAT = re.compile(r" \[(\d{1,9})/(\d{1,9})\]$")
_UNNAMED = re.compile(r"Case \d+")


class _Report(Struct):
    cases: list[Any]
    failures: list[Any]
    name: str = ""


class _Result(Struct):
    value: Any
    reason: str | None = None
    source: Any = None
    evaluator_version: str | None = None


class _EvaluatorFailure(Struct):
    name: str
    error_message: str
    source: Any = None


class _Metrics(Struct):
    input_tokens: Amount | None = None
    cache_read_tokens: Amount | None = None
    output_tokens: Amount | None = None
    cost: Amount | None = None


class _Asked(Struct, kw_only=True):
    name: str
    inputs: Any
    source_case_name: str | None = None
    expected_output: Any = None
    metadata: Any = None


class _Failure(_Asked):
    error_message: str


class _Case(_Asked):
    output: Any
    assertions: dict[str, _Result]
    scores: dict[str, _Result]
    labels: dict[str, _Result] = {}
    evaluator_failures: list[_EvaluatorFailure] = []
    metrics: _Metrics = field(default_factory=_Metrics)
    task_duration: Amount | None = None


def is_document(document: Mapping[str, Any]) -> bool:
    for key, telling in (("cases", "assertions"), ("failures", "error_stacktrace")):
        match document.get(key):
            case [{"inputs": _} as first, *_] if telling in first:
                return True
    return {"cases", "failures", "analyses"} <= document.keys()


def read_document(path: Path, document: Mapping[str, Any]) -> list[LoggedArm]:
    name = display(path)
    report = checked(document, _Report, name, TOOL)
    cases, failures = (
        {f"{key}[{index}]": raw for index, raw in enumerate(rows)}
        for key, rows in (("cases", report.cases), ("failures", report.failures))
    )
    records: dict[str, _Case | _Failure] = {
        **{at: checked(raw, _Case, f"{name}, {at}", TOOL) for at, raw in cases.items()},
        **{at: checked(raw, _Failure, f"{name}, {at}", TOOL) for at, raw in failures.items()},
    }
    scored = [record for record in records.values() if isinstance(record, _Case)]
    trials = []
    with reading(name):
        given_by = _scores_by_evaluator(scored)
    for place, record in records.items():
        with reading(f"{name}, {place}"):
            trials.append(_trial(record, place, given_by))
    repeats = [int(of[2]) for record in records.values() if (of := _repeat(record))]
    return [
        LoggedArm(
            tool=TOOL,
            file=name,
            name_parts=("" if report.name == "<lambda>" else report.name,),
            trials=trials,
            ids_are_positions=any(_UNNAMED.fullmatch(trial.id) for trial in trials),
            planned_repeats=max(repeats, default=1),
            labels=frozenset(label for case in scored for label in case.labels),
        )
    ]


def _repeat(record: _Asked) -> re.Match[str] | None:
    return _REPEAT.search(record.name)


def _scores_by_evaluator(cases: list[_Case]) -> dict[str, set[str]]:
    """A failure has its evaluator's name, which need not be that of the scores."""
    given_by: dict[str, set[str]] = {}
    for case in cases:
        for metric, result in (case.assertions | case.scores).items():
            given_by.setdefault(grading_settings(result.source), set()).add(metric)
    return given_by


def _trial(record: _Case | _Failure, place: str, given_by: Mapping[str, set[str]]) -> LoggedTrial:
    repeat = _repeat(record)
    trial = LoggedTrial(
        place=place,
        id=record.source_case_name or _REPEAT.sub("", record.name),
        repeat=int(repeat[1]) if repeat else 0,
        input=input_text(record.inputs),
        target=as_text(record.expected_output),
        metadata=columns_of(record.metadata),
    )
    if isinstance(record, _Failure):
        return replace(trial, error=record.error_message.strip() or "The task failed.")
    marks = {
        metric: LoggedMark(
            as_text(result.value) or None,
            result.reason,
            grading_settings([result.source, result.evaluator_version]),
        )
        for metric, result in (record.labels | record.assertions | record.scores).items()
    }
    for failure in record.evaluator_failures:
        for metric in sorted(given_by.get(grading_settings(failure.source), [failure.name])):
            marks[metric] = LoggedMark(None, failure.error_message)
    used, seconds = record.metrics, record.task_duration
    spent = Spent(
        cost=used.cost,
        latency_ms=None if seconds is None else 1000 * seconds,
        input_tokens=_whole(used.input_tokens),
        cache_read_tokens=_whole(used.cache_read_tokens),
        output_tokens=_whole(used.output_tokens),
    )
    return replace(trial, output=as_text(record.output), marks=marks, spent=spent)


def _whole(count: float | None) -> int | None:
    return None if count is None else round(count)

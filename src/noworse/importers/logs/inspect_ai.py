"""Inspect's logs: a header, and a record for each sample and epoch."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from noworse.errors import InputError
from noworse.files.text import display
from noworse.files.values import as_text
from noworse.importers.logs.inspect_usage import (
    LoggedCall,
    LoggedUsage,
    Output,
    spent,
    split_events,
)
from noworse.importers.logs.parsing import (
    Count,
    checked,
    columns_of,
    grading_settings,
    reading,
    refuse_newer,
)
from noworse.importers.logs.shape import LoggedArm, LoggedMark, LoggedTrial
from noworse.records.cases import content_hash

TOOL = "Inspect"
_KNOWN_VERSION = 2
_AFTER_THE_REQUEST = re.compile(r"\w+\(.\\nRequest:(?>.*?\\n\}\\n\\n)(.+).\)")
_LETTERS = {"C": "1", "I": "0", "P": "0.5", "N": "0"}


class _Dataset(Struct):
    samples: Count | None = None
    sample_ids: list[int | str] | None = None


class _Config(Struct):
    epochs: Count | None = None


class _Scorer(Struct):
    name: str
    options: Any = None


class _Eval(Struct):
    task: str
    model: str
    task_args: dict[str, Any] = {}
    dataset: _Dataset = field(default_factory=_Dataset)
    config: _Config = field(default_factory=_Config)
    scorers: list[_Scorer] | None = None
    model_roles: dict[str, Any] | None = None


class _Results(Struct):
    total_samples: Count = 0


class _Header(Struct):
    eval: _Eval
    version: int = 1
    status: str = "started"
    results: _Results | None = None


class _Message(Struct):
    role: str = "user"
    content: str | list[dict[str, Any]] = ""
    tool_calls: Any = None


class _Score(Struct):
    value: Any
    explanation: str | None = None
    reason: str | None = None


class _Error(Struct):
    message: str


class _Sample(Struct):
    id: int | str
    epoch: Count
    input: str | list[_Message]
    target: str | list[str]
    choices: list[str] | None = None
    output: Output = field(default_factory=Output)
    scores: dict[str, _Score] | None = None
    metadata: dict[str, Any] | None = None
    error: _Error | None = None
    invalidation: Any = None
    model_usage: dict[str, LoggedUsage] = {}
    events: list[dict[str, Any]] = []
    attachments: dict[str, str] = {}

    def resolved(self, text: str) -> str:
        if not text.startswith("attachment://"):
            return text
        return self.attachments.get(text.removeprefix("attachment://"), text)


def is_document(document: Mapping[str, Any]) -> bool:
    header = document.get("eval")
    has_task = isinstance(header, dict) and "task" in header and "model" in header
    return has_task or {"plan", "stats", "samples"} <= document.keys()


def read_document(path: Path, document: Mapping[str, Any]) -> list[LoggedArm]:
    name = display(path)
    samples = checked(document.get("samples") or [], list[Any], f"{name}, samples", TOOL)
    places = ((f"sample {number}", sample) for number, sample in enumerate(samples, 1))
    return [read_samples(name, document, places)]


def read_samples(name: str, raw_header: Any, samples: Iterable[tuple[str, Any]]) -> LoggedArm:
    header = checked(raw_header, _Header, f"The header of {name}", TOOL)
    refuse_newer(header.version, _KNOWN_VERSION, name, TOOL)
    run = header.eval
    trials, judges = [], set()
    scorer_of: dict[str, str] = {}
    ids: set[int | str] = set()
    for place, raw in samples:
        where = f"{name}, {place}"
        sample = checked(raw, _Sample, where, TOOL)
        own, judging = (
            checked(c, list[LoggedCall], where, TOOL) for c in split_events(sample.events)
        )
        judges |= {call.model for call in judging}
        ids.add(sample.id)
        with reading(where):
            marks = {}
            for scorer, metric, mark in _marks(sample):
                scorer_of[metric], marks[metric] = scorer, mark
            trial = _trial(sample, place, where, marks)
        trials.append(replace(trial, spent=spent(sample.model_usage, sample.output, own, judging)))

    epochs = run.config.epochs or 1
    planned = max(
        len(run.dataset.sample_ids or ()),
        header.results.total_samples // epochs if header.results else 0,
    )
    is_short = len(trials) < planned * epochs or any(trial.error for trial in trials)
    if header.status != "success" and not is_short:
        raise InputError(
            f'{name} has the status "{header.status}", and does not tell which samples it lacks. '
            "Finish it with `inspect eval-retry`."
        )
    size = run.dataset.samples or len(ids)
    with reading(f"The header of {name}"):
        arguments = [f"{key}={as_text(value)}" for key, value in sorted(run.task_args.items())]
        trials = _with_every_scorer(trials, scorer_of, run, judges)
    return LoggedArm(
        tool=TOOL,
        file=name,
        name_parts=(run.task, run.model, *arguments),
        trials=trials,
        ids_are_positions=all(isinstance(one, int) and 0 <= one <= size for one in ids),
        planned_cases=planned,
        planned_repeats=epochs,
    )


def _trial(sample: _Sample, place: str, where: str, marks: Mapping[str, LoggedMark]) -> LoggedTrial:
    if isinstance(sample.input, str):
        parts = [sample.resolved(sample.input)]
    else:
        # The system prompt belongs to the arm, and may be the very change.
        parts = [_content(sample, one) for one in sample.input if one.role != "system"]
    target = sample.target
    error = sample.error and (_cause(sample.error.message) or "The sample failed.")
    return LoggedTrial(
        place=place,
        id=str(sample.id),
        repeat=sample.epoch,
        input="\n".join([*parts, *(sample.choices or ())]),
        target=as_text(target[0] if isinstance(target, list) and len(target) == 1 else target),
        output=_completion(sample, where),
        error=error or ("The sample was invalidated." if sample.invalidation else None),
        marks=marks,
        metadata=columns_of(sample.metadata),
    )


def _cause(message: str) -> str:
    """Inspect puts the whole request before the provider's error."""
    found = _AFTER_THE_REQUEST.fullmatch(message)
    return (found[1].replace("\\'", "'") if found else message).strip()


def _content(sample: _Sample, message: _Message) -> str:
    if isinstance(message.content, str):
        return sample.resolved(message.content)
    parts = []
    for part in message.content:
        values = {key: sample.resolved(as_text(value)) for key, value in sorted(part.items())}
        if (kind := values.get("type")) != "reasoning":
            parts.append(values.get("text", f"[{kind} {content_hash(values)[:8]}]"))
    return "\n".join(parts)


def _completion(sample: _Sample, where: str) -> str:
    if sample.output.completion or not sample.output.choices:
        return sample.resolved(sample.output.completion or "")
    message = checked(sample.output.choices[0].get("message"), _Message, where, TOOL)
    return _content(sample, message) or as_text(message.tool_calls)


def _marks(sample: _Sample) -> Iterator[tuple[str, str, LoggedMark]]:
    """Each with its scorer and metric. A list or dictionary is a metric for each of its items."""
    for scorer, score in (sample.scores or {}).items():
        if isinstance(score.value, dict | list):
            items = score.value.items() if isinstance(score.value, dict) else enumerate(score.value)
            values = {f"{scorer}.{key}": value for key, value in items}
        else:
            values = {scorer: score.value}
        reason = sample.resolved(score.explanation or score.reason or "") or None
        for metric, value in values.items():
            text = as_text(value)
            yield scorer, metric, LoggedMark(_LETTERS.get(text, text) or None, reason)


def _with_every_scorer(
    trials: list[LoggedTrial], scorer_of: Mapping[str, str], run: _Eval, judges: set[str]
) -> list[LoggedTrial]:
    """Every scorer is due on every sample, so one that gave nothing there is missing."""
    options = {scorer.name.rpartition("/")[2]: scorer.options for scorer in run.scorers or ()}
    every = [scorer.options for scorer in run.scorers or ()]
    graders = sorted(judges) or (run.model_roles or {}).get("grader")
    parts: dict[str, list[str]] = {scorer: [] for scorer in [*options, *scorer_of.values()]}
    for metric, scorer in scorer_of.items():
        if metric != scorer:
            parts[scorer].append(metric)
    settings = {
        # A second scorer of one kind has a number after its name, and no entry under that name.
        scorer: grading_settings({"grader": graders, "options": options.get(scorer, every)})
        for scorer in parts
    }

    def completed(own: Mapping[str, LoggedMark]) -> Iterator[tuple[str, LoggedMark]]:
        for scorer, metrics in parts.items():
            if given := [metric for metric in metrics if metric in own]:
                marks = {metric: own[metric] for metric in given}
            elif scorer in own and own[scorer].value is not None:
                marks = {scorer: own[scorer]}
            else:
                marks = dict.fromkeys(metrics or [scorer], own.get(scorer, LoggedMark(None)))
            for metric, mark in marks.items():
                yield metric, replace(mark, settings=settings[scorer])

    return [replace(trial, marks=dict(completed(trial.marks))) for trial in trials]

"""lm-evaluation-harness's samples: a row for each document and filter."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os.path import commonprefix
from pathlib import Path
from typing import Any

from msgspec import Struct

from noworse.errors import InputError
from noworse.files.text import display
from noworse.files.values import as_text
from noworse.importers.logs.parsing import checked, columns_of, input_text, reading
from noworse.importers.logs.shape import LoggedArm, LoggedMark, LoggedTrial
from noworse.records.wording import quoted

TOOL = "lm-evaluation-harness"
_INPUT_KEYS = ("question", "text", "input", "query", "prompt", "problem")
_NO_FILTER = "none"


class _Row(Struct):
    doc_id: int
    doc: dict[str, Any]
    target: Any
    resps: list[Any]
    filtered_resps: list[Any]
    arguments: Any = None
    filter: str = _NO_FILTER
    metrics: list[str] | None = None
    doc_hash: str = ""
    target_hash: str = ""
    prompt_hash: str = ""
    """Never read, but a key that is not listed here would pass for a metric."""


def is_row(row: Mapping[str, Any]) -> bool:
    return "filtered_resps" in row or {"doc_id", "doc", "resps"} <= row.keys()


def read_rows(path: Path, rows: Iterable[tuple[str, Any]]) -> list[LoggedArm]:
    name = display(path)
    trials: dict[int, LoggedTrial] = {}
    seen: dict[tuple[int, str], str] = {}
    for place, raw in rows:
        row = checked(raw, _Row, f"{name}, {place}", TOOL)
        with reading(f"{name}, {place}"):
            trial = _trial(row, raw, place)
        first = trials.setdefault(row.doc_id, trial)
        earlier = seen.setdefault((row.doc_id, row.filter), place)
        if earlier != place or first.case_hash != trial.case_hash:
            raise InputError(
                f"{name}: {first.place if earlier == place else earlier} and {place} both have the "
                f"doc_id {row.doc_id}, and are not one document under two filters. Give one task's "
                "samples from one run, written by a version that names each row's filter."
            )
        trials[row.doc_id] = replace(first, marks={**first.marks, **trial.marks})
    # Every metric and filter is due on every document.
    unscored = {metric: LoggedMark(None) for trial in trials.values() for metric in trial.marks}
    # The model is named only by the folder.
    model = path.absolute().parent.name if path.name.startswith("samples_") else ""
    return [
        LoggedArm(
            tool=TOOL,
            file=name,
            name_parts=(model,),
            trials=[replace(one, marks={**unscored, **one.marks}) for one in trials.values()],
            ids_are_positions=True,
        )
    ]


def _trial(row: _Row, raw: Mapping[str, Any], place: str) -> LoggedTrial:
    metrics = row.metrics or [key for key in raw if key not in _Row.__struct_fields__]
    suffix, reason = "", None
    if row.filter != _NO_FILTER:
        suffix = f",{row.filter}"
        reason = f"The filter {row.filter} took {quoted(_unwrapped(row.filtered_resps), 200)}."
    asked = next((row.doc[key] for key in _INPUT_KEYS if key in row.doc), row.doc)
    choices = _choices(row)
    likeliest, _ = max(choices, key=lambda choice: choice[1], default=("", 0))
    return LoggedTrial(
        place=place,
        id=str(row.doc_id),
        input=input_text(asked),
        target=as_text(row.target),
        target_in_words=_right_choice(row.target, [text for text, _ in choices]),
        output=likeliest or _unwrapped(row.resps),
        marks={
            name + suffix: LoggedMark(as_text(raw.get(name)) or None, reason) for name in metrics
        },
        metadata=columns_of(row.doc),
        case_hash=row.doc_hash + row.target_hash or None,
    )


def _unwrapped(value: Any) -> str:
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return as_text(value)


def _choices(row: _Row) -> list[tuple[str, float]]:
    """In a multiple-choice task, each response is a choice's log-likelihood, as text."""
    try:
        likelihoods = [float(value) for value, _ in row.filtered_resps]
        requests = [row.arguments[f"gen_args_{n}"] for n in range(len(likelihoods))]
        contexts = [str(request.get("arg_0", "")) for request in requests]
        endings = [request["arg_1"].strip() for request in requests]
    except (TypeError, ValueError, KeyError, OverflowError, AttributeError):
        return []
    if len(likelihoods) < 2:
        return []
    if len(set(endings)) == 1:  # as in Winogrande, the choice ends the context
        start = commonprefix(contexts).rfind(" ") + 1  # noqa: RUF071
        return [(text[start:], odds) for text, odds in zip(contexts, likelihoods, strict=True)]
    # For mutual information, each choice is asked once more without the context.
    return list(zip(endings, likelihoods, strict=True))[: contexts.count(contexts[0])]


def _right_choice(target: Any, choices: list[str]) -> str | None:
    """A target is the choice's index, unless it is a text that equals a choice."""
    if isinstance(target, str) and target in choices:
        return target
    return {str(n): choice for n, choice in enumerate(choices)}.get(as_text(target))

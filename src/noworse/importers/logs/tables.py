"""Other tools' logs as tables of answers, made together so that their cases line up."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import fields, replace

import polars as pl

from noworse.errors import InputError
from noworse.files.json_records import table_from_records
from noworse.importers.logs.scores import Picked
from noworse.importers.logs.shape import LoggedArm, LoggedTrial, Spent
from noworse.records.answers import reason_column
from noworse.records.notices import Notice, warning
from noworse.records.settings import MOST_REPEATS
from noworse.records.tables import Table, column_key
from noworse.records.wording import counted, quoted

_SPENT = tuple(part.name for part in fields(Spent))
_READ_BY_NAME = (
    *("id", "input", "target", "output", "error", "repeat", *_SPENT),
    *("order", "confidence", "probabilities", "tool_calls"),
)
"""The columns that mean something in a table of answers, and that metadata must not pass for."""
_NOT_RUN = "The log has no result for it."
_MOST_UNRUN = 1_000_000


def can_match_by_id(logs: Sequence[LoggedArm], other_ids: Sequence[Collection[str]]) -> bool:
    """Positions serve as ids only where every log shows the same input at each."""
    everyones = [*(log.inputs.keys() for log in logs), *other_ids]
    if any(set(everyones[0]).isdisjoint(ids) for ids in everyones[1:]):
        return False
    if not any(log.ids_are_positions for log in logs):
        return True
    inputs: dict[str, str] = {}
    return not other_ids and all(
        inputs.setdefault(case, text) == text for log in logs for case, text in log.inputs.items()
    )


def refuse_changed_cases(logs: Sequence[LoggedArm], *, by_id: bool) -> None:
    if not by_id and len(logs) > 1:
        for log in logs[1:]:
            if set(logs[0].inputs.values()).isdisjoint(log.inputs.values()):
                raise InputError(
                    f"{logs[0].file} and {log.file} have no case in common: no input is in both, "
                    "and their ids differ or are only positions. If the ids do name the same "
                    "cases, say so with `--id id`."
                )
    seen: dict[str, tuple[LoggedArm, LoggedTrial]] = {}
    for log in logs:
        for trial in (trial for trial in log.trials if trial.case_hash):
            other, theirs = seen.setdefault(trial.id if by_id else trial.input, (log, trial))
            if other is not log and theirs.case_hash != trial.case_hash:
                raise InputError(
                    f"{log.file}, {trial.place} and {other.file}, {theirs.place} have different "
                    f"hashes for the document or target of case {quoted(trial.id)}. Run both arms "
                    "on one version of the task."
                )


def with_targets_in_words(logs: Sequence[LoggedArm], *, by_id: bool) -> list[LoggedArm]:
    """The indexes stay if the arms word a choice differently, since golds must agree."""
    seen: dict[str, str | None] = {}
    for trial in (trial for log in logs for trial in log.trials):
        words = trial.target_in_words
        if seen.setdefault(trial.id if by_id else trial.input, words) != words:
            return list(logs)
    if not any(seen.values()):
        return list(logs)
    return [
        replace(log, trials=[replace(t, target=t.target_in_words or t.target) for t in log.trials])
        for log in logs
    ]


def unfinished_warnings(logs: Sequence[LoggedArm]) -> Iterator[Notice]:
    for log in logs:
        due = max(log.planned_cases, len(log.inputs)) * log.planned_repeats
        if len(log.trials) < due:
            yield warning(
                "unfinished_log",
                f"{log.file} has {len(log.trials):,} of the {counted(due, 'result')} planned for "
                f"{log.name or 'it'}: {log.tool} stopped early, or ran only a part. The rest "
                "are missing.",
            )


def log_table(log: LoggedArm, scores: Picked, *, by_id: bool, known_cases: int | None) -> Table:
    """Rows stand in for results that never came, beyond the `known_cases` of all the logs."""
    trials = [*log.trials, *_never_run(log, known_cases)]
    has_target = any(trial.target for trial in trials)
    score_columns = {score_column_name(metric): own for metric, own in scores.items()}
    taken = {column_key(name) for name in (*_READ_BY_NAME, *score_columns)}
    renamed = {
        key: f"metadata.{key}" if column_key(key) in taken or _is_unusable(key) else key
        for key in {key for trial in trials for key in trial.metadata}
    }

    def record(trial: LoggedTrial) -> dict[str, object]:
        values: dict[str, object] = {
            "id": trial.id if by_id else None,
            "input": None if by_id and not trial.place else trial.input,
            "target": trial.target if has_target else None,
            "error": trial.error or "",
            "repeat": trial.repeat,
        }
        if trial.error is None:
            values |= {name: getattr(trial.spent, name) for name in _SPENT}
            values["output"] = trial.output
            for column, own in score_columns.items():
                if mark := trial.marks.get(own):
                    values |= {column: mark.value, reason_column(column): mark.reason}
        values |= {renamed[key]: value for key, value in trial.metadata.items()}
        return {name: value for name, value in values.items() if value is not None}

    def position(row: int) -> str:
        return trials[row].place or "a result that it lacks"

    table = table_from_records(log.file, map(record, trials), position)
    roles = {
        "id": ("id",) if by_id else (),
        "text": ("input",),
        "gold": ("target",) if has_target else (),
        "predicted": ("output",),
        "score": tuple(score_columns),
        "error": ("error",),
        "repeat": ("repeat",),
    }
    absent = [name for names in roles.values() for name in names if name not in table.columns]
    frame = table.frame.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
    return replace(table, frame=frame, roles=roles)


def score_column_name(metric: str) -> str:
    is_taken = column_key(metric) in _READ_BY_NAME or _is_unusable(metric)
    return f"score.{metric}" if is_taken else metric


def _is_unusable(name: str) -> bool:
    """Polars reads some names as patterns."""
    return not column_key(name) or name.startswith(("*", "^", reason_column("")))


def _never_run(log: LoggedArm, known_cases: int | None) -> Iterator[LoggedTrial]:
    unrun = 0 if known_cases is None else log.planned_cases - known_cases
    if log.planned_repeats > MOST_REPEATS:
        raise InputError(
            f"{log.file} is over the limit of {MOST_REPEATS:,} repeats of a case. Run fewer."
        )
    if unrun > _MOST_UNRUN:
        raise InputError(f"{log.file} lacks {counted(unrun, 'case')}. Run {log.tool} to the end.")
    for number in range(1, unrun + 1):
        name = f"unlogged case {number}"
        yield LoggedTrial(place="", id=name, input=name, error=_NOT_RUN)
    # One case with all its repeats shows how many each is due.
    first = log.trials[0]
    for extra in range(log.planned_repeats - sum(trial.id == first.id for trial in log.trials)):
        yield LoggedTrial(
            place="", id=first.id, input=first.input, repeat=-1 - extra, error=_NOT_RUN
        )

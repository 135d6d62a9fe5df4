"""Which of the logs' scores are the metrics, and whether all arms were scored alike."""

from collections.abc import Iterator, Mapping, Sequence
from os.path import commonprefix
from shlex import quote

from noworse.errors import InputError
from noworse.importers.answers.file import SCORE_WORDS
from noworse.importers.answers.misread_scores import is_better_lower, refuse_better_lower
from noworse.importers.logs.shape import LoggedArm
from noworse.records.notices import Notice, warning
from noworse.records.tables import column_key
from noworse.records.wording import counted, listed, quoted, suggestion

Picked = Mapping[str, str]
"""For one log: each metric, with the log's own name for it."""

_COMMON_NAME = "score"


def pick_scores(logs: Sequence[LoggedArm], asked: Sequence[str]) -> list[Picked]:
    """Those that were `asked` for, or else all. Two tools may name their only one apart."""
    known = {column_key(name): name for log in logs for name in log.score_names}
    for name in asked:
        if column_key(name) not in known:
            raise InputError(
                f"{logs[0].file} has no score {quoted(name)}.{suggestion(name, known.values())} "
                f"Its scores: {listed(map(quoted, logs[0].score_names), most=15) or 'none'}."
            )
    wanted = list(dict.fromkeys(known[column_key(name)] for name in asked)) or list(
        dict.fromkeys(name for log in logs for name in usual_scores(log))
    )
    # An arm whose every call failed may name no scorer. It is missing, whatever the metrics.
    telling = [log for log in logs if any(trial.error is None for trial in log.trials)]
    if not telling:
        return [{name: name for name in wanted or [_COMMON_NAME]} for _ in logs]
    for log in telling:
        if not wanted or not (log.score_names and _has_scores(log)):
            raise InputError(
                f"{log.file} has no scores. Give {log.tool} a scorer, or let noworse match the "
                "answers with the targets: `--predicted output`."
            )
    own = [[name for name in wanted if name in log.score_names] for log in telling]
    if all(names == wanted for names in own):
        picked: list[Picked] = [{name: name for name in wanted} for _ in logs]
    elif all(len(names) == 1 for names in own) and (asked or len({log.tool for log in logs}) > 1):
        picked = [
            {_COMMON_NAME: next((n for n in wanted if n in log.score_names), wanted[0])}
            for log in logs
        ]
    else:
        raise _unshared(telling, wanted)
    for log, scores in zip(logs, picked, strict=True):
        others = [name for name in usual_scores(log) if not is_better_lower(name)]
        leave_out = f" Or take only the others: {_flags(others)}." if others else ""
        for name in scores.values():
            refuse_better_lower(log.file, name, leave_out)
        _refuse_other_scales(log, scores)
    return picked


def usual_scores(log: LoggedArm) -> list[str]:
    return [name for name in log.score_names if name not in log.labels | log.echoes]


def _has_scores(log: LoggedArm) -> bool:
    answered = [trial for trial in log.trials if trial.error is None]
    return not answered or any(mark.value for trial in answered for mark in trial.marks.values())


def _unshared(logs: Sequence[LoggedArm], wanted: Sequence[str]) -> InputError:
    log, name = next((log, n) for log in logs for n in wanted if n not in log.score_names)
    owner = next((other.file for other in logs if name in other.score_names), "another arm")
    if shared := [n for n in wanted if all(n in other.score_names for other in logs)]:
        fix = f"Take only those that all have: {_flags(shared)}."
    else:
        fix = f"Name one of each to compare them: {_flags([o.score_names[0] for o in logs])}."
    return InputError(f"{log.file} lacks the score {quoted(name)}, which {owner} has. {fix}")


def _flags(names: Sequence[str]) -> str:
    return "`" + " ".join(f"--score {quote(name)}" for name in dict.fromkeys(names)) + "`"


def _is_score(value: str | None) -> bool:
    if value is None or value.strip().lower() in (*SCORE_WORDS, "partial"):
        return True
    try:
        return 0 <= float(value) <= 1
    except ValueError:
        return False


def _refuse_other_scales(log: LoggedArm, scores: Picked) -> None:
    odd = {
        name: (trial, mark.value)
        for trial in reversed(log.trials)
        for name, mark in trial.marks.items()
        if trial.error is None and not _is_score(mark.value)
    }
    for name in (name for name in scores.values() if name in odd):
        trial, value = odd[name]
        others = [other for other in usual_scores(log) if other not in odd]
        raise InputError(
            f"{log.file}, {trial.place}: {quoted(name)} is {quoted(value or '')}, which is no "
            "score from 0 to 1. Make its scorer give one"
            + (f", or take only the others: {_flags(others)}." if others else ".")
        )


def grading_warnings(
    logs: Sequence[LoggedArm], picked: Sequence[Picked], *, by_id: bool
) -> Iterator[Notice]:
    """Two scorers may have been chosen on purpose. One scorer with two settings is refused."""
    first, ours = logs[0], picked[0]
    for log, theirs in zip(logs[1:], picked[1:], strict=True):
        for metric in (metric for metric in ours if metric in theirs):
            if (first.tool, ours[metric]) != (log.tool, theirs[metric]):
                yield warning(
                    "other_scorer",
                    f"{first.file} was scored by {quoted(ours[metric])} in {first.tool}, and "
                    f"{log.file} by {quoted(theirs[metric])} in {log.tool}, so a difference may "
                    "be the scorer's. Score all arms with one.",
                )
                continue
            before, after = (_settings(one, ours[metric], by_id=by_id) for one in (first, log))
            if differing := [
                case for case in before if after.get(case, before[case]) != before[case]
            ]:
                old, new = _where_they_part(before[differing[0]], after[differing[0]])
                raise InputError(
                    f"{first.file} and {log.file} have another grader or other settings for "
                    f"{quoted(metric)} on {counted(len(differing), 'case')} ({old} against {new}), "
                    "so a difference may be the grader's. Score all arms alike, or let noworse "
                    "match the answers with the targets: `--predicted output`."
                )


def _settings(log: LoggedArm, score: str, *, by_id: bool) -> dict[str, str]:
    return {
        trial.id if by_id else trial.input: mark.settings
        for trial in log.trials
        if trial.error is None and (mark := trial.marks.get(score)) and mark.settings
    }


def _where_they_part(old: str, new: str) -> tuple[str, str]:
    start = max(len(commonprefix([old, new])) - 24, 0)  # noqa: RUF071
    return f"…{old[start : start + 56]}…", f"…{new[start : start + 56]}…"

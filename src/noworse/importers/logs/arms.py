"""Choosing among the arms of other tools' logs, and naming them."""

from collections.abc import Sequence
from shlex import quote

from noworse.errors import InputError
from noworse.importers.logs.shape import LoggedArm
from noworse.records.tables import Table
from noworse.records.wording import counted, listed, quoted, suggestion

Source = Table | list[LoggedArm]


def choose_arms(sources: Sequence[Source], asked: Sequence[str]) -> list[list[Table | LoggedArm]]:
    """Each source's arms. `asked` chooses and orders those of the files that hold several."""
    logs = [source for source in sources if not isinstance(source, Table)]
    if asked and not logs:
        raise InputError(
            "--arm chooses among the arms of another tool's log, and these files are tables. "
            "To name their arms, use --name."
        )
    for name in asked:
        if all(arm.name != name for arms in logs for arm in arms):
            raise _no_such_arm(max(logs, key=len), name)
    chosen: list[list[Table | LoggedArm]] = []
    for source in sources:
        if isinstance(source, Table):
            chosen.append([source])
        elif len(source) == 1 or (len(sources) == 1 and not asked):
            chosen.append([*source])
        elif own := [arm for name in dict.fromkeys(asked) for arm in source if arm.name == name]:
            chosen.append([*own])
        else:
            raise InputError(f"{_holds(source)} Choose with `--arm {quote(source[0].name)}`.")
    return chosen


def one_arm(arms: Sequence[LoggedArm], name: str | None, written_as: str) -> LoggedArm:
    """For a suite's `answers`."""
    if name is None and len(arms) > 1:
        raise InputError(
            f"{_holds(arms)} Choose with `answers: {{file: {written_as}, arm: {arms[0].name}}}`."
        )
    for arm in arms:
        if name in (None, arm.name):
            return arm
    raise _no_such_arm(arms, name or "")


def own_names(logs: Sequence[LoggedArm]) -> list[str] | None:
    """The tools' names for the arms, with only the parts that tell them apart."""
    shared = set.intersection(*(set(log.name_parts) for log in logs))
    choices = (
        [log.name for log in logs],
        [" ".join(part for part in log.name_parts if part not in shared) for log in logs],
    )
    return next((names for names in choices if all(names) and len({*names}) == len(logs)), None)


def _holds(arms: Sequence[LoggedArm]) -> str:
    names = listed((quoted(arm.name, 100) for arm in arms), most=15)
    return f"{arms[0].file} holds {counted(len(arms), 'arm')}: {names}."


def _no_such_arm(arms: Sequence[LoggedArm], name: str) -> InputError:
    hint = suggestion(name, [arm.name for arm in arms])
    return InputError(f"There is no arm {quoted(name)}.{hint} {_holds(arms)}")

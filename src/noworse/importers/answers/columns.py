"""Which columns of an answer file hold what."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from noworse.errors import InputError
from noworse.files.amounts import NO_VALUE
from noworse.records.metrics import Metric
from noworse.records.tables import Table, column_key
from noworse.records.trajectories import needs_trajectory
from noworse.records.wording import listed, quoted
from noworse.suite.columns import Role, choose, first_usual, only_one

Chooser = Callable[[Role], str]
"""How the user names the column for a role: a flag, or a key of the suite."""
NO_ERROR = (*NO_VALUE, "false", "no", "0", "[]")
_OTHER_ERROR_NAMES = ("error_message", "error_msg", "exception")
_OTHER_CALL_NAMES = ("tool_call", "function_call", "function_calls")


@dataclass(frozen=True, kw_only=True)
class AnswerColumns:
    reply: str | None = None
    """The whole answer."""
    fields: Mapping[str, str]
    """By metric: a column with the answer for that metric alone."""
    scores: Mapping[str, str]
    messages: str | None = None
    """What an agent said and did."""
    calls: str | None = None
    rival_score: str | None = None
    """A column with a score's usual name, passed over for the answers."""
    is_score_guessed: bool = False
    """Whether the score was taken for its usual name alone."""
    error: str | None
    repeat: str | None

    @property
    def taken(self) -> set[str | None]:
        own = {self.reply, self.messages, self.calls, self.rival_score, self.error, self.repeat}
        return own | {*self.fields.values(), *self.scores.values()}

    @property
    def guessed_scores(self) -> list[str]:
        return list(self.scores.values()) if self.is_score_guessed else []

    def summary(self) -> str:
        parts = {
            "answers": [*filter(None, [self.reply]), *self.fields.values()],
            "messages": [self.messages] if self.messages and self.messages != self.reply else [],
            "scores": list(self.scores.values()),
            "errors": list(filter(None, [self.error])),
        }
        return ", ".join(f"{what} from {listed(names)}" for what, names in parts.items() if names)


def find_answer_columns(
    table: Table,
    metrics: Sequence[Metric],
    *,
    predicted: str | None,
    scores: Mapping[str, str],
    by_name: bool,
    case_columns: Collection[str],
    chooser: Chooser,
) -> AnswerColumns:
    """`by_name` takes a metric's answers from the column that has the name of its gold."""
    given = {name: table.require(column, "to take scores from") for name, column in scores.items()}
    unscored = [metric for metric in metrics if metric.name not in given]
    reply = table.require(predicted, "to take answers from") if predicted else None
    calls = None
    if not reply and not by_name:
        reply = choose(table, "predicted", None, chooser("predicted"))
        has_labels = any(m.traits.gold == "label" and m.traits.picks != "tool" for m in metrics)
        if any(metric.traits.picks == "tool" for metric in unscored):
            calls = _calls_column(table, case_columns, chooser)
            reply = reply or (calls and (table.find("response") or calls))
        elif not reply and not has_labels:
            reply = table.find("answer") or table.find("response")
    if reply in [metric.column for metric in unscored] and not predicted:
        reply = None
    messages = agents_calls = None
    if any(map(needs_trajectory, unscored)):
        agents_calls = _calls_column(table, case_columns, chooser)
        messages = table.find("messages") or reply
        reply = reply or messages or agents_calls

    fields, rival_score = {}, None
    if (
        len(metrics) == 1
        and unscored
        and not predicted
        and not by_name
        and metrics[0].traits.graded_by != "judge"
        and metrics[0].traits.takes_gold
        and not metrics[0].options
    ):
        score = choose(table, "score", None, chooser("score"))
        if score and (not reply or metrics[0].traits.graded_by == "file"):
            given, unscored = {metrics[0].name: score}, []
        else:
            rival_score = score
    if not reply:
        fields = {metric.name: _own_column(table, metric, chooser) for metric in unscored}
    elif calls and calls != reply:
        fields = {metric.name: calls for metric in unscored if metric.traits.picks == "tool"}
    return AnswerColumns(
        reply=reply,
        fields=fields,
        scores=given,
        messages=messages,
        calls=agents_calls,
        rival_score=rival_score,
        is_score_guessed=bool(given) and not scores,
        error=first_usual(table, "error")
        or _other_error_column(table, [*case_columns, *given.values(), reply or ""]),
        repeat=first_usual(table, "repeat"),
    )


def _spare(table: Table, names: Sequence[str], taken: Collection[str]) -> list[str]:
    """A log's columns have their roles, so the names of its metadata mean nothing."""
    keys = set(map(column_key, taken))
    free = [name for name in names if name not in keys and table.roles is None]
    return list(filter(None, map(table.find, free)))


def _calls_column(table: Table, case_columns: Collection[str], chooser: Chooser) -> str | None:
    """A saved message has both `tool_calls` and `function_call`, and fills one."""
    usual = table.find("tool_calls")
    found = list(filter(None, [usual, *_spare(table, _OTHER_CALL_NAMES, case_columns)]))
    filled = [c for c in found if not _holds(table, c, (*NO_VALUE, "[]", "{}")).all()]
    return only_one(table, filled or found[:1], "predicted", chooser("predicted"))


def _other_error_column(table: Table, taken: Collection[str]) -> str | None:
    """One that every row fills is an input, as in a set of bug reports."""
    for column in _spare(table, _OTHER_ERROR_NAMES, taken):
        is_fine = _holds(table, column, NO_ERROR)
        if is_fine.any() and not is_fine.all():
            return column
    return None


def _holds(table: Table, column: str, words: Sequence[str]) -> pl.Series:
    return table[column].fill_null("").str.strip_chars().str.to_lowercase().is_in(words)


def _own_column(table: Table, metric: Metric, chooser: Chooser) -> str:
    if metric.column and (column := table.find(metric.column)):
        return column
    raise no_answers(table, chooser, f" for {quoted(metric.name)}")


def no_answers(table: Table, chooser: Chooser, what: str = "") -> InputError:
    return InputError(
        f"{table.name} has no column of answers or scores{what}. Name it with "
        f"`{chooser('predicted')} COLUMN` or `{chooser('score')} COLUMN`. {table.column_list()}"
    )

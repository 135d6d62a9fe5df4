"""The `tool` scorer: which tool was called, if any, and with what."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import polars as pl

from noworse.errors import InputError
from noworse.records.answers import Answers, Scores
from noworse.records.arms import Arm, Options
from noworse.records.cases import CaseSet
from noworse.records.labels import NONE, UNLABELLED, label_key
from noworse.records.tools import (
    ALL,
    ANY,
    ToolCall,
    gold_names,
    read_gold,
)
from noworse.records.wording import quoted, suggestion
from noworse.scoring.calls import decoded, mark_calls, plain_arguments, sound_gold
from noworse.scoring.comparing import ComparingScorer
from noworse.scoring.json_values import by_value
from noworse.scoring.marks import MARK_COLUMNS, Mark
from noworse.scoring.written_calls import calls_made

_A_CALL = '{"name": ..., "arguments": {...}}'


class ToolScorer(ComparingScorer):
    def _score(self, answers: Answers, text: pl.Series, offered: Sequence[Options]) -> Scores:
        scores = self._called(answers, text, ANY)
        if self.cases.table[self.metric.name].str.contains(r"\[").any():
            as_all = self._called(answers, text, ALL)
            if not as_all.frame["value"].equals(scores.frame["value"]):
                return Scores(scores.frame, scores.fingerprint, as_all)
        return scores

    def _called(self, answers: Answers, text: pl.Series, plain_list: str) -> Scores:
        name = self.metric.name

        @cache
        def row(gold: str, calls: str | None, said: str | None, reply: str | None) -> Any:
            if said is None:
                return (*Mark(None, "missing"), None)
            made = _made(calls, said, reply, name)
            mark, answer = mark_calls(gold, made, exact=self.cases.exact, plain_list=plain_list)
            return (*mark, answer or said)

        golds = self.cases.table[name].gather(answers.frame["case"])
        rows = list(map(row, golds, answers.column("tool_calls"), text, answers.column("text")))
        frame = pl.DataFrame(rows, schema=MARK_COLUMNS | {"answer": pl.String()}, orient="row")
        return self._finished(frame, answers)

    def _plain_answers(
        self, answers: Answers, text: pl.Series, offered: Sequence[Options]
    ) -> pl.Series:
        @cache
        def plain(calls: str | None, said: str | None, reply: str | None) -> str | None:
            made = None if said is None else _made(calls, said, reply, self.metric.name)
            return None if made is None else _as_gold(made)

        rows = map(plain, answers.column("tool_calls"), text, answers.column("text"))
        return pl.Series(rows, dtype=pl.String)

    def meets(self, answer: str, gold: str) -> bool:
        made = read_gold(answer)
        return mark_calls(gold, made and made.calls, exact=self.cases.exact)[0].value == 1

    def key(self, answer: str) -> str:
        exact = self.cases.exact
        calls, _ = read_gold(answer) or ([], None)
        return by_value(
            [
                [label_key(c.name, exact=exact), plain_arguments(c.arguments or {}, exact=exact)]
                for c in calls
            ]
        )

    def label_of(self, answer: str) -> str:
        return gold_names(answer)


def _made(calls: str | None, said: str, reply: str | None, field: str) -> list[ToolCall] | None:
    made = calls_made(calls, said, field)
    if reply and reply != said and made == [ToolCall(NONE)]:
        return calls_made("[]", reply, field)  # the call may have stayed in the text
    return made


def _as_gold(made: Sequence[ToolCall]) -> str:
    """In their own order, since a gold may ask for a sequence."""
    calls = [{"name": call.name, "arguments": decoded(call.arguments) or {}} for call in made]
    if len(calls) > 1:
        return by_value({ALL: calls})
    return by_value(calls[0]) if calls[0]["arguments"] else made[0].name


def refuse_bad_gold(cases: CaseSet, arms: Iterable[Arm]) -> None:
    """A tool that no arm offers is more likely misspelt than unreachable."""
    if (column := cases.tool_field) is None:
        return
    arms = list(arms)
    offered = {
        label_key(tool.name, exact=cases.exact): tool.name for arm in arms for tool in arm.tools
    }
    is_whole = all(arm.tools or arm.route for arm in arms)
    golds = cases.table[column]
    for gold in golds.drop_nulls().unique(maintain_order=True):
        if gold == UNLABELLED and cases.may_lack_labels:
            continue
        if (sound := sound_gold(gold)) is None:
            problem = (
                f"is not a tool. Write its name, or {_A_CALL}. For several, put a list of those "
                'under "any", "all" or "sequence", as in {"all": ["search", "fetch"]}.'
            )
        elif is_whole and not _are_among(sound.calls, offered, exact=cases.exact):
            fix = (
                suggestion(gold, offered.values())
                or " Correct it, or leave it empty if no tool should be called."
            )
            problem = f"names a tool that no arm offers.{fix}"
        else:
            continue
        where = cases.table.at((golds == gold).arg_true()[0])
        raise InputError(f"{where}: the {column} {quoted(gold)} {problem}")


def _are_among(calls: Iterable[ToolCall], keys: Iterable[str], *, exact: bool) -> bool:
    return {label_key(call.name, exact=exact) for call in calls} <= {NONE, *keys}

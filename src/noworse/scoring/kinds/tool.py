"""The `tool` scorer: which tool was called, if any, and with what."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from math import inf
from typing import Any

import msgspec
import polars as pl

from noworse.errors import InputError
from noworse.files.values import as_text, is_storable
from noworse.records.answers import Answers, Scores
from noworse.records.arms import Arm, Options
from noworse.records.cases import CaseSet
from noworse.records.labels import NONE, UNLABELLED, fold_typography, label_key
from noworse.records.tools import (
    ALL,
    ANY,
    ARGUMENT_KEYS,
    BOTH,
    SEQUENCE,
    ToolCall,
    gold_names,
    read_gold,
    split_rule,
)
from noworse.records.wording import listed, quoted, shortened, suggestion
from noworse.scoring.comparing import ComparingScorer, by_value
from noworse.scoring.marks import MARK_COLUMNS, RIGHT, Mark, wrong
from noworse.scoring.written_calls import calls_made

_A_CALL = '{"name": ..., "arguments": {...}}'
_GOLD_KEYS = {"name", "tool", "type", "id", "function", "tool_calls", *ARGUMENT_KEYS}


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
                [label_key(c.name, exact=exact), _spelled(c.arguments or {}, exact=exact)]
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
        calls, _ = read_gold(gold) or (None, None)
        problem = None
        if (
            calls is None
            or has_unknown_key(gold)
            or any(not isinstance(decoded(c.arguments), dict | None) for c in calls)
        ):
            problem = (
                f"is not a tool. Write its name, or {_A_CALL}. For several, put a list of those "
                'under "any", "all" or "sequence", as in {"all": ["search", "fetch"]}.'
            )
        elif is_whole and not {label_key(c.name, exact=cases.exact) for c in calls} <= {
            NONE,
            *offered,
        }:
            fix = (
                suggestion(gold, offered.values())
                or " Correct it, or leave it empty if no tool should be called."
            )
            problem = f"names a tool that no arm offers.{fix}"
        if problem:
            raise InputError(
                f"{cases.table.at((golds == gold).arg_true()[0])}: the {column} {quoted(gold)} "
                f"{problem}"
            )


def has_unknown_key(gold: str) -> bool:
    """Arguments under a misspelt key would go unchecked."""
    value = decoded(split_rule(gold)[1])
    return any(
        isinstance(one, dict) and one.keys() - _GOLD_KEYS
        for one in (value if isinstance(value, list) else [value])
    )


def mark_calls(
    gold: str, made: list[ToolCall] | None, *, exact: bool, plain_list: str = ANY
) -> tuple[Mark, str | None]:
    """With the answer as a label. `plain_list` is the rule for a list that states none."""
    if made is None:
        return wrong("It is neither a tool's name nor a call", "unparsable"), None
    wanted, rule = read_gold(gold) or ([], ANY)
    if rule is None:
        rule = plain_list if len(wanted) > 1 and all(c.name != NONE for c in wanted) else ANY
    names = [call.name for call in made]
    wanted, made = (
        [call._replace(name=label_key(call.name, exact=exact)) for call in calls]
        for calls in (wanted, made)
    )
    if rule == ANY:
        return _mark_any(wanted, made, exact=exact), BOTH.join(dict.fromkeys(names))
    mark = _mark_all(wanted, made, in_order=rule == SEQUENCE, exact=exact)
    return mark, BOTH.join(sorted(names) if rule == ALL else names)


def _mark_any(acceptable: list[ToolCall], made: list[ToolCall], *, exact: bool) -> Mark:
    """Every call must be an acceptable one: a right call must not hide a wrong one beside it."""
    allowed, called = ({call.name for call in calls} for calls in (acceptable, made))
    if not called <= allowed:
        if called == {NONE}:
            return Mark(0.0, "missed_call")
        return Mark(0.0, "needless_call" if allowed == {NONE} else "wrong_tool")
    faults = (
        min(
            (
                _argument_faults(one.arguments, call.arguments, exact=exact)
                for one in acceptable
                if one.name == call.name
            ),
            key=len,
        )
        for call in made
    )
    return _mark_arguments(max(faults, key=len))


def _mark_all(wanted: list[ToolCall], made: list[ToolCall], *, in_order: bool, exact: bool) -> Mark:
    """Each wanted call needs a call of its own, and none may be left over."""
    due, called = (Counter(c.name for c in calls if c.name != NONE) for calls in (wanted, made))
    lacking, extra = (listed(left.elements()) for left in (due - called, called - due))
    if lacking and extra:
        return wrong(f"It calls {extra} in place of {lacking}", "wrong_tool")
    if lacking:
        return wrong(f"It lacks a call to {lacking}", "missed_call")
    if extra:
        return wrong(f"It has an extra call to {extra}", "needless_call")
    if not in_order:
        made = _paired(wanted, made, exact=exact)
    pairs = list(zip(wanted, made, strict=False))
    if any(one.name != call.name for one, call in pairs):
        return wrong("It makes the calls in another order", "wrong_tool")
    faults = (_argument_faults(one.arguments, call.arguments, exact=exact) for one, call in pairs)
    return _mark_arguments(max(faults, key=len))


def _paired(wanted: list[ToolCall], made: list[ToolCall], *, exact: bool) -> list[ToolCall]:
    """`made`, in the order that fits best. A first fit could take the call that another needs."""
    from scipy.optimize import linear_sum_assignment

    faults = [
        [
            len(_argument_faults(one.arguments, call.arguments, exact=exact))
            if one.name == call.name
            else inf
            for call in made
        ]
        for one in wanted
    ]
    return [made[index] for index in linear_sum_assignment(faults)[1]]


def _mark_arguments(faults: list[str]) -> Mark:
    return wrong(f"It gives {listed(faults, 3)}", "wrong_arguments") if faults else RIGHT


def _argument_faults(wanted: Any, given: Any, *, exact: bool) -> list[str]:
    """Arguments that the gold does not name may be anything."""
    wanted, given = decoded(wanted) or {}, decoded(given) or {}
    if wanted and not isinstance(given, dict):
        return ["arguments that are not a JSON object"]
    return [
        f"{name} as {shortened(as_text(given[name]), 40)} for {shortened(as_text(value), 40)}"
        if name in given
        else f"no {name}"
        for name, value in wanted.items()
        if _spelled(value, exact=exact) != _spelled(given.get(name), exact=exact)
    ]


def decoded(arguments: Any) -> Any:
    if isinstance(arguments, str):
        with suppress(msgspec.DecodeError, RecursionError):
            arguments = msgspec.json.decode(arguments or "{}")
    return arguments if is_storable(arguments) else "unreadable"


def _spelled(value: Any, *, exact: bool) -> Any:
    if isinstance(value, Mapping):
        return {
            key: _spelled(inner, exact=exact) for key, inner in value.items() if inner is not None
        }
    if isinstance(value, list | tuple):
        return [_spelled(inner, exact=exact) for inner in value]
    return as_text(value) if exact else fold_typography(as_text(value))

"""The `actions` scorer: what an agent did, whatever it said and looked up on the way."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from itertools import groupby
from typing import Any

import polars as pl

from noworse.errors import InputError
from noworse.records.answers import Answers, Scores
from noworse.records.arms import Options
from noworse.records.cases import CaseSet
from noworse.records.labels import NONE
from noworse.records.metrics import Metric
from noworse.records.scorer_options import ActionsOptions
from noworse.records.tools import ANY, BOTH, SEQUENCE, ToolCall, ToolGold, read_gold
from noworse.records.trajectories import Move, moves_of
from noworse.records.wording import listed, quoted, shortened
from noworse.scoring.by_answer import bad_gold
from noworse.scoring.calls import decoded, other_tools, sound_gold
from noworse.scoring.json_values import by_value, composed
from noworse.scoring.marks import MARK_COLUMNS, RIGHT, Mark, wrong
from noworse.scoring.scorer import Scorer, Setup

_NO_ACTION = "(no action)"
_A_SLIP_APART = 0.82
_UNSEEN = Mark(
    None,
    "missing",
    "It gives no `tool_calls`, and no `messages` of its own in OpenAI's or Anthropic's shape",
)


class ActionsScorer(Scorer):
    def __init__(self, metric: Metric, cases: CaseSet, setup: Setup) -> None:
        super().__init__(metric, cases)
        self._options = options = metric.settings(ActionsOptions)
        self._golds = [self._gold(row) for row in range(len(cases))] if metric.column else None
        if options.only and self._golds and not any(gold.calls for gold in self._golds):
            raise InputError(
                f"{setup.at(metric)}: no gold has a call that matches `only` "
                f"({listed(map(quoted, options.only))}). Correct it. To forbid a tool, use `never`."
            )
        if options.only and metric.column:
            self._refuse_misspelt(cases.table[metric.column], setup.at(metric))

    def _refuse_misspelt(self, golds: pl.Series, where: str) -> None:
        """The calls of the tool that was meant would not count, in the gold or in any answer."""
        names = {call.name for gold in filter(None, map(read_gold, golds)) for call in gold.calls}
        uncounted = sorted(name for name in names if not self._is_wanted(name))
        for pattern in self._options.only:
            if any(_matches(name, [pattern]) for name in names):
                continue
            stem = pattern.casefold().removesuffix("*")
            end = len(stem) if pattern.endswith("*") else None
            by_stem = {name.casefold()[:end]: name for name in uncounted}
            if near := get_close_matches(stem, by_stem, n=1, cutoff=_A_SLIP_APART):
                raise InputError(
                    f"{where}: {quoted(pattern)} in `only` matches no call of any gold, and "
                    f"{quoted(by_stem[near[0]])} is left out. Correct it. To forbid a tool, use "
                    "`never`."
                )

    def _gold(self, row: int) -> ToolGold:
        text = self.cases.table[self.metric.column or ""][row] or ""
        gold = sound_gold(text)
        if not text.strip():
            problem = "is empty. Write [] if the agent should do nothing"
        elif gold is None or (gold.rule == ANY and len(gold.calls) > 1):
            problem = 'is not a list of calls. Write [{"name": ..., "arguments": {...}}], or []'
        else:
            counted = (c for c in gold.calls if c.name != NONE and self._is_wanted(c.name))
            return ToolGold([_plain(call.name, call.arguments) for call in counted], gold.rule)
        raise bad_gold(self.metric, self.cases, row, ValueError(problem))

    def _is_wanted(self, name: str) -> bool:
        return not self._options.only or _matches(name, self._options.only)

    def _score(self, answers: Answers, text: pl.Series, offered: Sequence[Options]) -> Scores:
        rows = list(map(self._row, answers.frame["case"], answers.column("trajectory")))
        frame = pl.DataFrame(rows, schema=MARK_COLUMNS | {"answer": pl.String()}, orient="row")
        return self._finished(frame, answers)

    def _row(self, row: int, trajectory: str | None) -> tuple[Any, ...]:
        if trajectory is None:
            return (*_UNSEEN, None)
        options = self._options
        calls = [move for move in moves_of(trajectory) if move.kind == "call"]
        if banned := [
            _plain(c.text, c.arguments) for c in calls if _matches(c.text, options.never)
        ]:
            reason = f"It calls {listed(dict.fromkeys(c.name for c in banned))}, which it never may"
            return (*wrong(reason, "needless_call"), _spelled(banned))
        if self._golds is None:
            return (*RIGHT, _NO_ACTION)
        made = [_plain(call.text, call.arguments) for call in calls if self._counts(call)]
        wanted, rule = self._golds[row]
        return (*_mark(wanted, made, in_order=options.order or rule == SEQUENCE), _spelled(made))

    def _counts(self, call: Move) -> bool:
        return self._is_wanted(call.text) and not self._options.has_failed(
            call.result, is_error=call.is_error
        )


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name.casefold(), pattern.casefold()) for pattern in patterns)


def _plain(name: str, arguments: Any) -> ToolCall:
    return ToolCall(name, composed(_without_nulls(decoded(arguments))))


def _without_nulls(value: Any) -> Any:
    """Strict schemas, and Parquet, write null for a key that was left out."""
    if isinstance(value, dict):
        return {key: _without_nulls(own) for key, own in value.items() if own is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def _fits(wanted: ToolCall, made: ToolCall) -> bool:
    if wanted.name != made.name:
        return False
    return wanted.arguments is None or by_value(wanted.arguments) == by_value(made.arguments)


def _mark(wanted: list[ToolCall], made: list[ToolCall], *, in_order: bool) -> Mark:
    lacking, extra = [], list(made)
    # A bare name fits any arguments, so it chooses last.
    for one in sorted(wanted, key=lambda call: call.arguments is None):
        if (place := next((i for i, call in enumerate(extra) if _fits(one, call)), None)) is None:
            lacking.append(one)
        else:
            del extra[place]
    for one in lacking:
        if near := next((call for call in extra if call.name == one.name), None):
            return wrong(f"It calls {one.name} with {_difference(one, near)}", "wrong_arguments")
    if extra and not lacking and (times := sum(_fits(extra[0], call) for call in made)) > 1:
        return wrong(f"It makes the same call to {extra[0].name} {times} times", "needless_call")
    if lacking or extra:
        return other_tools((call.name for call in lacking), (call.name for call in extra))
    if in_order and not all(map(_fits, wanted, made)):
        return wrong("It makes the calls in another order", "wrong_tool")
    return RIGHT


def _difference(wanted: ToolCall, made: ToolCall) -> str:
    if not isinstance(made.arguments, dict):
        return "arguments that are not a JSON object"
    faults = []
    for key in wanted.arguments | made.arguments:
        due, given = (by_value(call.arguments.get(key)) for call in (wanted, made))
        if key not in made.arguments:
            faults.append(f"no {key}")
        elif key not in wanted.arguments:
            faults.append(f"a needless {key}")
        elif due != given:
            faults.append(f"{key} as {shortened(given, 40)} for {shortened(due, 40)}")
    return listed(faults, 3)


def _spelled(calls: Sequence[ToolCall]) -> str:
    runs = groupby(f"{call.name} {by_value(call.arguments)}" for call in calls)
    counted = ((len(list(run)), words) for words, run in runs)
    return (
        BOTH.join(words if n == 1 else f"{n} times {words}" for n, words in counted) or _NO_ACTION
    )

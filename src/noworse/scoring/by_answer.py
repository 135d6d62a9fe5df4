"""Scorers that mark one answer at a time, reading each distinct answer only once."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from hashlib import sha256

import msgspec
import polars as pl

from noworse.errors import InputError
from noworse.records.answers import Answers, Scores
from noworse.records.arms import Options
from noworse.records.cases import CaseSet, content_hash
from noworse.records.labels import NONE, map_distinct
from noworse.records.metrics import Metric
from noworse.records.secrets import HIDDEN
from noworse.records.tables import column_key, rows_at_a_time
from noworse.records.wording import quoted
from noworse.scoring.marks import MARK_COLUMNS, RIGHT, UNSEEN, Mark, Said, wrong
from noworse.scoring.replies import answer_in, json_fields, without_fence
from noworse.scoring.scorer import Scorer, parts

Test = Callable[[str], Mark]
_MarkEach = Callable[[Sequence[Said]], Iterable[Mark]]


class AnswerScorer(Scorer):
    other_reading: "AnswerScorer | None" = None
    """For golds that may mean something stricter."""
    reads_returned = False
    marks_in_turns = True
    """Marking copies the texts, so long ones are taken a few at a time."""

    @abstractmethod
    def marks(self, answers: Iterable[Said]) -> Mapping[Said, Mark]: ...

    def _score(self, answers: Answers, text: pl.Series, offered: Sequence[Options]) -> Scores:
        size = rows_at_a_time(text) if self.marks_in_turns else len(text) + 1
        marked = (
            self._marked(replace(answers, frame=answers.frame[turn]), text[turn])
            for turn in (slice(start, start + size) for start in range(0, len(text) or 1, size))
        )
        scores = self._finished(pl.concat(marked, rechunk=True), answers)
        other = self.other_reading and self.other_reading._score(answers, text, offered)
        if other and not other.frame["value"].equals(scores.frame["value"]):
            return Scores(scores.frame, scores.fingerprint, other)
        return scores

    def _marked(self, answers: Answers, text: pl.Series) -> pl.DataFrame:
        bare = map_distinct(text, lambda reply: answer_in(reply).text or NONE)
        said = said_in(self.cases, self.metric, answers, with_returned=self.reads_returned)
        marks = self.marks(filter(None, said))

        def unmarked(row: int) -> Mark:
            if applies[row] and (reply := text[row]) and not answer_in(reply).is_finished:
                return wrong("It stops within its reasoning", "unparsable")
            return Mark(None, "missing")

        applies = self.cases.applies(self.metric)[answers.frame["case"].to_numpy()]
        marked = [marks[one] if one else unmarked(row) for row, one in enumerate(said)]
        return pl.DataFrame(marked, schema=MARK_COLUMNS, orient="row").with_columns(answer=bare)


class RuleScorer(AnswerScorer):
    """It marks each distinct answer to a case once, whichever arms give it."""

    def __init__(self, metric: Metric, cases: CaseSet, mark: _MarkEach, fingerprint: str) -> None:
        super().__init__(metric, cases)
        self.fingerprint, self._mark, self._marks = fingerprint, mark, dict[bytes, Mark]()

    def marks(self, answers: Iterable[Said]) -> Mapping[Said, Mark]:
        # By digest, so that no long answer stays in memory.
        keys = {said: sha256(msgspec.msgpack.encode(said)).digest() for said in answers}
        new = [said for said, key in keys.items() if key not in self._marks]
        # The test may be for the very secret that was hidden.
        self._marks |= {keys[said]: UNSEEN for said in new if HIDDEN in said.text}
        new = [said for said in new if HIDDEN not in said.text]
        self._marks.update(zip(map(keys.__getitem__, new), self._mark(new), strict=True))
        return {said: self._marks[key] for said, key in keys.items()}


def plain_scorer(
    metric: Metric, cases: CaseSet, mark: Callable[[Said], Mark], setting: str = ""
) -> RuleScorer:
    """`setting` is all that `mark` depends on, beyond the options, the answer and the gold."""
    fingerprint = content_hash([metric.scorer, setting, cases.exact])
    return RuleScorer(metric, cases, partial(map, mark), fingerprint)


def against_gold(
    metric: Metric, cases: CaseSet, make_test: Callable[[str], Test], *, whole: bool = False
) -> RuleScorer:
    """`make_test` raises a ValueError for a bad gold.

    Of a JSON answer, the test gets the field with the column's name, unless it takes the `whole`.
    """
    golds, tests = cases.gold(metric).to_list(), dict[str, Test]()
    for row in cases.applies(metric).nonzero()[0].tolist():
        try:
            if golds[row] not in tests:
                tests[golds[row]] = make_test(golds[row])
        except ValueError as error:
            raise bad_gold(metric, cases, row, error) from None
    negate = metric.options.get("negate")
    field = None if whole or negate or metric.path else metric.column and column_key(metric.column)

    def mark(said: Said) -> Mark:
        if metric.traits.is_a_cap and not said.text and said.tool_calls in (None, "[]"):
            return wrong("It is empty", "unparsable")
        found = tests[golds[said.row]](_part(said.text, field))
        if not negate:
            return found
        held = f"`{metric.scorer}` holds for {quoted(golds[said.row])}, and must not"
        return wrong(held) if found.value else RIGHT

    return plain_scorer(metric, cases, mark, metric.argument)


def bad_gold(metric: Metric, cases: CaseSet, row: int, error: ValueError) -> InputError:
    what = f"{cases.table.at(row)}: the {metric.column}"
    if not metric.column:
        what = f"The `value` of {metric.name}:"
    return InputError(f"{what} {quoted(cases.gold(metric)[row])} {error}.")


def _part(text: str, field: str | None) -> str:
    fields = json_fields(text) if field and without_fence(text).startswith("{") else None
    return (fields or {}).get(field or "", text)


def said_in(
    cases: CaseSet, metric: Metric, answers: Answers, *, with_returned: bool = False
) -> list[Said | None]:
    """For each row; None where there is nothing to mark, or nothing worth paying to mark."""
    applies = cases.applies(metric)
    columns = [
        answers.column(name) for name in ("case", "context", "tool_calls", "status", "ending")
    ]

    @cache
    def said(row: int, reply: str, context: str | None, calls: str | None) -> Said | None:
        answer = answer_in(reply, keeps_data=metric.traits.parses_json)
        if not answer.is_finished:
            return None
        text = answer.conclusion if metric.traits.reads_one_value else answer.text
        return Said(row, text, context, answer.tool_calls if calls is None else calls)

    rows = zip(parts(metric, answers), *columns, strict=True)
    found = [
        said(row, reply, context, calls)
        if reply is not None
        and applies[row]
        and status == "answered"
        and ending in (None, "complete")
        else None
        for reply, row, context, calls, status, ending in rows
    ]
    if not with_returned:
        return found
    whole = zip(found, answers.column("raw"), strict=True)
    return [one and one._replace(returned=raw) for one, raw in whole]

"""Scorers that read an answer as one value, which a gold then meets in whole or in part."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

import polars as pl

from noworse.errors import InputError
from noworse.records.answers import Answers
from noworse.records.arms import Options
from noworse.records.cases import CaseSet
from noworse.records.metrics import Metric
from noworse.records.secrets import HIDDEN
from noworse.scoring.by_answer import AnswerScorer, bad_gold, said_in
from noworse.scoring.comparing import ComparingScorer
from noworse.scoring.marks import UNSEEN, Mark, Said, wrong
from noworse.scoring.scorer import Setup


class ValueScorer(AnswerScorer, ComparingScorer):
    unreadable: str
    """The reason for an answer that holds no such value."""

    def __init__(self, metric: Metric, cases: CaseSet, setup: Setup) -> None:
        super().__init__(metric, cases)
        blank = cases.unlabelled.get(metric.name)
        if blank is not None and metric.options.get("credit"):
            raise InputError(
                f"{setup.at(metric)}: a label says only which answer is right, so unlabelled "
                "cases get no part marks. Take out `credit`."
            )
        if blank is not None and metric.column != metric.name:
            raise InputError(
                f"{setup.at(metric)}: labels are kept under the metric's name. Name it after its "
                f"column, {metric.column}, and take out `gold`."
            )
        golds, self._wanted = cases.gold(metric).to_list(), dict[int, str]()
        is_labelled = cases.applies(metric) if blank is None else ~blank
        for row in is_labelled.nonzero()[0].tolist():
            try:
                self._wanted[row] = self.read_gold(golds[row], row)
            except ValueError as error:
                raise bad_gold(metric, cases, row, error) from None

    @abstractmethod
    def read(self, said: Said) -> str | None:
        """The answer's value, in a plain form."""

    @abstractmethod
    def read_gold(self, gold: str, row: int | None) -> str:
        """In that same form. It raises a ValueError for a bad one. A typed label has no `row`."""

    @abstractmethod
    def compare(self, answer: str, gold: str) -> Mark:
        """For two values in that form."""

    def marks(self, answers: Iterable[Said]) -> Mapping[Said, Mark]:
        return {said: self._mark(said) for said in set(answers)}

    def _mark(self, said: Said) -> Mark:
        if HIDDEN in said.text:
            return UNSEEN
        if (answer := self.read(said)) is None:
            return wrong(self.unreadable, "unparsable")
        return self.compare(answer, self._wanted[said.row])

    def _plain_answers(
        self, answers: Answers, text: pl.Series, offered: Sequence[Options]
    ) -> pl.Series:
        read, said = cache(self.read), said_in(self.cases, self.metric, answers)
        return pl.Series([one and read(one) for one in said], dtype=pl.String)

    def _golds(self) -> pl.Series:
        return pl.Series(map(self._wanted.get, range(len(self.cases))), dtype=pl.String)

    def meets(self, answer: str, gold: str) -> bool:
        try:
            return self.compare(answer, self.read_gold(gold, None)).value == 1
        except ValueError:
            return False

    def key(self, answer: str) -> str:
        return answer

    def label_of(self, answer: str) -> None:
        return None

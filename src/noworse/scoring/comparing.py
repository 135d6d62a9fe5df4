"""Scorers that can tell, without a gold, whether two answers would score alike."""

from abc import abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from noworse.errors import InputError
from noworse.records.answers import Answers, Scores, score_column
from noworse.records.arms import Options
from noworse.records.disputes import LabelScores, UnlabelledScores
from noworse.records.labels import NONE, map_distinct
from noworse.scoring.endings import with_stated_endings
from noworse.scoring.json_values import as_plain_json
from noworse.scoring.marks import MARK_COLUMNS, RIGHT, Mark
from noworse.scoring.replies import without_fence
from noworse.scoring.scorer import Scorer, parts, replies

# A null value would mark the answer as missing, so this stands in until that is settled.
_NO_LABEL_YET = Mark(-1, "unlabelled")
LONGEST_LABEL, _MOST_WORDS_IN_A_LABEL = 60, 5


class ComparingScorer(Scorer):
    @abstractmethod
    def _plain_answers(
        self, answers: Answers, text: pl.Series, offered: Sequence[Options]
    ) -> pl.Series:
        """Each reply as a gold that it would meet. Null if no gold would."""

    @abstractmethod
    def meets(self, answer: str, gold: str) -> bool:
        """For an answer in that plain form."""

    @abstractmethod
    def key(self, answer: str) -> str:
        """Answers with one key meet the same golds."""

    @abstractmethod
    def label_of(self, answer: str) -> str | None:
        """What names its slice, if it is one of a few."""

    def score(self, answers: Answers, offered: Sequence[Options] = ()) -> Scores:
        name, text = self.metric.name, replies(self.metric, answers)
        if name not in self.cases.unlabelled:
            return super().score(answers, offered)
        if score_column(name) in answers.frame.columns:
            raise InputError(
                "Unlabelled cases are compared by their answers, and this file has only scores. "
                "Name its column of answers with --predicted."
            )
        answers, rows = with_stated_endings(answers, text), answers.frame["case"]
        text = parts(self.metric, answers)
        plain = self._plain_answers(answers, text, offered)
        golds = self._golds().gather(rows)

        @cache
        def mark(answer: str | None, gold: str | None, has_reply: bool) -> Mark:
            if answer is None:
                return Mark(0.0, "unparsable") if has_reply else Mark(None, "missing")
            if gold is None:
                return _NO_LABEL_YET
            return RIGHT if self.meets(answer, gold) else Mark(0.0, "wrong")

        marks = list(map(mark, plain, golds, text.is_not_null()))
        shown = plain.fill_null(text.str.strip_chars().replace("", NONE))
        frame = pl.DataFrame(marks, schema=MARK_COLUMNS, orient="row").with_columns(answer=shown)
        scores = self._finished(frame, answers)
        value = pl.col("value").replace(_NO_LABEL_YET.value, None)
        scores = replace(scores, frame=scores.frame.with_columns(value))
        return replace(scores, unlabelled=self.unlabelled_scores(scores))

    def _golds(self) -> pl.Series:
        """Null for a case that has no label."""
        name = self.metric.name
        return self.cases.table[name].set(pl.Series(self.cases.unlabelled[name]), None)

    def unlabelled_scores(self, scores: Scores) -> UnlabelledScores:
        """What the gate needs of them, from what a stored run keeps."""
        if scores.unlabelled:
            return scores.unlabelled
        every = pl.select(case=pl.int_range(len(self.cases), dtype=pl.UInt32))
        frame = every.join(scores.frame, on="case", how="left", maintain_order="left")
        is_usable = frame["kind"].is_in(["right", "wrong", "unlabelled"]).fill_null(value=False)
        usable, values = frame["answer"].set(~is_usable, None), frame["value"].to_numpy()
        return UnlabelledScores(
            answers=usable,
            keys=map_distinct(usable, self.key),
            said=map_distinct(usable, self.label_of),
            unusable=~is_usable.to_numpy() & (values == 0),
            by_people=LabelScores(values, np.zeros(len(values), dtype=np.bool_)),
        )


def is_free_text(answers: Collection[str]) -> bool:
    """Whether most are neither short enough for a label, nor JSON."""
    prose = (not is_label(own) and not as_plain_json(without_fence(own)) for own in answers)
    return sum(prose) > len(answers) / 2


def is_label(text: str) -> bool:
    return len(text) <= LONGEST_LABEL and len(text.split()) <= _MOST_WORDS_IN_A_LABEL

"""`prefer`: no answer has a score of its own. Two that differ are compared by a judge or people."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from noworse.errors import InputError
from noworse.records.answers import Answers, Scores, score_column
from noworse.records.arms import Options
from noworse.records.labels import NONE
from noworse.scoring.comparing import ComparingScorer
from noworse.scoring.endings import with_stated_endings
from noworse.scoring.marks import MARK_COLUMNS, Mark
from noworse.scoring.replies import answer_in
from noworse.scoring.scorer import parts, replies

# A refusal may be the better answer, so whoever compares is told, and decides.
_ENDINGS = {"cut_off": "(cut off) ", "refused": "(refused) "}


class PreferScorer(ComparingScorer):
    def score(self, answers: Answers, offered: Sequence[Options] = ()) -> Scores:
        if score_column(self.metric.name) in answers.frame.columns:
            raise InputError(
                "`prefer` compares answers, and this file has only scores. Name its column of "
                "answers with --predicted."
            )
        answers = with_stated_endings(answers, replies(self.metric, answers))
        scores = self._score(answers, parts(self.metric, answers), offered)
        return replace(scores, unlabelled=self.unlabelled_scores(scores))

    def _score(self, answers: Answers, text: pl.Series, offered: Sequence[Options]) -> Scores:
        plain = self._plain_answers(answers, text, offered)
        marks = [Mark(None if answer is None else 0.0, "unlabelled") for answer in plain]
        frame = pl.DataFrame(marks, schema=MARK_COLUMNS, orient="row").with_columns(answer=plain)
        scores, kind = self._finished(frame, answers), pl.col("kind")
        unscored = scores.frame.with_columns(
            value=pl.lit(None, pl.Float64),
            answer=kind.replace_strict(_ENDINGS, default="") + pl.col("answer"),
            kind=pl.when(kind == "missing").then(kind).otherwise(pl.lit("unlabelled")),
        )
        return replace(scores, frame=unscored)

    def _plain_answers(
        self, answers: Answers, text: pl.Series, offered: Sequence[Options]
    ) -> pl.Series:
        return pl.Series(map(_as_read, text, answers.column("tool_calls")), dtype=pl.String)

    def meets(self, answer: str, gold: str) -> bool:
        return self.key(answer) == self.key(gold)

    def key(self, answer: str) -> str:
        return answer.replace("\r\n", "\n").strip()

    def label_of(self, answer: str) -> None:
        return None


def _as_read(reply: str | None, calls: str | None) -> str | None:
    """Without its reasoning. Two replies that only call tools must not pass for equal."""
    if reply is None and calls is None:
        return None
    answer = answer_in(reply or "")
    calls = answer.tool_calls if calls is None else calls
    said = [answer.text, "" if calls == "[]" else calls]
    return "\n".join(filter(None, said)).strip() or NONE

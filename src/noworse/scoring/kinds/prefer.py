"""`prefer`: no answer has a score of its own. Two that differ are compared by a judge or people."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile

import polars as pl

from noworse.errors import InputError
from noworse.records.answers import Answers, Scores, score_column
from noworse.records.arms import Options
from noworse.records.labels import NONE
from noworse.records.nested import text_at
from noworse.records.tools import read_calls
from noworse.records.trajectories import Move, moves_of, trajectories, unread_messages
from noworse.scoring.comparing import ComparingScorer
from noworse.scoring.endings import with_stated_endings
from noworse.scoring.json_values import by_value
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
        returned = [raw and raw.decode(errors="replace") for raw in answers.column("raw")]
        messages = [text_at(whole, "messages") for whole in returned]
        in_a_row = pl.Series([text_at(whole, "tool_calls") for whole in returned], dtype=pl.String)
        calls = answers.column("tool_calls").fill_null(in_a_row.replace("", None))
        # A program may also return its messages alone.
        given = [own or whole for own, whole in zip(messages, returned, strict=True)]
        moves = self._moves(answers.frame["case"], pl.Series(given, dtype=pl.String))
        unread = map(unread_messages, messages)
        return pl.Series(map(_as_read, text, calls, moves, unread), dtype=pl.String)

    def _moves(self, rows: pl.Series, messages: pl.Series) -> list[list[Move]]:
        if messages.null_count() == len(messages):
            return [[] for _ in rows]
        no_calls = messages.clear(len(messages))
        return [moves_of(own or "[]") for own in trajectories(self.cases, rows, messages, no_calls)]

    def meets(self, answer: str, gold: str) -> bool:
        return self.key(answer) == self.key(gold)

    def key(self, answer: str) -> str:
        return answer.replace("\r\n", "\n").strip()

    def label_of(self, answer: str) -> None:
        return None


def _as_read(
    reply: str | None, calls: str | None, moves: list[Move], unread: str | None
) -> str | None:
    """Without its reasoning. Two replies that differ only in what they do must not tie."""
    if reply is None and calls is None:
        return None
    answer = answer_in(reply or "")
    calls = answer.tool_calls if calls is None else calls
    is_among_moves = 0 < len(read_calls(calls or "") or ()) <= sum(m.kind == "call" for m in moves)
    if calls == "[]" or is_among_moves:
        calls = None
    said = [unread, _earlier_moves(moves), answer.text, calls]
    return "\n".join(filter(None, said)).strip() or NONE


def _earlier_moves(moves: list[Move]) -> str:
    """What an agent said and did before its last words. The tools' results may be very long."""
    if not moves or (moves[-1].kind == "user" and all(move.kind != "call" for move in moves)):
        return ""  # they are what the model was sent
    moves = list(dropwhile(lambda move: move.kind == "user", moves))
    return "\n".join(map(_in_words, moves[:-1] if moves[-1].kind == "agent" else moves))


def _in_words(move: Move) -> str:
    if move.kind == "call":
        return f"(calls {move.text} {by_value(move.arguments)}{', which fails' * move.failed})"
    return f"({move.kind}: {move.text})"

"""What every scorer is built from, and what all of them do alike."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from noworse.records.answers import Answers, Scores, field_column, reason_column, score_column
from noworse.records.arms import Options
from noworse.records.cases import CaseSet, content_hash
from noworse.records.grades import Grade
from noworse.records.labels import NONE, map_distinct
from noworse.records.metrics import Metric
from noworse.records.nested import text_at
from noworse.records.notices import Notice
from noworse.records.places import Place
from noworse.records.trajectories import count_of, is_a_count
from noworse.scoring.endings import with_stated_endings
from noworse.scoring.replies import part_at

if TYPE_CHECKING:
    from noworse.programs.process import Exited
    from noworse.scoring.kinds.judge import JudgeContext
    from noworse.suite.suite_file import Suite

_READING_VERSION = 2


@dataclass(frozen=True, kw_only=True)
class Setup:
    """What a scorer may need beyond its metric and the cases. `compare` has none of it."""

    suite: "Suite | None" = None
    judging: "JudgeContext | None" = None
    grades: Mapping[str, Grade] = field(default_factory=dict)
    partial_credit: float = 0
    timeout: float = 300
    returns: "dict[str, Exited]" = field(default_factory=dict)
    """Of scorers' functions, by the call, since one may give several metrics' scores."""

    @property
    def place(self) -> Place:
        return self.suite.place if self.suite else Place(Path.cwd())

    def at(self, metric: Metric) -> str:
        return self.suite.at(("expect", metric.name)) if self.suite else metric.name

    def file(self, metric: Metric) -> Path:
        """The one that the metric's argument names."""
        written = metric.argument
        return self.suite.file(written, ("expect", metric.name)) if self.suite else Path(written)


class Scorer(ABC):
    fingerprint: str | None = None
    """Of all that its scores depend on, beyond its kind, its options, the answer and the gold."""
    warnings: Sequence[Notice] = ()

    def __init__(self, metric: Metric, cases: CaseSet, setup: Setup | None = None) -> None:
        self.metric, self.cases = metric, cases

    def score(self, answers: Answers, offered: Sequence[Options] = ()) -> Scores:
        """`offered` holds every arm's options, so that all arms are read by one rule."""
        name, text = self.metric.name, replies(self.metric, answers)
        if score_column(name) in answers.frame.columns:
            return self._finished(_ready_made(name, answers.frame, text), answers)
        return self._score(with_stated_endings(answers, text), parts(self.metric, answers), offered)

    @abstractmethod
    def _score(self, answers: Answers, text: pl.Series, offered: Sequence[Options]) -> Scores: ...

    @property
    def identity(self) -> str:
        """Scores with different ones cannot be compared."""
        metric = self.metric
        # A grade is tied to the very text that was graded, so it outlasts another way of reading.
        version = _READING_VERSION if metric.traits.graded_by in ("rule", "program") else 1
        options = sorted(metric.options.items())
        content = [metric.scorer, self.cases.exact, self.fingerprint, version, *options]
        return content_hash(content)[:16]

    def _finished(self, scored: pl.DataFrame, answers: Answers) -> Scores:
        """`scored` has a value, kind, answer and reason for each row of `answers`."""
        metric = self.metric
        if metric.path and score_column(metric.name) not in answers.frame.columns:
            scored = self._failing_without_part(scored, answers, metric.path)
        return Scores(_with_failures(scored, answers), self.identity)

    def _failing_without_part(
        self, scored: pl.DataFrame, answers: Answers, path: str
    ) -> pl.DataFrame:
        whole, part = replies(self.metric, answers), _at(self.metric, answers, path)
        applies = self.cases.applies(self.metric)[answers.frame["case"].to_numpy()]
        lacks = pl.when(whole.is_not_null() & part.is_null() & pl.Series(applies))
        if is_a_count(self.metric):  # unknown, and not the worst
            return scored.with_columns(
                value=lacks.then(None).otherwise("value"),
                reason=lacks.then(pl.lit(f"It gives no `messages`, or `{path}`")).otherwise(
                    "reason"
                ),
            )
        return scored.with_columns(
            value=lacks.then(0.0).otherwise("value"),
            kind=lacks.then(pl.lit("unparsable")).otherwise("kind"),
            answer=lacks.then(whole.str.strip_chars().replace("", NONE)).otherwise("answer"),
            reason=lacks.then(pl.lit(f"It is not JSON with {path}")).otherwise("reason"),
        )


def score_answers(
    scorers: Mapping[str, Scorer], answers: Answers, offered: Sequence[Options] = ()
) -> dict[str, Scores]:
    return {name: scorer.score(answers, offered) for name, scorer in scorers.items()}


def replies(metric: Metric, answers: Answers) -> pl.Series:
    return answers.frame.get_column(field_column(metric.name), default=answers.column("text"))


def parts(metric: Metric, answers: Answers) -> pl.Series:
    """What the metric scores of each reply: all of it, or what its `path` names."""
    whole = replies(metric, answers)
    if not metric.path:
        return whole
    return _at(metric, answers, metric.path).fill_null("").set(whole.is_null(), None)


def _at(metric: Metric, answers: Answers, path: str) -> pl.Series:
    found = map_distinct(replies(metric, answers), lambda reply: part_at(reply, path))
    if metric.traits.reads_returned != "by_path":
        return found
    # What a program measured outranks what its model claims.
    measured = [
        raw and text_at(raw.decode(errors="replace"), path) for raw in answers.column("raw")
    ]
    given = pl.Series([own or None for own in measured], dtype=pl.String)
    blanks = pl.Series(["" if own == "" else None for own in measured], dtype=pl.String)
    if is_a_count(metric):
        counted = map_distinct(answers.column("trajectory"), lambda own: count_of(own, path))
        given = given.set(given.str.starts_with("[").fill_null(value=False), None).fill_null(
            counted
        )
    return given.fill_null(found).fill_null(blanks)


def _ready_made(name: str, frame: pl.DataFrame, text: pl.Series) -> pl.DataFrame:
    """An answer file may bring the scores of any metric."""
    value, reasons = pl.col("value"), frame.get_column(reason_column(name), default=None)
    kind = pl.when(value == 1).then(pl.lit("right")).when(value == 0).then(pl.lit("wrong"))
    return pl.DataFrame({"value": frame[score_column(name)], "answer": text}).with_columns(
        kind=kind.otherwise(pl.lit("partial")), reason=pl.lit(reasons, pl.String)
    )


def _with_failures(scored: pl.DataFrame, answers: Answers) -> pl.DataFrame:
    """A refused or cut-off answer is wrong whatever it says. A failed call has no score."""
    if "ending" not in answers.frame.columns and (answers.frame["status"] == "answered").all():
        kind = pl.when(pl.col("value").is_null()).then(pl.lit("missing")).otherwise("kind")
        return answers.frame.select("case", "order", "repeat").hstack(
            scored.select("value", kind.alias("kind"), "answer", "reason")
        )
    ending = pl.col("ending").cast(pl.String)
    spoiled = ending.is_in(["cut_off", "refused"]).fill_null(value=False)
    failed = pl.col("status") != "answered"
    value = pl.when(failed).then(None).when(spoiled).then(0.0).otherwise("value")
    kind = pl.when(value.is_null()).then(pl.lit("missing")).when(spoiled).then(ending)
    names = ("case", "order", "repeat", "status", "ending", "error")
    known = [answers.column(name) for name in (*names, "output_tokens", "reasoning_tokens")]
    cut_off = pl.concat_str(
        pl.lit("Cut off by the token cap"),
        pl.format(" after {} tokens", "output_tokens"),
        pl.when(pl.col("reasoning_tokens") > 0).then(
            pl.format(", {} of them reasoning", "reasoning_tokens")
        ),
        ignore_nulls=True,
    )
    return scored.with_columns(known).select(
        "case",
        "order",
        "repeat",
        value=value,
        kind=kind.otherwise("kind"),
        answer=pl.when(~failed).then("answer"),
        reason=pl.when(failed)
        .then("error")
        .when(ending == "cut_off")
        .then(cut_off)
        .otherwise("reason"),
    )

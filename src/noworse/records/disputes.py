"""Unlabelled cases on which two arms differ, and what labels have shown of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from noworse.records.cases import Floats, Mask, Rows, content_hash

SAID = "said"
"""What a slice by either arm's answer is called, in place of a column's name."""


class Bounds(NamedTuple):
    """The least and the most that each case's change can be."""

    low: Floats
    high: Floats


class LabelScores(NamedTuple):
    """One arm's score on each case by the labels given so far; NaN where they say nothing."""

    values: Floats
    skipped: Mask


@dataclass(frozen=True, kw_only=True)
class Preferences:
    """One candidate's answers against the baseline's, case by case."""

    rival: int
    """The candidate's place among the arms."""
    change: Floats
    """1 for a win, 0 for a tie and -1 for a loss; NaN for anything else."""
    skipped: Mask
    split: Mask
    """The judge's two orders disagree."""
    by_judge: Mask
    is_silent: Mask
    """The rival's answer is empty."""
    longer: Floats
    """1 where the candidate's answer is the longer, and -1 where it is the shorter."""
    reasons: Mapping[int, str]


class Due(NamedTuple):
    """A label that is wanted."""

    row: int
    metric: str
    rival: int = 0
    """For a preference, the place among the arms of the one to hold against the baseline."""


@dataclass(frozen=True, kw_only=True)
class UnlabelledScores:
    """One arm's answers for one metric, case by case."""

    answers: pl.Series
    """Null if missing or unusable."""
    keys: pl.Series
    """Answers with one key score alike under any label."""
    said: pl.Series
    unusable: Mask
    """Wrong under any label."""
    by_people: LabelScores
    by_anyone: LabelScores | None = None
    """With a model's labels too, if there are any."""
    preferences: Preferences | None = None

    @property
    def has_answer(self) -> Mask:
        has_answer: Mask = self.keys.is_not_null().to_numpy() | self.unusable
        return has_answer


@dataclass(frozen=True, kw_only=True)
class Disputes:
    places: Rows
    """Each case's place in the random order. The cases of a cluster share one."""
    possible: Bounds
    """Before any label. Both are 0 where the arms agree."""
    known: Bounds
    answered: Mask
    """It needs no label, has one, or was skipped."""
    said: tuple[pl.Series, pl.Series]
    """The label, or the tools' names, that each arm gave."""
    preferences: Preferences | None = None

    @property
    def disputed(self) -> Mask:
        return self.possible.low < self.possible.high

    @property
    def lacking(self) -> Mask:
        return self.known.low < self.known.high


@dataclass(frozen=True)
class Queue:
    """The cases whose labels could still settle a check."""

    rows: Rows
    """In the order in which to label them."""
    metrics: Mapping[str, Mask]
    """For each metric, the cases that need its label."""
    estimate: int
    """How many cases are likely to be needed."""
    rivals: Mapping[str, Mapping[int, Mask]] = field(default_factory=dict)
    """For each metric of preferences and each candidate's place, the cases that need one."""

    def due(self) -> Iterator[Due]:
        for row in self.rows.tolist():
            for metric in self.metrics:
                yield from self.due_on(row, metric)

    def due_on(self, row: int, metric: str) -> list[Due]:
        wanted = self.rivals.get(metric, {0: self.metrics[metric]})
        return [Due(row, metric, rival) for rival, rows in wanted.items() if rows[row]]


def answer_column(metric: str, number: int, *, is_only: bool) -> str:
    """In `to-label.csv`."""
    return f"answer #{number}" if is_only else f"{metric} #{number}"


def distinct_answers(
    arms: Sequence[UnlabelledScores], row: int, salt: str, rival: int = 0
) -> list[str]:
    """To one case, in an order that tells nothing of the arms."""
    arms = [arms[0], arms[rival]] if rival else arms
    by_key = {own.keys[row]: own.answers[row] for own in arms if own.keys[row] is not None}
    return [by_key[key] for key in sorted(by_key, key=lambda key: content_hash([salt, key]))]

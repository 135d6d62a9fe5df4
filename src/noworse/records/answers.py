"""What an arm said, and how it scored."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import polars as pl

from noworse.records.cases import Mask
from noworse.records.disputes import UnlabelledScores
from noworse.records.samples import Sample

MOST_ORDERS = 120
TIMED_OUT = "No answer within"
_REASONING_TAGS = "think|thinking|thought|reasoning|scratchpad"
_HARMONY_TURN = r"(?:<\|end\|>)?(?:<\|start\|>assistant)?"
REASONING_START = (
    rf"(?i:<(?:\w+:)?(?:{_REASONING_TAGS})>)|\[THINK\]|◁think▷|<\|START_THINKING\|>"
    rf"|<\|begin_of_thought\|>|<\|channel>thought|{_HARMONY_TURN}<\|channel\|>analysis<\|message\|>"
    # gpt-oss, from a server that strips its special tokens.
    r"|\Aanalysis(?=[A-Z][a-z]*\s|(?s:.*)assistant(?:final|commentary))"
)
REASONING_END = (
    rf"(?i:</(?:\w+:)?(?:{_REASONING_TAGS})>)|\[/THINK\]|◁/think▷|<\|END_THINKING\|>"
    r"|<\|end_of_thought\|>|<channel\|>|assistant(?:final|commentary)"
    rf"|{_HARMONY_TURN}<\|channel\|>(?:final|commentary)(?: ?<\|constrain\|>\w+)?(?:<\|message\|>)?"
    r"|<\|start\|>assistant(?= to=)"
)
HIGHEST_CONFIDENCE = 1.001  # with room for rounding
ANSWER_COLUMNS: dict[str, pl.DataType] = {
    "case": pl.UInt32(),  # the row in the set
    "order": pl.UInt16(),  # the order of the options; 0 is the given one
    "repeat": pl.UInt16(),
    "shown": pl.String(),  # JSON: the options in this order, as a list or by field
    "status": pl.Enum(["answered", "failed", "skipped"]),
    "text": pl.String(),
    "ending": pl.Enum(["complete", "cut_off", "refused"]),
    "finish_reason": pl.String(),
    "error": pl.String(),
    "tool_calls": pl.String(),  # JSON
    "trajectory": pl.String(),  # JSON, if a metric reads it
    "context": pl.String(),  # JSON
    "confidence": pl.Float64(),
    "probabilities": pl.String(),  # JSON
    "model": pl.String(),
    "input_tokens": pl.Int64(),  # with the cached ones
    "cache_read_tokens": pl.Int64(),
    "cache_write_tokens": pl.Int64(),
    "cache_write_1h_tokens": pl.Int64(),
    "output_tokens": pl.Int64(),  # with the reasoning ones
    "reasoning_tokens": pl.Int64(),
    "cost": pl.Float64(),
    "discount": pl.Float64(),  # the part of `cost` that a batch saved
    "latency_ms": pl.Float64(),
    "time": pl.Float64(),
    "cached": pl.Boolean(),
    "raw": pl.Binary(),
}

Ending = Literal["complete", "cut_off", "refused"]
ToolMistake = Literal["wrong_tool", "needless_call", "missed_call", "wrong_arguments"]
JudgedMistake = Literal["contradicted", "needless_refusal", "missed_refusal", "unsupported"]
Kind = Literal[
    "right",
    "partial",
    "wrong",
    "unparsable",
    "refused",
    "cut_off",
    "missing",
    "unlabelled",
    ToolMistake,
    JudgedMistake,
]


def field_column(metric: str) -> str:
    """Where an answer file's value for one metric goes, beside ANSWER_COLUMNS."""
    return f"field:{metric}"


def score_column(metric: str) -> str:
    return f"score:{metric}"


def reason_column(metric: str) -> str:
    """Why a ready-made score is what it is."""
    return f"reason:{metric}"


@dataclass(frozen=True)
class Answers:
    """One row for each case, order and repeat that an arm has anything for.

    The frame has the first four of ANSWER_COLUMNS, and those others that its source knows.
    """

    frame: pl.DataFrame
    repeats: int
    gaps: Mapping[str, str] = field(default_factory=dict)
    """For a column of a file that cannot be used: the cell that is the cause, and the fix."""

    def column(self, name: str) -> pl.Series:
        if name in self.frame.columns:
            return self.frame[name]
        return pl.repeat(None, self.frame.height, dtype=ANSWER_COLUMNS[name], eager=True).alias(
            name
        )

    @cached_property
    def orders(self) -> int:
        return int(self.frame["order"].to_numpy().max(initial=0)) + 1

    def in_given_order(self) -> "Answers":
        return Answers(self.frame.filter(order=0), self.repeats) if self.orders > 1 else self

    def of_cases(self, cases: Mask) -> "Answers":
        return Answers(rows_of(self.frame, cases), self.repeats, self.gaps)


def rows_of(frame: pl.DataFrame, cases: Mask) -> pl.DataFrame:
    """The answers or scores of these cases."""
    return frame if cases.all() else frame.filter(cases[frame["case"].to_numpy()])


@dataclass(frozen=True)
class Scores:
    """One metric's `case`, `order`, `repeat`, `value`, `kind`, `answer` and `reason`.

    A null value, like an absent row, is a missing score.
    """

    frame: pl.DataFrame
    fingerprint: str
    other_reading: "Scores | None" = None
    """If the tool golds that are plain lists meant "all of". None where no score would differ."""
    unlabelled: UnlabelledScores | None = None
    is_pinned: bool = False
    """A pin keeps no answers, so their absence does not show that they were unreadable."""


@dataclass(frozen=True, kw_only=True)
class ScoredArm:
    name: str
    answers: Answers
    scores: Mapping[str, Scores]
    unchanged: bool = False
    tool_tokens: Mapping[str, int] | None = None
    sent_on: float | None = None
    descriptions: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Of its options and tools, by field."""
    sample: Sample | None = None
    """Set if some cases were skipped. Those have no rows in its answers or scores."""
    further: "ScoredArm | None" = None
    """With `confirm`: the repeats from 1 on, of the cases that were asked again."""

"""The keys of each scorer under `expect`. Validation, its errors and the schema all read these."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from noworse.records.settings import Margin, Rate, Settings, Texts

WIDEN_RANGE = "Widen `range`"
"""Ends the reason of a score that is missing because its number is out of range."""


def _constant(value: object) -> object:
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        raise ValueError("give a text, a number or a list of them. Put JSON in single quotes")
    if not items or not all(str(item).strip() for item in items):
        raise ValueError("it is empty. Fill it in")
    return value


_Scalar = str | float | bool
Constant = Annotated[
    str | list[str], BeforeValidator(_constant, json_schema_input_type=_Scalar | list[_Scalar])
]
Name = Annotated[str, Field(min_length=1)]


class ScorerOptions(Settings):
    margin: Margin | None = None
    """Replaces the suite's margin for this metric."""
    slice_margin: Margin | None = None
    """Replaces the suite's slice_margin for this metric."""


class WithPath(ScorerOptions):
    path: Name | None = None
    """The part of a JSON answer to score, such as `invoice.total`."""


class WithGold(ScorerOptions):
    gold: Name | None = None
    """The gold column. By default, the one with the metric's name."""


class RuleOptions(WithPath, WithGold):
    value: Constant | None = None
    """One gold for every case, in place of a column."""

    @model_validator(mode="after")
    def _has_one_gold(self) -> Self:
        if self.gold is not None and self.value is not None:
            raise ValueError("give `gold` for a column or `value` for a constant, and not both")
        return self


class PreferOptions(WithPath):
    criteria: Name | None = None
    """What makes one answer better than another. The judge reads it, and so do people."""


class NumberOptions(RuleOptions):
    within: Name | None = None
    """How far from the gold the number may be, such as 0.5 or 1%."""


class PatternOptions(RuleOptions):
    negate: bool = False
    """An answer is right when the assertion does not hold."""


class TextOptions(PatternOptions):
    match: Literal["loose", "any_case", "exact"] = "loose"
    """`exact` goes character for character. `any_case` overlooks letter case, and nothing else."""


class SimilarOptions(RuleOptions):
    at_least: Annotated[Rate, Field(gt=0)] = 0.8
    """The lowest cosine similarity that passes."""


class ChoiceOptions(WithPath, WithGold):
    options: Name | None = None
    """The column that lists each case's options. By default, `options` or `choices`."""
    index_from: Annotated[int, Field(ge=0, le=1)] | None = None
    """The index of the first option, where the golds do not show it."""


class SetOptions(RuleOptions):
    credit: Literal["whole", "f1"] = "whole"
    """`f1` gives part marks."""


class JsonOptions(RuleOptions):
    match_by: Texts = ()
    """Pair the objects of a list by this key, in any order."""
    credit: Literal["whole", "leaves"] = "whole"
    """`leaves` gives the share of single values that are right."""


class ValueOptions(WithPath):
    better: Literal["higher", "lower"] = "higher"
    """Which way the number should go."""
    range: list[float] = Field(default=[0, 1], min_length=2, max_length=2)
    """The lowest and the highest number that can occur. Margins are shares of this span."""

    @model_validator(mode="after")
    def _has_a_span(self) -> Self:
        if self.range[0] >= self.range[1]:
            raise ValueError("write `range` as [LOWEST, HIGHEST], and turn it with `better: lower`")
        return self

    @property
    def scale(self) -> tuple[float, float]:
        """The numbers that score 0 and 1."""
        low, high = self.range
        return (high, low) if self.better == "lower" else (low, high)


def _pattern(text: str) -> str:
    try:
        if re.search(text, ""):
            raise ValueError("it matches an empty result. Write one such as ^Error")
    except re.error as error:
        raise ValueError(f"it is not a regular expression: {error}") from None
    return text


class ActionsOptions(WithGold):
    only: Texts = ()
    """The tools whose calls count, such as `book_*`. By default, all."""
    failed: Annotated[str, AfterValidator(_pattern)] | None = None
    """A regular expression. A call whose result matches it, or is marked an error, did nothing."""
    order: bool = False
    """The calls must come in the gold's order."""
    never: Texts = ()
    """Tools that fail a case if they are called at all."""

    def has_failed(self, result: str | None, *, is_error: bool) -> bool:
        return self.failed is not None and (is_error or bool(re.search(self.failed, result or "")))

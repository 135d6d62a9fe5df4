"""The keys of each scorer under `expect`. Validation, its errors and the schema all read these."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from noworse.records.settings import Margin, Settings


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


class NumberOptions(RuleOptions):
    within: Name | None = None
    """How far from the gold the number may be, such as 0.5 or 1%."""

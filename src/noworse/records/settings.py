"""The gate's settings, validated the same way from a suite, flags or Python."""

import ast
import inspect
import math
import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from textwrap import dedent
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

EVERY_METRIC = "*"
MOST_REPEATS = 1000
USUAL_CONFIRM, MOST_CONFIRM = 8, 100


def _describe_keys(schema: dict[str, Any], model: type[BaseModel]) -> None:
    """From their docstrings. `use_attribute_docstrings` would parse the source at every start."""
    for owner in model.__mro__[: model.__mro__.index(BaseModel)]:
        for name, words in _docstrings(owner).items():
            key = schema["properties"][model.model_fields[name].alias or name]
            key.setdefault("description", words)


@cache
def _docstrings(owner: type) -> dict[str, str]:
    [definition] = ast.parse(dedent(inspect.getsource(owner))).body
    found = {}
    for statements in pairwise(ast.iter_child_nodes(definition)):
        match statements:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(words))):
                found[name] = inspect.cleandoc(words)
    return found


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        allow_inf_nan=False,
        json_schema_extra=_describe_keys,
    )


def _rate(value: object) -> float:
    text = str(value).strip().replace(",", ".")
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = math.nan
    rate = round(number / 100, 12) if text.endswith("%") else number
    if 0 <= rate <= 1:
        return rate
    if 1 < rate <= 100 and not text.endswith("%"):
        raise ValueError(f"rates are fractions: for {text} points write {rate / 100:g} or {text}%")
    raise ValueError(f"{text} is not a rate: write a fraction such as 0.05, or 5%")


def _below_one(rate: float) -> float:
    if rate == 1:
        raise ValueError("1 is 100 points, which allows any drop: for 1 point write 0.01 or 1%")
    return rate


def _above_zero(rate: float) -> float:
    if rate == 0:
        raise ValueError("no number of cases can rule out a drop of 0: use a margin such as 0.02")
    return rate


_UNITS = {
    **dict.fromkeys(("", "sec", "second"), 1),
    **dict.fromkeys(("m", "min", "minute"), 60),
    **dict.fromkeys(("h", "hour"), 3600),
    **dict.fromkeys(("d", "day"), 86_400),
}


def seconds(value: object) -> float:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) *([a-z]*?)s?", str(value).strip().lower())
    if not found or found[2] not in _UNITS or found[0].endswith("ms"):
        raise ValueError("write a time as in 30s, 10m, 12h or 7d")
    return float(found[1]) * _UNITS[found[2]]


Seconds = Annotated[float, BeforeValidator(seconds, json_schema_input_type=float | str)]


def one_or_several(value: object) -> Sequence[object]:
    return value if isinstance(value, list | tuple) else [value]


def _as_texts(value: object) -> list[str]:
    values = one_or_several(value)
    if any(isinstance(item, dict | list) for item in values):
        raise ValueError("give a value, or a list of values")
    return [_as_text(item) for item in values]


def _as_text(value: object) -> str:
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _or_empty(empty: Callable[[], object]) -> BeforeValidator:
    return BeforeValidator(lambda value: empty() if value is None else value)


def _discovery(value: object) -> object:
    word = str(value).strip().lower()
    meanings = {"true": True, "on": True, "report": "report", "false": False, "off": False}
    if word not in meanings:
        raise ValueError("write on, report or off")
    return meanings[word]


Rate = Annotated[float, BeforeValidator(_rate, json_schema_input_type=float | str)]
Margin = Annotated[Rate, AfterValidator(_below_one), AfterValidator(_above_zero)]
Count = Annotated[int, Field(ge=1)]
Dollars = Annotated[
    float,
    Field(ge=0),
    BeforeValidator(
        lambda value: value.strip().removeprefix("$") if isinstance(value, str) else value,
        json_schema_input_type=float | str,
    ),
]
_Scalar = str | float | bool | None
Texts = Annotated[
    tuple[str, ...], BeforeValidator(_as_texts, json_schema_input_type=_Scalar | list[_Scalar])
]


class SliceRule(Settings):
    """One slice, or one for each value of some columns."""

    name: str | None = None
    """What reports call this slice."""
    where: dict[str, Texts] = {}
    """The cases to take: a value, or a list of values, for each column."""
    by: Texts = ()
    """Make a slice for each value of these columns, crossed."""
    margin: Margin | None = None
    """Replaces slice_margin for this slice."""
    min_cases: Count | None = None
    """Replaces min_cases for this slice."""
    must_pass: bool = False
    """Block if any one of these cases breaks."""

    @model_validator(mode="after")
    def _picks_cases(self) -> Self:
        if not self.where and not self.by:
            raise ValueError("a slice needs `where: {COLUMN: VALUE}` or `by: COLUMN`")
        return self


def slice_shorthand(value: object) -> object:
    """`a`, `a,b` and `[a, b]` name columns; `a=x` and `a=x,b=y` name one slice."""
    if isinstance(value, list | tuple):
        return {"by": value}
    if not isinstance(value, str):
        return value
    if "=" not in value:
        return {"by": [column.strip() for column in value.split(",")]}
    parts = value.split(",")
    conditions = parts if all("=" in part for part in parts) else [value]
    where: dict[str, list[str]] = {}
    for column, _, text in (condition.partition("=") for condition in conditions):
        where.setdefault(column.strip(), []).append(text)
    return {"where": where}


_SliceInput = str | list[str] | SliceRule
SliceRules = Annotated[
    tuple[Annotated[SliceRule, BeforeValidator(slice_shorthand)], ...],
    BeforeValidator(one_or_several, json_schema_input_type=str | list[_SliceInput]),
]


class Traffic(Settings):
    """What production sees."""

    requests_per_day: Annotated[float, Field(gt=0)] | None = None
    """Requests a day."""
    shares: dict[str, dict[str, Rate]] = {}
    """For a column, the real share of each of its values."""

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        for column, shares in self.shares.items():
            if (total := sum(shares.values())) > 1.02:
                raise ValueError(f"the shares of {column} add up to {total:.0%}, over 100%")
        return self


class Budget(Settings):
    """Caps that block a candidate, however well it answers."""

    tool_tokens: Annotated[int, Field(gt=0)] | None = None
    """Tokens of the whole tool list."""
    cost_per_1k: Dollars | None = None
    """Dollars for 1,000 requests."""
    latency_p95_ms: Annotated[float, Field(gt=0)] | None = None
    """Milliseconds within which 95% of answers arrive."""

    flip_rate: Rate | None = None
    """The share of cases whose answer changes with the order of the options."""

    def caps(self) -> dict[str, float]:
        return self.model_dump(exclude_none=True)


class Gate(Settings):
    slices: SliceRules | None = None
    """Groups of cases that must each be safe. By default, one for each gold label."""
    label_slices: bool | None = None
    """Check each gold label too. By default, only when `slices` names no ordinary slice."""
    watch: SliceRules = ()
    """Slices that can block, but need not be safe."""
    margin: Margin = 0.05
    """The largest overall drop that may go unnoticed."""
    slice_margin: Margin = 0.10
    """The largest drop in a slice that may go unnoticed."""
    tolerance: Annotated[Rate, AfterValidator(_below_one)] = 0.01
    """The largest observed drop that is accepted even when it is clearly real."""
    min_cases: Count = 30
    """The fewest cases with which a check can be safe."""
    minimums: Annotated[dict[str, Rate], _or_empty(dict)] = {}
    """The lowest acceptable rate of each metric."""
    budget: Budget | None = None
    """Caps on cost, latency and the size of the tool list."""
    allow_thin: bool = False
    """Exit 0 when the only open checks are thin."""
    discover: Annotated[bool | Literal["report"], BeforeValidator(_discovery)] = True
    """Search for harmed groups that no slice names. With `report`, they hold no verdict."""
    missing: Literal["incomplete", "wrong"] = "incomplete"
    """What a case without an answer means."""
    repeats: Annotated[int, Field(ge=1, le=MOST_REPEATS)] = 1
    """How many times each case is answered. A case counts once, with its mean."""
    combine: Literal["mean", "all"] = "mean"
    """With `all`, a case is right only if every repeat is."""
    confirm: Annotated[int, Field(ge=0, le=MOST_CONFIRM)] = 0
    """Ask a case whose first scores differ until each arm has this many answers. 0 is off."""
    cluster: str | None = None
    """A column. Cases that share a value in it count once together."""
    weight: str | None = None
    """A column that says how many requests each case stands for."""
    unlabelled: bool = False
    """A case with no gold is not labelled yet. Only those on which the arms differ need a label."""
    trust_labeller: bool = False
    """Let a model's labels make a check safe, which gives up the guarantees."""
    exact: bool = False
    """Match labels and slice values exactly as written."""
    partial_credit: Rate = 0.0
    """What the score `partial` is worth."""
    traffic: Traffic | None = None
    """Requests a day, and each slice's real share."""
    threshold: Rate | None = None
    """The confidence from which an answer is acted on. Below it, a person takes the case."""
    required_accuracy: Annotated[Rate, Field(gt=0, lt=1)] | None = None
    """Find the threshold that handles most cases while holding this accuracy."""

    @property
    def needs_confidence(self) -> bool:
        return self.threshold is not None or self.required_accuracy is not None

    @property
    def has_label_slices(self) -> bool:
        if self.label_slices is not None:
            return self.label_slices
        return self.slices is None or (bool(self.slices) and all(r.must_pass for r in self.slices))

    @property
    def caps(self) -> dict[str, float]:
        return self.budget.caps() if self.budget else {}

    @property
    def takes_every_case(self) -> list[str]:
        """The settings that no sample can settle, in words."""
        caps = [f"a budget for {name}" for name in self.caps if name != "tool_tokens"]
        return caps + [key for key in ("required_accuracy", "weight") if getattr(self, key)]

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(Gate.model_fields))

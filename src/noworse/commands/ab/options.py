"""The flags of `noworse ab`, validated."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from noworse.commands.ab.outcomes import arm_key
from noworse.commands.ab.values import DecimalMark
from noworse.records.live import Blank
from noworse.records.settings import Rate, Settings


def _words(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty: write a few words")
    if re.search("[\ud800-\udfff]", text):
        raise ValueError("it is not UTF-8 text: set the terminal to UTF-8, and type it again")
    return text.strip()


def _two_arms(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    if len(names) != 2 or len({*map(arm_key, names)} - {""}) != 2:
        raise ValueError("give two different names, the baseline first, as in large,small")
    return names


def _amount(text: str) -> str:
    if "%" in text:
        raise ValueError("with --sd, write it in the metric's own unit, as in 2.50")
    if re.search(r",\d{3}", text):
        raise ValueError(f"{text} could be read two ways: write it as in 1234.5")
    return text.strip(" $€£¥").replace(",", ".")


def _inside(rate: float) -> float:
    if rate in (0, 1):
        raise ValueError("give a rate between 0 and 1, such as 0.01 or 1%")
    return rate


def _usable_power(power: float) -> float:
    if not 0.6 <= power <= 0.999:
        raise ValueError("give a chance from 0.6 to 0.999, such as 0.8")
    return power


_Words = Annotated[str, AfterValidator(_words)]
_Amount = Annotated[float, Field(gt=1e-12, lt=1e15), BeforeValidator(_amount)]
_Rate = Annotated[Rate, AfterValidator(_inside)]
_Size = Annotated[int, Field(ge=4, le=10**10)]


class PlanOptions(Settings):
    variable: _Words
    question: _Words | None = None
    metric: _Words
    effect: float
    rate: _Rate | None = None
    sd: _Amount | None = None
    arms: Annotated[tuple[_Words, _Words], BeforeValidator(_two_arms)] = ("A", "B")
    available: _Size | None = None
    size: _Size | None = None
    power: Annotated[Rate, AfterValidator(_usable_power)] = 0.8
    lower_is_better: bool = False
    id: _Words | None = None


class RateOptions(PlanOptions):
    effect: _Rate


class AmountOptions(PlanOptions):
    effect: _Amount


class AnalyzeOptions(Settings):
    id: _Words | None = None
    arm_column: _Words | None = None
    blank: Blank | None = None
    decimal: DecimalMark | None = None
    stop: bool = False
    redo: _Words | None = None

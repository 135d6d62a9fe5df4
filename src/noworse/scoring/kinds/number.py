"""The `number` scorer: the number that the answer settles on must be near enough the gold."""

from decimal import Decimal
from functools import partial

from noworse.errors import InputError
from noworse.records.cases import CaseSet
from noworse.records.metrics import Metric
from noworse.records.scorer_options import NumberOptions
from noworse.records.wording import quoted, shortened
from noworse.scoring.by_answer import Test, against_gold
from noworse.scoring.conclusions import concluded_number
from noworse.scoring.marks import RIGHT, Mark, wrong
from noworse.scoring.numbers import gold_number, numerals, plain
from noworse.scoring.scorer import Scorer, Setup

_NO_CLEAR_NUMBER = wrong(
    'It gives no one clear number. Ask for a last line such as "Answer: 12.5"', "unparsable"
)


def build(metric: Metric, cases: CaseSet, setup: Setup) -> Scorer:
    within = metric.settings(NumberOptions).within or metric.argument
    try:
        gold_number(within or "0")
    except ValueError as error:
        raise InputError(f"{setup.at(metric)}: {quoted(within)} {error}.") from None
    return against_gold(metric, cases, partial(number, tolerance=within))


def number(gold: str, tolerance: str) -> Test:
    expected = gold_number(gold)
    in_percent = numerals(plain(gold))[0].is_percent
    allowed = abs(gold_number(tolerance or "0"))
    if tolerance.endswith("%"):
        allowed *= abs(expected) / 100

    def test(answer: str) -> Mark:
        given = concluded_number(answer)
        if given is None or given.face is None or given.value is None:
            return _NO_CLEAR_NUMBER
        readings = [given.value * 100 if in_percent else given.value]
        # Above 1 a number is no share, so "40%" meets a gold of 40, and a lone "40" one of 40%.
        is_alone = not any(map(str.isalpha, answer))
        if abs(expected) > 1 and (given.is_percent or is_alone):
            readings.append(given.face)
        if any(abs(reading - expected) <= allowed for reading in readings):
            return RIGHT
        shown = Decimal(given.face.numerator) / given.face.denominator
        return wrong(f"It gives {shortened(str(shown), 40)}{'%' if given.is_percent else ''}")

    return test

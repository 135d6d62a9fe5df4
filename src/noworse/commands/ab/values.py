"""A column of outcomes as numbers, however a spreadsheet spelled them. A blank is NaN."""

import re
import unicodedata
from collections.abc import Callable
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from noworse.commands.ab.ids import cells
from noworse.errors import InputError
from noworse.records.answer_key import truth_of
from noworse.records.labels import fold
from noworse.records.tables import Table
from noworse.records.wording import quoted

DecimalMark = Literal["point", "comma"]

_LARGEST = 1e100
_MORE_TRUTHS = {
    **dict.fromkeys(("t", "1.00", "1,0", "1,00", "wahr", "vrai", "verdadero", "ja", "oui"), True),
    **dict.fromkeys(("f", "0.00", "0,0", "0,00", "falsch", "faux", "falso", "nein", "non"), False),
}
_CURRENCY = re.compile(r"[A-Z]{0,2}[$£¥\u20a0-\u20c0]|(?<![A-Z])[A-Z]{3}(?![A-Z])|kr\.?|zł|元")
_NUMBER = (
    r"[-+]?(?={mark}?\d)(\d*|[1-9]\d{{0,2}}({group}\d{{2,3}})*{group}\d{{3}})"
    r"({mark}\d*)?([eE][-+]?\d+)?"
)
_NUMBERS: dict[DecimalMark, re.Pattern[str]] = {
    "point": re.compile(_NUMBER.format(mark="[.]", group="[, '’]"), re.ASCII),
    "comma": re.compile(_NUMBER.format(mark=",", group="[. '’]"), re.ASCII),
}


def read_rates(table: Table, column: str) -> NDArray[np.float64]:
    def rate(text: str) -> float:
        if (truth := _MORE_TRUTHS.get(fold(text), truth_of(text))) is None:
            raise ValueError(
                "is neither a yes nor a no, and the plan is for a rate. Write 1 or 0, or leave it "
                "blank if it is unknown"
            )
        return float(truth)

    return _converted(table, column, rate)


def read_amounts(table: Table, column: str, decimal: DecimalMark | None) -> NDArray[np.float64]:
    """1,234 and 1.234 are read by the decimal mark that the column's other values show."""
    readings = {text: _readings(text) for text in cells(table, column).unique()}
    shown = {mark for ways in readings.values() if len(ways) == 1 for mark in ways}
    mark = decimal or (shown.pop() if len(shown) == 1 else None)
    currencies: list[str] = []

    def amount(text: str) -> float:
        ways = readings[text]
        if not ways:
            raise ValueError(
                "is not a number. Write it as in 1234.5, or leave it blank if it is unknown"
            )
        for currency in _CURRENCY.findall(unicodedata.normalize("NFKC", text)):
            if currencies and currency != currencies[0]:
                raise ValueError(f"is not in {currencies[0]}, as those above are. Use one currency")
            currencies[:] = [currency]
        if mark in ways:
            return ways[mark]
        if decimal:
            raise ValueError(f"does not fit --decimal {decimal}. Correct one of them")
        if len(set(ways.values())) > 1:
            raise ValueError(
                f"could mean {ways['point']:g} or {ways['comma']:g}. Give --decimal point for the "
                "first, or --decimal comma for the second"
            )
        return next(iter(ways.values()))

    return _converted(table, column, amount)


def _readings(text: str) -> dict[DecimalMark, float]:
    """Its value under each decimal mark that fits."""
    before, *after = _CURRENCY.split(unicodedata.normalize("NFKC", text), maxsplit=1)
    if re.search(r"\d", before) and re.search(r"\d", "".join(after)):
        return {}  # 1€50 is not 150
    bare = "".join([before, *after]).strip()
    if bare.startswith("(") and bare.endswith(")"):  # an accountant's minus
        bare = "-" + bare[1:-1].strip()
    bare = re.sub(r"^[-\u2013\u2212]\s*", "-", bare)
    ways = {}
    for mark, pattern in _NUMBERS.items():
        if pattern.fullmatch(bare):
            digits = re.sub("[, '’]" if mark == "point" else "[. '’]", "", bare)
            if abs(value := float(digits.replace(",", "."))) < _LARGEST:
                ways[mark] = value
    return ways


def _converted(table: Table, column: str, convert: Callable[[str], float]) -> NDArray[np.float64]:
    texts = cells(table, column)
    distinct, values = texts.unique(maintain_order=True), []
    for text in distinct:
        try:
            values.append(convert(text) if text.strip() else np.nan)
        except ValueError as error:
            row = (texts == text).arg_true()[0]
            raise InputError(f"{table.at(row)}: the {column} {quoted(text)} {error}.") from None
    return texts.replace_strict(distinct, pl.Series(values, dtype=pl.Float64)).to_numpy()

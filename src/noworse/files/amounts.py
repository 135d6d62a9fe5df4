"""A column of costs, times or counts, as people and spreadsheets write them."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from noworse.records.tables import Table
from noworse.records.wording import counted, quoted

NO_VALUE = ("", "null", "none", "nan", "na", "n/a", "#n/a")
_LARGEST = 2**40
_PARTS = r"^(?P<before>\$?)\s*(?P<number>[\d.,][\d.,'\u2019 ]*(?:e[-+]?\d+)?)\s*(?P<after>[a-z$]*)$"
_SPACED = r"^\d{1,3}([ '\u2019]\d{3})+([.,]\d+)?$"
_EITHER_WAY = r"^[1-9]\d{0,2}[.,]\d{3}$"
_WITH_DECIMAL = {
    ".": r"^([1-9]\d{0,2}(,\d{3})+|\d*)(\.\d*)?(e[-+]?\d+)?$",
    ",": r"^([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d*)?(e[-+]?\d+)?$",
}


@dataclass(frozen=True)
class Measure:
    units: Mapping[str, float]
    example: str
    is_whole: bool = False
    runs_to_thousands: bool = True


MONEY = Measure({"$": 1, "usd": 1}, "0.002, in dollars", runs_to_thousands=False)
MILLISECONDS = Measure({"ms": 1, "s": 1000, "sec": 1000}, "1250.5, in milliseconds")
TOKENS = Measure({"tokens": 1}, "1250", is_whole=True)


@dataclass(frozen=True)
class Amounts:
    values: pl.Series
    """Null where a cell gives none."""
    unreadable: str | None
    empty: str | None
    """Each names the first such cell, and the fix."""


def read_amounts(table: Table, column: str, measure: Measure, due: pl.Series) -> Amounts:
    """Only the rows that are `due` need an amount."""
    written = table[column]
    values = written.cast(pl.Float64, strict=False)
    doubtful = pl.zeros(len(written), dtype=pl.Boolean, eager=True)
    # A log's numbers were written by a program, with a decimal point.
    if values.has_nulls() or (table.roles is None and _points_may_group(written, measure)):
        values, doubtful = _as_written(written, measure, trusts_points=table.roles is not None)
    lacking = (doubtful | ~values.is_between(0, _LARGEST)).fill_null(value=True)
    rows = (lacking & due).arg_true()
    is_empty = _tidied(written.gather(rows)).is_in(NO_VALUE)
    unreadable = empty = None
    if (bad := rows.filter(~is_empty)).len():
        cause = "could mark thousands or decimals" if doubtful[bad[0]] else "is not an amount"
        unreadable = (
            f"{table.at(bad[0])}: the {column} {quoted(written[bad[0]])} {cause} "
            f"({counted(bad.len(), 'row')} in all). Write it like {measure.example}."
        )
    if (blank := rows.filter(is_empty)).len():
        empty = (
            f"{table.at(blank[0])} has no {column} ({counted(blank.len(), 'row')} in all). "
            "Give one for every answer."
        )
    return Amounts(values.set(lacking, None), unreadable, empty)


def _tidied(texts: pl.Series) -> pl.Series:
    return texts.fill_null("").str.normalize("NFKC").str.strip_chars().str.to_lowercase()


def _as_written(
    written: pl.Series, measure: Measure, *, trusts_points: bool
) -> tuple[pl.Series, pl.Series]:
    """The amounts, and which of them could be a thousand times as large or small."""
    parts = _tidied(written).str.extract_groups(_PARTS).struct.unnest()
    units = parts["before"] + parts["after"]
    scale = units.replace_strict({"": 1, **measure.units}, default=None, return_dtype=pl.Float64)
    text = parts["number"].str.strip_chars()
    text = text.str.replace_all(r"[ '\u2019]", "").zip_with(text.str.contains(_SPACED), text)
    by_point, by_comma = _with_decimal(text, "."), _with_decimal(text, ",")
    either_way = text.str.contains(_EITHER_WAY).fill_null(value=False)
    shows_point = (by_point.is_not_null() & by_comma.is_null()).any()
    shows_comma = (by_comma.is_not_null() & by_point.is_null()).any()
    values = by_point.fill_null(by_comma)
    if shows_point != shows_comma:
        values = values if shows_point else by_comma.fill_null(by_point)
        doubtful = pl.zeros(len(text), dtype=pl.Boolean, eager=True)
    elif measure.is_whole and (either_way & ~text.str.ends_with("000")).any():
        values = by_point.zip_with(text.str.contains(",", literal=True), by_comma)
        doubtful = pl.zeros(len(text), dtype=pl.Boolean, eager=True)
    else:
        # Nobody writes thousands of seconds for one answer.
        in_base_unit = text.filter(scale == 1)
        may_group = shows_comma or (not trusts_points and _points_may_group(in_base_unit, measure))
        doubtful = either_way & (text.str.contains(",", literal=True) | may_group)
    return values * scale, doubtful


def _with_decimal(text: pl.Series, mark: str) -> pl.Series:
    plain = text.str.replace_all("," if mark == "." else ".", "", literal=True)
    values = plain.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return values.set(~text.str.contains(_WITH_DECIMAL[mark]).fill_null(value=False), None)


def _points_may_group(text: pl.Series, measure: Measure) -> bool:
    """As in `980` and `1.250`. A column such as `980.125` and `43.500` has three decimals."""
    pointed = text.filter(text.str.contains(".", literal=True))
    if not (measure.runs_to_thousands and pointed.len()):
        return False
    if not pointed.str.contains(_EITHER_WAY).all():
        return False
    is_mixed = pointed.len() < text.str.contains(r"\d").sum()
    return is_mixed or pointed.str.contains(r"^\d\.").all()

"""Values as a spreadsheet or data frame rewrites them: `TRUE` for `yes`, `1.0` for `1`."""

import re
from collections.abc import Callable, Iterable

from noworse.records.labels import NONE, fold

LONGEST_SPELLING = 24
_TRUTHS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_NUMBER = re.compile(r"(-?)(\d+)(?:[.,](\d+))?", re.ASCII)


def meaning_among(values: Iterable[str]) -> Callable[[str], str]:
    """A key under which two spellings of one of `values` are equal.

    Words stand for 1 and 0 only where every value is a yes or a no.
    """
    if are_truths(values):
        return _as_truth
    return _as_number


def are_truths(values: Iterable[str]) -> bool:
    return all(_as_truth(value) in ("0", "1", "", NONE) for value in values)


def _as_truth(text: str) -> str:
    return _TRUTHS.get(fold(text)) or _as_number(text)


def _as_number(text: str) -> str:
    if not (found := _NUMBER.fullmatch(text := fold(text))):
        return text
    sign, whole, fraction = found.groups("")
    return f"{sign}{whole.lstrip('0') or '0'}.{fraction.rstrip('0')}".removesuffix(".")

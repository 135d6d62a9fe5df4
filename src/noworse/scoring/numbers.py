"""Numbers as people and models write them."""

import re
import unicodedata
from decimal import Decimal

_NUMBER = re.compile(
    r"(?<![A-Za-z\d.])(-?)[$€£¥]?(\d+(?:[.,]\d+|[ '_]\d{3}(?!\d))*|\.\d+)([eE][-+]?\d{1,3}(?!\d))?",
    re.ASCII,
)
_GROUPED = r"[1-9]\d{{0,2}}(?:\{0}\d{{3}})+(?:\{1}\d+)?"
_CONCLUSION = re.compile(r"=|####|\\boxed|\banswer\b", re.IGNORECASE)


def gold_number(text: str) -> Decimal:
    text = _plain(text).strip(" %$€£¥")
    found = _NUMBER.fullmatch(text.removeprefix("+"))
    if found is None or (value := _value(found)) is None:
        raise ValueError("is not a number. Write it as in 1234.5")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", found[2]):
        raise ValueError(
            f"could mean {found[2].replace(',', '')} or {found[2].replace(',', '.')}. Write one of "
            f"those"
        )
    return value


def answered_number(text: str) -> Decimal | None:
    """The only number in the text, or else in its conclusion: the last line that has any."""
    text = _plain(text)
    line = next((line for line in reversed(text.splitlines()) if _NUMBER.search(line)), "")
    for part in (text, line, _CONCLUSION.split(line)[-1]):
        if len(values := {_value(found) for found in _NUMBER.finditer(part)}) == 1:
            return values.pop()
    return None


def tolerance_of(text: str, expected: Decimal) -> Decimal:
    size = abs(gold_number(text))
    return size * abs(expected) / 100 if text.endswith("%") else size


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("−", "-")


def _value(found: re.Match[str]) -> Decimal | None:
    digits = re.sub("[ '_]", "", found[2])
    if re.fullmatch(_GROUPED.format(",", "."), digits):
        digits = digits.replace(",", "")
    elif re.fullmatch(_GROUPED.format(".", ","), digits) and not re.fullmatch(r"\d+\.\d+", digits):
        digits = digits.replace(".", "")
    digits = digits.replace(",", ".")
    return Decimal(found[1] + digits + (found[3] or "")) if digits.count(".") < 2 else None
